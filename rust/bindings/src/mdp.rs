//! Markov decision processes: tables go in, and the arrays of a simulation come out.

use crate::guarded;
use crate::simulation::{export, watched};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, ToPyArray};
use pyo3::{prelude::*, types::PyDict};
use satisfice_core::mdp::{self, Counts, EpisodeLearner, LearnerSpec, Solution, Transition};
use satisfice_core::{Error, job::Order};
use std::sync::Arc;

type Floats<'py> = PyReadonlyArray1<'py, f64>;
type Ints<'py> = PyReadonlyArray1<'py, i64>;

#[pyclass(frozen, module = "satisfice._core")]
pub struct Mdp(Arc<mdp::Mdp>);

#[pymethods]
impl Mdp {
    /// `transitions` is each one's successor, chance and reward.
    #[new]
    fn new(
        actions: usize,
        means: Floats,
        starts: Ints,
        transitions: (Ints, Floats, Floats),
    ) -> PyResult<Self> {
        let (successors, chances, rewards) = transitions;
        let transitions = (successors.as_slice()?.iter().zip(chances.as_slice()?).zip(rewards.as_slice()?))
            .map(|((&to, &chance), &reward)| Transition { successor: to as usize, chance, reward })
            .collect();
        let (means, starts) = (means.to_vec()?, starts.as_slice()?.iter().map(|&at| at as usize).collect());
        guarded(|| Ok(Mdp(Arc::new(mdp::Mdp::new(actions, means, starts, transitions)?))))
    }

    fn gains(&self, py: Python<'_>, pairs: Vec<usize>) -> PyResult<Vec<f64>> {
        py.detach(|| guarded(|| Ok(mdp::gains(&self.0, &pairs))))
    }

    /// The best gain and each pair's gap, or else a state that is too far from the best ones.
    fn solve<'py>(&self, watch: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = watch.py();
        Ok(match watched(&watch, ((0, 1), 1), false, |order| mdp::solve(&self.0, order.watch))? {
            Solution::Found { gain, gaps } => (gain, gaps.into_pyarray(py)).into_pyobject(py)?.into_any(),
            Solution::TooFar { state } => state.into_pyobject(py)?.into_any(),
        })
    }
}

#[pyclass(frozen, module = "satisfice._core")]
pub struct MdpJob(mdp::MdpJob);

#[pymethods]
impl MdpJob {
    #[new]
    fn new(mdp: &Mdp, gaps: Floats, settings: &str) -> PyResult<Self> {
        let gaps = gaps.to_vec()?;
        guarded(|| mdp::MdpJob::new(mdp.0.clone(), gaps, settings).map(MdpJob))
    }

    /// Plays a built-in learner, given as JSON. `watch` is called with the steps done so far.
    fn play<'py>(
        &self,
        spec: &str,
        runs: (u64, u64),
        threads: usize,
        watch: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let play = |order: Order| mdp::play_built_in(&self.0, &LearnerSpec::parse(spec)?, order);
        export(watch.py(), watched(&watch, (runs, threads), false, play)?)
    }

    /// Plays one run, and calls `plan` before each episode.
    fn follow<'py>(
        &self,
        plan: Py<PyAny>,
        run: u64,
        watch: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let mut learner = InPython(plan);
        let outcome = watched(&watch, ((0, 1), 1), false, |order| {
            mdp::play_own(&self.0, &mut learner, run, order.watch)
        })?;
        export(watch.py(), outcome)
    }
}

/// It is given the steps, the state, the pairs' three totals, and the moves. It returns a checked policy, and the
/// episode's most steps.
struct InPython(Py<PyAny>);

impl EpisodeLearner for InPython {
    fn plan(&mut self, counts: &Counts, policy: &mut [usize]) -> satisfice_core::Result<u64> {
        let moves: Vec<i64> = counts.moves().flatten().map(|number| number as i64).collect();
        let planned = Python::attach(|py| {
            let totals = [&counts.plays, &counts.sums, &counts.squares].map(|totals| totals.to_pyarray(py));
            let known = (counts.steps, counts.state, totals, PyArray1::from_vec(py, moves));
            let (actions, limit): (Ints, u64) = self.0.bind(py).call1(known)?.extract()?;
            policy.iter_mut().zip(actions.as_slice()?).for_each(|(slot, &action)| *slot = action as usize);
            PyResult::Ok(limit)
        });
        planned.map_err(|raised| Error::Failed(Box::new(raised)))
    }
}
