//! One run's means, as they change.

use super::{Standing, World};

#[derive(Clone)]
pub struct Motion {
    run: u64,
    level: f64,
    phase: usize,
    /// The next step at which the means are other than these.
    until: u64,
    means: Vec<f64>,
    best: f64,
}

impl Motion {
    pub fn new(world: &World, run: u64) -> Self {
        Motion { run, level: world.level(run), phase: 0, until: 1, means: vec![0.0; world.arms()], best: 0.0 }
    }

    /// What a draw from the arm's standard form pays at step `t`. Steps must come in order.
    #[inline(always)]
    pub fn reward(&mut self, world: &World, t: u64, arm: usize, draw: f64) -> f64 {
        if t >= self.until {
            self.reach(world, t);
        }
        world.arms[arm].reward(draw, self.means[arm])
    }

    /// Where the arm stood at the step of the last reward.
    #[inline(always)]
    pub fn standing(&self, arm: usize, lenience: f64) -> Standing {
        Standing::new(self.means[arm], self.best, self.level, lenience)
    }

    /// The arm's mean at the step of the last reward.
    #[inline(always)]
    pub fn mean(&self, arm: usize) -> f64 {
        self.means[arm]
    }

    fn reach(&mut self, world: &World, t: u64) {
        let starts = &world.schedule.starts;
        self.phase += starts[self.phase + 1..].iter().take_while(|&&start| start <= t).count();
        let (from, end) = (world.means(self.run, self.phase), starts.get(self.phase + 1));
        if let Some(&end) = end.filter(|_| world.schedule.drift) {
            let share = (t - starts[self.phase]) as f64 / (end - starts[self.phase]) as f64;
            for ((mean, from), to) in
                self.means.iter_mut().zip(from).zip(world.means(self.run, self.phase + 1))
            {
                *mean = from + (to - from) * share;
            }
            self.until = t + 1;
        } else {
            self.means.copy_from_slice(from);
            self.until = end.copied().unwrap_or(u64::MAX);
        }
        self.best =
            self.means.iter().fold(f64::NEG_INFINITY, |best, &mean| if mean > best { mean } else { best });
    }
}
