//! What the machine offers.

use pyo3::prelude::*;
use satisfice_core::cpu::Cpu;
use sysinfo::System;

/// The machine's memory in bytes, or its container's limit (cgroup v1 or v2) if that is less. 0 if unknown.
#[pyfunction]
pub fn memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    match system.total_memory() {
        // Asking for the limits would panic.
        0 => 0,
        total => system.cgroup_limits().map_or(total, |limits| limits.total_memory),
    }
}

#[pyfunction]
pub fn cpu_levels() -> Vec<&'static str> {
    Cpu::available().into_iter().map(|(name, _)| name).collect()
}
