//! What Python asks of the core, so that it is written down only once.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use satisfice_core::{measure, memory, policies::REGISTRY, target};
use std::collections::BTreeMap;

/// The names of the policies that suit the leap engine.
#[pyfunction]
pub fn leaping_policies() -> Vec<&'static str> {
    REGISTRY.iter().filter(|entry| entry.leaps).map(|entry| entry.name).collect()
}

/// The names of the policies whose choices follow from the statistics alone, so that the agent can run them with any memory.
#[pyfunction]
pub fn live_policies() -> Vec<&'static str> {
    REGISTRY.iter().filter(|entry| entry.live).map(|entry| entry.name).collect()
}

/// The names of the policies that can take late feedback.
#[pyfunction]
pub fn patient_policies() -> Vec<&'static str> {
    REGISTRY.iter().filter(|entry| entry.late).map(|entry| entry.name).collect()
}

/// The half-life that a policy has unless it is told how to forget, if it has one. `share` is its level and
/// `minimize`, if that level is a share.
#[pyfunction]
pub fn usual_half_life(policy: &str, arms: usize, in_flight: u64, share: Option<(f64, bool)>) -> Option<f64> {
    let forgets = REGISTRY.iter().any(|entry| entry.name == policy && entry.forgets);
    let allowed = share.map(|(level, minimize)| target::allowed_misses(level, minimize));
    forgets.then(|| memory::usual_half_life(arms, in_flight, allowed))
}

/// The names of the columns in each of an outcome's tables.
#[pyfunction]
pub fn columns() -> BTreeMap<&'static str, Vec<&'static str>> {
    measure::columns().into()
}

/// Whether a regret on request reads the prices, and whether it reads the rewards.
#[pyfunction]
pub fn regret_reads(name: &str, options: &str) -> PyResult<BTreeMap<&'static str, bool>> {
    let reads = crate::guarded(|| measure::on_request::regret(name, options))?.inputs();
    Ok([("prices", reads.prices), ("rewards", reads.rewards)].into())
}

#[pyfunction]
pub fn sign(minimize: bool) -> f64 {
    target::sign(minimize)
}

#[pyclass(frozen, module = "satisfice._core")]
pub struct Scoring(pub target::Scoring);

#[pymethods]
impl Scoring {
    #[new]
    fn new(minimize: bool, within: Option<f64>) -> Self {
        Scoring(target::Scoring { minimize, within })
    }

    #[getter]
    fn lower_wins(&self) -> bool {
        self.0.lower_wins()
    }

    fn scores<'py>(&self, py: Python<'py>, values: PyReadonlyArray1<f64>) -> Bound<'py, PyArray1<f64>> {
        values.as_array().map(|&value| self.0.score(value)).into_pyarray(py)
    }
}
