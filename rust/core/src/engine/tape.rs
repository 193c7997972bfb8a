//! An arm's running sums, drawn a block ahead. They do not depend on when the arm is pulled.

use crate::arms::{Arm, BLOCK, Rewards};
use crate::policies::Line;
use crate::random::{Key, Lanes};
use crate::stats::{Seen, Streak};
use crate::table::Table;
use fearless_simd::{f64x8, mask64x8, prelude::*};

/// How many sums one pass compares with a line.
const SPAN: usize = 16;

#[repr(C)]
pub struct Tape {
    lanes: Lanes,
    /// A block, and room for a pass to read beyond its end.
    sums: [f64; BLOCK + SPAN],
    pub pulls: u64,
    arm: usize,
    /// As far as the sums are drawn.
    streak: Streak,
}

impl Tape {
    #[inline(always)]
    pub fn new(run: Key, arms: &[Arm], arm: usize) -> Self {
        let (lanes, streak) = (Lanes::new(run.child(arm as u64)), arms[arm].streak());
        Tape { lanes, sums: [0.0; BLOCK + SPAN], pulls: 0, arm, streak }
    }

    /// Where the next pull's sum is.
    #[inline(always)]
    fn ready<S: Simd>(&mut self, simd: S, arms: &[Arm]) -> usize {
        let position = self.pulls as usize % BLOCK;
        if position == 0 {
            self.refill(simd, arms);
        }
        position
    }

    #[inline(never)]
    fn refill<S: Simd>(&mut self, simd: S, arms: &[Arm]) {
        let arm = &arms[self.arm];
        let mut sum = self.sums[BLOCK - 1];
        let before = self.streak.is_open(self.pulls).then(|| self.lanes.clone());
        let Some(block) = self.sums.first_chunk_mut() else { return };
        crate::cpu::vectorized!(
            simd,
            arm.draw(simd, &mut self.lanes, block, move |reward| {
                sum += reward;
                sum
            })
        );
        if let Some(lanes) = before
            && (self.pulls > 0 || may_start_inexactly(&self.sums))
        {
            self.follow_streak(simd, arm, lanes);
        }
    }

    /// Sums do not give their rewards back, so the block is drawn again.
    #[inline(never)]
    fn follow_streak<S: Simd>(&mut self, simd: S, arm: &Arm, lanes: Lanes) {
        let (mut rewards, mut pulls) = (Rewards::new(lanes), self.pulls);
        while pulls < self.pulls + BLOCK as u64 && self.streak.is_open(pulls) {
            self.streak.note(pulls, rewards.after(simd, arm, pulls));
            pulls += 1;
        }
    }

    /// The arm's statistics, given the `sum` that the last pull returned.
    #[inline(always)]
    pub fn seen(&self, sum: f64, widths: &Table) -> Seen {
        Seen::after(self.pulls, sum, self.streak, widths)
    }

    /// Pulls once, and returns the sum.
    #[inline(always)]
    pub fn pull<S: Simd>(&mut self, simd: S, arms: &[Arm]) -> f64 {
        let position = self.ready(simd, arms);
        self.pulls += 1;
        self.sums[position]
    }

    /// The counts and means after each pull of the eight that the next one is among. The caller must then add at
    /// least one to `pulls`, and not go beyond these eight.
    #[inline(always)]
    pub fn eight<S: Simd>(&mut self, simd: S, arms: &[Arm]) -> (f64x8<S>, f64x8<S>) {
        let (position, before) = (self.ready(simd, arms) / 8 * 8, self.pulls / 8 * 8);
        let sums = &self.sums[position..][..8];
        let n = f64x8::from_fn(simd, |lane| (lane + 1) as f64) + before as i64 as f64;
        if self.streak.covers(before + 1) {
            return (n, f64x8::from_fn(simd, |lane| self.streak.mean(before + 1 + lane as u64, sums[lane])));
        }
        (n, f64x8::from_slice(simd, sums) / n)
    }

    /// The mean, given the `sum` that the last pull returned.
    #[inline(always)]
    pub fn mean(&self, sum: f64) -> f64 {
        self.streak.mean(self.pulls, sum)
    }

    /// The sum after the last pull.
    #[inline(always)]
    pub fn sum(&self) -> f64 {
        self.sums[(self.pulls as usize - 1) % BLOCK]
    }

    /// Pulls until the sum leaves the corridor, `limit` times at most. Returns the count and the sum.
    #[inline(always)]
    pub fn pull_while<S: Simd>(
        &mut self,
        simd: S,
        arms: &[Arm],
        mut corridor: Corridor,
        limit: u64,
    ) -> (u64, f64) {
        // A line is for the sum that gives the mean, and in a streak the tape's sum has drifted from that.
        if self.streak.covers(self.pulls) {
            corridor = corridor.narrowed(self.streak.drift(self.pulls + limit));
        }
        let mut count = 0;
        loop {
            let position = self.ready(simd, arms);
            // Most stretches are short, and only one that has lasted is tried a whole block at a time.
            if count > 0
                && position == 0
                && limit - count > BLOCK as u64
                && self.block_is_inside(simd, corridor, count)
            {
                (self.pulls, count) = (self.pulls + BLOCK as u64, count + BLOCK as u64);
                continue;
            }
            let sums = &self.sums[position..][..SPAN];
            let clear = corridor.holds(simd, sums, 0, count).to_bitmask()
                | corridor.holds(simd, sums, 1, count).to_bitmask() << 8;
            let sure = (u64::from(clear.trailing_ones()) + 1).min(limit - count);
            let room = (BLOCK - position).min(SPAN) as u64;
            if sure <= room {
                self.pulls += sure;
                return (count + sure, self.sums[position + sure as usize - 1]);
            }
            (self.pulls, count) = (self.pulls + room, count + room);
        }
    }

    #[inline(always)]
    fn block_is_inside<S: Simd>(&self, simd: S, corridor: Corridor, before: u64) -> bool {
        let mut inside = corridor.holds(simd, &self.sums, 0, before);
        for group in 1..BLOCK / 8 {
            inside &= corridor.holds(simd, &self.sums, group, before);
        }
        inside.all_true()
    }
}

/// Whether these first sums could be of equal rewards whose mean the division misses. That takes three
/// of them, and a value with too many digits for 2⁴⁰ of it to add up exactly.
fn may_start_inexactly(&[one, two, three, ..]: &[f64; BLOCK + SPAN]) -> bool {
    two == one + one && three == two + one && one.to_bits().trailing_zeros() < 40
}

/// Where a policy's barrier wants the sum to stay.
#[derive(Clone, Copy)]
pub struct Corridor {
    pub floor: Line,
    pub ceiling: Option<Line>,
}

impl Corridor {
    #[inline(always)]
    fn narrowed(self, by: f64) -> Self {
        Corridor { floor: self.floor.raised(by), ceiling: self.ceiling.map(|line| line.raised(by)) }
    }

    /// Tests a group of eight in `sums`, whose first entry is the sum after `before + 1` pulls.
    #[inline(always)]
    fn holds<S: Simd>(self, simd: S, sums: &[f64], group: usize, before: u64) -> mask64x8<S> {
        let k = f64x8::from_fn(simd, |lane| (8 * group + lane + 1) as f64) + before as i64 as f64;
        let sums = f64x8::from_slice(simd, &sums[8 * group..][..8]);
        let above = sums.simd_gt(k * self.floor.slope + self.floor.base);
        match self.ceiling {
            Some(ceiling) => above & (-sums).simd_gt(k * ceiling.slope + ceiling.base),
            None => above,
        }
    }
}
