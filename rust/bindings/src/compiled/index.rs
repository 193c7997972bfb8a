//! The machine code of an index function.

use super::audit::Audit;
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::{exceptions::PyValueError, prelude::*};
use satisfice_core::learner::{self, CompiledIndex, IndexGroup};
use satisfice_core::memory::Aim;
use std::{mem::transmute, num::NonZeroUsize, sync::Arc};

type FillTerms = unsafe extern "C" fn(data: *const f64, start: f64, terms: *mut [f64; 8]);
type SpanTerms = unsafe extern "C" fn(data: *const f64, first: f64, last: f64, spans: *mut [f64; 3]);
type Groups = unsafe extern "C" fn(
    data: *const f64,
    aim: *const Aim,
    terms: *const f64,
    groups: *mut IndexGroup,
    count: usize,
);

#[pyclass(frozen, module = "satisfice._core")]
pub struct IndexKernel(pub Arc<IndexCode>);

pub struct IndexCode {
    fill_terms: FillTerms,
    score: Groups,
    bound: Groups,
    for_leaps: Option<(SpanTerms, Groups)>,
    terms: usize,
    reads_variances: bool,
    has_bounds: bool,
    /// The formula's constants.
    data: Vec<f64>,
    audit: Arc<learner::Audit>,
    _owner: Py<PyAny>,
}

#[pymethods]
impl IndexKernel {
    /// The last two of five `addresses` are for the leap engine, and may be left out.
    /// `facts` has the number of terms, whether it reads the variances, and whether it has bounds.
    #[new]
    fn new(
        addresses: Vec<NonZeroUsize>,
        facts: (usize, bool, bool),
        data: PyReadonlyArray1<f64>,
        audit: &Audit,
        owner: Py<PyAny>,
    ) -> PyResult<Self> {
        let (terms, reads_variances, has_bounds) = facts;
        let Some((&[fill_terms, score, bound], more)) = addresses.split_first_chunk() else {
            return Err(PyValueError::new_err("an index needs three functions"));
        };
        // SAFETY: the promise at the top of this folder.
        let (fill_terms, [score, bound], for_leaps) = unsafe {
            (
                transmute::<NonZeroUsize, FillTerms>(fill_terms),
                transmute::<[NonZeroUsize; 2], [Groups; 2]>([score, bound]),
                more.first_chunk().map(|&[span_terms, enclose]| {
                    (
                        transmute::<NonZeroUsize, SpanTerms>(span_terms),
                        transmute::<NonZeroUsize, Groups>(enclose),
                    )
                }),
            )
        };
        Ok(IndexKernel(Arc::new(IndexCode {
            fill_terms,
            score,
            bound,
            for_leaps,
            terms,
            reads_variances,
            has_bounds,
            data: data.to_vec()?,
            audit: audit.0.clone(),
            _owner: owner,
        })))
    }
}

impl CompiledIndex for IndexCode {
    fn audit(&self) -> &learner::Audit {
        &self.audit
    }

    fn terms(&self) -> usize {
        self.terms
    }

    #[inline(always)]
    fn reads_variances(&self) -> bool {
        self.reads_variances
    }

    fn has_bounds(&self) -> bool {
        self.has_bounds
    }

    fn fill_terms(&self, start: u64, terms: &mut [[f64; 8]]) {
        assert_eq!(terms.len(), self.terms);
        // SAFETY: it writes that many terms.
        unsafe { (self.fill_terms)(self.data.as_ptr(), start as f64, terms.as_mut_ptr()) }
    }

    #[inline(always)]
    fn score(&self, aim: &Aim, terms: &[[f64; 8]], groups: &mut [IndexGroup]) {
        assert_eq!(terms.len(), self.terms);
        // SAFETY: it reads that many terms, and clamps every place that it looks up in `data`.
        unsafe {
            (self.score)(self.data.as_ptr(), aim, terms.as_ptr().cast(), groups.as_mut_ptr(), groups.len())
        }
    }

    #[inline(always)]
    fn bound(&self, aim: &Aim, spans: &[[f64; 3]], groups: &mut [IndexGroup]) {
        assert_eq!(spans.len(), self.terms);
        // SAFETY: as for `score`, with three numbers for each term.
        unsafe {
            (self.bound)(self.data.as_ptr(), aim, spans.as_ptr().cast(), groups.as_mut_ptr(), groups.len())
        }
    }

    fn leaps(&self) -> bool {
        self.for_leaps.is_some()
    }

    #[inline(always)]
    fn span_terms(&self, [first, last]: [u64; 2], spans: &mut [[f64; 3]]) {
        let (span_terms, _) = self.for_leaps.filter(|_| spans.len() == self.terms).expect("it leaps");
        // SAFETY: it writes that many spans.
        unsafe { span_terms(self.data.as_ptr(), first as f64, last as f64, spans.as_mut_ptr()) }
    }

    #[inline(always)]
    fn enclose(&self, aim: &Aim, spans: &[[f64; 3]], corners: &mut [IndexGroup; 2]) {
        let (_, enclose) = self.for_leaps.filter(|_| spans.len() == self.terms).expect("it leaps");
        // SAFETY: as for `bound`. For each group that it is told of, it also reads the next.
        unsafe { enclose(self.data.as_ptr(), aim, spans.as_ptr().cast(), corners.as_mut_ptr(), 1) }
    }
}
