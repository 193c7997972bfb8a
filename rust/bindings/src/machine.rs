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

/// How many threads can work at once. It heeds the process's affinity, and any CPU quota of its cgroup.
#[pyfunction]
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pyfunction]
pub fn cpu_levels() -> Vec<&'static str> {
    Cpu::available().into_iter().map(|(name, _)| name).collect()
}
