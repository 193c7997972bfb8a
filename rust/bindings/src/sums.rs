//! Exact sums of long arrays.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use satisfice_core::sum;

#[pyfunction]
pub fn exact_terms(py: Python<'_>, values: PyReadonlyArray1<f64>) -> PyResult<Vec<(i128, usize)>> {
    let values = values.as_slice()?;
    Ok(py.detach(|| sum::exact_terms(values.iter().copied())))
}
