//! What a policy knows of the rewards that it has seen: all of them, all with fading weights, or the last so many.
//! The live agent does the same arithmetic, one arm at a time.

mod fading;
mod tally;
mod width;
mod window;

pub use tally::{LEAST_N, Tally, estimate_noise, fading_factor, is_noise_due};
pub use width::Width;
pub use window::Window;

use crate::stats::{Row, Seen, Stats};
use crate::{Result, policies::Change, require, table::Table};
use fading::Fading;
use fearless_simd::Simd;

/// What a policy aims at and how it learns, be it built in or the user's. The level is in the user's units.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Outlook {
    /// Without one, it is that of each run's problem.
    pub level: Option<f64>,
    /// With `estimate_noise`, it holds only until the first reward.
    pub noise: f64,
    pub estimate_noise: bool,
    pub half_life: Option<f64>,
    pub window: Option<usize>,
}

impl Outlook {
    pub fn parse(json: &str) -> Result<Self> {
        let outlook: Self =
            serde_json::from_str(json).map_err(|error| crate::Error::Invalid(error.to_string()))?;
        let sound = outlook.half_life.is_none_or(|h| h >= 1.0 && outlook.window.is_none());
        require(sound && outlook.window != Some(0) && outlook.noise > 0.0, "not a valid way to learn")?;
        Ok(outlook)
    }

    /// Whether an arm's statistics change only when it is pulled, and the policy never does.
    pub fn is_steady(&self) -> bool {
        self.half_life.is_none() && self.window.is_none() && !self.estimate_noise
    }
}

/// The columns that are kept up besides n, the sum and the mean.
#[derive(Clone)]
pub struct Needs {
    pub roots: bool,
    /// The function, and its values for whole n.
    pub widths: Option<(Width, Table)>,
}

impl Needs {
    pub const NONE: Needs = Needs { roots: false, widths: None };
}

/// What has happened since the policy last heard.
#[derive(Default)]
pub struct News {
    /// All weights have changed.
    pub faded: bool,
    count: usize,
    changes: [Change; 2],
}

impl News {
    /// `None` if they were too many to keep.
    #[inline(always)]
    pub fn changes(&self) -> Option<&[Change]> {
        self.changes.get(..self.count)
    }

    /// As if they had been too many.
    pub fn lose(&mut self) {
        self.count = usize::MAX / 2;
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.faded, self.count) = (false, 0);
    }
}

pub struct Memory {
    pub stats: Stats,
    pub news: News,
    pub noise: f64,
    /// The latest pull that it has seen.
    pub last: Option<(usize, f64)>,
    /// How many arms have no reward left in the window.
    pub emptied: usize,
    needs: Needs,
    /// Unless the noise is estimated, these only tell whether they are 0. With a window, they are 1 for an arm that was
    /// ever seen.
    squares: Vec<Row>,
    fading: Option<Fading>,
    window: Option<Window>,
    rewards: u64,
    /// While the noise is estimated: what a reward of 1 arrives as, and whether every reward so far was that or 0.
    binary: Option<(f64, bool)>,
}

impl Memory {
    pub fn new(arms: usize, outlook: &Outlook, minimize: bool, needs: Needs) -> Self {
        Memory {
            stats: Stats::new(arms),
            news: News::default(),
            noise: outlook.noise,
            last: None,
            emptied: 0,
            needs,
            squares: vec![Row([0.0; 8]); arms.div_ceil(8)],
            fading: outlook.half_life.map(Fading::new),
            window: outlook.window.map(|size| Window::new(size, arms)),
            rewards: 0,
            binary: outlook.estimate_noise.then_some((crate::target::sign(minimize), true)),
        }
    }

    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, arm: usize, reward: f64) {
        (self.rewards, self.last) = (self.rewards + 1, Some((arm, reward)));
        self.stats.t = self.rewards + 1;
        if self.window.is_some() {
            self.slide(arm, reward);
        } else {
            if let Some(fading) = &self.fading {
                let squares = if self.binary.is_some() { &mut self.squares[..] } else { &mut [] };
                fading.apply(simd, self.stats.groups_mut(), squares, &self.needs);
                self.news.faded = true;
            }
            let tally = self.tally(arm).plus(reward);
            self.squares[arm / 8].0[arm % 8] = tally.squares;
            self.set(arm, tally);
        }
        if self.binary.is_some() {
            self.follow_noise(reward);
        }
    }

    #[inline(always)]
    fn slide(&mut self, arm: usize, reward: f64) {
        let Some(window) = &mut self.window else { return };
        let loser = window.push(arm, reward).unwrap_or(arm);
        let (lost, gained) = (window.tally(loser), window.tally(arm));
        self.stats.t = window.kept() as u64 + 1;
        if lost.n == 0.0 || gained.n == 1.0 {
            self.emptied = self.emptied + usize::from(lost.n == 0.0) - usize::from(self.is_emptied(arm));
            self.squares[arm / 8].0[arm % 8] = 1.0;
        }
        self.set(loser, lost);
        self.set(arm, gained);
    }

    /// Whether the window has lost all of the arm's rewards.
    #[inline(always)]
    pub fn is_emptied(&self, arm: usize) -> bool {
        let tally = self.tally(arm);
        tally.n == 0.0 && tally.squares > 0.0
    }

    #[inline(always)]
    fn tally(&self, arm: usize) -> Tally {
        let Seen { n, sum, mean, .. } = self.stats.get(arm);
        Tally { n, sum, mean, squares: self.squares[arm / 8].0[arm % 8] }
    }

    #[inline(always)]
    fn set(&mut self, arm: usize, Tally { n, sum, mean, .. }: Tally) {
        let width = match &self.needs.widths {
            Some((width, _)) if self.fading.is_some() => width.of(n),
            Some((_, table)) => table.at(n as i64 as u64),
            None => 0.0,
        };
        self.news.changes[self.news.count % 2] = Change { arm, was: self.stats.get(arm).mean, is: mean };
        self.news.count += 1;
        let root = if self.needs.roots { n.sqrt() } else { 0.0 };
        self.stats.set_some(arm, Seen { n, sum, mean, root, width }, self.needs.roots, true);
    }

    #[inline(never)]
    fn follow_noise(&mut self, reward: f64) {
        let Some((success, binary)) = self.binary else { return };
        let binary = binary && (reward == 0.0 || reward == success);
        self.binary = Some((success, binary));
        if is_noise_due(self.rewards, self.window.as_ref().map_or(0, Window::kept)) {
            let estimate = match &self.window {
                Some(window) => estimate_noise(window.tallies().into_iter(), binary),
                None => estimate_noise((0..self.stats.arms()).map(|arm| self.tally(arm)), binary),
            };
            self.noise = estimate.unwrap_or(self.noise);
        }
    }

    /// For a policy that was built again with another noise.
    pub fn set_width(&mut self, width: Width) {
        if self.needs.widths.as_ref().is_some_and(|(old, _)| *old != width) {
            self.needs.widths = Some((width, width.table(0)));
            for arm in 0..self.stats.arms() {
                let seen = self.stats.get(arm);
                self.stats.set(arm, Seen { width: width.of(seen.n), ..seen });
            }
        }
    }
}
