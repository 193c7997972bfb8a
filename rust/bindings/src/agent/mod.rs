//! The live agent. `select` and `update` are whole here, since a Python wrapper would double their cost.

use crate::{facts, guarded};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyDict, PyList, PySet, PyString, PyTuple};
use satisfice_core::live::{Agent, State};
use satisfice_core::policies::Spec;
use satisfice_core::target::Scoring;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

struct Inner {
    agent: Agent,
    names: Vec<Py<PyString>>,
    places: HashMap<String, usize>,
    scoring: Scoring,
    /// Follows the error for a reward that the policy cannot take.
    advice: String,
}

impl Inner {
    fn place(&self, name: &str) -> PyResult<usize> {
        self.places.get(name).copied().ok_or_else(|| {
            let mut known: Vec<_> = self.places.keys().collect();
            known.sort();
            known.truncate(20);
            PyValueError::new_err(format!("unknown arm {name:?}; the arms include {known:?}"))
        })
    }

    fn reply(&self, name: &str, value: f64) -> PyResult<(usize, f64)> {
        if value.is_nan() || value.abs() > 1e100 {
            return Err(PyValueError::new_err(format!(
                "a reward must be a finite number within ±1e100, not {value:?}"
            )));
        }
        let reward = self.scoring.reward(value);
        if !self.agent.state().accepts(reward) {
            return Err(PyValueError::new_err(
                self.advice.replace("{}", &format!("the reward is {value:?}")),
            ));
        }
        Ok((self.place(name)?, reward))
    }

    fn index_names(&mut self, py: Python<'_>) -> PyResult<()> {
        let places =
            self.names.iter().enumerate().map(|(place, name)| Ok((name.to_str(py)?.to_owned(), place)));
        self.places = places.collect::<PyResult<_>>()?;
        Ok(())
    }
}

/// The base of `satisfice.Agent`. No Python code runs while its lock is held.
#[pyclass(frozen, subclass, module = "satisfice._core")]
pub struct Live(Mutex<Option<Box<Inner>>>);

impl Live {
    fn with<T>(&self, py: Python<'_>, work: impl FnOnce(&mut Inner) -> PyResult<T>) -> PyResult<T> {
        work(
            self.lock(py)
                .as_mut()
                .ok_or_else(|| PyValueError::new_err("the agent has not been initialised"))?,
        )
    }

    fn lock(&self, py: Python<'_>) -> MutexGuard<'_, Option<Box<Inner>>> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

fn name<'a>(item: &'a Bound<'_, PyAny>) -> PyResult<&'a str> {
    match item.cast::<PyString>() {
        Ok(name) => name.to_str(),
        Err(_) => Err(PyTypeError::new_err(format!("an arm is given by its name, not by {}", item.repr()?))),
    }
}

fn number(reward: &Bound<'_, PyAny>) -> PyResult<f64> {
    reward.extract().or_else(|_: PyErr| {
        let found = reward.get_type().name()?;
        Err(PyTypeError::new_err(format!(
            "a reward must be a number, not {found}; report a failed call with fail()"
        )))
    })
}

fn items<'py>(what: &str, list: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    match list.try_iter() {
        Ok(items) if !list.is_instance_of::<PyString>() => items.collect(),
        _ => Err(PyTypeError::new_err(format!("{what}, not {}", list.repr()?))),
    }
}

fn is_plain(list: &Bound<'_, PyAny>) -> bool {
    list.is_instance_of::<PyList>() || list.is_instance_of::<PyTuple>()
}

fn available_arms<'py>(
    agent: &Bound<'py, Live>,
    given: &Bound<'py, PyAny>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let what = "available must be a list of arms' names";
    if is_plain(given) || given.is_instance_of::<PySet>() {
        return items(what, given);
    }
    items(what, &agent.call_method1("_available_arms", (given,))?)
}

fn at_position(py: Python<'_>, position: usize, error: PyErr) -> PyErr {
    PyErr::from_type(error.get_type(py), format!("at position {position} of the batch: {}", error.value(py)))
}

