//! Each arm's variance within one run's window, at a cost that does not grow with the window.
//!
//! As for the sums, nothing is subtracted. The variance joins two tallies: that of the rewards since the ring was last
//! full, and that of the older ones which are left.

use super::{tally::Tally, window::Window};

#[derive(Clone, Default)]
struct Halves {
    /// The tally of the last older reward, of the last two, and so on.
    older: Vec<Tally>,
    newer: Tally,
}

#[derive(Clone)]
pub struct Spreads(Vec<Halves>);

impl Spreads {
    pub fn of(window: &Window, lane: usize) -> Self {
        let (mut arms, (older, newer)) = (vec![Halves::default(); window.arms()], window.halves(lane));
        for (arm, reward) in older.rev() {
            let older = &mut arms[arm].older;
            older.push(older.last().copied().unwrap_or_default().plus(reward));
        }
        newer.for_each(|(arm, reward)| arms[arm].newer = arms[arm].newer.plus(reward));
        Spreads(arms)
    }

    /// The window has just taken this pull. If it was full, it has dropped a reward of the `loser`.
    pub fn follow(&mut self, window: &Window, lane: usize, (arm, reward): (usize, f64), loser: usize) {
        if window.has_just_wrapped() {
            *self = Spreads::of(window, lane);
        } else {
            // Until the window is full, no arm has older rewards.
            self.0[loser].older.pop();
            self.0[arm].newer = self.0[arm].newer.plus(reward);
        }
    }

    #[inline(always)]
    pub fn variances(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|Halves { older, newer }| match older.last() {
            None => newer.variance(),
            Some(older) => {
                let (n, gap) = (older.n + newer.n, older.mean - newer.mean);
                (older.squares + newer.squares + gap * gap * (older.n * newer.n / n)) / n
            }
        })
    }
}
