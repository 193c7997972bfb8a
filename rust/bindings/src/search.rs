//! Identification: a question goes in, and flat arrays come out.

use crate::guarded;
use crate::simulation::{Job, Player, watched};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::{prelude::*, types::PyDict};
use satisfice_core::drive::search::{self, Findings, Sampling};
use satisfice_core::drive::simulation::Shown;
use satisfice_core::{Error, policies::Spec};

#[pyclass(frozen, module = "satisfice._core")]
pub struct SearchSetup(search::SearchSetup);

#[pymethods]
impl SearchSetup {
    #[new]
    fn new(job: &Job, question: &str, sides: PyReadonlyArray1<i8>) -> PyResult<Self> {
        let sides = sides.to_vec()?;
        guarded(|| search::SearchSetup::new(job.0.clone(), question, sides).map(SearchSetup))
    }

    /// Text describes a policy if `is_policy`, and else a sampling rule. `rows` are for a compiled rule.
    /// `watch` is called with the runs done so far.
    fn play<'py>(
        &self,
        py: Python<'py>,
        sampler: (Player, bool, Vec<usize>),
        runs: (u64, u64),
        threads: usize,
        watch: Py<PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (player, is_policy, rows) = &sampler;
        let findings = watched(py, &watch, |listen| {
            let sampling = match player {
                Player::BuiltIn(spec) if *is_policy => Sampling::Policy(Spec::parse(spec)?),
                Player::BuiltIn(rule) => Sampling::Rule(rule),
                Player::Index(kernel) => Sampling::Index(kernel.get()),
                Player::Rule(kernel) => Sampling::Compiled(kernel.get(), rows),
            };
            search::identify(&self.0, sampling, runs.0..runs.1, threads, listen)
        })?;
        export(py, findings)
    }

    /// Calls `score` with the step, t, and the runs' means, counts and noises.
    fn follow<'py>(&self, runs: (u64, u64), score: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
        let (py, mut raised) = (score.py(), Ok(()));
        let mut scorer = |step, t, Shown { means, counts, noises }: Shown| {
            let [means, counts, noises] = [means, counts, noises].map(|row| PyArray1::from_slice(py, row));
            let ask = || -> PyResult<Vec<f64>> {
                Ok(score
                    .call1((step, t, means, counts, noises))?
                    .extract::<PyReadonlyArray1<f64>>()?
                    .to_vec()?)
            };
            ask().map_err(|error| {
                raised = Err(error);
                Error::Stopped
            })
        };
        let findings = guarded(|| search::follow_scores(&self.0, runs.0..runs.1, &mut scorer));
        raised?;
        export(py, findings?)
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
