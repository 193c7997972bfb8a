//! Simulations: descriptions go in, and flat arrays come out.

use crate::{guarded, policy::Policy};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use satisfice_core::job::{self, Order, Skipping};
use satisfice_core::measure::{self, Floor, Measures, Moments, Outcome, on_request, on_request::Requested};
use satisfice_core::world::{self, Bars, Feedback, Schedule, arms::Arm, rewards::first_rewards};
use satisfice_core::{drive::simulation::simulate, memory::PolicyOptions, skip::Path};
use std::sync::Arc;

type Floats<'py> = PyReadonlyArray1<'py, f64>;
type Array<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(frozen, module = "satisfice._core")]
pub struct World(Arc<world::World>);

/// The world that is drawn from; the distinct bars, in the core's units; each step's place among those; whether draws
/// are censored.
#[derive(FromPyObject)]
struct Threshold<'py>(Py<World>, Floats<'py>, PyReadonlyArray1<'py, u16>, bool);

impl Threshold<'_> {
    fn read(self) -> PyResult<(Bars, Arc<world::World>)> {
        let (heights, cycle) = (self.1.as_slice()?, self.2.to_vec()?);
        Ok((guarded(|| Bars::new(self.0.get().0.arms(), heights, cycle, self.3))?, self.0.get().0.clone()))
    }
}

#[pymethods]
impl World {
    /// `schedule` is the steps at which the phases start, and whether the means drift. `by_arm` is the standard deviations
    /// and the prices, and either may be empty.
    #[new]
    fn new(
        arms: Vec<(String, Floats, Floats)>,
        means: Floats,
        levels: Floats,
        schedule: (PyReadonlyArray1<i64>, bool),
        minimize: bool,
        by_arm: (Floats, Floats),
        threshold: Option<Threshold>,
    ) -> PyResult<Self> {
        let build = |(family, values, weights): &(String, Floats, Floats)| {
            let (values, weights) = (values.as_slice()?, weights.as_slice()?);
            guarded(|| Arm::new(family, values, weights, minimize))
        };
        let (arms, means, levels) =
            (arms.iter().map(build).collect::<PyResult<_>>()?, means.as_slice()?, levels.as_slice()?);
        let starts = schedule.0.as_slice()?.iter().map(|&step| step as u64).collect();
        let (sds, prices) = (by_arm.0.to_vec()?, by_arm.1.to_vec()?);
        let threshold = threshold.map(Threshold::read).transpose()?;
        Ok(World(Arc::new(guarded(|| {
            let schedule = Schedule::new(starts, schedule.1)?;
            let world =
                world::World::new(arms, means, levels, schedule, minimize)?.with_sds(sds)?.priced(prices)?;
            match threshold {
                Some((bars, drawn)) => world.against(bars, drawn),
                None => Ok(world),
            }
        })?)))
    }

    /// An arm's first `count` rewards, if the arms stand still.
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
            Path::new(&self.0.arms_of(run), arm, seed, run)
                .map(|mut path| (0..count).map(|_| path.step()).collect::<Vec<_>>())
        };
        Ok(py.detach(|| guarded(walk))?.into_pyarray(py))
    }
}

/// The lenience; a floor's baseline and alpha; the name and the options of each regret on request; the problem's noise.
#[derive(FromPyObject)]
struct Measured(f64, Option<(Option<f64>, f64)>, Vec<(String, String)>, f64);

#[pyclass(frozen, module = "satisfice._core")]
pub struct Job(pub job::Job);

#[pymethods]
impl Job {
    /// `learning` is the policy's options as JSON, the delay and the batch. `keep` is for curves and for stretches, and says
    /// how many fields a rule reports.
    #[new]
    fn new(
        world: &World,
        learning: (String, u64, u64),
        steps: PyReadonlyArray1<i64>,
        measured: Measured,
        seed: u64,
        keep: (bool, bool, usize),
        engine: &str,
    ) -> PyResult<Self> {
        let ((options, delay, batch), Measured(lenience, floor, regrets, noise)) = (learning, measured);
        let feedback = Feedback { delay, batch };
        let steps = steps.as_slice()?.iter().map(|&step| step as u64).collect();
        let mut measures = guarded(|| Measures::new(world.0.clone(), steps, lenience))?;
        (measures.keep_curves, measures.keep_stretches, measures.fields) = keep;
        measures.floor = floor.map(|(baseline, alpha)| Floor { baseline, alpha });
        let regrets: Vec<_> =
            guarded(|| regrets.iter().map(|(name, options)| on_request::regret(name, options)).collect())?;
        let requested = Requested { regrets, world: world.0.clone(), feedback, seed, noise, lenience };
        measures.requested = (!requested.regrets.is_empty()).then(|| Arc::new(requested));
        let skipping = match engine {
            "leap" => Skipping::Leap,
            "stepwise" => Skipping::Never,
            "skipping" => Skipping::Always,
            _ => Skipping::Exact,
        };
        guarded(|| {
            job::Job::new(measures, PolicyOptions::parse(&options)?, feedback, skipping, seed).map(Job)
        })
    }