#[pymethods]
impl Live {
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Live(Mutex::new(None))
    }

    /// The name of the arm to use now, from `available` if it is given: a list of names, or {name: bool}.
    ///
    /// The selection is pending until `update`, `fail` or `withdraw` is called for that arm.
    #[pyo3(signature = (available=None))]
    fn select(agent: &Bound<'_, Self>, available: Option<&Bound<'_, PyAny>>) -> PyResult<Py<PyString>> {
        let py = agent.py();
        let available = available.map(|given| available_arms(agent, given)).transpose()?;
        let names =
            available.as_ref().map(|list| list.iter().map(name).collect::<PyResult<Vec<_>>>()).transpose()?;
        agent.get().with(py, |inner| {
            let mut mask = None;
            if let Some(names) = names {
                let mask = mask.insert(vec![false; inner.names.len()]);
                for name in names {
                    mask[inner.place(name)?] = true;
                }
            }
            let arm = guarded(|| inner.agent.select(mask.as_deref()))?;
            Ok(inner.names[arm].clone_ref(py))
        })
    }

    /// Report an arm's `reward`, in your own units; or a batch, as a list of arms and a list of rewards.
    ///
    /// Replies may come late and in any order. If any is bad, an error names it and nothing changes.
    fn update(agent: &Bound<'_, Self>, arm: &Bound<'_, PyAny>, reward: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, live) = (agent.py(), agent.get());
        let apply = |inner: &mut Inner, replies: &[_]| guarded(|| inner.agent.state_mut().update(replies));
        if arm.is_instance_of::<PyString>() {
            let (name, value) = (name(arm)?, number(reward)?);
            return live.with(py, |inner| apply(inner, &[inner.reply(name, value)?]));
        }
        let (arm, reward) = match is_plain(arm) && is_plain(reward) {
            true => (arm.clone(), reward.clone()),
            false => agent.call_method1("_batch", (arm, reward))?.extract()?,
        };
        let arms = items("arm must be an arm's name or a list of names", &arm)?;
        let rewards = items("a list of arms needs a list of rewards", &reward)?;
        if arms.len() != rewards.len() {
            return Err(PyValueError::new_err(format!(
                "the batch has {} arms but {} rewards",
                arms.len(),
                rewards.len()
            )));
        }
        let read = |i: usize| Ok((name(&arms[i])?, number(&rewards[i])?));
        let pairs = (0..arms.len()).map(|i| read(i).map_err(|error| at_position(py, i, error)));
        let pairs: Vec<(&str, f64)> = pairs.collect::<PyResult<_>>()?;
        let outcome = live.with(py, |inner| {
            let replies = pairs
                .iter()
                .enumerate()
                .map(|(i, &(name, value))| inner.reply(name, value).map_err(|error| (i, error)));
            match replies.collect::<Result<Vec<_>, _>>() {
                Ok(replies) => apply(inner, &replies).map(Ok),
                Err(bad) => Ok(Err(bad)),
            }
        })?;
        outcome.map_err(|(i, error)| at_position(py, i, error))
    }

    /// Take back a pending selection of `arm` that was never sent, or whose outcome says nothing of the arm.
    fn withdraw(&self, py: Python<'_>, arm: &str) -> PyResult<()> {
        self.with(py, |inner| {
            let place = inner.place(arm)?;
            guarded(|| inner.agent.state_mut().withdraw(place))
        })
    }

    fn _start(
        &self,
        py: Python<'_>,
        policy: (String, f64),
        state: &str,
        names: Vec<Py<PyString>>,
        scoring: &facts::Scoring,
        advice: String,
    ) -> PyResult<()> {
        let agent = guarded(|| Agent::new(Spec::parse(&policy.0)?, policy.1, State::from_json(state)?))?;
        if names.len() != agent.state().arms.len() {
            return Err(PyValueError::new_err(
                "its state is damaged: the arms and their names differ in number",
            ));
        }
        let mut inner = Inner { agent, names, places: Default::default(), scoring: scoring.0, advice };
        inner.index_names(py)?;
        *self.lock(py) = Some(Box::new(inner));
        Ok(())
    }

    #[staticmethod]
    fn _first_state(draft: &str, seed: u64) -> PyResult<String> {
        guarded(|| State::from_draft(draft, seed)?.to_json())
    }

    /// The arms' names, the state as JSON, and which arms are silent.
    fn _snapshot(&self, py: Python<'_>) -> PyResult<(Vec<Py<PyString>>, String, Vec<bool>)> {
        self.with(py, |inner| {
            let state = inner.agent.state();
            Ok((
                inner.names.iter().map(|name| name.clone_ref(py)).collect(),
                guarded(|| state.to_json())?,
                state.arms.iter().map(|arm| arm.is_silent(state.settings.max_pending)).collect(),
            ))
        })
    }

    fn _fail(&self, py: Python<'_>, arm: &str, reward: f64) -> PyResult<()> {
        self.with(py, |inner| {
            let place = inner.place(arm)?;
            guarded(|| inner.agent.state_mut().fail(place, reward))
        })
    }

    fn _set_level(&self, py: Python<'_>, level: f64) -> PyResult<()> {
        self.with(py, |inner| guarded(|| inner.agent.set_level(level)))
    }

    fn _names(&self, py: Python<'_>) -> PyResult<Vec<Py<PyString>>> {
        self.with(py, |inner| Ok(inner.names.iter().map(|name| name.clone_ref(py)).collect()))
    }

    fn _add(&self, py: Python<'_>, arm: Py<PyString>) -> PyResult<()> {
        self.with(py, |inner| {
            let name = arm.to_str(py)?.to_owned();
            guarded(|| inner.agent.state_mut().add_arm())?;
            inner.places.insert(name, inner.names.len());
            inner.names.push(arm);
            Ok(())
        })
    }

    fn _remove(&self, py: Python<'_>, arm: &str) -> PyResult<()> {
        self.with(py, |inner| {
            let place = inner.place(arm)?;
            inner.names.remove(place);
            inner.agent.state_mut().remove_arm(place);
            inner.index_names(py)
        })
    }
}
