//! What is known in up to eight runs that go in step. A run is named by its lane.

use super::abreast::{Abreast, Across, LANES, for_lanes};
use super::fading::{Fading, Kept};
use super::{Overall, Part, PolicyOptions, Tally, Window, estimate_noise, is_noise_due};
use crate::{cpu::each, cpu::vectorized, memory::stats::Group, table::Table, target::sign};
use fearless_simd::{f64x8, prelude::*};

/// What [`Knowledge::abreast`] must show besides the means.
#[derive(Default)]
pub struct Needs {
    pub roots: bool,
    /// 1/√n for whole n.
    pub widths: Option<Table>,
    /// Each arm's pulls that have not been seen, which the cohort counts.
    pub pending: bool,
    /// Each arm's squares, and the `overall` rewards.
    pub spreads: bool,
}

/// What has changed since the last look.
#[derive(Clone, Copy, PartialEq)]
pub enum News {
    Nothing,
    /// One reward has arrived. Under a half-life every n has changed, and else only the arms that `changed` gives.
    One,
    Much,
}

pub struct Knowledge {
    /// How many rewards each run has seen, and the t that follows from that.
    pub rewards: u64,
    pub t: u64,
    pub news: News,
    pub noise: [f64; LANES],
    /// The latest pull that each run has seen.
    pub last: [(usize, f64); LANES],
    /// Set when an arm loses all its rewards from the window, and for the caller to clear.
    pub may_be_emptied: bool,
    /// One for each run, if they are needed.
    pub overall: Vec<Overall>,
    arms: Vec<Across>,
    needs: Needs,
    fading: Option<Fading>,
    window: Option<Window>,
    /// The arm that last lost a reward from the window.
    losers: [usize; LANES],
    /// While the noise is estimated: what a reward of 1 arrives as, and whether each run has seen only that and 0.
    binary: Option<(f64, [bool; LANES])>,
}

impl Knowledge {
    pub fn new((runs, arms): (usize, usize), options: &PolicyOptions, minimize: bool, needs: Needs) -> Self {
        Knowledge {
            rewards: 0,
            t: 1,
            news: News::Much,
            noise: [options.noise; LANES],
            last: [(0, f64::NAN); LANES],
            may_be_emptied: false,
            overall: vec![Overall::default(); if needs.spreads { runs } else { 0 }],
            arms: vec![Across::default(); arms],
            needs,
            fading: options.half_life.map(Fading::new),
            window: options.window.map(|size| Window::new(size, (runs, arms))),
            losers: [0; LANES],
            binary: options.estimate_noise.then_some((sign(minimize), [true; LANES])),
        }
    }

