//! What is known in up to eight simulated runs that go in step.

use super::abreast::{Abreast, Across, LANES};
use super::access::{Memory, Needs, News, copy_each};
use super::fading::{Fading, Kept};
use super::options::{Aim, PolicyOptions};
use super::survival::Survival;
use super::tally::{Tally, added_square, estimate_noise, is_noise_due};
use super::{overall::Overall, spreads::Spreads, stats::Group, window::Part, window::Window};
use crate::world::{Bar, Draws, World};
use crate::{cpu::each, cpu::for_lanes, cpu::vectorized, math::whole, target::sign};
use fearless_simd::{f64x8, prelude::*};
use std::ops::Range;

#[derive(Clone)]
pub struct Knowledge {
    /// How many pulls each run has made, and how many of their rewards it has seen.
    pub pulls: u64,
    pub rewards: u64,
    /// The driver clears it once the learner has read the memory.
    pub news: News,
    /// Set when an arm loses all its rewards from the window, and for the driver to clear.
    pub may_be_emptied: bool,
    t: u64,
    bar: f64,
    levels: [f64; LANES],
    noise: [f64; LANES],
    arms: Vec<Across>,
    needs: Needs,
    keeps_only_means: bool,
    fading: Option<Fading>,
    window: Option<Window>,
    survival: Option<Box<Survival>>,
    /// The arms that last gained a reward, and that last lost one from the window.
    gainers: [usize; LANES],
    losers: [usize; LANES],
    /// While the noise is estimated: what a reward of 1 arrives as, and whether each run has seen only that and 0.
    binary: Option<(f64, [bool; LANES])>,
    /// Runs × arms, unless there are none.
    prices: Vec<f64>,
    /// These four are empty unless they are needed.
    overall: Vec<Overall>,
    spreads: Vec<Spreads>,
    pending: Vec<[u64; LANES]>,
    arrivals: Vec<[u64; LANES]>,
}

impl Memory for Knowledge {
    #[inline(always)]
    fn arms(&self) -> usize {
        self.arms.len()
    }

    #[inline(always)]
    fn step(&self) -> u64 {
        self.pulls + 1
    }

    #[inline(always)]
    fn t(&self) -> u64 {
        self.t
    }

    #[inline(always)]
    fn aim(&self, lane: usize) -> Aim {
        Aim { level: self.levels[lane % LANES], noise: self.noise[lane % LANES] }
    }

    fn bar(&self) -> f64 {
        self.bar
    }

    #[inline(always)]
    fn fades(&self) -> bool {
        self.fading.is_some()
    }

    #[inline(always)]
    fn tally(&self, lane: usize, arm: usize) -> Tally {
        let (lane, tally) = (lane % LANES, self.arms[arm].get(lane % LANES));
        if let Some(window) = self.window.as_ref().filter(|_| !self.needs.steady_sums) {
            let part = window.part(lane, arm);
            return Tally { n: part.n() as i64 as f64, sum: part.tally().sum, ..tally };
        }
        let is_faded = self.fades() && arm != self.gainers[lane];
        Tally { sum: if is_faded { tally.mean * tally.n } else { tally.sum }, ..tally }
    }

    #[inline(always)]
    fn for_variances(&self, lane: usize, mut copy: impl FnMut(usize, f64)) {
        match self.spreads.get(lane) {
            Some(spreads) => spreads.variances().enumerate().for_each(|(arm, variance)| copy(arm, variance)),
            None => self.for_changed(lane, |arm, tally| copy(arm, tally.variance())),
        }
    }

    fn window(&self) -> Option<&Window> {
        self.window.as_ref()
    }

    #[inline(always)]
    fn price(&self, lane: usize, arm: usize) -> f64 {
        self.prices.get(lane * self.arms.len() + arm).copied().unwrap_or(0.0)
    }

    #[inline(always)]
    fn pending(&self, lane: usize, arm: usize) -> u64 {
        self.pending[arm][lane % LANES]
    }

    #[inline(always)]
    fn unseen(&self) -> u64 {
        self.pulls - self.rewards
    }

    #[inline(always)]
    fn arrival(&self, lane: usize, arm: usize) -> u64 {
        self.arrivals[arm][lane % LANES]
    }

    fn overall(&self, lane: usize) -> Overall {
        self.overall[lane]
    }

    #[inline(always)]
    fn news(&self) -> News {
        self.news
    }

    #[inline(always)]
    fn changed(&self, lane: usize) -> (usize, Option<usize>) {
        let (gainer, loser) = (self.gainers[lane % LANES], self.losers[lane % LANES]);
        (gainer, (self.window.is_some() && loser != gainer).then_some(loser))
    }

