//! The machine code of a rule.

use super::{audit::Audit, callbacks, heap};
use crate::reads::Reads;
use pyo3::prelude::*;
use satisfice_core::learner::{
    self, CompiledRule, Draw, Flags, Heap, History, Latest, Loan, Moment, Pull, RuleFacts, RuleStats,
};
use satisfice_core::{memory::Aim, random::PolicyRng, world::rewards::Rewards};
use std::sync::atomic::AtomicBool;
use std::{mem::transmute, num::NonZeroUsize, sync::Arc, sync::Mutex};

/// What is the same in every run. Like `Frame`, it has a mirror in `_compile/rule/frame.py`.
#[repr(C)]
struct RuleSetting {
    minimize: i64,
    horizon: i64,
    /// The words in each source of rewards.
    stride: usize,
    /// The address of the audit's unseen branches.
    watched: usize,
    /// It also answers the calls that the machine code leaves to Python.
    owner: Py<PyAny>,
}

#[derive(FromPyObject)]
struct Facts {
    opening: u64,
    first: heap::Heap,
    arms: usize,
    rows: Vec<usize>,
    reads: Reads,
    keeps_books: bool,
    /// How many numbers it reports at a checkpoint, and at the end.
    reported: [usize; 2],
    keeps_last: bool,
}

#[repr(C)]
struct Frame {
    now: *mut Latest,
    aim: *const Aim,
    setting: *const RuleSetting,
    arms: usize,
    counts: *mut i64,
    sums: *mut f64,
    means: *mut f64,
    news: *mut Pull,
    words: *mut u64,
    heap: *mut Heap,
    rng: *mut PolicyRng,
    sources: *const Rewards,
    room: u64,
    switches: *mut i64,
    latest: *mut u64,
    unseen: *mut u64,
    flags: *mut Flags,
    variances: *const f64,
    prices: *const f64,
    rewards: *mut History,
    bar: f64,
    draws: *const Draw,
    drawn: usize,
}

type Choose = unsafe extern "C" fn(frame: *const Frame) -> i64;
/// `row` is how many entries it writes of each `per_arm` list: all or none.
type Report = unsafe extern "C" fn(frame: *const Frame, numbers: *mut f64, row: usize);

#[pyclass(frozen, module = "satisfice._core")]
pub struct RuleKernel(pub Arc<RuleCode>);

pub struct RuleCode {
    choose: Choose,
    report: Report,
    setting: RuleSetting,
    facts: RuleFacts,
    reported: [usize; 2],
    /// For a trace: the heap of the run that ended last.
    last: Option<Mutex<Heap>>,
    audit: Arc<learner::Audit>,
}

#[pymethods]
impl RuleKernel {
    /// `setting` says whether the problem minimizes, and has the horizon.
    #[new]
    fn new(
        addresses: [NonZeroUsize; 2],
        setting: (i64, i64),
        facts: Facts,
        audit: &Audit,
        owner: Py<PyAny>,
    ) -> Self {
        // SAFETY: the promise at the top of this folder.
        let (choose, report) = unsafe {
            (transmute::<NonZeroUsize, Choose>(addresses[0]), transmute::<NonZeroUsize, Report>(addresses[1]))
        };
        let Facts {
            opening,
            first: heap::Heap(first),
            arms,
            rows,
            reads: Reads(reads),
            keeps_books,
            reported,
            keeps_last,
        } = facts;
        let facts = RuleFacts { opening, first, arms, rows, reads, keeps_books };
        let (stride, watched) = (size_of::<Rewards>() / 8, audit.0.unseen.as_ptr() as usize);
        let setting = RuleSetting { minimize: setting.0, horizon: setting.1, stride, watched, owner };
        let (last, audit) = (keeps_last.then(Mutex::default), audit.0.clone());
        RuleKernel(Arc::new(RuleCode { choose, report, setting, facts, reported, last, audit }))
    }

    fn take_last(&self) -> Option<heap::Heap> {
        Some(heap::Heap(std::mem::take(&mut *self.0.last.as_ref()?.lock().ok()?)))
    }
}

impl RuleCode {
    #[inline(always)]
    fn frame(&self, stats: &mut RuleStats, heap: &mut Heap, rng: *mut PolicyRng, loan: &mut Loan) -> Frame {
        Frame {
            now: &mut stats.latest,
            aim: &stats.aim,
            setting: &self.setting,
            arms: stats.counts.len(),
            counts: stats.counts.as_mut_ptr(),
            sums: stats.sums.as_mut_ptr(),
            means: stats.means.as_mut_ptr(),
            news: stats.news.as_mut_ptr(),
            words: heap.words.as_mut_ptr(),
            heap,
            rng,
            sources: loan.sources.as_ptr(),
            room: loan.room,
            switches: &mut loan.switches,
            latest: loan.latest.as_mut_ptr(),
            unseen: stats.unseen.as_mut_ptr(),
            flags: &mut stats.flags,
            variances: stats.variances.as_ptr(),
            prices: stats.prices.as_ptr(),
            rewards: stats.rewards.as_mut_ptr(),
            bar: stats.bar,
            draws: stats.draws.as_ptr(),
            drawn: stats.draws.len(),
        }
    }
}

impl CompiledRule for RuleCode {
    #[inline(always)]
    fn facts(&self) -> &RuleFacts {
        &self.facts
    }

    #[inline(always)]
    fn audit(&self) -> &learner::Audit {
        &self.audit
    }

    fn under<T>(&self, stop: &AtomicBool, work: impl FnOnce() -> T) -> T {
        callbacks::under(stop, work)
    }

    #[inline(always)]
    fn is_stopped(&self) -> bool {
        callbacks::stop_flag() == Some(true)
    }

    #[inline(always)]
    fn choose(&self, stats: &mut RuleStats, heap: &mut Heap, rng: &mut PolicyRng, loan: &mut Loan) -> i64 {
        // SAFETY: every pointer is borrowed for the whole call. The lists that it reads have an entry for each arm, and so do the sources
        // and `latest` if there is room to play. The rule plays only after a pull, for which any news has had room. A history
        // holds all that its arm has lent. The heap and the audit were laid out for this code, and the code checks its indices.
        unsafe { (self.choose)(&self.frame(stats, heap, rng, loan)) }
    }

    fn report(&self, stats: &mut RuleStats, heap: &mut Heap, moment: Moment, numbers: &mut Vec<f64>) {
        let (start, is_end) = (numbers.len(), moment == Moment::End);
        numbers.resize(start + self.reported[usize::from(is_end)], f64::NAN);
        let (mut loan, row) = (Loan::default(), if is_end { stats.counts.len() } else { 0 });
        let frame = self.frame(stats, heap, std::ptr::null_mut(), &mut loan);
        // SAFETY: it draws nothing, and writes no more than `reported` numbers.
        unsafe { (self.report)(&frame, numbers[start..].as_mut_ptr(), row) }
        if is_end && let Some(Ok(mut last)) = self.last.as_ref().map(Mutex::lock) {
            last.clone_from(heap);
        }
    }
}
