//! An arm's running sums, drawn a block ahead. They do not depend on when the arm is pulled, unless it changes.

mod moving;
mod squares;
mod stretch;

use crate::cpu::vectorized;
use crate::random::Lanes;
use crate::world::arms::{Arm, BLOCK};
use crate::world::rewards::{Rewards, streams};
use crate::{job::Job, target::sign};
use crate::{memory::Tally, memory::stats::ArmStats, world::Streak, world::motion::Pace};
use fearless_simd::{f64x8, prelude::*};
use squares::Squares;

/// How many sums one pass compares with a line.
const SPAN: usize = 16;
/// A block, and room for a pass to read beyond its end.
const SUMS: usize = BLOCK + SPAN - 1;

/// Its size must not be a power of two, or the counts of all arms would share a few sets of the cache.
#[repr(C)]
pub struct Tape {
    lanes: Lanes,
    sums: [f64; SUMS],
    pub pulls: u64,
    /// The caller keeps the last step at which the arm was pulled here.
    pub latest: u64,
    arm: Arm,
    /// The streak is known as far as the sums are drawn.
    streak: Streak,
    /// These are kept only if the arm changes, if the policy needs more than sums, and if it needs the squares.
    moving: Option<Box<Moving>>,
    rewards: Option<Box<[f64; BLOCK]>>,
    squares: Option<Box<Squares>>,
    /// Before this step, the sums of an arm that changes hold whenever it is pulled.
    holds_until: u64,
    _padding: [u8; 64],
}

const _: () = assert!(!size_of::<Tape>().is_power_of_two());

/// What the rewards of an arm that changes are made of.
struct Moving {
    draws: [f64; SUMS],
    /// The arm whose standard form the draws are from.
    arm: Arm,
    /// The rewards are for this pace, with its age counted from the arm's first pull.
    pace: Pace,
    /// Whether they reach the end of the block, and not only one span ahead.
    is_whole: bool,
}

impl Tape {
    /// Makes `tapes` those of a run's arms. Any that it has must be of the same job, since fresh memory for each run
    /// would cost more than a short run does.
    #[inline(never)]
    pub fn start_all<S: Simd>(simd: S, job: &Job, (run, arms): (u64, &[Arm]), tapes: &mut Vec<Tape>) {
        let stream = streams(job.seed, run);
        tapes.reserve_exact(job.arms - tapes.len());
        vectorized!(
            simd,
            for (number, arm) in arms.iter().enumerate() {
                match tapes.get_mut(number) {
                    Some(tape) => tape.rewind(stream(number), arm),
                    None => tapes.push(Tape::new(job, stream(number), (number, arm))),
                }
            }
        );
    }

    #[inline(always)]
    fn rewind(&mut self, lanes: Lanes, arm: &Arm) {
        (self.lanes, self.arm, self.pulls, self.latest) = (lanes, arm.clone(), 0, 0);
        (self.sums[BLOCK - 1], self.streak) = (0.0, arm.streak());
        if self.moving.is_some() {
            (self.streak, self.holds_until) = (Streak::default(), 0);
        }
        self.squares.iter_mut().for_each(|squares| squares.rewind());
    }

    #[inline(always)]
    fn new(job: &Job, lanes: Lanes, (number, arm): (usize, &Arm)) -> Self {
        let moving = job.world.changes().then(|| {
            let arm = job.world.arm(number).clone();
            Box::new(Moving { draws: [0.0; _], arm, pace: Pace::default(), is_whole: false })
        });
        let has_squares = job.options.estimate_noise || job.options.variances;
        let rewards = (has_squares || job.options.forgets() || job.options.hears).then(|| Box::new([0.0; _]));
        let squares = has_squares.then(|| Squares::new(sign(job.world.minimize)));
        let streak = if moving.is_some() { Streak::default() } else { arm.streak() };
        Tape {
            lanes,
            sums: [0.0; SUMS],
            pulls: 0,
            latest: 0,
            arm: arm.clone(),
            streak,
            moving,
            rewards,
            squares,
            _padding: [0; _],
            holds_until: if job.world.changes() { 0 } else { u64::MAX },
        }
    }

    /// Where the next pull's sum is. Call it once before that pull.
    #[inline(always)]
    pub fn ready<S: Simd>(&mut self, simd: S) -> usize {
        let position = self.pulls as usize % BLOCK;
        if position == 0 {
            self.refill(simd);
        }
        position
    }

