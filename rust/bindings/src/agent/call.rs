//! What `Agent.route` gives.

use super::{Inner, Live, arguments, arguments::Form};
use crate::guarded;
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::{PyTraverseError, PyVisit, prelude::*, types::PyString};
use satisfice_core::drive::live::{CallOutcome, Ticket, Timing};
use std::sync::{OnceLock, atomic::AtomicU64, atomic::Ordering::Relaxed};

/// One routed call, which takes one outcome: `done`, `fail` or `withdraw`. After the deadline it has already
/// failed, and its outcome is ignored.
///
/// In a `with` block, an exception is a failure, and so is a cancellation in the last tenth of the deadline or
/// later. Either is raised as usual. Leaving the block without an outcome raises a `RuntimeError`.
#[pyclass(frozen, module = "satisfice")]
pub struct Call {
    pub(super) agent: Py<Live>,
    /// The name of the arm to send it to.
    #[pyo3(get)]
    pub(super) arm: Py<PyString>,
    /// How long it may take, which is the agent's `deadline`, or `None`.
    #[pyo3(get)]
    pub(super) deadline: Option<f64>,
    pub(super) ticket: Ticket,
    pub(super) started: f64,
    pub(super) ended: OnceLock<f64>,
    /// The bits of the latest `elapsed` that was read.
    pub(super) shown: AtomicU64,
}

impl Call {
    fn end(&self, py: Python<'_>, outcome: CallOutcome) -> PyResult<()> {
        self.end_with(py, |_, _| Ok(outcome))
    }

    /// `outcome` gets the time that has elapsed. If it gives an error, the call stays open.
    fn end_with(
        &self,
        py: Python<'_>,
        outcome: impl FnOnce(&mut Inner, f64) -> PyResult<CallOutcome>,
    ) -> PyResult<()> {
        let now = arguments::now(self.agent.bind(py))?;
        self.agent.get().with(py, |inner| {
            let outcome = outcome(inner, now - self.started)?;
            self.ended.set(now).map_err(|_| PyRuntimeError::new_err("this call already has an outcome"))?;
            guarded(|| inner.agent.settle(self.ticket, outcome, now))
        })
    }
}

#[pymethods]
impl Call {
    /// The time from `route` until now, or until the outcome, on the agent's clock.
    #[getter]
    fn elapsed(&self, py: Python<'_>) -> PyResult<f64> {
        let end = self.ended.get().map_or_else(|| arguments::now(self.agent.bind(py)), |&end| Ok(end))?;
        let elapsed = (end - self.started).max(0.0);
        self.shown.store(elapsed.to_bits(), Relaxed);
        Ok(elapsed)
    }

    /// Report the `reward` in your own units, such as `call.elapsed`. A `timedelta` counts in seconds.
    fn done(&self, reward: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, reward) = (reward.py(), arguments::reward(self.agent.bind(reward.py()), reward)?);
        let is_shown = reward == (f64::from_bits(self.shown.load(Relaxed)), Form::Number);
        self.end_with(py, |inner, elapsed| {
            let timing = if is_shown { Timing::Same } else { Timing::Elapsed(elapsed) };
            inner.checked(reward, Some(timing)).map(CallOutcome::Reward)
        })
    }

    /// Report a failure. It counts as `failure_as`, or as a miss if the target is a share.
    fn fail(&self, py: Python<'_>) -> PyResult<()> {
        self.end(py, CallOutcome::Failure)
    }

    /// Take the call back, because it was never sent or its outcome says nothing of the arm.
    fn withdraw(&self, py: Python<'_>) -> PyResult<()> {
        self.end(py, CallOutcome::Withdrawn)
    }

    fn __enter__(call: Py<Self>) -> Py<Self> {
        call
    }

    #[pyo3(signature = (_kind, error, _traceback, /))]
    fn __exit__(
        &self,
        _kind: &Bound<'_, PyAny>,
        error: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let py = error.py();
        if self.ended.get().is_some() {
            Ok(())
        } else if error.is_none() {
            self.end(py, CallOutcome::Withdrawn)?;
            Err(PyRuntimeError::new_err(
                "the block ended without an outcome; call done(reward), fail() or withdraw() on the call inside it",
            ))
        } else {
            // Cancellations and interrupts are the exceptions that are no `Exception`.
            self.end(
                py,
                if error.is_instance_of::<PyException>() {
                    CallOutcome::Failure
                } else {
                    CallOutcome::Cancelled
                },
            )
        }
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let state = if self.ended.get().is_some() { "ended" } else { "open" };
        Ok(format!("Call({}, {state})", self.arm.bind(py).repr()?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.agent)
    }
}
