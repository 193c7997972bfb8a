//! Calls the machine code that numba made of a user's policy. All of the project's `unsafe` code is here.
//!
//! It rests on what `satisfice._compile` promises of a kernel: each address is that of a C function with the
//! signature given here, which stays loaded for as long as `owner` lives, never unwinds, keeps
//! no pointer, and stays inside the buffers that it is given.
#![allow(unsafe_code)]

use crate::draws::{self, Rng};
use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyDict};
use satisfice_core::learner::{CompiledIndex, CompiledRule, IndexGroup, Latest, Loan, RuleStats, Scene};
use satisfice_core::random::{MOST_NORMALS, PolicyRng, Words};
use satisfice_core::{memory::Aim, world::rewards::Rewards};
use std::cell::Cell;
use std::mem::transmute;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type FillTerms = unsafe extern "C" fn(data: *const f64, start: f64, terms: *mut [f64; 8]);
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
    terms: usize,
    /// The formula's constants.
    data: Vec<f64>,
    _owner: Py<PyAny>,
}

#[pymethods]
impl IndexKernel {
    #[new]
    fn new(
        addresses: [NonZeroUsize; 3],
        terms: usize,
        data: PyReadonlyArray1<f64>,
        owner: Py<PyAny>,
    ) -> PyResult<Self> {
        let [fill_terms, score, bound] = addresses;
        // SAFETY: the promise at the top of this file.
        let (fill_terms, [score, bound]) = unsafe {
            (
                transmute::<NonZeroUsize, FillTerms>(fill_terms),
                transmute::<[NonZeroUsize; 2], [Groups; 2]>([score, bound]),
            )
        };
        Ok(IndexKernel(Arc::new(IndexCode {
            fill_terms,
            score,
            bound,
            terms,
            data: data.to_vec()?,
            _owner: owner,
        })))
    }
}

impl CompiledIndex for IndexCode {
    fn terms(&self) -> usize {
        self.terms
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
}

/// What is the same in every run. Like `Frame`, it has a mirror in `_compile/rule/frame.py`.
#[derive(Clone, Copy, FromPyObject)]
#[repr(C)]
struct RuleSetting {
    minimize: i64,
    horizon: i64,
}

/// What the methods of these names in [`CompiledRule`] give.
#[derive(FromPyObject)]
struct RuleLayout {
    arms: usize,
    rows: Vec<usize>,
    reported: usize,
}

#[repr(C)]
struct Frame {
    latest_pull: *mut Latest,
    aim: *const Aim,
    setting: *const RuleSetting,
    arms: usize,
    counts: *mut i64,
    sums: *mut f64,
    means: *mut f64,
    state: *mut u64,
    rng: *mut PolicyRng,
    sources: *const Rewards,
    /// The words in each source.
    stride: usize,
    room: u64,
    switches: *mut i64,
    latest: *mut u64,
}

/// Returns the choice that is still to be played, or −1 if the rule raised. With a `room` of `FINISH`, it only ends the run.
type Choose = unsafe extern "C" fn(frame: *const Frame) -> i64;

const FINISH: u64 = u64::MAX;

#[pyclass(frozen, module = "satisfice._core")]
pub struct RuleKernel(pub Arc<RuleCode>);

pub struct RuleCode {
    choose: Choose,
    setting: RuleSetting,
    opening: u64,
    state: Vec<u64>,
    layout: RuleLayout,
    _owner: Py<PyAny>,
}

#[pymethods]
impl RuleKernel {
    #[new]
    fn new(
        address: NonZeroUsize,
        setting: RuleSetting,
        opening: u64,
        state: PyReadonlyArray1<u64>,
        layout: RuleLayout,
        owner: Py<PyAny>,
    ) -> PyResult<Self> {
        // SAFETY: the promise at the top of this file.
        let choose = unsafe { transmute::<NonZeroUsize, Choose>(address) };
        let state = state.to_vec()?;
        let fits =
            |&row: &usize| state.get(row).is_some_and(|&place| place as usize + layout.arms <= state.len());
        if !layout.rows.iter().all(fits) {
            return Err(PyValueError::new_err("wrong shape"));
        }
        Ok(RuleKernel(Arc::new(RuleCode { choose, setting, opening, state, layout, _owner: owner })))
    }
}

thread_local! {
    /// The flag that stops the choice under way on this thread. A rule's helpers have no argument that could carry it.
    static STOP: Cell<*const AtomicBool> = const { Cell::new(std::ptr::null()) };
}

/// `None` outside `under`, which is where the agent chooses.
fn stop_flag() -> Option<bool> {
    // SAFETY: it is set only inside `under`, which borrows the flag.
    unsafe { STOP.get().as_ref() }.map(|stop| stop.load(Relaxed))
}

impl CompiledRule for RuleCode {
    fn opening(&self) -> u64 {
        self.opening
    }

