//! Identification: a question goes in, and flat arrays come out.

use crate::simulation::{Job, watched};
use crate::{guarded, policy::Policy};
use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::{prelude::*, types::PyDict};
use satisfice_core::drive::search::{self, Findings, search_by_name, search_by_policy};
use satisfice_core::job::Order;

#[pyclass(frozen, module = "satisfice._core")]
pub struct SearchSetup(search::SearchSetup);

#[pymethods]
impl SearchSetup {
    #[new]
    fn new(job: &Job, question: &str, sides: PyReadonlyArray1<i8>) -> PyResult<Self> {
        let sides = sides.to_vec()?;
        guarded(|| search::SearchSetup::new(job.0.clone(), question, sides).map(SearchSetup))
    }

    /// Searches with a rule that only samples, as JSON. `watch` is called with the runs done so far.
    fn sample<'py>(
        &self,
        sampler: &str,
        runs: (u64, u64),
        threads: usize,
        watch: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        export(
            watch.py(),
            watched(&watch, (runs, threads), false, |order| search_by_name(&self.0, sampler, order))?,
        )
    }

    /// Searches with a policy as the sampler.
    fn play<'py>(
        &self,
        policy: Policy,
        runs: (u64, u64),
        threads: usize,
        watch: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let needs_gil = policy.needs_gil();
        let search = |order: Order| search_by_policy(&self.0, policy.into_kind()?, order);
        export(watch.py(), watched(&watch, (runs, threads), needs_gil, search)?)
    }
}

fn export(py: Python<'_>, findings: Findings) -> PyResult<Bound<'_, PyDict>> {
    let (Findings { pulls, means, verdicts, mistakes, decided }, arrays) = (findings, PyDict::new(py));
    arrays.set_item("pulls", pulls.into_pyarray(py))?;
    arrays.set_item("means", means.into_pyarray(py))?;
    arrays.set_item("verdicts", verdicts.into_pyarray(py))?;
    arrays.set_item("mistakes", mistakes.into_pyarray(py))?;
    arrays.set_item("decided", decided.into_pyarray(py))?;
    Ok(arrays)
}
