//! What the Python reference borrows: random draws, and functions whose last bit matters.

use crate::guarded;
use pyo3::prelude::*;
use satisfice_core::random::{self, PolicyRng, Words};
use satisfice_core::{Error, math};

#[pyclass(module = "satisfice._core")]
pub struct Rng(pub Box<PolicyRng>);

#[pymethods]
impl Rng {
    #[new]
    fn new(seed: u64, run: u64) -> Self {
        Rng(Box::new(PolicyRng::new(seed, run)))
    }

    fn index(&mut self, count: usize) -> usize {
        self.0.index(count)
    }

    fn uniform(&mut self) -> f64 {
        self.0.uniform()
    }

    fn normals(&mut self, count: usize) -> PyResult<Vec<f64>> {
        guarded(|| match count {
            0..=random::MOST_NORMALS => {
                let mut draws = vec![0.0; count];
                self.0.fill_normals(&mut draws);
                Ok(draws)
            }
            _ => Err(Error::Invalid(format!("at most {} normal draws at a time", random::MOST_NORMALS))),
        })
    }

    fn beta(&mut self, a: f64, b: f64) -> PyResult<f64> {
        let refusal = || {
            Error::Invalid(format!(
                "a Beta draw needs two shapes above 0, from 1e-100 to 1e100, not {a:?} and {b:?}"
            ))
        };
        guarded(|| checked_beta(&mut self.0, a, b).ok_or_else(refusal))
    }
}

pub fn checked_beta(rng: &mut PolicyRng, a: f64, b: f64) -> Option<f64> {
    [a, b].iter().all(|shape| (1e-100..=1e100).contains(shape)).then(|| rng.beta(a, b))
}

#[pyfunction]
pub fn log(x: f64) -> f64 {
    libm::log(x)
}

#[pyfunction]
pub fn log_f(t: f64) -> f64 {
    math::log_f(t)
}

#[pyfunction]
pub fn fading_factor(half_life: f64) -> f64 {
    satisfice_core::memory::fading_factor(half_life)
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