    /// Under a half-life this is done at every step, so the usual case has a loop of its own.
    #[inline(always)]
    fn copy(&self, lane: usize, arms: &[usize], groups: &mut [Group]) {
        let (lane, fades) = (lane % LANES, self.fades());
        if self.window.is_some() || arms.len() < self.arms.len() {
            return copy_each(self, lane, arms, groups);
        }
        match fades {
            true => copy_lane(&self.arms, lane, groups, |arm| arm.mean[lane] * arm.n[lane]),
            false => copy_lane(&self.arms, lane, groups, |arm| arm.sum[lane]),
        }
        let last = self.gainers[lane];
        groups[last / 8].sum[last % 8] = self.arms[last].sum[lane];
    }
}

/// A whole group is read before any of it is written, which lets the compiler store several arms at once.
#[inline(always)]
fn copy_lane(arms: &[Across], lane: usize, groups: &mut [Group], sum: impl Fn(&Across) -> f64) {
    let (whole, rest) = arms.as_chunks::<8>();
    for (group, arms) in groups.iter_mut().zip(whole) {
        let arms = arms.each_ref();
        (group.n, group.mean, group.sum) =
            (arms.map(|arm| arm.n[lane]), arms.map(|arm| arm.mean[lane]), arms.map(&sum));
    }
    if let Some(group) = groups.get_mut(whole.len()) {
        for (place, arm) in (0..8).zip(rest) {
            (group.n[place], group.mean[place], group.sum[place]) = (arm.n[lane], arm.mean[lane], sum(arm));
        }
    }
}

impl Knowledge {
    /// It holds at most [`LANES`] runs.
    pub fn new(world: &World, options: &PolicyOptions, runs: Range<u64>, needs: Needs) -> Self {
        let (count, arms) = ((runs.end - runs.start) as usize, world.arms());
        let table = |is_needed| vec![[0; LANES]; if is_needed { arms } else { 0 }];
        let level = |lane| options.aim(world, (runs.start + lane as u64).min(runs.end - 1)).level;
        let window = options.window.map(|size| Window::new(size, (count, arms)));
        let spreads = window.as_ref().filter(|_| needs.variances).map(|window| Spreads::of(window, 0));
        Knowledge {
            pulls: 0,
            rewards: 0,
            news: News::Much,
            may_be_emptied: false,
            t: 1,
            bar: world.bars().map_or(f64::NAN, |bars| bars.at(1).height),
            levels: std::array::from_fn(level),
            noise: [options.noise; LANES],
            arms: (0..arms as u64)
                .map(|number| Across { number: [number; _], ..Across::default() })
                .collect(),
            fading: options.half_life.map(Fading::new),
            window,
            survival: world
                .bars()
                .filter(|_| needs.survival)
                .map(|bars| Box::new(Survival::new(bars, count, arms))),
            spreads: spreads.map_or(Vec::new(), |spreads| vec![spreads; count]),
            gainers: [0; LANES],
            losers: [0; LANES],
            binary: options.estimate_noise.then_some((sign(world.minimize), [true; LANES])),
            overall: vec![Overall::default(); if needs.overall { count } else { 0 }],
            prices: runs.clone().flat_map(|run| world.prices(run)).copied().collect(),
            pending: table(needs.traffic),
            arrivals: table(needs.arrivals),
            keeps_only_means: options.is_steady()
                && !(needs.widths.is_some() || needs.traffic || needs.overall || needs.variances),
            needs,
        }
    }

