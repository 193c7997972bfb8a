//! A built-in policy behind a pointer. This is all the code that is compiled for a policy without a barrier.

use super::shown::{Shown, Unnoted};
use crate::cpu::{Cpu, on_cpu};
use crate::memory::{Aim, Knowledge, LANES, Memory, News, Tally, Width, stats::ArmStats, view::View};
use crate::policies::{Build, Change, Maker, Notes, Policy};
use crate::{bits::Bits, learner::interface::Request, math::whole, random::PolicyRng, table::Table};
use fearless_simd::prelude::*;

/// One policy, with an instance for each lane.
pub trait Instances: Send {
    /// Starts the lane's instance afresh.
    fn rebuild(&mut self, lane: usize, aim: Aim) -> Width;

    /// Sets an arm for each lane, and returns as bits the lanes in which it is surely the policy's choice. Only those of
    /// them that are asked spend any draws.
    fn sure(&mut self, asking: &mut Asking) -> u64;

    /// Keeps up the notes in the given lanes, and chooses in those of them that are asked.
    fn choose(&mut self, choosing: &mut Choosing);

    /// These three call the policy's methods of the same names in each lane.
    fn hear(&mut self, pulls: &[(usize, f64)]);
    fn unhear(&mut self, pulls: &[(usize, f64)]);
    fn retire(&mut self, arm: usize);
}

/// The arguments of [`Instances::sure`].
pub struct Asking<'a> {
    pub cpu: Cpu,
    pub knowledge: &'a Knowledge,
    pub asked: u64,
    pub rngs: &'a mut [PolicyRng],
    pub arms: &'a mut [usize; LANES],
}

/// The arguments of [`Instances::choose`].
pub struct Choosing<'a> {
    pub cpu: Cpu,
    /// As bits: the lanes to see to, and those of them whose statistics still lack the latest news of the request's knowledge.
    pub lanes: u64,
    pub behind: u64,
    /// The widths, if they can be looked up.
    pub table: Option<&'a Table>,
    pub request: Request<'a>,
    pub runs: &'a mut [Shown],
    pub rngs: &'a mut [PolicyRng],
    pub arms: &'a mut [usize],
}

pub struct InstancesOf<P: Build> {
    pub maker: Maker<P>,
    pub policies: Vec<P>,
}

impl<P: Build> Instances for InstancesOf<P> {
    fn rebuild(&mut self, lane: usize, aim: Aim) -> Width {
        self.policies[lane] = self.maker.make(aim);
        self.policies[lane].width()
    }

    fn sure(&mut self, asking: &mut Asking) -> u64 {
        if P::SURE { self.policies[0].sure_on(asking) } else { 0 }
    }

    fn choose(&mut self, choosing: &mut Choosing) {
        P::choose_on(&mut self.policies, choosing);
    }

    fn hear(&mut self, pulls: &[(usize, f64)]) {
        self.policies.iter_mut().zip(pulls).for_each(|(policy, &(arm, reward))| policy.hear(arm, reward));
    }

    fn unhear(&mut self, pulls: &[(usize, f64)]) {
        self.policies.iter_mut().zip(pulls).for_each(|(policy, &(arm, reward))| policy.unhear(arm, reward));
    }

    fn retire(&mut self, arm: usize) {
        self.policies.iter_mut().for_each(|policy| policy.retire(arm));
    }
}

/// rustc puts a method's code with that of its `Self`. So each policy is a unit of its own, the units build in
/// parallel, and an edit rebuilds only those that it touches.
trait OnCpu: Policy {
    #[inline(never)]
    fn sure_on(&self, asking: &mut Asking) -> u64 {
        on_cpu!(asking.cpu, simd => {
            let Asking { knowledge, asked, ref mut rngs, ref mut arms, .. } = *asking;
            let runs = knowledge.abreast(simd);
            let sure = match Self::NORMALS {
                true => runs.winner_by_draws(PolicyRng::normals_abreast(simd, rngs, knowledge.arms())),
                false => self.sure(runs),
            };
            **arms = sure.arms.to_array().map(|arm| arm as usize);
            if Self::NORMALS {
                each_bit(!(asked & sure.holds.bits()), rngs.len()).for_each(|lane| rngs[lane].put_back(knowledge.arms()));
            }
            sure.holds.bits()
        })
    }

