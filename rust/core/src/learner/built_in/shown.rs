//! One run as a built-in policy is shown it, and how that is copied from the memory.

use crate::cpu::{Cpu, on_cpu};
use crate::memory::{Aim, Memory, Needs, Tally, Width, stats::Stats};
use crate::{learner::interface::Request, policies::Change, table::Table};

pub struct Shown {
    /// The statistics have only the eligible arms.
    pub stats: Stats,
    pub unnoted: Unnoted,
    /// What the policy was built for, and the function of n that it then wanted.
    pub aim: Aim,
    pub width: Width,
    /// Whether the statistics have the first pull of every arm.
    pub has_arrivals: bool,
}

/// What has happened to the statistics since the policy's notes were last kept up.
#[derive(Clone, Copy)]
pub enum Unnoted {
    /// One arm has gained a reward, and every n has faded.
    Fading(Change),
    Anything,
}

impl Shown {
    /// Copies the eligible arms, of which there are as many as before. Roots and widths are slow, so they are worked out
    /// only if they are `wanted` and the count has changed.
    #[inline(always)]
    pub fn copy_sparingly(
        &mut self,
        memory: &impl Memory,
        lane: usize,
        eligible: &[usize],
        wanted: (bool, bool),
    ) {
        for (group, arms) in self.stats.groups_mut().iter_mut().zip(eligible.chunks(8)) {
            for (place, &arm) in (0..8).zip(arms) {
                let Tally { n, sum, mean, .. } = memory.tally(lane, arm);
                if group.n[place] != n {
                    group.root[place] = if wanted.0 { n.sqrt() } else { 0.0 };
                    group.width[place] = if wanted.1 { self.width.of(n) } else { 0.0 };
                }
                (group.n[place], group.sum[place], group.mean[place]) = (n, sum, mean);
            }
        }
    }

    /// Brings what few policies read up to date. If the run `is_behind`, it has missed only the latest news.
    #[inline(always)]
    pub fn copy_extras(
        &mut self,
        memory: &impl Memory,
        lane: usize,
        request: Request,
        needs: &Needs,
        is_behind: bool,
    ) {
        let (stats, eligible) = (&mut self.stats, request.eligible);
        if needs.traffic {
            let mut unseen = 0;
            for (traffic, arms) in stats.traffic_mut().iter_mut().zip(eligible.chunks(8)) {
                for (place, &arm) in (0..8).zip(arms) {
                    let pending = memory.pending(lane, arm);
                    (traffic.pending[place], traffic.price[place]) =
                        (pending as i64 as f64, memory.price(lane, arm));
                    unseen += pending;
                }
            }
            stats.unseen = unseen;
        }
        if needs.arrivals && !(is_behind && self.has_arrivals) {
            let gainer =
                request.place_of(memory.changed(lane).0).filter(|_| is_behind && memory.unseen() == 0);
            self.has_arrivals = gainer.is_none();
            for place in gainer.map_or(0..eligible.len(), |place| place..place + 1) {
                let step = memory.arrival(lane, eligible[place]);
                stats.set_arrival(place, step);
                self.has_arrivals &= step > 0;
            }
        }
        if needs.variances {
            let mut show =
                |arm, variance| request.place_of(arm).map_or((), |place| stats.set_variance(place, variance));
            match is_behind || memory.window().is_some() {
                true => memory.for_variances(lane, show),
                false => eligible.iter().for_each(|&arm| show(arm, memory.tally(lane, arm).variance())),
            }
        }
        if needs.overall {
            stats.squares.clear();
            stats.squares.extend(eligible.iter().map(|&arm| memory.tally(lane, arm).squares));
            stats.overall = memory.overall(lane);
        }
    }
}

/// Sets each arm's root and width in these `lanes`, if they are `wanted`. A `table` has the widths for whole n.
#[inline(never)]
pub fn fill_functions_of_n(
    cpu: Cpu,
    runs: &mut [Shown],
    lanes: u64,
    wanted: (bool, bool),
    table: Option<&Table>,
) {
    on_cpu!(cpu, simd => for (lane, Shown { stats, width, .. }) in runs.iter_mut().enumerate() {
        if lanes >> lane & 1 == 1 {
            stats.fill_functions(simd, wanted.0, wanted.1.then_some(*width), table);
        }
    });
}
