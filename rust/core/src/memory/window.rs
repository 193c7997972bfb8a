//! The last so many rewards, of one run or of several that go in step.
//!
//! Nothing is ever subtracted, so a huge reward leaves no trace in a sum when it goes. Each time the ring is full,
//! every slot is given the sum of its arm's later rewards, which is what remains of the old ones when it is overwritten.

use super::{LANES, Tally};
use crate::{Error, cpu::each, cpu::for_lanes, require};
use serde::{Deserialize, Serialize};

/// In place of an arm that was removed, or of a reward that was taken back.
const NOBODY: usize = usize::MAX;

#[derive(Clone, Copy, Debug)]
struct Held {
    arm: usize,
    reward: f64,
    rest: f64,
}

const EMPTY: Held = Held { arm: NOBODY, reward: 0.0, rest: 0.0 };

/// One arm's part of one run's window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    n: i32,
    /// How many rewards in a row were equal to the last. 0 before the first, and cut to the size at each wrap.
    equal: i32,
    last: f64,
    /// The sums of its rewards from before and after the ring was last full.
    older: f64,
    newer: f64,
}

impl Part {
    #[inline(always)]
    pub fn n(&self) -> usize {
        self.n as u32 as usize
    }

    #[inline(always)]
    pub fn mean(&self) -> f64 {
        match self.equal < self.n {
            true => (self.older + self.newer) / f64::from(self.n),
            false if self.n > 0 => self.last + 0.0,
            false => 0.0,
        }
    }

    /// The tally leaves out the squares.
    #[inline(always)]
    pub fn tally(&self) -> Tally {
        Tally { n: self.n.into(), sum: self.older + self.newer, mean: self.mean(), squares: 0.0 }
    }

    /// Whether it has lost all its rewards.
    #[inline(always)]
    pub fn is_emptied(&self) -> bool {
        self.n == 0 && self.equal > 0
    }

    #[inline(always)]
    fn lose(&mut self, oldest: &Held) {
        (self.n, self.older) = (self.n - 1, oldest.rest);
    }

