//! Turns reports and summaries, which name their arms, into those of the core, which numbers them.

use super::Inner;
use crate::guarded;
use pyo3::prelude::*;
use rustc_hash::FxBuildHasher;
use satisfice_core::drive::live::{Outbox, Report, State};
use std::{collections::HashMap, hash::BuildHasher};

/// Reports go out in batches of at most so many, so that hearing one keeps a choice waiting for under a millisecond.
const BATCH: usize = 2000;

/// Each batch as JSON with its number of outcomes, the number of those that were dropped, and the busy arms' loads.
pub type Collected = (Vec<(String, usize)>, u64, Vec<(Py<PyAny>, u64)>);

impl Inner {
    pub(super) fn collect(&mut self, py: Python<'_>, now: f64) -> PyResult<Collected> {
        let Outbox { reports, dropped } = guarded(|| {
            self.agent.expire(now);
            Ok(self.agent.take_reports())
        })?;
        let names = &self.names.list;
        let write = |batch: &[(usize, Report)]| {
            let named = batch.iter().map(|&(arm, report)| Ok((names[arm].to_str(py)?, report)));
            let named = named.collect::<PyResult<Vec<_>>>()?;
            Ok((
                guarded(|| Report::to_json(&named))?,
                batch.iter().filter(|(_, report)| report.is_outcome()).count(),
            ))
        };
        let loads = self.agent.state().arms.iter().map(|record| record.load() + record.overdue);
        let loads = names.iter().zip(loads).filter(|&(_, load)| load > 0);
        let loads = loads.map(|(name, load)| (name.clone_ref(py).into_any(), load)).collect();
        Ok((reports.chunks(BATCH).map(write).collect::<PyResult<_>>()?, dropped, loads))
    }

    /// Each batch comes with its worker. Returns whether it has all of their arms. With a `summary`, of arms and a state, it first adopts that.
    pub(super) fn hear_of(
        &mut self,
        batches: &[(String, String)],
        summary: Option<(Vec<String>, String)>,
        now: f64,
        py: Python<'_>,
    ) -> PyResult<bool> {
        let (mut reports, mut has_all) = (Vec::new(), true);
        for (worker, batch) in batches {
            let agent = FxBuildHasher.hash_one(worker);
            for (name, report) in guarded(|| Report::from_json(batch))? {
                let place = self.names.find(&name);
                has_all &= place.is_some();
                reports.extend(place.map(|place| (agent, place, report)));
            }
        }
        let Some((arms, state)) = summary else {
            return guarded(|| self.agent.hear_of(&reports, now)).map(|()| has_all);
        };
        let theirs: HashMap<_, _> = arms.iter().map(String::as_str).zip(0..).collect();
        let places = self.names.list.iter().map(|name| Ok(theirs.get(name.to_str(py)?).copied()));
        let places = places.collect::<PyResult<Vec<_>>>()?;
        guarded(|| self.agent.adopt((&State::from_json(&state)?, &places), &reports, now))?;
        Ok(has_all && arms.iter().all(|name| self.names.has(name)))
    }
}
