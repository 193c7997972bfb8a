//! Simulations: descriptions go in, and flat arrays come out.

use crate::compiled::{IndexKernel, RuleKernel};
use crate::guarded;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use satisfice_core::drive::simulation::{self, Shown};
use satisfice_core::job::{self, Feedback};
use satisfice_core::measure::{self, Floor, Moments, Outcome};
use satisfice_core::memory::PolicyOptions;
use satisfice_core::policies::Spec;
use satisfice_core::skip::{bounds, path, rule};
use satisfice_core::world::{self, Schedule};
use satisfice_core::{world::arms::Arm, world::rewards::first_rewards};
use std::sync::Arc;

type Floats<'py> = PyReadonlyArray1<'py, f64>;
type Array<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(frozen, module = "satisfice._core")]
pub struct World(Arc<world::World>);

#[pymethods]
impl World {
    #[new]
    fn new(
        arms: Vec<(String, Floats, Floats)>,
        means: Floats,
        levels: Floats,
        starts: Vec<u64>,
        drift: bool,
        minimize: bool,
        prices: Vec<f64>,
    ) -> PyResult<Self> {
        let build = |(family, values, weights): &(String, Floats, Floats)| {
            let (values, weights) = (values.as_slice()?, weights.as_slice()?);
            guarded(|| Arm::new(family, values, weights, minimize))
        };
        let (arms, means, levels) =
            (arms.iter().map(build).collect::<PyResult<_>>()?, means.as_slice()?, levels.as_slice()?);
        Ok(World(Arc::new(guarded(|| {
            world::World::new(arms, means, levels, Schedule { starts, drift }, minimize)?.priced(prices)
        })?)))
    }

    /// For arms that stand still.
    fn rewards<'py>(
        &self,
        py: Python<'py>,
        arm: usize,
        seed: u64,
        run: u64,
        count: usize,
    ) -> PyResult<Array<'py>> {
        Ok(py
            .detach(|| guarded(|| first_rewards(&self.0.arms_of(run), arm, seed, run, count)))?
            .into_pyarray(py))
    }

    /// The leap engine's sums after each of an arm's first `count` pulls.
    fn tree_sums<'py>(
        &self,
        py: Python<'py>,
        arm: usize,
        seed: u64,
        run: u64,
        count: usize,
    ) -> PyResult<Array<'py>> {
        let walk = || {
            path::Path::new(&self.0.arms_of(run), arm, seed, run)
                .map(|mut path| (0..count).map(|_| path.step()).collect::<Vec<_>>())
        };
        Ok(py.detach(|| guarded(walk))?.into_pyarray(py))
    }
}

#[derive(FromPyObject)]
pub enum Player {
    BuiltIn(String),
    Index(Py<IndexKernel>),
    Rule(Py<RuleKernel>),
}

#[pyclass(frozen, module = "satisfice._core")]
pub struct Job(pub job::Job);

#[pymethods]
impl Job {
    /// `learning` is the policy's options as JSON, the delay and the batch. `measured` is the lenience, and a floor's
    /// baseline and alpha. `keep` is for curves and for stretches.
    #[new]
    fn new(
        world: &World,
        learning: (String, u64, u64),
        steps: PyReadonlyArray1<i64>,
        measured: (f64, Option<(Option<f64>, f64)>),
        seed: u64,
        keep: (bool, bool),
        leap: bool,
    ) -> PyResult<Self> {
        let ((options, delay, batch), (lenience, floor)) = (learning, measured);
        let learning = (guarded(|| PolicyOptions::parse(&options))?, Feedback { delay, batch });
        let steps = steps.as_slice()?.iter().map(|&step| step as u64).collect();
        let mut job = guarded(|| job::Job::new(world.0.clone(), learning, steps, lenience, seed))?;
        (job.keep_curves, job.keep_stretches, job.leap) = (keep.0, keep.1, leap);
        job.floor = floor.map(|(baseline, alpha)| Floor { baseline, alpha });
        Ok(Job(job))
    }

    /// Calls `watch` with the steps done so far.
    fn play<'py>(
        &self,
        py: Python<'py>,
        policy: Player,
        runs: (u64, u64),
        threads: usize,
        watch: Py<PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (job, runs) = (&self.0, runs.0..runs.1);
        let outcome = watched(py, &watch, |listen| match &policy {
            Player::BuiltIn(spec) => simulation::simulate(job, &Spec::parse(spec)?, runs, threads, listen),
            Player::Index(kernel) => bounds::play_index(job, kernel.get(), runs, threads, listen),
            Player::Rule(kernel) => rule::play_rule(job, kernel.get(), runs, threads, listen),
        })?;
        export(py, outcome)
    }
}

