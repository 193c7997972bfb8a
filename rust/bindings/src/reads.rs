//! What a user's policy reads, from a collection of names in `Stats`.

use pyo3::prelude::*;
use satisfice_core::learner;

pub struct Reads(pub learner::Reads);

impl FromPyObject<'_, '_> for Reads {
    type Error = PyErr;

    fn extract(names: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Reads(learner::Reads {
            news: names.contains("news")?,
            rewards: names.contains("rewards")?,
            variances: names.contains("variances")?,
            sums: names.contains("sums")?,
            bar: names.contains("bar")? || names.contains("draws")?,
            prices: names.contains("prices")?,
        }))
    }
}
