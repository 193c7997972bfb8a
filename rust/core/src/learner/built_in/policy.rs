//! What all runs of a built-in policy share.

use super::hearing::Hearing;
use super::instances::{Instances, InstancesOf};
use crate::memory::{Aim, MOST_ABREAST, Needs, Opening, PolicyOptions, Width};
use crate::policies::{Build, MANY_ARMS, Maker, Spec, Visitor};
use crate::table::{Entries, Table};
use crate::{Result, require};
use std::sync::Arc;

type Start = dyn Fn(&[Aim]) -> Box<dyn Instances> + Send + Sync;

pub struct BuiltInPolicy {
    pub(super) start: Box<Start>,
    pub(super) opening: Opening,
    /// It leaves out the widths for `sure`, which only a learner that is abreast needs.
    pub(super) needs: Needs,
    /// These seven are the policy's constants of the same names.
    pub(super) roots: bool,
    pub(super) widths: bool,
    pub barrier: bool,
    pub live: bool,
    pub late: bool,
    pub hears: bool,
    pub unhears: bool,
    /// Each learner starts with a copy of this if the policy hears, except in the agent, which retells its window.
    pub(super) hearing: Option<Hearing>,
    /// If it has a `sure`: the function of n that this reads, and the same for whole n.
    pub(super) sure: Option<(Width, Table)>,
    /// Its function of n under the usual noise, and the same for whole n.
    pub(super) width: Width,
    pub(super) table: Table,
}

impl BuiltInPolicy {
    /// `aim` is that of any run at its start. Functions of t and n are tabulated for so many `entries`.
    pub fn new(spec: &Spec, aim: Aim, entries: Entries) -> Arc<Self> {
        Arc::new(spec.build(entries, Erase { spec, aim, entries }))
    }

    /// Whether it chooses for all `runs` at once. Among many arms the notes are quicker, unless each step makes them blank.
    pub fn is_abreast(&self, options: &PolicyOptions, arms: usize, runs: usize) -> bool {
        let most = if options.half_life.is_some() { MOST_ABREAST } else { MANY_ARMS };
        let lacks_squares = self.needs.variances && options.window.is_some();
        self.sure.is_some() && arms < most && runs > 1 && !lacks_squares
    }

    /// Searches and the agent need this of it.
    pub fn check_arms_may_leave(&self) -> Result<()> {
        require(self.live || self.unhears, "this policy cannot choose among arms that come and go")
    }

    pub fn reads_variances(&self) -> bool {
        self.needs.variances
    }
}

/// Puts the policy's type behind a pointer.
struct Erase<'a> {
    spec: &'a Spec,
    aim: Aim,
    entries: Entries,
}

impl Visitor for Erase<'_> {
    type Output = BuiltInPolicy;

    fn visit<P: Build>(self, maker: Maker<P>) -> BuiltInPolicy {
        let policy = maker.make(self.aim);
        let table = policy.widths(if P::WIDTHS { self.entries } else { Entries::NONE });
        let rough = if policy.width() == Width::Log { Width::Log } else { Width::INVERSE_ROOT };
        let start = move |aims: &[Aim]| -> Box<dyn Instances> {
            let (maker, mut policies) = (maker.clone(), Vec::with_capacity(aims.len()));
            aims.iter().for_each(|&aim| policies.push(maker.make(aim)));
            Box::new(InstancesOf { maker, policies })
        };
        BuiltInPolicy {
            start: Box::new(start),
            opening: policy.opening(),
            needs: Needs {
                traffic: P::TRAFFIC,
                arrivals: P::ARRIVALS,
                overall: policy.reads_overall(),
                variances: P::VARIANCES,
                survival: P::SURVIVAL,
                forgets: P::FORGETS,
                limits: P::LIMITS,
                ..Needs::default()
            },
            roots: P::ROOTS,
            widths: P::WIDTHS,
            sure: policy.has_sure().then(|| {
                (rough, if rough == policy.width() { table.clone() } else { rough.table(self.entries) })
            }),
            barrier: P::BARRIER,
            live: P::LIVE,
            late: P::LATE,
            hears: P::HEARS,
            unhears: P::UNHEARS,
            hearing: (P::HEARS && self.spec.arms > 0).then(|| Hearing::new(self.spec)),
            width: policy.width(),
            table,
        }
    }
}
