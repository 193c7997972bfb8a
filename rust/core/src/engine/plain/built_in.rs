//! A built-in policy on the plain engine.

use super::{Pupil, Team};
use crate::engine::Job;
use crate::memory::Needs;
use crate::policies::{Build, Maker, Notes, Opening, Policy};
use crate::{Result, cpu::Cpu, cpu::on_cpu, table::Table, view::View};
use fearless_simd::Simd;
use std::ops::Range;

pub struct BuiltIn<'a, P: Build> {
    maker: &'a Maker<P>,
    widths: &'a Table,
    /// One for each run, and the noise that it was built for.
    policies: Vec<(P, f64)>,
}

impl<'a, P: Build> BuiltIn<'a, P> {
    pub fn new(job: &Job, maker: &'a Maker<P>, widths: &'a Table, runs: Range<u64>) -> Self {
        let policies = runs.map(|run| (maker.make(job.aim(run)), job.outlook.noise)).collect();
        BuiltIn { maker, widths, policies }
    }

    #[cold]
    fn follow_noise(&mut self, job: &Job, pupils: &mut [Pupil]) {
        for ((policy, noise), Pupil { number, memory, .. }) in self.policies.iter_mut().zip(pupils) {
            if *noise != memory.noise {
                (*policy, *noise) = (self.maker.make_for_noise(job.aim(*number), memory.noise), memory.noise);
                memory.set_width(policy.width());
            }
        }
    }
}

impl<P: Build> Team for BuiltIn<'_, P> {
    fn opening(&self) -> Opening {
        self.policies[0].0.opening()
    }

    fn needs(&self) -> Needs {
        Needs {
            roots: P::ROOTS,
            widths: P::WIDTHS.then(|| (self.policies[0].0.width(), self.widths.clone())),
        }
    }

    fn choose(&mut self, job: &Job, pupils: &mut [Pupil]) -> Result<()> {
        if job.outlook.estimate_noise {
            self.follow_noise(job, pupils);
        }
        P::decide_all(&mut self.policies, job.cpu, pupils);
        Ok(())
    }
}

/// A method, so that its code is built with the policy's: see `engine::Engines`.
trait DecideAll: Policy {
    #[inline(never)]
    fn decide_all(policies: &mut [(Self, f64)], cpu: Cpu, pupils: &mut [Pupil]) {
        on_cpu!(cpu, simd => for ((policy, _), pupil) in policies.iter_mut().zip(pupils) {
            decide(simd, policy, pupil);
        });
    }
}

impl<P: Policy> DecideAll for P {}

#[inline(always)]
fn decide<S: Simd, P: Policy>(
    simd: S,
    policy: &mut P,
    Pupil { course, memory, is_asked, arm, .. }: &mut Pupil,
) {
    let view = View { simd, stats: &memory.stats };
    if memory.news.faded {
        policy.notes().fade();
    }
    match memory.news.changes() {
        Some(changes) => {
            for &change in changes {
                policy.notes().note(view, change);
            }
        }
        None => policy.notes().forget(),
    }
    memory.news.clear();
    if *is_asked {
        *arm = policy.decide(view, &mut course.run.rng);
        if P::ARRIVALS {
            memory.stats.arrive(*arm, course.run.stats.t);
        }
    }
}
