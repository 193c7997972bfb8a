//! Each arm's stream of rewards in a run. Every driver draws from these streams, but for the leap engine.

use crate::cpu::{Cpu, each, on_cpu};
use crate::random::{Key, Lanes};
use crate::world::arms::{Arm, BLOCK, Shape};
use crate::{Result, require, world::Streak, world::World};
use fearless_simd::Simd;

/// The generator of each arm's rewards in a run, by the arm's number.
#[inline(always)]
pub fn streams(seed: u64, run: u64) -> impl Fn(usize) -> Lanes {
    let key = Key::of_rewards(seed, run);
    each!(move |arm| Lanes::new(key.child(arm as u64)))
}

/// An arm's first `count` rewards in a run.
pub fn first_rewards(arms: &[Arm], arm: usize, seed: u64, run: u64, count: usize) -> Result<Vec<f64>> {
    require(arm < arms.len(), "no such arm")?;
    let (mut rewards, mut all) = (Rewards::new(&arms[arm], streams(seed, run)(arm)), Vec::new());
    all.try_reserve_exact(count).map_err(|_| crate::Error::OutOfMemory)?;
    on_cpu!(Cpu::select()?, simd => for pulls in 0..count as u64 { all.push(rewards.after(simd, pulls)) });
    Ok(all)
}

/// One arm's rewards in one run, one at a time. A compiled rule reads the first two fields.
#[derive(Clone)]
#[repr(C)]
pub struct Rewards {
    block: [f64; BLOCK],
    /// Until the arm has so many pulls, `block[pulls % BLOCK]` may be taken from outside.
    lent: u64,
    /// These four are for the caller to keep up.
    pub streak: Streak,
    pub pulls: u64,
    pub sum: f64,
    /// The last step at which the arm was pulled.
    pub latest: u64,
    arm: Arm,
    lanes: Lanes,
}

impl Rewards {
    #[inline(always)]
    pub fn new(arm: &Arm, lanes: Lanes) -> Self {
        Rewards {
            block: [0.0; BLOCK],
            lent: 0,
            streak: Streak::default(),
            pulls: 0,
            sum: 0.0,
            latest: 0,
            arm: arm.clone(),
            lanes,
        }
    }

    /// Gives one for each of the run's arms.
    pub fn of_run(cpu: Cpu, arms: &[Arm], seed: u64, run: u64) -> Vec<Self> {
        let (stream, mut all) = (streams(seed, run), Vec::with_capacity(arms.len()));
        // Seeding is all multiplications, which wide vectors do several times as fast.
        on_cpu!(cpu, _simd => for (number, arm) in (0..).zip(arms) {
            all.push(Rewards::new(arm, stream(number)));
        });
        all
    }

    /// Turns what `of_run` gave into the same for another run of this world, without fresh memory.
    pub fn restart_all(cpu: Cpu, all: &mut [Self], world: &World, (seed, run): (u64, u64)) {
        if world.instances() > 1 {
            all.iter_mut()
                .zip(world.arms_of(run).iter())
                .for_each(|(rewards, arm)| rewards.arm = arm.clone());
        }
        let stream = streams(seed, run);
        on_cpu!(cpu, _simd => for (number, rewards) in all.iter_mut().enumerate() {
            (rewards.lanes, rewards.streak) = (stream(number), Streak::default());
            (rewards.lent, rewards.pulls, rewards.sum, rewards.latest) = (0, 0, 0.0, 0);
        });
    }

    #[inline(always)]
    pub fn is_coin(&self) -> bool {
        matches!(self.arm.shape, Shape::Bernoulli { .. })
    }

    /// The block that holds the reward last asked for.
    #[inline(always)]
    pub fn block(&self) -> &[f64; BLOCK] {
        &self.block
    }

    /// The draw of the last pull, for a caller that keeps `pulls` up.
    #[inline(always)]
    pub fn last_draw(&self) -> f64 {
        self.block[(self.pulls as usize).wrapping_sub(1) % BLOCK]
    }

    /// The reward that follows `pulls` pulls. The first of each block must be asked for once, and in order.
    #[inline(always)]
    pub fn after<S: Simd>(&mut self, simd: S, pulls: u64) -> f64 {
        let position = pulls as usize % BLOCK;
        if position == 0 {
            self.refill(simd);
        }
        self.block[position]
    }

    #[cold]
    #[inline(never)]
    fn refill<S: Simd>(&mut self, simd: S) {
        crate::cpu::vectorized!(simd, self.arm.draw(simd, &mut self.lanes, &mut self.block, |reward| reward));
    }

    /// Draws the next block, and gives the arm's sum after each of its rewards. It keeps `sum` up.
    #[inline(always)]
    pub fn next_sums<S: Simd>(&mut self, simd: S, sums: &mut [f64; BLOCK]) {
        self.arm.draw_with_sums(simd, &mut self.lanes, self.sum, &mut self.block, sums);
        self.sum = sums[BLOCK - 1];
    }

    /// For a coin: the first rewards and sums that `next_sums` will give.
    #[inline(always)]
    pub fn peek_sums<S: Simd>(&mut self, simd: S, sums: &mut [f64]) {
        if let Shape::Bernoulli { p } = self.arm.shape {
            self.arm.toss_with_sums(simd, &mut self.lanes.clone(), (p, self.sum), &mut self.block, sums);
        }
    }

    /// Lends the rest of the block, unless the streak goes on: the borrower would take the sum over n for the mean.
    #[inline(always)]
    pub fn lend(&mut self, pulls: u64) {
        if !self.streak.is_open(pulls) {
            self.lent = pulls.next_multiple_of(BLOCK as u64);
        }
    }
}