    #[inline(always)]
    pub fn abreast<S: Simd>(&self, simd: S, levels: &[f64; LANES]) -> Abreast<'_, S> {
        let width_scale = self.fading.as_ref().map_or(1.0, |fading| fading.width_scale);
        Abreast { simd, width_scale, t: self.t, level: f64x8::load_array_ref(simd, levels), arms: &self.arms }
    }

    #[inline(always)]
    pub fn fades(&self) -> bool {
        self.fading.is_some()
    }

    #[inline(always)]
    pub fn tally(&self, lane: usize, arm: usize) -> Tally {
        let tally = self.arms[arm].get(lane);
        if let Some(window) = &self.window {
            let part = window.part(lane, arm);
            return Tally { n: part.n() as i64 as f64, sum: part.tally().sum, ..tally };
        }
        let is_faded = self.fades() && arm != self.last[lane].0;
        Tally { sum: if is_faded { tally.mean * tally.n } else { tally.sum }, ..tally }
    }

    /// Sets n, the sum and the mean of every arm.
    #[inline(always)]
    pub fn copy(&self, lane: usize, groups: &mut [Group]) {
        let (lane, fades) = (lane % LANES, self.fades());
        if self.window.is_some() {
            for arm in 0..self.arms.len() {
                let (group, place, tally) = (&mut groups[arm / 8], arm % 8, self.tally(lane, arm));
                (group.n[place], group.sum[place], group.mean[place]) = (tally.n, tally.sum, tally.mean);
            }
            return;
        }
        for (group, arms) in groups.iter_mut().zip(self.arms.chunks(8)) {
            for (place, arm) in (0..8).zip(arms) {
                (group.n[place], group.mean[place]) = (arm.n[lane], arm.mean[lane]);
                group.sum[place] = if fades { arm.mean[lane] * arm.n[lane] } else { arm.sum[lane] };
            }
        }
        let last = self.last[lane].0;
        groups[last / 8].sum[last % 8] = self.arms[last].sum[lane];
    }

    /// The arm that gained the latest reward, and the one that lost a reward if that is another.
    #[inline(always)]
    pub fn changed(&self, lane: usize) -> impl Iterator<Item = usize> + use<> {
        let (arm, loser) = (self.last[lane].0, self.losers[lane]);
        [arm, loser].into_iter().take(1 + usize::from(self.window.is_some() && loser != arm))
    }

    /// Calls `copy` at least for each arm whose tally the news may have changed.
    #[inline(always)]
    pub fn for_changed(&self, lane: usize, mut copy: impl FnMut(usize, Tally)) {
        let copy = |arm| copy(arm, self.tally(lane, arm));
        match self.news {
            News::Nothing => {}
            News::One if !self.fades() => self.changed(lane).for_each(copy),
            _ => (0..self.arms.len()).for_each(copy),
        }
    }

    #[inline(always)]
    pub fn is_emptied(&self, lane: usize, arm: usize) -> bool {
        self.window.as_ref().is_some_and(|window| window.part(lane, arm).is_emptied())
    }

    /// Takes in an arm and its reward for each run.
    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, pulls: &[(usize, f64)]) {
        (self.rewards, self.t) = (self.rewards + 1, self.rewards + 2);
        self.news = if self.news == News::Nothing { News::One } else { News::Much };
        let kept = Kept {
            roots: self.needs.roots,
            widths: self.needs.widths.is_some(),
            squares: self.binary.is_some() || self.needs.spreads,
        };
        // The usual cases get loops of their own, which test no flag and are written out.
        const WIDTHS: Kept = Kept { roots: false, widths: true, squares: false };
        const BOTH: Kept = Kept { roots: true, ..WIDTHS };
        let most = self.window.as_ref().map_or(self.rewards, |window| self.rewards.min(window.size() as u64));
        let is_tabled = self.fades()
            || self.needs.widths.as_ref().is_some_and(|table| most < table.values().len() as u64);
        match (pulls.first_chunk::<LANES>().filter(|_| is_tabled), kept) {
            (Some(pulls), WIDTHS) => vectorized!(simd, self.take(simd, pulls, WIDTHS, true)),
            (Some(pulls), BOTH) => vectorized!(simd, self.take(simd, pulls, BOTH, true)),
            _ => vectorized!(simd, self.take(simd, &pulls[..pulls.len().min(LANES)], kept, false)),
        }
        if kept.squares {
            self.follow_spreads(pulls);
        }
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, pulls: &[(usize, f64)], kept: Kept, is_tabled: bool) {
        let (arms, widths) = (&mut self.arms[..], self.needs.widths.as_ref().map_or(&[][..], Table::values));
        let width =
            |n: usize| if is_tabled || n < widths.len() { widths[n] } else { 1.0 / (n as i64 as f64).sqrt() };
        if let Some(fading) = &mut self.fading {
            fading.apply(simd, arms, kept, self.rewards);
            add_to_faded(simd, arms, pulls, kept, fading.width_scale);
        } else if let Some(window) = &mut self.window {
            window.make_room();
            // The compiler then checks an arm's number once.
            let arms = &mut arms[..window.arms()];
            let show = {
                #[inline(always)]
                |arm: &mut Across, lane: usize, part: &Part| {
                    arm.mean[lane] = part.mean();
                    arm.measure(lane, kept, || (part.n() as i64 as f64).sqrt(), || width(part.n()));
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
                    // The sum has the whole number in its last bits, which is cheaper than a cast that saturates.
                    arm.measure(
                        lane,
                        kept,
                        || n.sqrt(),
                        || width(((n + WHOLE).to_bits() ^ WHOLE.to_bits()) as usize),
                    );
                }),
            );
        }
        self.last[..pulls.len()].copy_from_slice(pulls);
    }

    #[inline(never)]
    fn follow_spreads(&mut self, pulls: &[(usize, f64)]) {
        self.overall.iter_mut().zip(pulls).for_each(|(overall, &(_, reward))| overall.add(reward));
        let Some((success, mut binary)) = self.binary else { return };
        let is_due = is_noise_due(self.rewards, self.window.as_ref().map_or(0, Window::kept));
        for (lane, &(_, reward)) in pulls.iter().enumerate() {
            binary[lane] &= reward == 0.0 || reward == success;
            if is_due {
                let estimate = match &self.window {
                    Some(window) => estimate_noise(window.tallies(lane).into_iter(), binary[lane]),
                    None => {
                        estimate_noise((0..self.arms.len()).map(|arm| self.tally(lane, arm)), binary[lane])
                    }
                };
                self.noise[lane] = estimate.unwrap_or(self.noise[lane]);
            }
        }
        self.binary = Some((success, binary));
    }
}

/// Roots and widths are slow to work out one at a time, so those of all runs are taken together.
#[inline(always)]
fn add_to_faded<S: Simd>(simd: S, arms: &mut [Across], pulls: &[(usize, f64)], kept: Kept, width_scale: f64) {
    let mut counts = [1.0; LANES];
    for_lanes(
        pulls.len(),
        each!(|lane| {
            let (arm, reward) = (&mut arms[pulls[lane].0], pulls[lane].1);
            counts[lane] = arm.add(lane, arm.mean[lane] * arm.n[lane], reward, kept);
        }),
    );
    if !kept.roots && !kept.widths {
        return;
    }
    let roots = f64x8::load_array(simd, counts).sqrt();
    let (roots, widths) = (roots.to_array(), (1.0 / (roots * width_scale)).to_array());
    for_lanes(
        pulls.len(),
        each!(|lane| arms[pulls[lane].0].measure(lane, kept, || roots[lane], || widths[lane])),
    );
}

const WHOLE: f64 = (1u64 << 52) as f64;

impl Across {
    #[inline(always)]
    fn get(&self, lane: usize) -> Tally {
        Tally { n: self.n[lane], sum: self.sum[lane], mean: self.mean[lane], squares: self.squares[lane] }
    }

    /// Adds a reward to `sum`, and returns n.
    #[inline(always)]
    fn add(&mut self, lane: usize, sum: f64, reward: f64, kept: Kept) -> f64 {
        let n = self.n[lane] + 1.0;
        let is_division = self.squares[lane].to_bits() != 0 && !kept.squares;
        let mean = if is_division { (sum + reward) / n } else { self.add_square(lane, sum, reward) };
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

    #[inline(always)]
    fn measure(&mut self, lane: usize, kept: Kept, root: impl FnOnce() -> f64, width: impl FnOnce() -> f64) {
        if kept.roots {
            self.root[lane] = root();
        }
        if kept.widths {
            self.width[lane] = width();
        }
    }
}
