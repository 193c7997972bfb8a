//! The random draws that the twins and plain rules take from the core.

use crate::guarded;
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use satisfice_core::Error;
use satisfice_core::random::{self, LAWS, Law, PolicyRng, Words, vectors};

type Floats<'py> = PyReadonlyArray1<'py, f64>;
type Out<'py, T> = PyReadwriteArray1<'py, T>;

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

    /// One draw from the law with this number in `laws`.
    fn draw(&mut self, law: usize, a: f64, b: f64) -> PyResult<f64> {
        guarded(|| {
            Some((LAWS[law].draw)(&mut self.0, a, b))
                .filter(|x| !x.is_nan())
                .ok_or_else(|| refused(law, (a, b)))
        })
    }

    /// Each list of parameters starts again when it ends.
    fn fill(&mut self, law: usize, a: Floats, b: Floats, mut out: Out<u64>) -> PyResult<()> {
        let (a, b, out) = (a.as_slice()?, b.as_slice()?, out.as_slice_mut()?);
        guarded(|| (LAWS[law].fill)(&mut self.0, a, b, out).map_or(Ok(()), |pair| Err(refused(law, pair))))
    }

    fn choice(
        &mut self,
        count: u64,
        replace: bool,
        chances: Option<Floats>,
        mut out: Out<u64>,
    ) -> PyResult<()> {
        let (chances, out) = (chances.as_ref().map(Floats::as_slice).transpose()?, out.as_slice_mut()?);
        drawn("choice", || vectors::choice(&mut self.0, count, replace, chances, out))
    }

    fn dirichlet(&mut self, alpha: Floats, mut out: Out<f64>) -> PyResult<()> {
        let (alpha, out) = (alpha.as_slice()?, out.as_slice_mut()?);
        drawn("dirichlet", || vectors::dirichlet(&mut self.0, alpha, out))
    }

    fn multinomial(&mut self, n: f64, chances: Floats, mut out: Out<u64>) -> PyResult<()> {
        let (chances, out) = (chances.as_slice()?, out.as_slice_mut()?);
        drawn("multinomial", || vectors::multinomial(&mut self.0, n, chances, out))
    }
}

fn refused(law: usize, (a, b): (f64, f64)) -> Error {
    let Law { name, needs, parameters, .. } = LAWS[law];
    let given = if parameters == 1 { format!("{a:?}") } else { format!("{a:?} and {b:?}") };
    Error::Invalid(format!("rng.{name} needs {needs}, not {given}"))
}

fn drawn(method: &str, draw: impl FnOnce() -> vectors::Drawn) -> PyResult<()> {
    guarded(|| draw().map_err(|needs| Error::Invalid(format!("rng.{method} needs {needs}"))))
}

/// Each law's name, whether its draws are whole numbers, and the address of the function that makes one.
#[pyfunction]
pub fn laws() -> Vec<(&'static str, bool, usize)> {
    LAWS.iter().map(|law| (law.name, law.is_whole, law.draw as usize)).collect()
}