    #[inline(never)]
    fn choose_on(policies: &mut [Self], choosing: &mut Choosing) {
        match policies {
            // Searches and the agent have one run to a learner, and gain 5% from code without the loops over lanes.
            [policy] if Self::LIVE => {
                on_cpu!(choosing.cpu, simd => choose_each(simd, std::slice::from_mut(policy), choosing))
            }
            _ => on_cpu!(choosing.cpu, simd => choose_each(simd, policies, choosing)),
        }
    }
}

impl<P: Policy> OnCpu for P {}

/// The runs take turns in each part of the choice, so that their chains of instructions overlap.
#[inline(always)]
fn choose_each<S: Simd, P: Policy>(simd: S, policies: &mut [P], choosing: &mut Choosing) {
    let Choosing { lanes, behind, table, request, .. } = *choosing;
    let count = policies.len().min(LANES);
    let (runs, rngs, arms) =
        (&mut choosing.runs[..count], &mut choosing.rngs[..count], &mut choosing.arms[..count]);
    // All writing comes first, so that no vector load waits for it.
    if let Some(knowledge) = request.knowledge {
        for lane in each_bit(behind, count) {
            follow(simd, &mut policies[lane], &mut runs[lane], (knowledge, lane), request, table);
        }
    }
    for lane in each_bit(lanes ^ behind, count) {
        keep_up(policies[lane].notes(), View { simd, stats: &runs[lane].stats }, runs[lane].unnoted);
    }
    // Most policies prepare nothing, and the compiler can drop a loop over a range.
    for lane in 0..count {
        if (lanes & request.asked) >> lane & 1 == 1 {
            policies[lane].prepare(View { simd, stats: &runs[lane].stats }, &mut rngs[lane]);
        }
    }
    for lane in each_bit(lanes & request.asked, count) {
        arms[lane] =
            request.eligible[policies[lane].choose(View { simd, stats: &runs[lane].stats }, &mut rngs[lane])];
    }
}

/// The places of the bits that are set, up to `count`.
#[inline(always)]
fn each_bit(mut bits: u64, count: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let place = bits.trailing_zeros() as usize;
            bits &= bits.wrapping_sub(1);
            (place < count).then_some(place)
        },
    )
}

/// Copies and notes the one or two arms that the latest reward has changed. Most steps need no more.
#[inline(always)]
fn follow<S: Simd, P: Policy>(
    simd: S,
    policy: &mut P,
    run: &mut Shown,
    (knowledge, lane): (&Knowledge, usize),
    request: Request,
    table: Option<&Table>,
) {
    (run.stats.t, run.stats.unseen) = (knowledge.t(), knowledge.unseen());
    if knowledge.news != News::One || P::HEARS {
        return;
    }
    let (gainer, mut loser) = knowledge.changed(lane);
    let mut next = Some(gainer);
    while let Some(arm) = std::mem::replace(&mut next, loser.take()) {
        let Some(place) = request.place_of(arm) else { continue };
        let (was, Tally { n, sum, mean, .. }) = (run.stats.get(place).mean, knowledge.tally(lane, arm));
        let width = match table {
            _ if !P::WIDTHS => 0.0,
            Some(table) if !P::LIVE || whole(n) < table.values().len() => table.at(whole(n) as u64),
            _ => run.width.of(n),
        };
        run.stats.set_some(place, ArmStats { n, sum, mean, root: n.sqrt(), width }, P::ROOTS, P::WIDTHS);
        policy.notes().note(View { simd, stats: &run.stats }, Change { arm: place, was, is: mean });
    }
}

#[inline(always)]
fn keep_up<S: Simd>(mut notes: impl Notes, view: View<S>, unnoted: Unnoted) {
    match unnoted {
        Unnoted::Anything => notes.forget(),
        Unnoted::Fading(change) => {
            notes.fade();
            notes.note(view, change);
        }
    }
}
