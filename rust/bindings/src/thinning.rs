//! The leap engine's thinning, one choice at a time, for the tests.

use crate::guarded;
use pyo3::{exceptions::PyValueError, prelude::*};
use satisfice_core::skip::probe::{Choice, Probe, Record, probe};
use satisfice_core::{memory::Aim, policies::Spec};

#[pyclass(module = "satisfice._core")]
pub struct Thinning(Probe);

#[pymethods]
impl Thinning {
    /// `aim` is the level and the noise.
    #[new]
    fn new(spec: &str, arms: usize, aim: (f64, f64), seed: u64, run: u64) -> PyResult<Self> {
        let aim = Aim { level: aim.0, noise: aim.1 };
        let found = guarded(|| Ok(probe(&Spec::parse(spec)?.among(arms, 0), aim, seed, run)))?;
        found.map(Thinning).ok_or_else(|| PyValueError::new_err("this policy is not thinned"))
    }

    fn choose(&mut self, t: u64, records: Vec<Record>) -> PyResult<Choice> {
        guarded(|| self.0(t, &records))
    }
}
