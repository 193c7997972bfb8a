//! Functions whose last bit matters, which Python therefore takes from the core.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use satisfice_core::{math, memory, sum};

#[pyfunction]
pub fn log(x: f64) -> f64 {
    libm::log(x)
}

#[pyfunction]
pub fn exp(x: f64) -> f64 {
    libm::exp(x)
}

#[pyfunction]
pub fn log_f(t: f64) -> f64 {
    math::log_f(t)
}

#[pyfunction]
pub fn fading_factor(half_life: f64) -> f64 {
    memory::fading_factor(half_life)
}

#[pyfunction]
pub fn discounted_t(gamma: f64, step: f64) -> f64 {
    memory::discounted_t(gamma, step)
}

/// For compiled policies to call it at.
#[pyfunction]
pub fn discounted_t_address() -> usize {
    memory::discounted_t as *const () as usize
}

#[pyfunction]
pub fn power(x: f64, exponent: f64) -> f64 {
    libm::pow(x, exponent)
}

#[pyfunction]
pub fn upper_quantile(log_p: f64) -> f64 {
    math::upper_quantile(log_p)
}

#[pyfunction]
pub fn kl_upper(p: f64, budget: f64) -> f64 {
    math::kl_upper(p, budget)
}

#[pyfunction]
pub fn exact_terms(py: Python<'_>, values: PyReadonlyArray1<f64>) -> PyResult<Vec<(i128, usize)>> {
    let values = values.as_slice()?;
    Ok(py.detach(|| sum::exact_terms(values.iter().copied())))
}