    #[inline(always)]
    pub fn abreast<S: Simd>(&self, simd: S) -> Abreast<'_, S> {
        let width_scale = self.fading.as_ref().map_or(1.0, |fading| fading.width_scale);
        Abreast {
            simd,
            width_scale,
            t: self.t,
            level: f64x8::load_array_ref(simd, &self.levels),
            noise: f64x8::load_array_ref(simd, &self.noise),
            fades: self.fades(),
            arms: &self.arms,
        }
    }

    /// Each arm's counts and means in all runs.
    #[inline(always)]
    pub fn counts_and_means(&self) -> impl Iterator<Item = (&[f64; LANES], &[f64; LANES])> {
        self.arms.iter().map(|arm| (&arm.n, &arm.mean))
    }

    /// Whether the arm has lost all its rewards from the window. It is then pulled without asking the policy.
    #[inline(always)]
    pub fn is_emptied(&self, lane: usize, arm: usize) -> bool {
        self.window.as_ref().is_some_and(|window| window.part(lane, arm).is_emptied())
    }

    /// Takes note of a pull in each run. Their rewards are not known until `learn` is given them.
    #[inline(always)]
    pub fn send(&mut self, pulls: &[(usize, f64)]) {
        self.pulls += 1;
        if self.needs.traffic {
            (0..LANES).zip(pulls).for_each(|(lane, pull)| self.pending[pull.0][lane] += 1);
        }
        if self.needs.arrivals {
            for (lane, &(arm, _)) in (0..LANES).zip(pulls) {
                if self.arrivals[arm][lane] == 0 {
                    self.arrivals[arm][lane] = self.pulls;
                }
            }
        }
    }

    /// `learn` for one run, whose driver has already worked out the `mean` of all of the arm's rewards. If nothing is
    /// forgotten, that saves the next choice its wait for a division.
    #[inline(always)]
    pub fn learn_one<S: Simd>(&mut self, simd: S, (arm, reward): (usize, f64), mean: f64) {
        if !self.keeps_only_means {
            return self.learn(simd, &[(arm, reward)]);
        }
        self.count_reward();
        let known = &mut self.arms[arm];
        (known.n[0], known.sum[0], known.mean[0], self.gainers[0]) =
            (known.n[0] + 1.0, known.sum[0] + reward, mean, arm);
    }

    #[inline(always)]
    fn count_reward(&mut self) {
        (self.rewards, self.t) = (self.rewards + 1, self.rewards + 2);
        self.news = if self.news == News::Nothing { News::One } else { News::Much };
    }

    /// Takes in an arm and its reward for each run.
    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, pulls: &[(usize, f64)]) {
        self.count_reward();
        let width = self.needs.widths.as_ref().map(|widths| widths.0);
        let kept =
            Kept { width, squares: self.binary.is_some() || self.needs.overall || self.needs.variances };
        let most = self.window.as_ref().map_or(self.rewards, |window| self.rewards.min(window.size() as u64));
        let is_tabled = self.fades()
            || width.is_none()
            || self.needs.widths.as_ref().is_some_and(|widths| most < widths.1.values().len() as u64);
        // The usual cases get loops of their own, which test no flag and are written out.
        match (pulls.first_chunk::<LANES>().filter(|_| is_tabled), width) {
            (Some(pulls), _) if kept.squares => {
                vectorized!(simd, self.take(simd, pulls, Kept { width, squares: true }, true))
            }
            (Some(pulls), Some(width)) => {
                vectorized!(simd, self.take(simd, pulls, Kept { width: Some(width), squares: false }, true))
            }
            (Some(pulls), None) => {
                vectorized!(simd, self.take(simd, pulls, Kept { width: None, squares: false }, true))
            }
            _ => vectorized!(simd, self.take(simd, &pulls[..pulls.len().min(LANES)], kept, false)),
        }
        if kept.squares {
            self.follow_squares(pulls);
        }
        if self.needs.traffic {
            (0..LANES).zip(pulls).for_each(|(lane, pull)| self.pending[pull.0][lane] -= 1);
        }
        if let Some(window) = self.window.as_ref().filter(|_| self.needs.steady_sums) {
            for lane in 0..pulls.len().min(LANES) {
                for arm in [self.losers[lane], self.gainers[lane]] {
                    self.arms[arm].sum[lane] = window.part(lane, arm).tally().sum;
                }
            }
        }
    }

    /// It takes the place of `learn` under a bar for each step.
    #[inline(never)]
    pub fn learn_draws<S: Simd>(&mut self, simd: S, draws: Draws) {
        let Some(survival) = &mut self.survival else {
            return vectorized!(simd, self.learn(simd, draws.pulls));
        };
        vectorized!(simd, survival.learn(simd, draws, &mut self.arms));
        self.count_reward();
    }

    #[inline(always)]
    pub fn shows_survival(&self) -> bool {
        self.survival.is_some()
    }

    /// The next step has this bar.
    #[inline(never)]
    pub fn face<S: Simd>(&mut self, simd: S, bar: Bar) {
        self.bar = bar.height;
        if let Some(survival) = &self.survival {
            vectorized!(simd, survival.show(simd, bar, &mut self.arms));
            self.news = News::Much;
        }
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, pulls: &[(usize, f64)], kept: Kept, is_tabled: bool) {
        let (arms, widths) =
            (&mut self.arms[..], self.needs.widths.as_ref().map_or(&[][..], |widths| widths.1.values()));
        let measure = {
            #[inline(always)]
            |arm: &mut Across, lane: usize, n: usize| {
                if let Some(width) = kept.width {
                    arm.width[lane] =
                        if is_tabled || n < widths.len() { widths[n] } else { width.of(n as i64 as f64) };
                }
            }
        };
        if let Some(fading) = &mut self.fading {
            fading.apply(simd, arms, kept, self.rewards);
            add_to_faded(simd, arms, pulls, kept, fading);
        } else if let Some(window) = &mut self.window {
            window.make_room();
            // The compiler then checks an arm's number once.
            let arms = &mut arms[..window.arms()];
            let show = {
                #[inline(always)]
                |arm: &mut Across, lane: usize, part: &Part| {
                    (arm.n[lane], arm.mean[lane]) = (part.tally().n, part.mean());
                    measure(arm, lane, part.n());
                }
            };
            window.push(
                pulls,
                &mut (arms, &mut self.losers, &mut self.may_be_emptied),
                #[inline(always)]
                |(arms, losers, emptied), lane, arm, part| {
                    show(&mut arms[arm], lane, part);
                    losers[lane] = arm;
                    if part.n() == 0 {
                        **emptied = true;
                    }
                },
                #[inline(always)]
                |(arms, ..), lane, arm, part| show(&mut arms[arm], lane, part),
            );
            self.t = window.kept() as u64 + 1;
        } else {
            for_lanes(
                pulls.len(),
                each!(|lane| {
                    let (arm, reward) = (&mut arms[pulls[lane].0], pulls[lane].1);
                    let n = arm.add(lane, arm.sum[lane], reward, kept);
                    measure(arm, lane, whole(n));
                }),
            );
        }
        for_lanes(pulls.len(), each!(|lane| self.gainers[lane] = pulls[lane].0));
    }

    #[inline(never)]
    fn follow_squares(&mut self, pulls: &[(usize, f64)]) {
        self.overall.iter_mut().zip(pulls).for_each(|(overall, &(_, reward))| overall.add(reward));
        if let Some(window) = &self.window {
            for (lane, (spreads, &pull)) in self.spreads.iter_mut().zip(pulls).enumerate() {
                spreads.follow(window, lane, pull, self.losers[lane]);
            }
        }
        let Some((success, mut binary)) = self.binary else { return };
        let is_due = is_noise_due(self.rewards, self.window.as_ref().map_or(0, Window::kept));
        if binary != [false; LANES] {
            for (is_binary, &(_, reward)) in binary.iter_mut().zip(pulls) {
                *is_binary &= (reward == 0.0) | (reward == success);
            }
            self.binary = Some((success, binary));
        }
        if is_due {
            for (lane, &is_binary) in binary.iter().enumerate().take(pulls.len()) {
                let estimate = match &self.window {
                    Some(window) => estimate_noise(window.tallies(lane).into_iter(), is_binary),
                    None => estimate_noise((0..self.arms.len()).map(|arm| self.tally(lane, arm)), is_binary),
                };
                if let Some(noise) = estimate.filter(|&noise| noise != self.noise[lane]) {
                    (self.noise[lane], self.news) = (noise, News::Much);
                }
            }
        }
    }
}

