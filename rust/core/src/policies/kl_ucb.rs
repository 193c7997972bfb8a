//! KL-UCB (Garivier and Cappé, 2011), with the paper's f(t) or with t itself.
//!
//! Solving for an index is slow. But all that matter are near the top, and n·kl(m, q) is convex in q, so its
//! tangent at one rate near the top bounds them all closely.

use super::divergence::{Divergences, NEARLY_ONE, ROUNDING, Rate, less_rounding, margin, settle, within};
use super::{Build, Clock, Line, Notes, Policy, Reason, Setting, rival::Rival, ucb1::Options, unit::Unit};
use crate::cpu::{apart, each};
use crate::math::{TINY_BUDGET, kl_upper};
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::view::{Arms, Podium, View, only};
use crate::random::PolicyRng;
use fearless_simd::{f64x8, prelude::*};

/// After more pulls than this, one reward moves an arm's n·kl far less than `Rate::is_near` takes it to.
const FEW_PULLS: f64 = 1000.0;

pub struct KlUcb {
    unit: Unit,
    pub(super) budget: Clock,
    divergences: Divergences,
    /// Where the tangents touch. It never changes a choice.
    anchor: Rate,
}

impl Build for KlUcb {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        let (unit, budget) = (Unit::new(setting.minimize), setting.clock(each!(move |t| options.budget(t))));
        KlUcb { unit, budget, divergences: Divergences::new(unit), anchor: Rate::new(NEARLY_ONE) }
    }
}

impl KlUcb {
    /// The arm with the highest index. Both functions give the arms' budgets, which may differ by their `width`.
    #[inline(always)]
    pub(super) fn highest<S: Simd>(
        &mut self,
        view: View<S>,
        rng: &mut PolicyRng,
        budgets: impl Fn(Arms<S>) -> f64x8<S> + Copy,
        budget: impl Fn(ArmStats) -> f64 + Copy,
    ) -> usize {
        let unit = self.unit;
        self.divergences.update(view);
        let podium = view.podium(each!(|arms| self.bound(arms, budgets(arms))));
        if self.is_ahead(view, podium, budget(view.stats.get(podium.arm))) {
            return podium.arm;
        }
        apart!(view.simd, {
            // Mostly the top is shared by arms with the very same record, or the tangents touched too far away.
            let mut podium = podium;
            for _ in 0..2 {
                let seen @ ArmStats { n, mean, .. } = view.stats.get(podium.arm);
                let own = budget(seen);
                let is_alike = {
                    #[inline(always)]
                    |arms: Arms<S>| arms.n.simd_eq(n) & arms.mean.simd_eq(mean) & budgets(arms).simd_eq(own)
                };
                podium.rival = view.max(each!(|arms| only(!is_alike(arms), self.bound(arms, budgets(arms)))));
                if self.is_ahead(view, Podium { top: f64::INFINITY, ..podium }, own) {
                    return view.pick(rng, is_alike).unwrap_or(podium.arm);
                }
                podium = view.podium(each!(|arms| self.bound(arms, budgets(arms))));
            }
            let seen = view.stats.get(podium.arm);
            let index = |seen: ArmStats| kl_upper(unit.rate(seen.mean), budget(seen) / seen.n);
            let bar = index(seen);
            self.move_anchor(bar);
            settle(view, rng, each!(|arms| self.bound(arms, budgets(arms)).simd_ge(bar)), index)
        })
    }

    /// At least the index, and linear in the budget.
    #[inline(always)]
    fn bound<S: Simd>(&self, arms: Arms<S>, budget: f64x8<S>) -> f64x8<S> {
        let (anchor, gap) = (self.anchor, (self.anchor.q - self.unit.shift) - arms.mean);
        let left = arms.n * ROUNDING + (budget + (budget * ROUNDING + margin(0.0)))
            - self.divergences.of(arms, anchor);
        let tangent = left * anchor.variance() / (arms.n * gap) + (anchor.q + 1e-15);
        // An arm at or above the anchor has no such bound, and a spare lane has a mean of −∞.
        (gap.simd_gt(1e-14) & gap.simd_lt(2.0)).select(tangent, arms.mean + 3.0)
    }

    /// Whether the index of the podium's arm is surely above its `rival`, which becomes the anchor.
    #[inline(always)]
    fn is_ahead<S: Simd>(&mut self, view: View<S>, podium: Podium, budget: f64) -> bool {
        if podium.rival >= podium.top.min(NEARLY_ONE - 1e-15) {
            return false;
        }
        self.move_anchor(podium.rival + 1e-15);
        let seen = view.stats.get(podium.arm);
        let spent = self.divergences.at(podium.arm, seen, self.anchor);
        self.unit.rate(seen.mean) > self.anchor.q || spent < budget - margin(budget + seen.n)
    }

