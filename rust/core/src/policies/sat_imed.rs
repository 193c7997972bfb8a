//! Sat-IMED, our own policy: the arm most surely above the level, unless all are surely below; then IMED.

use super::divergence::{less_rounding, within};
use super::imed::{self, Imed};
use super::notes::{Memo, Race};
use super::unit::{Model, Unit};
use super::{
    Build, Clock, Corridor, Fence, Leeway, Line, Notes, Policy, Reason, Setting, line::slack, sat_ucb::sure_z,
};
use crate::memory::{Abreast, Sure, Width};
use crate::{
    cpu::each, math::branchless_log, math::kl, memory::stats::ArmStats, memory::view::View, random::PolicyRng,
};
use fearless_simd::prelude::*;

pub struct SatImed {
    imed: Imed,
    model: Model,
    level: f64,
    unit: Unit,
    /// An arm is worth playing while its score is at least minus this: √(ln t), times σ if the score is z.
    doubt: Clock,
    z: Race,
    zetas: Memo,
    /// Whether the last choice went by the score, and not to IMED.
    by_zeta: bool,
}

impl Build for SatImed {
    type Options = imed::Options;

    fn new(setting: Setting, options: imed::Options) -> Self {
        let scale = if options.model == Model::Gaussian { setting.noise } else { 1.0 };
        SatImed {
            imed: Imed::new(setting, options),
            model: options.model,
            level: setting.level,
            unit: Unit::new(setting.minimize),
            doubt: setting.clock(each!(|t| branchless_log(t).sqrt())).times(scale),
            z: Race::new(4.0 * setting.noise),
            zetas: Memo::default(),
            by_zeta: false,
        }
    }
}

impl Policy for SatImed {
    const LEAPS: bool = true;
    const SURE: bool = true;
    const ROOTS: bool = true;

    fn width(&self) -> Width {
        self.imed.width()
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        (self.imed.notes(), (&mut self.z, &mut self.zetas))
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (level, unit, doubt) = (self.level, self.unit, self.doubt.at(view.t()));
        if self.model == Model::Gaussian {
            self.by_zeta = self.z.top(view, each!(move |arms| arms.z(level))) >= -doubt;
            if self.by_zeta {
                return self.z.winner(view, rng, each!(move |arms| arms.z(level)));
            }
        } else {
            self.zetas.update(view, |seen| {
                let size = (2.0 * seen.n * kl(unit.rate(seen.mean), unit.rate(level))).sqrt();
                if seen.mean >= level { size } else { -size }
            });
            let top = view.max(each!(|arms| self.zetas.of(arms)));
            self.by_zeta = top >= -doubt;
            if self.by_zeta {
                return view.pick_at(rng, top, each!(|arms| self.zetas.of(arms)));
            }
        }
        self.imed.choose(view, rng)
    }

    fn has_sure(&self) -> bool {
        self.model == Model::Gaussian
    }

    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        let ((by_z, low, high), doubt) = (sure_z(runs), self.doubt.abreast(runs));
        let (by_z, is_doubted) = (by_z.only_if(low.simd_ge(-doubt * doubt)), high.simd_lt(-doubt * doubt));
        if is_doubted.any_true() { by_z.or(self.imed.sure(runs).only_if(is_doubted)) } else { by_z }
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let (seen, gaussian) = (view.stats.get(arm), self.model == Model::Gaussian);
        let rival =
            if gaussian { self.z.rival_of(arm) } else { view.rival(arm, each!(|arms| self.zetas.of(arms))) };
        if !self.by_zeta {
            // If no rival is worth playing, then whichever branch is taken, IMED's choice suffices.
            let alone = |steps: &u64| rival < -self.doubt.at(view.t() + steps) * (1.0 + slack(1.0));
            return self.imed.barrier(
                view,
                arm,
                [steps, steps / 8, steps / 64].into_iter().find(alone).filter(|&steps| steps > 0)?,
            );
        }
        let (seen, depth) =
            (ArmStats { width: 1.0 / seen.root, ..seen }, (-rival).min(self.doubt.at(view.t())));
        if gaussian {
            return Some(Line::curve(Reason::Z, seen, steps, depth, self.level));
        }
        if depth > 0.0 {
            let room = less_rounding(0.5 * depth * depth, seen, steps);
            return within(self.unit, seen, self.unit.rate(self.level), (room, 0.0), steps);
        }
        // Pinsker's inequality gives ζ ≥ 2z for a good arm. The margin covers kl's cancellation near the level.
        Some(Line::curve(Reason::Good, seen, steps, 0.5 * depth, self.level + 1e-7))
    }

    #[inline(always)]
    fn fence<S: Simd>(&self, view: View<S>, arm: usize, leeway: Leeway) -> Option<Fence> {
        if !self.by_zeta {
            return None;
        } else if self.model == Model::Gaussian {
            let least = self.z.rival().max(-self.doubt.at(view.t()));
            return Some(Fence::at(self.level, leeway.bar(least, self.z.best())));
        }
        // A good arm's ζ lies between 2z and z√(2/(q(1 − q))). The margins cover kl's cancellation near the level.
        let (seen, q) = (view.stats.get(arm), self.unit.rate(self.level));
        let (rival, own) =
            (view.rival(arm, each!(|arms| self.zetas.of(arms))), 2.0 * (seen.mean - self.level) * seen.root);
        let bar = leeway.bar(2.0 * rival.max(0.0), own);
        let (leader, rivals) =
            ((self.level + 1e-7, 0.5 * bar), (self.level - 1e-7, bar * (0.5 * q * (1.0 - q)).sqrt()));
        (bar > 0.0).then(|| Fence::new(leader, rivals, u64::MAX))
    }

    #[inline(always)]
    fn bystander<S: Simd>(
        &self,
        view: View<S>,
        (arm, other): (usize, usize),
        steps: u64,
    ) -> Option<Corridor> {
        if self.by_zeta {
            return self.fence(view, arm, Leeway::for_rivals(steps))?.corridor(view, (arm, other), steps);
        } else if self.model != Model::Gaussian {
            return None;
        }
        // While no arm is worth playing, IMED chooses.
        let depth = self.doubt.at(view.t() + steps) * (1.0 + slack(1.0));
        if self.z.best() >= -depth {
            return None;
        }
        let doubted = Corridor::below(view.stats.get(other), steps, depth, self.level).ceiling?;
        let Corridor { floor, ceiling } = self.imed.bystander(view, (arm, other), steps)?;
        Some(Corridor { floor, ceiling: Some(doubted.and(ceiling?)) })
    }

    #[inline(always)]
    fn exploits_without_noise(&self) -> bool {
        true
    }
}