    /// Calls `watch` with the steps done so far.
    fn play<'py>(
        &self,
        policy: Policy,
        runs: (u64, u64),
        threads: usize,
        watch: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let outcome = watched(&watch, (runs, threads), policy.needs_gil(), |order| {
            simulate(&self.0, policy.into_kind()?, order)
        })?;
        export(watch.py(), outcome)
    }
}

/// Does `work` for these runs and threads, and releases the GIL unless it `needs_gil`. Whatever `watch` raises, or a signal
/// does, stops it.
pub fn watched<T: Send>(
    watch: &Bound<'_, PyAny>,
    (runs, threads): ((u64, u64), usize),
    needs_gil: bool,
    work: impl FnOnce(Order) -> satisfice_core::Result<T> + Send,
) -> PyResult<T> {
    let (py, watch, mut heard) = (watch.py(), watch.as_unbound(), Ok(()));
    let mut listen = |done| {
        heard = Python::attach(|py| py.check_signals().and_then(|()| watch.call1(py, (done,)).map(drop)));
        heard.is_ok()
    };
    let work = || guarded(|| work(Order { runs: runs.0..runs.1, threads, watch: &mut listen }));
    let outcome = if needs_gil { work() } else { py.detach(work) };
    heard?;
    outcome
}

/// One run's rewards and measures, for the twin's loop. That loop sees to what the policy knows.
#[pyclass(module = "satisfice._core")]
pub struct Environment(Py<Job>, job::Environment);

#[pymethods]
impl Environment {
    #[new]
    fn new(job: Py<Job>, run: u64) -> PyResult<Self> {
        let environment = guarded(|| Ok(job::Environment::new(&job.get().0, run)))?;
        Ok(Environment(job, environment))
    }

    fn pull(&mut self, arm: usize) -> PyResult<f64> {
        guarded(|| self.1.play(&self.0.get().0, arm))
    }

    /// What the arm's latest pull drew, before any bar made a 0 or a 1 of it.
    fn last_draw(&self, arm: usize) -> f64 {
        self.1.last_draw(arm)
    }

    /// The rewards of these pulls.
    fn replay<'py>(&mut self, py: Python<'py>, arms: PyReadonlyArray1<i64>) -> PyResult<Array<'py>> {
        let (job, arms) = (&self.0.get().0, arms.as_slice()?);
        let rewards: Vec<_> = guarded(|| arms.iter().map(|&arm| self.1.play(job, arm as usize)).collect())?;
        Ok(rewards.into_pyarray(py))
    }

    fn finish<'py>(&mut self, py: Python<'py>, fields: Vec<f64>) -> PyResult<Bound<'py, PyDict>> {
        export(py, guarded(|| self.1.finish(&self.0.get().0, fields))?)
    }
}

/// The arrays by name.
pub fn export(py: Python<'_>, outcome: Outcome) -> PyResult<Bound<'_, PyDict>> {
    let Outcome { pulls, finals, events, curves, stretches, fields, tree, .. } = outcome;
    let Moments { mean, squares, .. } = tree.finish();
    let row = |stretch: &measure::Stretch| {
        [stretch.arm as i64, stretch.count as i64, stretch.reason.map_or(-1, |reason| reason as i64)]
    };
    let stretches: Vec<i64> = stretches.iter().flat_map(row).collect();
    let arrays = PyDict::new(py);
    for (name, table) in [("pulls", pulls), ("events", events), ("stretches", stretches)] {
        arrays.set_item(name, table.into_pyarray(py))?;
    }
    for (name, table) in
        [("finals", finals), ("curves", curves), ("mean", mean), ("squares", squares), ("fields", fields)]
    {
        arrays.set_item(name, table.into_pyarray(py))?;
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
