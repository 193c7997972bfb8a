//! `satisfice._core`: converts arguments, releases the GIL and maps errors. The work is in `satisfice-core`.

mod agent;
mod arithmetic;
mod compiled;
mod draws;
mod facts;
mod machine;
mod mdp;
mod policy;
mod reads;
mod search;
mod simulation;
mod thinning;

use pyo3::exceptions::{PyException, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use satisfice_core::{Error, learner::Scene};
use std::panic::{AssertUnwindSafe, catch_unwind};

// Python aligns an object to 16 bytes, and vector loads need 64. What holds vectors must be boxed.
const _: () = assert!(
    align_of::<(
        agent::Call,
        agent::Live,
        compiled::Audit,
        compiled::Heap,
        compiled::IndexKernel,
        compiled::RuleKernel,
        facts::Scoring,
        mdp::Mdp,
        mdp::MdpJob,
        simulation::MergeTree,
        draws::Rng,
        simulation::World,
        simulation::Job,
        simulation::Environment,
        search::SearchSetup
    )>() <= 16
);

pyo3::create_exception!(
    satisfice._core,
    Failed,
    PyException,
    "A user's policy failed in the core. Its argument is the scene."
);

/// Runs core code. A panic would reach Python as a `BaseException`, which `except Exception` misses.
#[inline(always)]
fn guarded<T>(work: impl FnOnce() -> satisfice_core::Result<T>) -> PyResult<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(exception),
        Err(_) => {
            Err(PyRuntimeError::new_err("a bug in satisfice's core stopped this call; please report it"))
        }
    }
}

#[cold]
fn exception(error: Error) -> PyErr {
    match error {
        Error::OutOfMemory | Error::HistoriesTooLong => PyMemoryError::new_err(error.to_string()),
        Error::Failed(failure) => match failure.downcast::<Scene>() {
            Ok(scene) => Python::attach(|py| {
                compiled::export_scene(py, *scene)
                    .map_or_else(|error| error, |scene| Failed::new_err((scene.unbind(),)))
            }),
            Err(other) => other
                .downcast()
                .map_or_else(|other| PyRuntimeError::new_err(other.to_string()), |raised| *raised),
        },
        error => PyValueError::new_err(error.to_string()),
    }
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::Failed;
    #[pymodule_export]
    use super::agent::{Call, Live};
    #[pymodule_export]
    use super::arithmetic::{
        discounted_t, discounted_t_address, exact_terms, exp, fading_factor, kl_upper, log, log_f, power,
        upper_quantile,
    };
    #[pymodule_export]
    use super::compiled::{Audit, Heap, IndexKernel, RuleKernel, callback_addresses};
    #[pymodule_export]
    use super::draws::{Rng, laws};
    #[pymodule_export]
    use super::facts::{
        Scoring, columns, leaping_policies, live_policies, patient_policies, regret_reads, sign,
        usual_half_life,
    };
    #[pymodule_export]
    use super::machine::{cores, cpu_levels, memory};
    #[pymodule_export]
    use super::mdp::{Mdp, MdpJob};
    #[pymodule_export]
    use super::search::SearchSetup;
    #[pymodule_export]
    use super::simulation::{Environment, Job, MergeTree, World};
    #[pymodule_export]
    use super::thinning::Thinning;

    #[pymodule_export]
    const GAIN_TIE: f64 = satisfice_core::mdp::TIE;
    #[pymodule_export]
    const MOST_CALLS: usize = satisfice_core::drive::live::MOST_CALLS;
    #[pymodule_export]
    const MOST_REPORTS: usize = satisfice_core::drive::live::MOST_REPORTS;
    #[pymodule_export]
    const STREAM_VERSION: u32 = satisfice_core::STREAM_VERSION;
    #[pymodule_export]
    const TABLE_CAP: usize = satisfice_core::table::TABLE_CAP;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
