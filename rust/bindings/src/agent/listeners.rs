//! Hands the agent's journal to those who listen. They are Python code, so the lock is released first.

use super::Inner;
use pyo3::prelude::*;
use satisfice_core::drive::live::JournalEntry;
use std::sync::MutexGuard;

#[inline(never)]
pub(super) fn tell(py: Python<'_>, mut held: MutexGuard<'_, Option<Box<Inner>>>) -> PyResult<()> {
    let Some(Inner { agent, names, listeners, .. }) = held.as_deref_mut() else { return Ok(()) };
    let Some(journal) = agent.journal.as_mut().filter(|journal| !journal.is_empty()) else { return Ok(()) };
    let line = |JournalEntry { arm, outcome, reward, elapsed, price }| {
        (names.list[arm].clone_ref(py), outcome, reward, elapsed, price)
    };
    let lines: Vec<_> = journal.drain(..).map(line).collect();
    let listeners: Vec<_> = listeners.iter().map(|listener| listener.clone_ref(py)).collect();
    drop(held);
    let lines = lines.into_pyobject(py)?;
    listeners.iter().try_for_each(|listener| listener.call1(py, (&lines,)).map(drop))
}
