//! Plays a rule's runs in stretches, and goes back over a stretch in which it took a branch that the audit has not seen.

use super::{chooser::Chooser, code::CompiledRule};
use crate::Result;
use std::ops::Range;

/// Runs under way, with all that their next steps depend on.
pub trait Pausable: Clone {
    /// Plays at least to the end of this step. Steps that are played again are no progress.
    fn advance(&mut self, until: u64, is_replay: bool) -> Result<()>;

    fn choosers(&mut self) -> impl Iterator<Item = &mut Chooser>;
}

/// Takes the `runs` from their `start` to the horizon.
#[inline(always)]
pub fn play_audited<P: Pausable>(
    code: &impl CompiledRule,
    runs: Range<u64>,
    horizon: u64,
    start: impl Fn() -> Result<P>,
) -> Result<P> {
    let (mut playing, mut paused, mut until) = (start()?, None, 0);
    while until < horizon {
        // A stretch is a small part of a long run, and takes far longer than the copy at its start.
        let words =
            playing.choosers().map(|chooser| chooser.heap.size() + 128 * chooser.stats.counts.len()).max();
        until = horizon.min(until + (horizon / 64).max(1 << 16).max(16 * words.unwrap_or(0) as u64));
        playing.advance(until, false)?;
        let firsts = code.audit().take_firsts(&runs);
        if let Some(last) = firsts.iter().map(|&(_, step)| step).max() {
            let mut again = paused.take().map_or_else(&start, Ok)?;
            again.choosers().for_each(|chooser| chooser.replay(&firsts));
            again.advance(last, true)?;
        }
        paused = (until < horizon).then(|| playing.clone());
    }
    Ok(playing)
}