    #[cold]
    #[inline(never)]
    fn refill<S: Simd>(&mut self, simd: S) {
        let sum = self.sums[BLOCK - 1];
        if self.moving.is_some() {
            return self.refill_moving(simd);
        } else if self.rewards.is_some() {
            return self.refill_and_keep(simd);
        }
        let before = self.streak.is_open(self.pulls).then(|| self.lanes.clone());
        let Some(block) = self.sums.first_chunk_mut() else { return };
        vectorized!(simd, self.arm.draw_sums(simd, &mut self.lanes, sum, block));
        if let Some(lanes) = before
            && (self.pulls > 0 || may_start_inexactly(&self.sums))
        {
            self.follow_streak(simd, lanes);
        }
    }

    #[inline(never)]
    fn refill_and_keep<S: Simd>(&mut self, simd: S) {
        let before = self.sum();
        let (Some(sums), Some(mut rewards)) = (self.sums.first_chunk_mut(), self.rewards.take()) else {
            return;
        };
        vectorized!(simd, self.arm.draw_with_sums(simd, &mut self.lanes, before, &mut rewards, sums));
        self.keep(simd, before, &*rewards);
        self.rewards = Some(rewards);
    }

    /// Follows up the `rewards` of the next pulls, in place of any that it was given for them before. `sum` is the arm's now.
    #[inline(never)]
    fn keep<S: Simd>(&mut self, simd: S, sum: f64, rewards: &[f64]) {
        let (before, position) = ((self.pulls, sum, self.mean(sum)), self.pulls as usize % BLOCK);
        if let Some(squares) = &mut self.squares {
            vectorized!(simd, squares.follow(before, rewards, &self.sums[position..][..rewards.len()]));
        }
        if let Some(kept) = &mut self.rewards {
            kept[position..][..rewards.len()].copy_from_slice(rewards);
        }
        if self.streak.covers(self.pulls) {
            self.streak.renote(self.pulls, rewards);
        }
    }

    /// So many of the next rewards, if they are kept and known.
    #[inline(always)]
    pub fn rewards(&self, count: usize) -> &[f64] {
        self.rewards.as_ref().map_or(&[], |rewards| &rewards[self.pulls as usize % BLOCK..][..count])
    }

    /// If the squares are kept: the arm's tally as it was up to a block `ago`, and whether all its rewards were 0 or 1.
    #[inline(always)]
    pub fn tally(&self, ago: u64) -> (Tally, bool) {
        let pulls = self.pulls - ago;
        let (sum, squares, is_binary) =
            self.squares.as_ref().map_or((0.0, 0.0, false), |kept| kept.after(pulls));
        (Tally { n: pulls as i64 as f64, sum, mean: self.streak.mean(pulls, sum), squares }, is_binary)
    }

    /// Sums do not give their rewards back, so the block is drawn again.
    #[inline(never)]
    fn follow_streak<S: Simd>(&mut self, simd: S, lanes: Lanes) {
        let (mut rewards, mut pulls) = (Rewards::new(&self.arm, lanes), self.pulls);
        while pulls < self.pulls + BLOCK as u64 && self.streak.is_open(pulls) {
            self.streak.note(pulls, rewards.after(simd, pulls));
            pulls += 1;
        }
    }

    /// The arm's statistics, given the `sum` that the last pull returned.
    #[inline(always)]
    pub fn seen(&self, sum: f64, width: f64) -> ArmStats {
        ArmStats::after(self.pulls, sum, self.streak, width)
    }

    /// Pulls once, and returns the sum.
    #[inline(always)]
    pub fn pull<S: Simd>(&mut self, simd: S) -> f64 {
        let position = self.ready(simd);
        self.pulls += 1;
        self.sums[position]
    }

    /// The counts and means after each pull of the eight that the next one is among, on a tape that is ready.
    #[inline(always)]
    pub fn eight<S: Simd>(&self, simd: S) -> (f64x8<S>, f64x8<S>) {
        let (position, before) = (self.pulls as usize % BLOCK / 8 * 8, self.pulls / 8 * 8);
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

    /// The sum after the last pull, or 0 before the first.
    #[inline(always)]
    pub fn sum(&self) -> f64 {
        self.sums[(self.pulls as usize).wrapping_sub(1) % BLOCK]
    }
}

/// Whether these first sums could be of equal rewards whose mean the division misses. That takes three
/// of them, and a value with too many digits for 2⁴⁰ of it to add up exactly.
fn may_start_inexactly(&[one, two, three, ..]: &[f64; SUMS]) -> bool {
    two == one + one && three == two + one && one.to_bits().trailing_zeros() < 40
}
