//! A built-in policy behind a pointer. This is all the code that is compiled for a policy without a barrier.

use crate::cpu::{Cpu, on_cpu};
use crate::memory::{Aim, Columns, LANES, Width, stats::Stats, view::View};
use crate::policies::{Build, Change, Maker, Notes, Policy};
use crate::{bits::Bits, learner::interface::Request, random::PolicyRng};
use fearless_simd::prelude::*;
use std::sync::Arc;

/// One run as its policy is shown it.
pub struct Shown {
    /// These have only the eligible arms.
    pub stats: Stats,
    pub unnoted: Unnoted,
    /// What the policy was built for, and the function of n that it then wanted.
    pub aim: Aim,
    pub width: Width,
    /// The turn at which it will have missed no news.
    pub current_at: u64,
}

/// What has happened to the statistics since the policy's notes were last kept up.
#[derive(Clone, Copy)]
pub struct Unnoted {
    pub kind: Upkeep,
    pub count: usize,
    pub changes: [Change; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Upkeep {
    /// The changes are all.
    Changes,
    /// Every n has changed too.
    Fade,
    /// Anything may have changed.
    Forget,
}

/// One policy, with an instance for each lane.
pub trait Instances: Send {
    /// Starts the lane's instance afresh.
    fn rebuild(&mut self, lane: usize, aim: Aim) -> Width;

    /// An arm for each lane, and as bits the lanes in which it is surely the policy's choice.
    fn sure(&self, cpu: Cpu, columns: Columns, arms: &mut [usize; LANES]) -> u64;

    /// Keeps up the notes in these `lanes`, and chooses in those of them that are asked.
    fn choose(&mut self, cpu: Cpu, turn: Turn);
}

pub struct Turn<'a> {
    pub lanes: u64,
    pub request: Request<'a>,
    pub runs: &'a [Shown],
    pub rngs: &'a mut [PolicyRng],
    pub arms: &'a mut [usize],
}

pub struct InstancesOf<P: Build> {
    pub maker: Arc<Maker<P>>,
    pub policies: Vec<P>,
}

impl<P: Build> Instances for InstancesOf<P> {
    fn rebuild(&mut self, lane: usize, aim: Aim) -> Width {
        self.policies[lane] = self.maker.make(aim);
        self.policies[lane].width()
    }

    fn sure(&self, cpu: Cpu, columns: Columns, arms: &mut [usize; LANES]) -> u64 {
        if P::SURE { self.policies[0].sure_on(cpu, columns, arms) } else { 0 }
    }

    fn choose(&mut self, cpu: Cpu, turn: Turn) {
        P::choose_on(&mut self.policies, cpu, turn);
    }
}

/// rustc puts a method's code with that of its `Self`. So each policy is a unit of its own, the units build in
/// parallel, and an edit rebuilds only those that it touches.
trait OnCpu: Policy {
    #[inline(never)]
    fn sure_on(&self, cpu: Cpu, columns: Columns, arms: &mut [usize; LANES]) -> u64 {
        on_cpu!(cpu, simd => {
            let sure = self.sure(columns.abreast(simd));
            *arms = sure.arms.to_array().map(|arm| arm as usize);
            sure.holds.bits()
        })
    }

    /// The runs take turns in each half of the choice, so that their chains of instructions overlap.
    #[inline(never)]
    fn choose_on(policies: &mut [Self], cpu: Cpu, turn: Turn) {
        let Turn { lanes, request, runs, rngs, arms } = turn;
        on_cpu!(cpu, simd => {
            for (lane, ((policy, run), rng)) in policies.iter_mut().zip(runs).zip(&mut *rngs).enumerate() {
                if lanes >> lane & 1 == 1 {
                    let view = View { simd, stats: &run.stats };
                    keep_up(policy.notes(), view, &run.unnoted);
                    if request.asks(lane) {
                        policy.prepare(view, rng);
                    }
                }
            }
            let asked = lanes & request.asked;
            for (lane, (((policy, run), rng), arm)) in policies.iter_mut().zip(runs).zip(rngs).zip(arms).enumerate() {
                if asked >> lane & 1 == 1 {
                    *arm = request.eligible[policy.choose(View { simd, stats: &run.stats }, rng)];
                }
            }
        });
    }
}

impl<P: Policy> OnCpu for P {}

#[inline(always)]
fn keep_up<S: Simd>(mut notes: impl Notes, view: View<S>, unnoted: &Unnoted) {
    match unnoted.kind {
        Upkeep::Forget => return notes.forget(),
        Upkeep::Fade => notes.fade(),
        Upkeep::Changes => {}
    }
    for &change in unnoted.changes.iter().take(unnoted.count) {
        notes.note(view, change);
    }
}
