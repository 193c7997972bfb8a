//! Sat-IMED, our own policy: the arm most surely above the level, unless all are surely below; then IMED.

use super::imed::{self, Imed};
use super::unit::{Model, Unit};
use super::{Build, Line, Policy, Reason, Setting, line::slack, scores::Scores};
use crate::{cpu::each, math::kl, random::PolicyRng, stats::Seen, table::Table, view::View};
use fearless_simd::Simd;

#[derive(Clone)]
pub struct SatImed {
    imed: Imed,
    model: Model,
    level: f64,
    unit: Unit,
    /// An arm is worth playing while its score is at least minus this: √(ln t), times σ if the score is z.
    doubt: Table,
    zetas: Scores,
}

impl Build for SatImed {
    type Options = imed::Options;

    fn new(setting: Setting, options: imed::Options) -> Self {
        let scale = if options.model == Model::Gaussian { setting.noise } else { 1.0 };
        SatImed {
            imed: Imed::new(setting, options),
            model: options.model,
            level: setting.level,
            unit: Unit::new(setting),
            doubt: Table::new(setting.entries, move |t| scale * libm::log(t).sqrt()),
            zetas: Scores::default(),
        }
    }
}

impl Policy for SatImed {
    const LEAPS: bool = true;
    const ROOTS: bool = true;

    fn widths(&self, entries: usize) -> Table {
        self.imed.widths(entries)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (level, unit, doubt) = (self.level, self.unit, self.doubt.at(view.t()));
        if self.model == Model::Gaussian {
            let top = view.max(each!(|arms| arms.z(level)));
            if top >= -doubt {
                return view.pick_at(rng, top, each!(|arms| arms.z(level)));
            }
        } else {
            let zeta = |seen: Seen| {
                let size = (2.0 * seen.n * kl(unit.rate(seen.mean), unit.rate(level))).sqrt();
                if seen.mean >= level { size } else { -size }
            };
            if self.zetas.fill(view, zeta).max(view) >= -doubt {
                return self.zetas.argmax(view, rng);
            }
        }
        self.imed.choose(view, rng)
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let seen = view.stats.get(arm);
        let seen = Seen { width: 1.0 / seen.root, ..seen };
        let (now, later) = (self.doubt.at(view.t()), self.doubt.at(view.t() + steps));
        let (rival, ahead) = if self.model == Model::Gaussian {
            let rival = view.rival(arm, each!(|arms| arms.z(self.level)));
            (rival, Line::curve(Reason::Z, seen, steps, (-rival).min(now), self.level))
        } else {
            // Pinsker's inequality gives ζ ≥ 2z for a good arm. The margin covers kl's cancellation near the level.
            let rival = view.rival(arm, each!(|arms| self.zetas.of(arms)));
            (rival, Line::curve(Reason::Good, seen, steps, -0.5 * rival.max(0.0), self.level + 1e-7))
        };
        // If no rival is worth playing, then whichever branch is taken, IMED's choice suffices.
        let alone = rival < -later - slack(later);
        if alone && seen.sum <= ahead.base + seen.root * now {
            return Some(ahead.or(self.imed.barrier(view, arm, steps)));
        }
        Some(ahead)
    }
}