/// Does `work` without the GIL. Whatever `watch` raises, or a signal does, stops it.
pub fn watched<T: Send>(
    py: Python<'_>,
    watch: &Py<PyAny>,
    work: impl FnOnce(job::Watch) -> satisfice_core::Result<T> + Send,
) -> PyResult<T> {
    let mut heard = Ok(());
    let mut listen = |done| {
        heard = Python::attach(|py| py.check_signals().and_then(|()| watch.call1(py, (done,)).map(drop)));
        heard.is_ok()
    };
    let outcome = py.detach(|| guarded(|| work(&mut listen)));
    heard?;
    outcome
}

#[pyclass(module = "satisfice._core")]
pub struct Guided(simulation::Guided);

#[pymethods]
impl Guided {
    #[new]
    fn new(job: &Job, runs: (u64, u64)) -> PyResult<Self> {
        guarded(|| simulation::Guided::new(job.0.clone(), runs.0..runs.1).map(Guided))
    }

    fn pull(&mut self, arm: usize) -> PyResult<f64> {
        guarded(|| self.0.pull(arm))
    }

    /// The rewards of these pulls in the first run.
    fn replay<'py>(&mut self, py: Python<'py>, arms: PyReadonlyArray1<i64>) -> PyResult<Array<'py>> {
        let arms = arms.as_slice()?;
        let rewards: Vec<_> = guarded(|| arms.iter().map(|&arm| self.0.pull(arm as usize)).collect())?;
        Ok(rewards.into_pyarray(py))
    }

    fn step(
        &mut self,
        index: Floats,
        mut means: PyReadwriteArray1<f64>,
        mut counts: PyReadwriteArray1<f64>,
        mut noises: PyReadwriteArray1<f64>,
    ) -> PyResult<Option<u64>> {
        let shown = Shown {
            means: means.as_slice_mut()?,
            counts: counts.as_slice_mut()?,
            noises: noises.as_slice_mut()?,
        };
        let index = index.as_slice()?;
        guarded(|| self.0.step(index, shown))
    }

    fn asked(&self) -> Vec<bool> {
        self.0.asked()
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        export(py, guarded(|| self.0.finish())?)
    }
}

/// The arrays by name.
fn export(py: Python<'_>, outcome: Outcome) -> PyResult<Bound<'_, PyDict>> {
    let Outcome { pulls, finals, events, curves, stretches, states, tree, .. } = outcome;
    let Moments { mean, squares, .. } = tree.finish();
    let row = |stretch: &measure::Stretch| {
        [stretch.arm as i64, stretch.count as i64, stretch.reason.map_or(-1, |reason| reason as i64)]
    };
    let stretches: Vec<i64> = stretches.iter().flat_map(row).collect();
    let arrays = PyDict::new(py);
    for (name, table) in [("pulls", pulls), ("events", events), ("stretches", stretches)] {
        arrays.set_item(name, table.into_pyarray(py))?;
    }
    for (name, table) in [("finals", finals), ("curves", curves), ("mean", mean), ("squares", squares)] {
        arrays.set_item(name, table.into_pyarray(py))?;
    }
    // A compiled rule's words, which Python turns into numbers.
    if !states.is_empty() {
        arrays.set_item("fields", states.into_pyarray(py))?;
    }
    Ok(arrays)
}

/// Merges the moments of ranges of runs as they arrive, just as the threads of one call do.
#[pyclass(module = "satisfice._core")]
pub struct MergeTree(measure::MergeTree);

#[pymethods]
impl MergeTree {
    #[new]
    fn new() -> Self {
        MergeTree(Default::default())
    }

    fn insert(&mut self, start: u64, count: u64, mean: Floats, squares: Floats) -> PyResult<()> {
        self.0.insert(start, Moments { count, mean: mean.to_vec()?, squares: squares.to_vec()? });
        Ok(())
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> (Array<'py>, Array<'py>) {
        let Moments { mean, squares, .. } = std::mem::take(&mut self.0).finish();
        (mean.into_pyarray(py), squares.into_pyarray(py))
    }
}
