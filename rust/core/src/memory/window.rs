//! The last so many rewards.
//!
//! Nothing is ever subtracted, so a huge reward leaves no trace in a sum when it goes. Each time the ring is full,
//! every slot is given the sum of its arm's later rewards, which is what remains of the old ones when it is overwritten.

use super::Tally;
use crate::{Error, require};
use serde::{Deserialize, Serialize};

/// In place of an arm that was removed.
const NOBODY: usize = usize::MAX;

#[derive(Clone, Copy, Debug)]
struct Slot {
    arm: usize,
    reward: f64,
    rest: f64,
}

/// One arm's part of the window.
#[derive(Clone, Copy, Debug, Default)]
struct Part {
    n: i64,
    /// The sums of its rewards from before and after the ring was last full.
    older: f64,
    newer: f64,
    /// Its last reward, and how many in a row were equal to that.
    last: f64,
    equal: i64,
}

impl Part {
    #[inline(always)]
    fn count(&mut self, reward: f64) {
        (self.n, self.equal, self.last) =
            (self.n + 1, self.equal * i64::from(reward == self.last) + 1, reward);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Window {
    size: usize,
    slots: Vec<Slot>,
    /// The slots before this one are the newer ones.
    next: usize,
    parts: Vec<Part>,
}

impl Window {
    pub fn new(size: usize, arms: usize) -> Self {
        Window { size, slots: Vec::new(), next: 0, parts: vec![Part::default(); arms] }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// How many rewards it holds.
    #[inline(always)]
    pub fn kept(&self) -> usize {
        self.slots.len()
    }

    /// Returns the arm that lost a reward.
    #[inline(always)]
    pub fn push(&mut self, arm: usize, reward: f64) -> Option<usize> {
        if self.next == self.size {
            self.next = 0;
            self.age();
        }
        let (slot, mut loser) = (Slot { arm, reward, rest: 0.0 }, None);
        match self.slots.get_mut(self.next).map(|old| std::mem::replace(old, slot)) {
            Some(old) => {
                if let Some(part) = self.parts.get_mut(old.arm) {
                    (part.n, part.older, loser) = (part.n - 1, old.rest, Some(old.arm));
                }
            }
            None => self.slots.push(slot),
        }
        self.next += 1;
        self.parts[arm].count(reward);
        self.parts[arm].newer += reward;
        loser
    }

    /// Makes the slots from `next` on the older ones, and leaves no newer sums.
    #[inline(never)]
    fn age(&mut self) {
        self.parts.iter_mut().for_each(|part| (part.older, part.newer) = (0.0, 0.0));
        for slot in self.slots[self.next..].iter_mut().rev() {
            if let Some(part) = self.parts.get_mut(slot.arm) {
                (slot.rest, part.older) = (part.older, part.older + slot.reward);
            }
        }
    }

    /// Without its squares.
    #[inline(always)]
    pub fn tally(&self, arm: usize) -> Tally {
        let part = self.parts[arm];
        let (n, sum) = (part.n as f64, part.older + part.newer);
        let same = if part.n > 0 { part.last + 0.0 } else { 0.0 };
        Tally { n, sum, mean: if part.equal >= part.n { same } else { sum / n }, squares: 0.0 }
    }

    /// With their squares, which take a pass over the window.
    pub fn tallies(&self) -> Vec<Tally> {
        let mut tallies: Vec<_> = (0..self.parts.len()).map(|arm| self.tally(arm)).collect();
        for (arm, reward) in self.oldest_first() {
            let tally = &mut tallies[arm];
            tally.squares += (reward - tally.mean) * (reward - tally.mean);
        }
        tallies
    }

    pub fn oldest_first(&self) -> impl Iterator<Item = (usize, f64)> {
        let (newer, older) = self.slots.split_at(self.next);
        older.iter().chain(newer).filter(|slot| slot.arm != NOBODY).map(|slot| (slot.arm, slot.reward))
    }

    pub fn arms(&self) -> usize {
        self.parts.len()
    }

    pub fn add_arm(&mut self) {
        self.parts.push(Part::default());
    }

    /// Its rewards keep their places, so the other arms' go when they would have.
    pub fn remove_arm(&mut self, arm: usize) {
        self.parts.remove(arm);
        for slot in self.slots.iter_mut().filter(|slot| (arm..NOBODY).contains(&slot.arm)) {
            slot.arm = if slot.arm == arm { NOBODY } else { slot.arm - 1 };
        }
    }
}

/// All that a window's sums follow from, to the last bit.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    size: usize,
    arms: usize,
    ring: Vec<(Option<usize>, f64)>,
    next: usize,
}

impl From<Window> for Stored {
    fn from(Window { size, slots, next, parts }: Window) -> Self {
        let ring = slots.iter().map(|slot| ((slot.arm != NOBODY).then_some(slot.arm), slot.reward)).collect();
        Stored { size, arms: parts.len(), ring, next }
    }
}

impl TryFrom<Stored> for Window {
    type Error = Error;

    fn try_from(Stored { size, arms, ring, next }: Stored) -> Result<Self, Error> {
        let whole = if ring.len() == size { next <= size } else { next == ring.len() && next < size };
        let known = ring.iter().all(|(arm, _)| arm.is_none_or(|arm| arm < arms));
        require(
            whole && known && (1..=size.min(1 << 24)).contains(&arms),
            "the window does not fit its arms or its size",
        )?;
        let slots = ring.iter().map(|&(arm, reward)| Slot { arm: arm.unwrap_or(NOBODY), reward, rest: 0.0 });
        let mut window = Window { slots: slots.collect(), next, ..Window::new(size, arms) };
        window.age();
        for (place, slot) in window.slots.iter().enumerate().cycle().skip(next).take(ring.len()) {
            if let Some(part) = window.parts.get_mut(slot.arm) {
                part.count(slot.reward);
                part.newer += if place < next { slot.reward } else { 0.0 };
            }
        }
        Ok(window)
    }
}
