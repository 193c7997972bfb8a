//! The live agent. Choosing and reporting are whole here, since a Python wrapper would double their cost.

mod arguments;
mod call;
mod fleet;
mod listeners;
mod names;
mod sending;

pub use call::Call;

use crate::{compiled::Heap, facts, guarded, policy::Policy};
use arguments::{Form, at_position, name, now};
use fleet::Collected;
use names::Names;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyDict, PyString, PyTuple};
use satisfice_core::drive::live::{Agent, LiveTarget, State, Timing, live_learner};
use satisfice_core::{learner::RuleState, memory::Memory};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

type Removed = Vec<(String, u64)>;
/// The arms' names, those that were removed, the state as JSON, and each arm's load and whether it is silent.
type Snapshot = (Vec<Py<PyString>>, Removed, String, Vec<(u64, bool)>);
type StoredRule = (Vec<usize>, Heap, Option<Heap>);

struct Inner {
    agent: Agent,
    names: Names,
    /// Follows the error for a reward that the policy cannot take.
    advice: String,
    /// Each is called with the journal's entries, once the lock is released.
    listeners: Vec<Py<PyAny>>,
}

impl Inner {
    fn snapshot(&mut self, py: Python<'_>, now: f64) -> PyResult<Snapshot> {
        let Inner { agent, names, .. } = self;
        let stored = guarded(|| {
            agent.expire(now);
            agent.to_stored().into_json()
        })?;
        let State { arms, settings, .. } = agent.state();
        Ok((
            names.list.iter().map(|name| name.clone_ref(py)).collect(),
            names.removed.clone(),
            stored,
            arms.iter()
                .map(|arm| (arm.load() + arm.elsewhere, arm.is_silent(settings.max_pending)))
                .collect(),
        ))
    }

    /// `timing` is known for a routed call.
    #[inline(always)]
    fn checked(&mut self, (value, form): (f64, Form), timing: Option<Timing>) -> PyResult<f64> {
        if form == Form::Flag && !self.agent.takes_flags() {
            return Err(PyTypeError::new_err(
                "under this target True is no success, so report a number, such as call.elapsed, and not True or False; \
                 report a failed call with fail(). For a share of successes, give a level such as 0.95, without minimize or within",
            ));
        }
        if value.is_nan() || value.abs() > 1e100 {
            return Err(PyValueError::new_err(format!(
                "a reward must be a finite number within ±1e100, not {value:?}"
            )));
        }
        if let Some(timing) = if form == Form::Duration { Some(Timing::Same) } else { timing } {
            guarded(|| self.agent.settle_doubt(value, timing))?;
        }
        self.agent.reward(value).map(|_| value).ok_or_else(|| {
            PyValueError::new_err(self.advice.replace("{}", &format!("the reward is {value:?}")))
        })
    }

    /// Does the `work` with the arm's place, unless the arm was removed while the selection was pending.
    #[inline(always)]
    fn answer(
        &mut self,
        arm: &str,
        work: impl FnOnce(&mut Agent, usize) -> satisfice_core::Result<()>,
    ) -> PyResult<()> {
        match self.names.place_of_reply(arm)? {
            Some(place) => guarded(|| work(&mut self.agent, place))?,
            None => self.names.ignore_reply(arm),
        }
        Ok(())
    }

    /// Takes all of the replies, or gives the position of a bad one.
    fn answer_all(&mut self, pairs: &[(&str, (f64, Form))]) -> PyResult<Result<(), (usize, PyErr)>> {
        let (mut replies, mut late) = (Vec::with_capacity(pairs.len()), Vec::new());
        for (position, &(arm, value)) in pairs.iter().enumerate() {
            match (self.checked(value, None), self.names.place_of_reply(arm)) {
                (Ok(reward), Ok(Some(place))) => replies.push((place, reward)),
                (Ok(_), Ok(None)) => late.push(arm),
                (Err(error), _) | (_, Err(error)) => return Ok(Err((position, error))),
            }
        }
        late.into_iter().for_each(|arm| self.names.ignore_reply(arm));
        guarded(|| self.agent.update(&replies)).map(Ok)
    }
}