/// Widths are slow to work out one at a time, so those of all runs are taken together.
#[inline(always)]
fn add_to_faded<S: Simd>(simd: S, arms: &mut [Across], pulls: &[(usize, f64)], kept: Kept, fading: &Fading) {
    let mut counts = [1.0; LANES];
    for_lanes(
        pulls.len(),
        each!(|lane| {
            let (arm, reward) = (&mut arms[pulls[lane].0], pulls[lane].1);
            counts[lane] = arm.add(lane, arm.mean[lane] * arm.n[lane], reward, kept);
        }),
    );
    if let Some(width) = kept.width {
        let widths = fading.stored(width, f64x8::load_array(simd, counts)).to_array();
        for_lanes(pulls.len(), each!(|lane| arms[pulls[lane].0].width[lane] = widths[lane]));
    }
}

impl Across {
    #[inline(always)]
    fn get(&self, lane: usize) -> Tally {
        Tally { n: self.n[lane], sum: self.sum[lane], mean: self.mean[lane], squares: self.squares[lane] }
    }

    /// Adds a reward to `sum`, and returns n.
    #[inline(always)]
    fn add(&mut self, lane: usize, sum: f64, reward: f64, kept: Kept) -> f64 {
        let n = self.n[lane] + 1.0;
        let is_division = self.squares[lane].to_bits() != 0;
        let mean = if is_division { (sum + reward) / n } else { self.add_square(lane, sum, reward) };
        if is_division && kept.squares {
            self.squares[lane] += added_square(reward, [self.mean[lane], mean]);
        }
        (self.n[lane], self.sum[lane], self.mean[lane]) = (n, sum + reward, mean);
        n
    }

    /// Returns the new mean.
    #[cold]
    #[inline(never)]
    fn add_square(&mut self, lane: usize, sum: f64, reward: f64) -> f64 {
        let tally = Tally { sum, ..self.get(lane) }.plus(reward);
        self.squares[lane] = tally.squares;
        tally.mean
    }
}