    fn first_state(&self) -> (&[u64], usize) {
        (&self.state, self.layout.arms)
    }

    fn rows(&self) -> &[usize] {
        &self.layout.rows
    }

    fn reported(&self) -> usize {
        self.layout.reported
    }

    fn under<T>(&self, stop: &AtomicBool, work: impl FnOnce() -> T) -> T {
        STOP.set(stop);
        let done = work();
        STOP.set(std::ptr::null());
        done
    }

    #[inline(always)]
    fn is_stopped(&self) -> bool {
        stop_flag() == Some(true)
    }

    #[inline(always)]
    fn choose(&self, stats: &mut RuleStats, state: &mut [u64], rng: &mut PolicyRng, loan: &mut Loan) -> i64 {
        let frame = Frame {
            latest_pull: &mut stats.latest,
            aim: &stats.aim,
            setting: &self.setting,
            arms: stats.counts.len(),
            counts: stats.counts.as_mut_ptr(),
            sums: stats.sums.as_mut_ptr(),
            means: stats.means.as_mut_ptr(),
            state: state.as_mut_ptr(),
            rng,
            sources: loan.sources.as_ptr(),
            stride: size_of::<Rewards>() / 8,
            room: loan.room,
            switches: &mut loan.switches,
            latest: loan.latest.as_mut_ptr(),
        };
        // SAFETY: every pointer is borrowed for the whole call. The lists have an entry for each arm, and so do the sources
        // and `latest` if there is room to play. The state was laid out for this code, and the code checks its indices.
        unsafe { (self.choose)(&frame) }
    }

    fn finish(&self, stats: &mut RuleStats, state: &mut [u64]) {
        self.choose(stats, state, &mut PolicyRng::new(0, 0), &mut Loan { room: FINISH, ..Loan::default() });
    }
}

// A rule calls these with the `rng` of its frame, which nothing else uses meanwhile. None can panic.

extern "C" fn index(rng: &mut PolicyRng, count: usize) -> usize {
    rng.index(count)
}

extern "C" fn uniform(rng: &mut PolicyRng) -> f64 {
    rng.uniform()
}

/// NaN if the shapes are refused.
extern "C" fn beta(rng: &mut PolicyRng, a: f64, b: f64) -> f64 {
    draws::checked_beta(rng, a, b).unwrap_or(f64::NAN)
}

/// Returns how many draws it wrote: none if they are too many.
unsafe extern "C" fn normals(rng: &mut PolicyRng, out: *mut f64, count: usize) -> usize {
    if count > MOST_NORMALS {
        return 0;
    }
    // SAFETY: the caller has just made a list of `count` numbers at `out`.
    rng.fill_normals(unsafe { std::slice::from_raw_parts_mut(out, count) });
    count
}

/// A long choice asks this now and then. Under the agent it lets other threads run, and leaves the exception of any
/// signal for the agent to raise.
extern "C" fn stopped() -> usize {
    let is_interrupted = |py: Python<'_>| {
        py.detach(|| ());
        py.check_signals().map_err(|error| error.restore(py)).is_err()
    };
    stop_flag().unwrap_or_else(|| Python::attach(is_interrupted)).into()
}

/// The addresses of the functions that a compiled rule calls.
#[pyfunction]
pub fn callbacks() -> [(&'static str, usize); 5] {
    let all = [
        ("index", index as *const ()),
        ("uniform", uniform as _),
        ("beta", beta as _),
        ("normals", normals as _),
        ("stopped", stopped as _),
    ];
    all.map(|(name, function)| (name, function as usize))
}

pub fn export_scene(py: Python<'_>, scene: Scene) -> PyResult<Bound<'_, PyDict>> {
    let Scene { run, step, stats: RuleStats { latest, aim, counts, sums, means }, state, rng } = scene;
    let parts = PyDict::new(py);
    parts.set_item("run", run)?;
    parts.set_item("step", step)?;
    parts.set_item("level", aim.level)?;
    parts.set_item("noise", aim.noise)?;
    parts.set_item("t", latest.t)?;
    parts.set_item("last_arm", latest.last_arm)?;
    parts.set_item("last_reward", latest.last_reward)?;
    parts.set_item("counts", counts.into_pyarray(py))?;
    parts.set_item("sums", sums)?;
    parts.set_item("means", means)?;
    parts.set_item("state", state.into_pyarray(py))?;
    parts.set_item("rng", Rng(Box::new(rng)))?;
    Ok(parts)
}