/// The base of `satisfice.Agent`. No Python code runs while its lock is held, so no fork can meet it.
#[pyclass(frozen, subclass, module = "satisfice._core")]
pub struct Live {
    inner: Mutex<Option<Box<Inner>>>,
    has_deadline: AtomicBool,
    /// Whether the clock is `time.monotonic`.
    has_usual_clock: AtomicBool,
    /// Whether the policy is a user's.
    is_own: AtomicBool,
}

impl Live {
    #[inline(always)]
    fn with<T>(&self, py: Python<'_>, work: impl FnOnce(&mut Inner) -> PyResult<T>) -> PyResult<T> {
        self.with_if(py, work, |_| true)
    }

    /// The listeners hear of the work only if it `is_over`. Their exception takes the place of its result.
    #[inline(always)]
    fn with_if<T>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Inner) -> PyResult<T>,
        is_over: impl FnOnce(&T) -> bool,
    ) -> PyResult<T> {
        let mut held = self.lock(py);
        let inner =
            held.as_mut().ok_or_else(|| PyValueError::new_err("the agent has not been initialised"))?;
        let result = work(inner);
        if inner.agent.journal.is_some() && result.as_ref().map_or(true, is_over) {
            listeners::tell(py, held)?;
        }
        result
    }

    fn lock(&self, py: Python<'_>) -> MutexGuard<'_, Option<Box<Inner>>> {
        self.inner.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// The time, if it matters to the core.
    fn time(agent: &Bound<'_, Self>) -> PyResult<f64> {
        if agent.get().has_deadline.load(Relaxed) { now(agent) } else { Ok(0.0) }
    }
}

#[pymethods]
impl Live {
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Live {
            inner: Mutex::new(None),
            has_deadline: AtomicBool::new(false),
            has_usual_clock: AtomicBool::new(false),
            is_own: AtomicBool::new(false),
        }
    }

    /// A `Call` to the arm to use now, from `available` if it is given: a list of names, or {name: bool}.
    ///
    /// Use it in a `with` block, and report its outcome there. It fails by itself at the agent's `deadline`.
    #[pyo3(signature = (available=None))]
    fn route<'py>(
        agent: &Bound<'py, Self>,
        available: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        sending::send(agent, available, true)
    }

    /// The name of the arm to use now, from `available` if it is given: a list of names, or {name: bool}.
    ///
    /// The selection has no deadline, and is pending until `update`, `fail` or `withdraw` is called for that arm.
    #[pyo3(signature = (available=None))]
    fn select<'py>(
        agent: &Bound<'py, Self>,
        available: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        sending::send(agent, available, false)
    }

    /// What `route` or `select` gives under a user's policy. The caller sees to it that such choices take turns.
    fn _send_own<'py>(
        agent: &Bound<'py, Self>,
        available: Option<&Bound<'py, PyAny>>,
        is_routed: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        sending::send_own(agent, available, is_routed)
    }

    /// Report an arm's `reward`, in your own units; or a batch, as a list of arms and a list of rewards.
    ///
    /// Replies may come late and in any order. If any is bad, an error names it and nothing changes.
    fn update(agent: &Bound<'_, Self>, arm: &Bound<'_, PyAny>, reward: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, live) = (agent.py(), agent.get());
        if arm.is_instance_of::<PyString>() {
            let (name, value) = (name(arm)?, arguments::reward(agent, reward)?);
            return live.with(py, |inner| {
                let reward = inner.checked(value, None)?;
                inner.answer(name, |agent, place| agent.update(&[(place, reward)]))
            });
        }
        let batch = arguments::batch(agent, arm, reward)?;
        let read = |i: usize| Ok((name(&batch[i].0)?, arguments::reward(agent, &batch[i].1)?));
        let pairs = (0..batch.len()).map(|i| read(i).map_err(|error| at_position(py, i, error)));
        let pairs: Vec<_> = pairs.collect::<PyResult<_>>()?;
        live.with(py, |inner| inner.answer_all(&pairs))?.map_err(|(i, error)| at_position(py, i, error))
    }

    /// Report a failed call. It counts as `failure_as`, or as a miss if the target is a share.
    fn fail(&self, arm: &Bound<'_, PyAny>) -> PyResult<()> {
        let name = name(arm)?;
        self.with(arm.py(), |inner| inner.answer(name, Agent::fail))
    }

    /// Take back a pending selection of `arm` that was never sent, or whose outcome says nothing of the arm.
    fn withdraw(&self, arm: &Bound<'_, PyAny>) -> PyResult<()> {
        let name = name(arm)?;
        self.with(arm.py(), |inner| inner.answer(name, Agent::withdraw))
    }

    /// `policy` has its level, the advice for a bad reward, and any state of a compiled rule. `target` has a failure's reward.
    fn _start(
        &self,
        py: Python<'_>,
        policy: (Policy, f64, String, Option<StoredRule>),
        target: (PyRef<facts::Scoring>, Option<f64>),
        state: &str,
        arms: (Vec<Bound<'_, PyString>>, Removed),
        has_usual_clock: bool,
    ) -> PyResult<()> {
        let ((policy, level, advice, stored), scoring) = (policy, target.0.0);
        let is_own = !matches!(policy, Policy::BuiltIn(_));
        let stored = stored.map(|(shown, heap, waiting)| RuleState {
            shown,
            heap: heap.0,
            waiting: waiting.map(|heap| heap.0),
        });
        let live_target = LiveTarget { level, scoring, failure: target.1 };
        let agent =
            guarded(|| Agent::new((policy.into_kind()?, stored), live_target, State::from_json(state)?))?;
        if arms.0.len() != agent.state().arms.len() {
            return Err(PyValueError::new_err(
                "its state is damaged: the arms and their names differ in number",
            ));
        }
        let mut names = Names::default();
        arms.0.iter().try_for_each(|name| names.add(name))?;
        names.removed = arms.1;
        self.has_deadline.store(agent.state().settings.deadline.is_some(), Relaxed);
        self.has_usual_clock.store(has_usual_clock, Relaxed);
        self.is_own.store(is_own, Relaxed);
        let old = self.lock(py).replace(Box::new(Inner { agent, names, advice, listeners: Vec::new() }));
        // Dropping a user's policy can run Python code, so the lock is released first.
        drop(old);
        Ok(())
    }

    /// A user's policy again, made for other arms or another level.
    fn _replace_learner(&self, py: Python<'_>, policy: Policy) -> PyResult<()> {
        let aim = self.with(py, |inner| Ok(inner.agent.state().aim(0)))?;
        let learner = guarded(|| live_learner(policy.into_kind()?, aim, None))?;
        self.with(py, |inner| Ok(inner.agent.replace_learner(learner))).map(drop)
    }

    /// Whether a user's policy is making a choice.
    fn _is_choosing(&self, py: Python<'_>) -> PyResult<bool> {
        self.with(py, |inner| Ok(inner.agent.learner().is_err()))
    }

    /// A compiled rule's [`RuleState`].
    fn _rule_state(&self, py: Python<'_>) -> PyResult<StoredRule> {
        let state = self.with(py, |Inner { agent, names, .. }| {
            guarded(|| Ok(agent.learner()?.state(0, names.list.len())))
        })?;
        let RuleState { shown, heap, waiting } =
            state.ok_or_else(|| PyValueError::new_err("the policy is no compiled rule"))?;
        Ok((shown, Heap(heap), waiting.map(Heap)))
    }

    /// The rewards that a user's rule is yet to be shown, with their arms, after putting `earlier` ones before them.
    fn _news(&self, py: Python<'_>, earlier: Vec<(usize, f64)>) -> PyResult<Vec<(usize, f64)>> {
        self.with(py, |inner| {
            // A learner that is choosing has just been shown its news.
            let Some(news) = inner.agent.learner().ok().and_then(|learner| learner.news()) else {
                return Ok(Vec::new());
            };
            news.splice(..0, earlier);
            Ok(news.clone())
        })
    }

    #[staticmethod]
    fn _first_state(draft: &str, seed: u64) -> PyResult<String> {
        guarded(|| State::from_draft(draft, seed)?.into_json())
    }

    fn _snapshot(agent: &Bound<'_, Self>) -> PyResult<Snapshot> {
        let (py, now) = (agent.py(), Live::time(agent)?);
        agent.get().with(py, |inner| inner.snapshot(py, now))
    }

    fn _listen(&self, py: Python<'_>, listeners: Vec<Py<PyAny>>) -> PyResult<()> {
        let old = self.with(py, |inner| {
            inner.agent.journal = (!listeners.is_empty()).then(Vec::new);
            Ok(std::mem::replace(&mut inner.listeners, listeners))
        });
        // Dropping one can run Python code, so the lock is released first.
        old.map(drop)
    }

    fn _set_sharing(&self, py: Python<'_>, is_sharing: bool) -> PyResult<()> {
        self.with(py, |inner| {
            inner.agent.set_sharing(is_sharing);
            Ok(())
        })
    }

    fn _is_urgent(&self, py: Python<'_>) -> PyResult<bool> {
        self.with(py, |inner| Ok(inner.agent.is_urgent()))
    }

    /// Its reports since the last time, and if `with_snapshot` is set, one that holds just those and the earlier ones.
    fn _collect(agent: &Bound<'_, Self>, with_snapshot: bool) -> PyResult<(Collected, Option<Snapshot>)> {
        let (py, now) = (agent.py(), Live::time(agent)?);
        agent.get().with(py, |inner| {
            Ok((inner.collect(py, now)?, with_snapshot.then(|| inner.snapshot(py, now)).transpose()?))
        })
    }

    #[pyo3(signature = (batches, summary=None))]
    fn _hear_of(
        agent: &Bound<'_, Self>,
        batches: Vec<(String, String)>,
        summary: Option<(Vec<String>, String)>,
    ) -> PyResult<bool> {
        let (py, now) = (agent.py(), Live::time(agent)?);
        agent.get().with(py, |inner| inner.hear_of(&batches, summary, now, py))
    }

    fn _set_others(&self, py: Python<'_>, loads: Vec<(String, u64)>, unheard: u64) -> PyResult<()> {
        self.with(py, |Inner { agent, names, .. }| {
            agent.set_others(
                loads.iter().filter_map(|(name, load)| Some((names.find(name)?, *load))),
                unheard,
            );
            Ok(())
        })
    }

    fn _names(&self, py: Python<'_>) -> PyResult<Vec<Py<PyString>>> {
        self.with(py, |inner| Ok(inner.names.list.iter().map(|name| name.clone_ref(py)).collect()))
    }

    /// The number of arms, and whether this is one of them.
    fn _find(&self, py: Python<'_>, arm: &str) -> PyResult<(usize, bool)> {
        self.with(py, |inner| Ok((inner.names.list.len(), inner.names.has(arm))))
    }

    fn _prices(&self, py: Python<'_>) -> PyResult<Vec<f64>> {
        self.with(py, |inner| Ok(inner.agent.state().prices.clone()))
    }

    fn _set_prices(&self, py: Python<'_>, prices: Vec<f64>) -> PyResult<()> {
        self.with(py, |inner| guarded(|| inner.agent.set_prices(prices)))
    }

    fn _set_level(&self, py: Python<'_>, level: f64) -> PyResult<()> {
        self.with(py, |inner| {
            inner.agent.set_level(level);
            Ok(())
        })
    }

    fn _add(&self, arm: &Bound<'_, PyString>, price: Option<f64>) -> PyResult<()> {
        self.with(arm.py(), |inner| {
            guarded(|| inner.agent.add_arm(price))?;
            inner.names.add(arm)
        })
    }

    fn _remove(&self, py: Python<'_>, arm: &str) -> PyResult<()> {
        self.with(py, |inner| {
            let place = inner.names.place(arm)?;
            let pending = inner.agent.state().arms[place].pending;
            guarded(|| inner.agent.remove_arm(place))?;
            inner.names.remove(arm, place, pending);
            Ok(())
        })
    }

    fn _withdraw_all(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |inner| {
            inner.names.removed.clear();
            inner.agent.withdraw_all();
            Ok(())
        })
    }

    fn _reseed(&self, py: Python<'_>, seed: u64) -> PyResult<()> {
        self.with(py, |inner| {
            inner.agent.reseed(seed);
            Ok(())
        })
    }

    fn _part_from_parent(&self, py: Python<'_>, seed: u64) -> PyResult<()> {
        self.with(py, |inner| {
            inner.agent.after_fork(seed);
            Ok(())
        })
    }
}
