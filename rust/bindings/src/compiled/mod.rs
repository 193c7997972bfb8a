//! Calls the machine code that was made of a user's policy. All of the project's `unsafe` code is in this folder.
//!
//! It rests on what `satisfice._compile` promises of a kernel: each address is that of a C function with the
//! signature given here, which stays loaded for as long as `owner` lives, never unwinds, keeps
//! no pointer, and stays inside the buffers that it is given.
#![allow(unsafe_code)]

mod audit;
mod callbacks;
mod heap;
mod index;
mod rule;

pub use audit::{Audit, export_scene};
pub use callbacks::callback_addresses;
pub use heap::Heap;
pub use index::{IndexCode, IndexKernel};
pub use rule::{RuleCode, RuleKernel};
