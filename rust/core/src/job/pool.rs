//! Shares runs among threads. They live for one call only, so a forked child inherits no dead pool.

use super::settings::Job;
use crate::{Error, Result, measure::Outcome};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

/// Hears how many steps are done, or for a search how many runs, and answers whether to go on.
pub type Watch<'a> = &'a mut dyn FnMut(u64) -> bool;

/// Plays a range of runs on the calling thread.
pub type Play<'a, W> = dyn Fn(Range<u64>, &Control) -> Result<W> + Sync + 'a;

/// What a range of runs comes to, put together from those of its parts.
pub trait Whole<J = Job>: Sized + Send {
    fn new(job: &J, runs: usize) -> Result<Self>;

    fn add_piece(&mut self, row: usize, piece: Self) -> Result<()>;
}

impl Whole for Outcome {
    fn new(job: &Job, runs: usize) -> Result<Self> {
        Outcome::new(&job.measures, runs)
    }

    fn add_piece(&mut self, row: usize, piece: Self) -> Result<()> {
        self.add_outcome(row, piece)
    }
}

/// Work of fewer steps × arms than this is over before a thread would help, or a user could interrupt.
const SMALL: f64 = 1e5;

#[derive(Default)]
pub struct Control {
    pub(crate) stop: AtomicBool,
    steps: AtomicU64,
    turns: Mutex<Turns>,
}

/// How many turns barriers have taken, how many of those made a random choice, and for how many steps.
#[derive(Clone, Copy, Default)]
pub struct Turns {
    pub all: u64,
    pub random: u64,
    pub steps: u64,
}

impl Control {
    pub fn report(&self, steps: u64) -> Result<()> {
        self.steps.fetch_add(steps, Relaxed);
        if self.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
    }

    pub fn report_turns(&self, more: Turns) {
        let Turns { all, random, steps } = &mut *self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        (*all, *random, *steps) = (*all + more.all, *random + more.random, steps.saturating_add(more.steps));
    }

    pub fn turns(&self) -> Turns {
        *self.turns.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }
}

/// The runs to play, how many threads may play them, and who hears of their progress.
pub struct Order<'a> {
    pub runs: Range<u64>,
    pub threads: usize,
    pub watch: Watch<'a>,
}

/// For work on the calling thread, which reports how much more it has done.
pub fn reporting_to(watch: Watch) -> impl FnMut(u64) -> Result<()> {
    let mut done = 0;
    move |more| {
        done += more;
        if watch(done) { Ok(()) } else { Err(Error::Stopped) }
    }
}

/// `together` is how many runs `play` likes to be given at once.
pub fn share<W: Whole>(job: &Job, order: Order, together: usize, play: &Play<W>) -> Result<W> {
    let count = order.runs.end.saturating_sub(order.runs.start);
    if count > 0 && count as f64 * job.horizon() as f64 * job.arms as f64 <= SMALL {
        return play(order.runs, &Control::default());
    }
    share_on_threads(job, order, together, play)
}

/// `share`, except that the calling thread only listens, however little work there is.
pub fn share_on_threads<J, W: Whole<J>>(job: &J, order: Order, together: usize, play: &Play<W>) -> Result<W> {
    let Order { runs, threads, watch } = order;
    crate::require(!runs.is_empty(), "there must be at least one run")?;
    let (control, count) = (Control::default(), runs.end - runs.start);
    let threads = (threads as u64).clamp(1, count);
    let size = piece_size(count, threads, together as u64);
    let (whole, next) = (Mutex::new(W::new(job, count as usize)?), AtomicU64::new(0));
    let work = || loop {
        let row = next.fetch_add(size, Relaxed);
        if row >= count {
            return Ok(());
        }
        let piece = play(runs.start + row..runs.start + count.min(row + size), &control)?;
        whole.lock().unwrap_or_else(PoisonError::into_inner).add_piece(row as usize, piece)?;
    };
    std::thread::scope(|scope| {
        let (sender, ends) = mpsc::channel();
        let spawn = |sender: mpsc::Sender<Result<()>>| {
            std::thread::Builder::new().spawn_scoped(scope, move || sender.send(work())).is_ok()
        };
        // If the system refuses some threads, the others do their share.
        let started = (0..threads).filter(|_| spawn(sender.clone())).count();
        drop(sender);
        crate::require(started > 0, "the system refused to start a thread")?;
        let result = supervise(&ends, &control, watch);
        control.stop.store(true, Relaxed);
        result
    })?;
    Ok(whole.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// It is a power of two, which the merging of moments needs. The pieces are small enough for the threads to end together,
/// and to add little to the memory.
fn piece_size(count: u64, threads: u64, together: u64) -> u64 {
    let each = count / threads;
    let size = 1 << (each / if threads == 1 { 8 } else { 32 }).clamp(each.min(together), 512).ilog2();
    let most_for_a_thread = |size: u64| match count / size {
        pieces if pieces % threads == 0 => pieces / threads * size + count % size,
        pieces => pieces.div_ceil(threads) * size,
    };
    // Three runs together are quicker than two and then one.
    if size < together && most_for_a_thread(2 * size) <= most_for_a_thread(size) { 2 * size } else { size }
}

fn supervise(ends: &mpsc::Receiver<Result<()>>, control: &Control, watch: Watch) -> Result<()> {
    loop {
        match ends.recv_timeout(Duration::from_millis(100)) {
            Ok(end) => end?,
            Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
            Err(mpsc::RecvTimeoutError::Timeout) if watch(control.steps.load(Relaxed)) => {}
            Err(mpsc::RecvTimeoutError::Timeout) => return Err(Error::Stopped),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_runs_go_together_unless_that_leaves_a_thread_with_more() {
        let sizes = [(3, 1), (7, 1), (6, 2), (10, 2), (2, 2), (3, 2), (100, 16), (4096, 1)];
        assert_eq!(sizes.map(|(count, threads)| piece_size(count, threads, 8)), [4, 8, 4, 4, 1, 2, 8, 512]);
    }
}