    #[inline(always)]
    fn count(&mut self, reward: f64) {
        // Zeros of either sign add up exactly, so their bits may differ.
        let is_equal = reward.to_bits() == self.last.to_bits();
        self.equal = 1 + std::hint::select_unpredictable(is_equal, self.equal, 0);
        (self.n, self.last) = (self.n + 1, reward);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Window {
    size: usize,
    runs: usize,
    /// A ring of rows, with a slot for each run. Those before `next` are the newer ones.
    slots: Vec<Held>,
    next: usize,
    kept: usize,
    parts: Vec<[Part; LANES]>,
}

impl Window {
    /// Twice this still fits its counts.
    pub const LARGEST: usize = 1 << 29;

    pub fn new(size: usize, (runs, arms): (usize, usize)) -> Self {
        Window { size, runs, slots: Vec::new(), next: 0, kept: 0, parts: vec![Default::default(); arms] }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn arms(&self) -> usize {
        self.parts.len()
    }

    /// How many rewards it holds for each run.
    #[inline(always)]
    pub fn kept(&self) -> usize {
        self.kept
    }

    #[inline(always)]
    pub fn part(&self, lane: usize, arm: usize) -> &Part {
        &self.parts[arm][lane]
    }

    /// The first arm after `last`, going round, that has lost all its rewards. Such arms take turns, since late feedback
    /// leaves each empty for some steps.
    #[inline(always)]
    pub fn next_emptied(&self, lane: usize, last: usize) -> Option<usize> {
        (last + 1..self.arms()).chain(0..=last).find(|&arm| self.part(lane, arm).is_emptied())
    }

    /// Takes an arm and its reward for each run. `lost` hears of each lane and arm that loses a reward, and then `gained`
    /// of each that gains one.
    #[inline(always)]
    pub fn push<T>(
        &mut self,
        pulls: &[(usize, f64)],
        listener: &mut T,
        lost: impl Fn(&mut T, usize, usize, &Part),
        gained: impl Fn(&mut T, usize, usize, &Part),
    ) {
        let (row, parts) = (&mut self.slots[self.next..][..pulls.len()], &mut self.parts[..]);
        for_lanes(
            pulls.len(),
            each!(|lane| {
                let slot = row[lane];
                if let Some(parts) = parts.get_mut(slot.arm) {
                    parts[lane].lose(&slot);
                    lost(listener, lane, slot.arm, &{ parts[lane] });
                }
            }),
        );
        for_lanes(
            pulls.len(),
            each!(|lane| {
                let (slot, (arm, reward)) = (&mut row[lane], pulls[lane]);
                let part = &mut parts[arm][lane];
                (slot.arm, slot.reward, part.newer) = (arm, reward, part.newer + reward);
                part.count(reward);
                gained(listener, lane, arm, &{ *part });
            }),
        );
        (self.next, self.kept) = (self.next + self.runs, self.size.min(self.kept + 1));
    }

    /// Takes rewards of one arm into a single run's window, until `lost` or `gained` objects to a part that has changed.
    /// The first hears only of other arms. Returns the count, and whether the caller may go on without reading the parts.
    ///
    /// A full ring stops it too. The next reward rounds every sum anew, while a mean stands as of the arm's last change.
    #[inline(always)]
    pub fn take(
        &mut self,
        (arm, rewards): (usize, &[f64]),
        mut lost: impl FnMut(usize, &Part) -> bool,
        gained: impl Fn(&Part) -> bool,
    ) -> (usize, bool) {
        self.make_room();
        let (mut part, mut count, mut holds) = (self.parts[arm][0], 0, true);
        for (slot, &reward) in self.slots[self.next..].iter_mut().zip(rewards) {
            if slot.arm == arm {
                part.lose(slot);
            } else if let Some([other, ..]) = self.parts.get_mut(slot.arm) {
                other.lose(slot);
                holds = lost(slot.arm, other);
            }
            (slot.arm, slot.reward, part.newer) = (arm, reward, part.newer + reward);
            part.count(reward);
            (count, holds) = (count + 1, holds && gained(&part));
            if !holds {
                break;
            }
        }
        (self.parts[arm][0], self.next, self.kept) =
            (part, self.next + count, self.size.min(self.kept + count));
        (count, holds && self.next < self.size)
    }

    /// Call it before each `push`.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.next == self.slots.len() {
            self.grow_or_wrap();
        }
    }

    #[cold]
    fn grow_or_wrap(&mut self) {
        if self.kept < self.size {
            self.slots.resize((self.kept + 256).min(self.size) * self.runs, EMPTY);
        } else {
            self.next = 0;
            self.age();
        }
    }

    /// Makes the slots from `next` on the older ones, and leaves no newer sums.
    fn age(&mut self) {
        for part in self.parts.as_flattened_mut() {
            (part.older, part.newer, part.equal) = (0.0, 0.0, part.equal.min(self.size as i32));
        }
        let mut age = {
            #[inline(always)]
            |row: &mut [Held]| {
                for (lane, slot) in (0..LANES).zip(row) {
                    if let Some(parts) = self.parts.get_mut(slot.arm) {
                        (slot.rest, parts[lane].older) = (parts[lane].older, parts[lane].older + slot.reward);
                    }
                }
            }
        };
        match (self.runs, &mut self.slots[self.next..]) {
            (LANES, slots) => slots.as_chunks_mut::<LANES>().0.iter_mut().rev().for_each(|row| age(row)),
            (1, slots) => age_one(slots, &mut self.parts),
            (runs, slots) => slots.chunks_exact_mut(runs).rev().for_each(age),
        }
    }

    /// These tallies have their squares, which take a pass over the window.
    pub fn tallies(&self, lane: usize) -> Vec<Tally> {
        let mut tallies: Vec<_> = self.parts.iter().map(|parts| parts[lane].tally()).collect();
        for (arm, reward) in self.oldest_first(lane) {
            let tally = &mut tallies[arm];
            tally.squares += (reward - tally.mean) * (reward - tally.mean);
        }
        tallies
    }

    /// Whether these are a single run's tallies, with each arm's rewards added up in some order.
    pub fn may_have_given(&self, tallies: impl Iterator<Item = Tally>) -> bool {
        let mut sizes = vec![0.0; self.arms()];
        self.oldest_first(0).for_each(|(arm, reward)| sizes[arm] += reward.abs());
        tallies.zip(&self.parts).zip(sizes).all(|((given, [part, ..]), size)| {
            let (own, rounding) = (part.tally(), 2.0 * f64::EPSILON * size);
            given.n == own.n
                && (given.sum - own.sum).abs() <= rounding * own.n
                && (given.mean - own.mean).abs() <= rounding
        })
    }

    pub fn oldest_first(&self, lane: usize) -> impl Iterator<Item = (usize, f64)> {
        let (older, newer) = self.halves(lane);
        older.chain(newer)
    }

    /// A run's pulls from before and after the ring was last full.
    pub(super) fn halves(
        &self,
        lane: usize,
    ) -> (impl DoubleEndedIterator<Item = (usize, f64)>, impl Iterator<Item = (usize, f64)>) {
        let pulls = |places: std::ops::Range<usize>| {
            let slots = self.slots[places].chunks_exact(self.runs).map(move |row| row[lane]);
            slots.filter(|slot| slot.arm != NOBODY).map(|slot| (slot.arm, slot.reward))
        };
        (pulls(self.next..self.slots.len()), pulls(0..self.next))
    }

    /// Whether the last pull was the first of the newer ones.
    pub(super) fn has_just_wrapped(&self) -> bool {
        self.next == self.runs
    }

    pub fn add_arm(&mut self) {
        self.parts.push(Default::default());
    }

    /// Takes the arm's latest rewards out of a single run's window. Their places stay, empty.
    pub fn retract(&mut self, arm: usize, count: usize) {
        let (newer, older) = self.slots[..self.kept].split_at_mut(self.next);
        let latest_first = newer.iter_mut().rev().chain(older.iter_mut().rev());
        latest_first.filter(|slot| slot.arm == arm).take(count).for_each(|slot| slot.arm = NOBODY);
        self.recount();
    }

    /// Works out a single run's parts from its slots.
    fn recount(&mut self) {
        self.parts.fill(Default::default());
        self.age();
        for (place, slot) in
            self.slots[..self.kept].iter().enumerate().cycle().skip(self.next).take(self.kept)
        {
            if let Some([part, ..]) = self.parts.get_mut(slot.arm) {
                part.count(slot.reward);
                part.newer += if place < self.next { slot.reward } else { 0.0 };
            }
        }
    }

    /// A single run's window for so many other `arms`. `places` has the new number of each arm that stays.
    pub fn renumbered(&self, places: &[Option<usize>], arms: usize) -> Self {
        let mut window = Window { parts: vec![Default::default(); arms], ..self.clone() };
        for slot in &mut window.slots {
            slot.arm = places.get(slot.arm).copied().flatten().unwrap_or(NOBODY);
        }
        window.recount();
        window
    }

    /// Its rewards keep their places, so the other arms' go when they would have.
    pub fn remove_arm(&mut self, arm: usize) {
        self.parts.remove(arm);
        for slot in self.slots.iter_mut().filter(|slot| (arm..NOBODY).contains(&slot.arm)) {
            slot.arm = if slot.arm == arm { NOBODY } else { slot.arm - 1 };
        }
    }
}

/// `age` for a single run. An arm mostly has many slots in a row, over which its sum stays in a register.
fn age_one(slots: &mut [Held], parts: &mut [[Part; LANES]]) {
    let (mut arm, mut sum) = (NOBODY, 0.0);
    for slot in slots.iter_mut().rev() {
        if slot.arm != arm {
            parts.get_mut(arm).into_iter().for_each(|parts| parts[0].older = sum);
            (arm, sum) = (slot.arm, parts.get(slot.arm).map_or(0.0, |parts| parts[0].older));
        }
        (slot.rest, sum) = (sum, sum + slot.reward);
    }
    parts.get_mut(arm).into_iter().for_each(|parts| parts[0].older = sum);
}

/// All that the sums of one run's window follow from, to the last bit.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    size: usize,
    arms: usize,
    ring: Vec<(Option<usize>, f64)>,
    next: usize,
}

impl From<Window> for Stored {
    fn from(Window { size, slots, next, kept, parts, .. }: Window) -> Self {
        let ring = slots[..kept]
            .iter()
            .map(|slot| ((slot.arm != NOBODY).then_some(slot.arm), slot.reward))
            .collect();
        Stored { size, arms: parts.len(), ring, next }
    }
}

impl TryFrom<Stored> for Window {
    type Error = Error;

    fn try_from(Stored { size, arms, ring, next }: Stored) -> Result<Self, Error> {
        let whole = if ring.len() == size { next <= size } else { next == ring.len() && next < size };
        let known = ring.iter().all(|(arm, _)| arm.is_none_or(|arm| arm < arms));
        require(
            whole && known && (1..=size.min(1 << 20)).contains(&arms) && size <= Window::LARGEST,
            "the window does not fit its arms or its size",
        )?;
        let slots = ring.iter().map(|&(arm, reward)| Held { arm: arm.unwrap_or(NOBODY), reward, rest: 0.0 });
        let mut window =
            Window { slots: slots.collect(), next, kept: ring.len(), ..Window::new(size, (1, arms)) };
        window.recount();
        Ok(window)
    }
}
