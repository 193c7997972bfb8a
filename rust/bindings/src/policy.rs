//! A policy of any kind as Python hands it over, and the calls back into those that are plain Python.

use crate::compiled::{IndexCode, IndexKernel, RuleCode, RuleKernel};
use crate::{draws::Rng, reads::Reads};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, ToPyArray};
use pyo3::{intern, prelude::*};
use satisfice_core::learner::{self, Answer, Callback, Kind, Query};
use satisfice_core::{Error, Result, policies::Spec, random::PolicyRng};

#[derive(FromPyObject)]
pub enum Policy {
    /// Its name and options, as JSON.
    BuiltIn(String),
    CompiledIndex(Py<IndexKernel>),
    CompiledRule(Py<RuleKernel>),
    PlainIndex(PlainIndex),
    PlainRule(PlainRule),
}

impl Policy {
    /// A plain policy needs the interpreter at every step, so it is no use to let go of it.
    pub fn needs_gil(&self) -> bool {
        matches!(self, Policy::PlainIndex(_) | Policy::PlainRule(_))
    }

    pub fn into_kind(self) -> Result<Kind<IndexCode, RuleCode>> {
        Ok(match self {
            Policy::BuiltIn(spec) => Kind::BuiltIn(Spec::parse(&spec)?),
            Policy::CompiledIndex(kernel) => Kind::Index(kernel.get().0.clone()),
            Policy::CompiledRule(kernel) => Kind::Rule(kernel.get().0.clone()),
            Policy::PlainIndex(index) => Kind::Python(Box::new(index)),
            Policy::PlainRule(rule) => Kind::Python(Box::new(rule)),
        })
    }
}

fn attached<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    Python::attach(work).map_err(|error| Error::Failed(Box::new(error)))
}

/// A `Scorer`, and the flat arrays that it shows its function: the means, the counts, each run's noise, and the
/// variances if it asks for them.
#[derive(FromPyObject)]
pub struct PlainIndex(Py<PyAny>, ([Table; 3], Option<Table>));

type Table = Py<PyArray1<f64>>;

impl Callback for PlainIndex {
    fn opening(&self) -> u64 {
        1
    }

    fn reads(&self) -> learner::Reads {
        learner::Reads { variances: self.1.1.is_some(), ..Default::default() }
    }

    fn call(&mut self, query: &Query, _: &[usize], _: &mut PolicyRng) -> Result<Answer> {
        attached(|py| {
            {
                let [means, counts, noises] = self.1.0.each_ref().map(|table| table.bind(py).try_readwrite());
                let (mut means, mut counts, mut noises) = (means?, counts?, noises?);
                let (means, counts) = (means.as_slice_mut()?, counts.as_slice_mut()?);
                // The score of an arm without rewards is not used, and a count of 0 would make NumPy warn.
                let count = |cell: usize| if query.counts[cell] == 0.0 { 1.0 } else { query.counts[cell] };
                match &query.changed {
                    Some(cells) => cells
                        .iter()
                        .for_each(|&cell| (means[cell], counts[cell]) = (query.means[cell], count(cell))),
                    None => {
                        means.copy_from_slice(&query.means);
                        (0..query.counts.len()).zip(counts).for_each(|(cell, slot)| *slot = count(cell));
                    }
                }
                noises
                    .as_slice_mut()?
                    .iter_mut()
                    .zip(&query.aims)
                    .for_each(|(noise, aim)| *noise = aim.noise);
            }
            if let Some(variances) = &self.1.1 {
                variances.bind(py).try_readwrite()?.as_slice_mut()?.copy_from_slice(&query.variances);
            }
            let scores = self.0.bind(py).call_method1(intern!(py, "score"), (query.step, query.t))?;
            Ok(Answer::Scores(scores.extract::<PyReadonlyArray1<f64>>()?.to_vec()?))
        })
    }
}

/// The agent's `PlainRule`, its opening, and what it reads.
#[derive(FromPyObject)]
pub struct PlainRule(Py<PyAny>, u64, Reads);

impl Callback for PlainRule {
    fn opening(&self) -> u64 {
        self.1
    }

    fn reads(&self) -> learner::Reads {
        self.2.0
    }

    fn call(&mut self, query: &Query, eligible: &[usize], rng: &mut PolicyRng) -> Result<Answer> {
        let columns = (&query.counts, &query.sums, &query.means, &query.variances, &query.prices);
        attached(|py| {
            let (aim, lent) = (query.aims[0], Bound::new(py, Rng(Box::new(rng.clone())))?);
            let given = (
                (query.step, query.t),
                columns,
                (aim.level, aim.noise),
                (query.last, &query.news, query.rewards.iter().map(|x| x.to_pyarray(py)).collect::<Vec<_>>()),
                eligible,
                &lent,
            );
            let arm = self.0.bind(py).call_method1(intern!(py, "choose"), given);
            rng.clone_from(&lent.try_borrow()?.0);
            Ok(Answer::Arm(arm?.extract()?))
        })
    }
}
