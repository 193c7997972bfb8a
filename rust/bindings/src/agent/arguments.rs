//! Reads what a user passes to the agent. This may run Python code, so it comes before the lock is taken.

use super::Live;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::types::{PyFloat, PyInt, PyList, PySet, PyString, PyTuple};
use pyo3::{intern, prelude::*};
use std::sync::{LazyLock, atomic::Ordering::Relaxed};
use std::time::Instant;

type Any<'py> = Bound<'py, PyAny>;

pub fn name<'a>(item: &'a Any<'_>) -> PyResult<&'a str> {
    match item.cast::<PyString>() {
        Ok(name) => name.to_str(),
        Err(_) => Err(PyTypeError::new_err(format!("an arm is given by its name, not by {}", item.repr()?))),
    }
}

/// What a reward was given as.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Number,
    /// True or False.
    Flag,
    /// Its value is in seconds.
    Duration,
}

/// A reward in the user's units.
#[inline(always)]
pub fn reward(agent: &Bound<'_, Live>, given: &Any<'_>) -> PyResult<(f64, Form)> {
    let is_number = given.is_instance_of::<PyFloat>() || given.is_exact_instance_of::<PyInt>();
    if is_number
        || !given.get_type().is_subclass(&agent.getattr(intern!(agent.py(), "_flags_and_durations"))?)?
    {
        return Ok((number(given)?, Form::Number));
    }
    if let Ok(flag) = given.extract::<bool>() {
        return Ok((f64::from(flag), Form::Flag));
    }
    Ok((number(&agent.call_method1(intern!(agent.py(), "_seconds"), (given,))?)?, Form::Duration))
}

#[inline(always)]
fn number(reward: &Any<'_>) -> PyResult<f64> {
    reward.extract().or_else(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(reward.py()) {
            return Ok(f64::INFINITY); // The core refuses it for its size.
        }
        let found = reward.get_type().name()?;
        Err(PyTypeError::new_err(format!(
            "a reward must be a number, not {found}; report a failed call with fail()"
        )))
    })
}

/// The time on the agent's clock.
pub fn now(agent: &Bound<'_, Live>) -> PyResult<f64> {
    // The usual clock counts the same seconds as `Instant`, and a call into Python would take three times as long.
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    if agent.get().has_usual_clock.load(Relaxed) {
        return Ok(START.elapsed().as_secs_f64());
    }
    let time = agent.call_method0(intern!(agent.py(), "_clock"))?;
    match time.extract::<f64>() {
        Ok(time) if time.is_finite() => Ok(time),
        _ => Err(PyValueError::new_err(format!("the clock must give a finite number, not {}", time.repr()?))),
    }
}

fn items<'py>(what: &str, list: &Any<'py>) -> PyResult<Vec<Any<'py>>> {
    match list.try_iter() {
        Ok(items) if !list.is_instance_of::<PyString>() => items.collect(),
        _ => Err(PyTypeError::new_err(format!("{what}, not {}", list.repr()?))),
    }
}

fn is_sequence(list: &Any<'_>) -> bool {
    list.is_instance_of::<PyList>() || list.is_instance_of::<PyTuple>()
}

pub fn available_arms<'py>(agent: &Bound<'py, Live>, given: &Any<'py>) -> PyResult<Vec<Any<'py>>> {
    let what = "available must be a list of arms' names";
    if is_sequence(given) || given.is_instance_of::<PySet>() {
        return items(what, given);
    }
    items(what, &agent.call_method1("_available_arms", (given,))?)
}

/// A batch's arms, each with its reward.
pub fn batch<'py>(
    agent: &Bound<'py, Live>,
    arms: &Any<'py>,
    rewards: &Any<'py>,
) -> PyResult<Vec<(Any<'py>, Any<'py>)>> {
    let (arms, rewards) = match is_sequence(arms) && is_sequence(rewards) {
        true => (arms.clone(), rewards.clone()),
        false => agent.call_method1("_batch", (arms, rewards))?.extract()?,
    };
    let arms = items("arm must be an arm's name or a list of names", &arms)?;
    let rewards = items("a list of arms needs a list of rewards", &rewards)?;
    if arms.len() != rewards.len() {
        let (arms, rewards) = (arms.len(), rewards.len());
        return Err(PyValueError::new_err(format!("the batch has {arms} arms but {rewards} rewards")));
    }
    Ok(arms.into_iter().zip(rewards).collect())
}

pub fn at_position(py: Python<'_>, position: usize, error: PyErr) -> PyErr {
    PyErr::from_type(error.get_type(py), format!("at position {position} of the batch: {}", error.value(py)))
}
