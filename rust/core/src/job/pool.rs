//! Shares runs among threads. They live for one call only, so a forked child inherits no dead pool.

use super::Job;
use crate::{Error, Result, memory::LANES};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

/// Hears how many steps are done, or for a search how many runs, and answers whether to go on.
pub type Watch<'a> = &'a mut dyn FnMut(u64) -> bool;

/// Plays a range of runs on the calling thread.
pub type Play<'a, W> = dyn Fn(Range<u64>, &Control) -> Result<W> + Sync + 'a;

/// What a range of runs comes to, put together from those of its parts.
pub trait Whole: Sized + Send {
    fn new(job: &Job, runs: usize) -> Result<Self>;

    fn add_piece(&mut self, row: usize, piece: Self) -> Result<()>;
}

/// Work of fewer steps × arms than this is over before a thread would help, or a user could interrupt.
const SMALL: f64 = 1e5;

#[derive(Default)]
pub struct Control {
    stop: AtomicBool,
    steps: AtomicU64,
}

impl Control {
    pub fn report(&self, steps: u64) -> Result<()> {
        self.steps.fetch_add(steps, Relaxed);
        if self.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }
}

pub fn share<W: Whole>(
    job: &Job,
    runs: Range<u64>,
    threads: usize,
    player: &Play<W>,
    watch: Watch,
) -> Result<W> {
    if !runs.is_empty() && (runs.end - runs.start) as f64 * job.horizon() as f64 * job.arms as f64 <= SMALL {
        return player(runs, &Control::default());
    }
    share_on_threads(job, runs, threads, player, watch)
}

/// The calling thread only listens, however little work there is.
pub fn share_on_threads<W: Whole>(
    job: &Job,
    runs: Range<u64>,
    threads: usize,
    player: &Play<W>,
    watch: Watch,
) -> Result<W> {
    crate::require(!runs.is_empty(), "there must be at least one run")?;
    let (control, count) = (Control::default(), runs.end - runs.start);
    let threads = (threads as u64).clamp(1, count);
    // Small enough pieces for the threads to end together, but with runs to interleave.
    let size = 1
        << (count / threads / 32)
            .clamp((count / threads).min(if job.is_plain() { LANES as u64 } else { 4 }), 64)
            .ilog2();
    let (whole, next) = (Mutex::new(W::new(job, count as usize)?), AtomicU64::new(0));
    let work = || loop {
        let row = next.fetch_add(size, Relaxed);
        if row >= count {
            return Ok(());
        }
        let piece = player(runs.start + row..runs.start + count.min(row + size), &control)?;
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
