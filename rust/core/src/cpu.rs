//! Chooses the instruction set at run time. Every level gives the same bits.

use crate::{Error, Result};
use fearless_simd::{Fallback, Level};

#[derive(Clone, Copy, Debug)]
pub enum Cpu {
    Portable(Fallback),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
}

impl Cpu {
    pub const PORTABLE: Cpu = Cpu::Portable(Fallback::new());

    /// The levels that this machine can run, slowest first.
    pub fn available() -> Vec<(&'static str, Cpu)> {
        let mut levels = vec![("off", Cpu::PORTABLE)];
        #[cfg(target_arch = "x86_64")]
        {
            levels.extend(Level::new().as_avx2().map(|simd| ("avx2", Cpu::Avx2(simd))));
            levels.extend(Level::new().as_avx512().map(|simd| ("avx512", Cpu::Avx512(simd))));
        }
        #[cfg(target_arch = "aarch64")]
        levels.extend(Level::new().as_neon().map(|simd| ("neon", Cpu::Neon(simd))));
        levels
    }

    /// The level that `SATISFICE_SIMD` names, or else the fastest.
    pub fn select() -> Result<Cpu> {
        let levels = Cpu::available();
        let wanted = std::env::var("SATISFICE_SIMD").unwrap_or_default().to_lowercase();
        let any = matches!(wanted.as_str(), "" | "on");
        levels.iter().rev().find(|(name, _)| any || *name == wanted).map(|level| level.1).ok_or_else(|| {
            let names = levels.iter().map(|level| level.0).collect::<Vec<_>>().join(", ");
            Error::Invalid(format!("SATISFICE_SIMD is {wanted:?}, but this CPU offers: on, {names}"))
        })
    }
}

/// A number for each of eight arms, aligned for a vector load.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Row(pub [f64; 8]);

/// Compiles `$body` once for each level and runs the one for `$cpu`.
/// Only what is inlined into the body gains the level's instructions, hence the many `#[inline(always)]`.
macro_rules! on_cpu {
    ($cpu:expr, $simd:ident => $body:expr) => {
        match $cpu {
            $crate::cpu::Cpu::Portable($simd) => $crate::cpu::vectorized!($simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::Cpu::Avx2($simd) => $crate::cpu::vectorized!($simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::Cpu::Avx512($simd) => $crate::cpu::vectorized!($simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::cpu::Cpu::Neon($simd) => $crate::cpu::vectorized!($simd, $body),
        }
    };
}

macro_rules! vectorized {
    ($simd:expr, $body:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}

/// Runs `$body`, which is seldom needed, in a function of its own, where it takes no registers from its caller.
/// It moves what it uses: a reference to a number would make the caller store that number each time.
macro_rules! apart {
    ($simd:expr, $body:expr) => {
        $crate::cpu::seldom(
            #[inline(always)]
            move || $crate::cpu::vectorized!($simd, $body),
        )
    };
}

#[cold]
#[inline(never)]
pub(crate) fn seldom<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// A loop over the first `count` of eight lanes, which is written out if that is known to be all of them.
#[inline(always)]
pub fn for_lanes(count: usize, mut work: impl FnMut(usize)) {
    if count < 8 {
        return (0..count).for_each(work);
    }
    let _: [(); 8] = [work(0), work(1), work(2), work(3), work(4), work(5), work(6), work(7)];
}

/// A closure that is certain to be inlined, and so compiled for its caller's level.
macro_rules! each {
    (|| $body:expr) => {{
        #[inline(always)]
        || $body
    }};
    (|$($argument:ident $(: $kind:ty)?),+| $body:expr) => {{
        #[inline(always)]
        |$($argument $(: $kind)?),+| $body
    }};
    (move |$($argument:ident),+| $body:expr) => {{
        #[inline(always)]
        move |$($argument),+| $body
    }};
}

pub(crate) use {apart, each, on_cpu, vectorized};