    /// For an arm that is alone or has never lost. Its rivals' indices come closer to 1 than a tangent can tell.
    #[cold]
    fn unbeaten(&self, stats: &Stats, arm: usize, steps: u64) -> Option<Line> {
        let (budget, mut rivals) =
            (self.budget.at(stats.t + steps), (0..stats.arms()).filter(|&other| other != arm));
        let is_below = |seen: ArmStats| kl_upper(self.unit.rate(seen.mean), budget / seen.n) < 1.0;
        // An index still rounds to 1 while the rewards lack less than a 38th of the budget, which is above ln 1,000.
        let lack = if stats.arms() == 1 { 1e100 } else { 0.1 };
        let line = Line {
            base: stats.get(arm).sum - lack,
            slope: 1.0 - self.unit.shift,
            steps,
            reason: Reason::Divergence,
        };
        rivals.all(|other| is_below(stats.get(other))).then_some(line)
    }

    #[inline(always)]
    fn move_anchor(&mut self, q: f64) {
        self.anchor = Rate::new(q.clamp(1e-13, NEARLY_ONE));
    }
}

impl Policy for KlUcb {
    const LEAPS: bool = true;
    const WIDTHS: bool = false;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        &mut self.divergences
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let budget = self.budget.at(view.t());
        self.highest(
            view,
            rng,
            each!(move |_arms| f64x8::splat(view.simd, budget)),
            each!(move |_seen| budget),
        )
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let seen = view.stats.get(arm);
        if view.stats.arms() == 1 || (seen.n >= FEW_PULLS && self.unit.wins(seen) == seen.n) {
            return self.unbeaten(view.stats, arm, steps);
        }
        let room = each!(|| self.budget.at(view.t()) - self.divergences.at(arm, seen, self.anchor));
        if seen.n < FEW_PULLS && self.anchor.is_near(self.unit.rate(seen.mean), room()) {
            return None;
        }
        let rival = Rival::new(
            view,
            arm,
            &self.budget,
            (view.t(), steps),
            each!(|arms, b| self.bound(arms, f64x8::splat(view.simd, b))),
        );
        let k = steps as i64 as f64;
        let (now, later) = (rival.now.max(1e-13) + 1e-15, rival.now.max(1e-13) + 1e-15 + rival.rise * k);
        // As the rivals' bound rises, n·kl from it gains n(q − m)/(q(1 − q)) for each unit, and m is within `reach`.
        let widest = now.min(0.5) * (1.0 - now.min(0.5));
        let reach = (2.0 * widest * rival.c / seen.n).sqrt().min(now) + (later - now);
        let loss = rival.rise * (seen.n + k) * reach / (now * (1.0 - now)).min(later * (1.0 - later));
        // At 10¹² pulls a margin for rounding would be hundreds of wins wide, and each step in it a turn.
        let is_exact = rival.c < 0.5 * TINY_BUDGET * seen.n;
        let room = if is_exact { rival.c } else { less_rounding(rival.c, seen, steps) };
        if later >= 1.0 { None } else { within(self.unit, seen, now, (room, loss), steps) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Aim;
    use crate::policies::{Maker, Spec};
    use crate::{math::log_f, table::Entries};
    use fearless_simd::Fallback;

    #[test]
    fn the_barrier_is_safe_and_close_after_any_number_of_pulls() {
        let spec = Spec::parse(r#"{"name": "kl-ucb", "rate": "paper", "minimize": false}"#).unwrap();
        let maker = Maker::<KlUcb>::new(&spec, Entries::NONE, Options::default());
        let index = |n: f64, sum: f64, t: u64| kl_upper(sum / n, log_f(t as f64) / n);
        for n in [1e6, 1e9, 5e9, 1e10, 1e11, 1e12] {
            for (pulls, wins) in [(3e5, 20.0), (2000.0, 100.0), (300.0, 90.0), (900.0, 880.0)] {
                let t = (n + pulls) as u64 + 1;
                // The fewest wins with which the leader is ahead after k more pulls.
                let least = |k: u64| {
                    let loses = |sum| index(n + k as f64, sum, t + k) <= index(pulls, wins, t + k);
                    1.0 + (0..40)
                        .rev()
                        .map(|bit| (1u64 << bit) as f64)
                        .fold(0.0, |sum, more| if loses(sum + more) { sum + more } else { sum })
                };
                for lead in [0.0, 2.0, 30.0] {
                    let (mut stats, mut rng) = (Stats::new(2), PolicyRng::new(1, 0));
                    stats.t = t;
                    stats.set(0, ArmStats::new(n, least(0) + lead, 0.0));
                    stats.set(1, ArmStats::new(pulls, wins, 0.0));
                    let view = View { simd: Fallback::new(), stats: &stats };
                    let mut policy = maker.make(Aim { level: 0.5, noise: 0.5 });
                    // The tangents come closer with each choice.
                    (0..8).for_each(|_| assert_eq!(policy.decide(view, &mut rng), 0));
                    let line = policy.barrier(view, 0, 64).unwrap();
                    for k in 1..=line.steps {
                        assert!(line.at(k).floor() + 1.0 >= least(k), "{n}, {pulls}, {lead}, {k}");
                    }
                    assert!(line.at(1) < least(1) + 1.0 + 0.25 * lead, "{n}, {pulls}, {lead}");
                }
            }
        }
    }
}
