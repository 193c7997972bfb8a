//! How `route` and `select` get their arm.

use super::{Call, Inner, Live, arguments};
use crate::guarded;
use pyo3::{IntoPyObjectExt, intern, prelude::*, types::PyString};
use satisfice_core::drive::live::{Dispatch, Ticket};
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

type Any<'py> = Bound<'py, PyAny>;

/// A call that has its arm.
struct Sending {
    arm: Py<PyString>,
    deadline: Option<f64>,
    ticket: Ticket,
    started: f64,
}

impl Sending {
    #[inline(always)]
    fn new(py: Python<'_>, inner: &Inner, Dispatch { arm, ticket }: Dispatch, started: f64) -> Self {
        let deadline = inner.agent.state().settings.deadline;
        Sending { arm: inner.names.list[arm].clone_ref(py), deadline, ticket, started }
    }

    /// A `Call` if it `is_routed`, and else the arm's name.
    #[inline(always)]
    fn give<'py>(self, agent: &Bound<'py, Live>, is_routed: bool) -> PyResult<Any<'py>> {
        let Sending { arm, deadline, ticket, started } = self;
        if !is_routed {
            return Ok(arm.into_bound(agent.py()).into_any());
        }
        let (ended, shown) = Default::default();
        Call { agent: agent.clone().unbind(), arm, deadline, ticket, started, ended, shown }
            .into_bound_py_any(agent.py())
    }
}

#[inline(always)]
fn time(agent: &Bound<'_, Live>, is_routed: bool) -> PyResult<f64> {
    if is_routed { arguments::now(agent) } else { Live::time(agent) }
}

/// Does `work` under the lock, with a mask of the `available` arms and the time.
#[inline(always)]
fn locked<T>(
    agent: &Bound<'_, Live>,
    available: Option<&Any<'_>>,
    is_routed: bool,
    work: impl FnOnce(&mut Inner, Option<&[bool]>, f64) -> PyResult<T>,
    is_over: impl FnOnce(&T) -> bool,
) -> PyResult<T> {
    let available = available.map(|given| arguments::available_arms(agent, given)).transpose()?;
    let names = available.as_ref().map(|list| list.iter().map(arguments::name).collect::<PyResult<Vec<_>>>());
    let (names, now) = (names.transpose()?, time(agent, is_routed)?);
    agent.get().with_if(
        agent.py(),
        #[inline(always)]
        |inner| {
            let mask = names.map(|names| inner.names.mask(&names)).transpose()?;
            work(inner, mask.as_deref(), now)
        },
        is_over,
    )
}

#[inline(always)]
pub fn send<'py>(
    agent: &Bound<'py, Live>,
    available: Option<&Any<'py>>,
    is_routed: bool,
) -> PyResult<Any<'py>> {
    if agent.get().is_own.load(Relaxed) {
        return agent.call_method1(intern!(agent.py(), "_take_turn"), (available, is_routed));
    }
    let send = |inner: &mut Inner, mask: Option<&[bool]>, now| {
        let dispatch = guarded(|| inner.agent.send(mask, now, is_routed))?;
        Ok(Sending::new(agent.py(), inner, dispatch, now))
    };
    locked(agent, available, is_routed, send, |_| true)?.give(agent, is_routed)
}

/// The lock is released while the user's code runs.
pub fn send_own<'py>(
    agent: &Bound<'py, Live>,
    available: Option<&Any<'py>>,
    is_routed: bool,
) -> PyResult<Any<'py>> {
    let py = agent.py();
    let begin = |inner: &mut Inner, mask: Option<&[bool]>, now| {
        Ok(guarded(|| inner.agent.begin_turn(mask, now, is_routed))?
            .map_break(|dispatch| Sending::new(py, inner, dispatch, now)))
    };
    // A listener that is interrupted must not take the learner with it, so none is called until the turn has ended.
    let mut turn = match locked(agent, available, is_routed, begin, ControlFlow::is_break)? {
        ControlFlow::Break(sending) => return sending.give(agent, is_routed),
        ControlFlow::Continue(turn) => turn,
    };
    // A compiled rule that is interrupted leaves the signal's exception behind, which comes before its own failure.
    let chosen = guarded(|| Ok(turn.choose()))
        .and_then(|chosen| PyErr::take(py).map_or_else(|| guarded(|| chosen), Err));
    // The time that the policy took is not the arm's.
    let chosen = chosen.and_then(|arm| Ok((arm, time(agent, is_routed)?)));
    let (sending, displaced) = agent.get().with(py, |inner| {
        let displaced = inner.agent.end_turn(turn);
        if chosen.is_err() {
            inner.agent.pass();
        }
        let dispatch = |(arm, now)| Ok((guarded(|| Ok(inner.agent.send_to(arm, now, is_routed)))?, now));
        let sending = chosen.and_then(dispatch).map(|(dispatch, now)| Sending::new(py, inner, dispatch, now));
        Ok((sending, displaced))
    })?;
    drop(displaced);
    sending?.give(agent, is_routed)
}
