//! The functions that a compiled rule calls. It gives them the `rng` and the heap of its frame, which nothing else uses meanwhile.

use super::heap;
use pyo3::{exceptions::PyException, intern, prelude::*};
use satisfice_core::learner::{EntryLayout, Heap};
use satisfice_core::pairwise;
use satisfice_core::random::{LAWS, MOST_NORMALS, PolicyRng, Words, vectors};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    /// The flag that stops the choices under way on this thread.
    static STOP: Cell<*const AtomicBool> = const { Cell::new(std::ptr::null()) };
    /// The table of `_compile/rule/primitives/memo.py`, which only the machine code reads and writes.
    static MEMO: Cell<[[u64; 4]; 256]> = const { Cell::new([[0; 4]; 256]) };
}

pub fn under<T>(stop: &AtomicBool, work: impl FnOnce() -> T) -> T {
    STOP.set(stop);
    let done = work();
    STOP.set(std::ptr::null());
    done
}

/// `None` outside `under`, which is where the agent chooses.
#[inline(always)]
pub fn stop_flag() -> Option<bool> {
    // SAFETY: it is set only inside `under`, which borrows the flag.
    unsafe { STOP.get().as_ref() }.map(|stop| stop.load(Relaxed))
}

/// A long choice asks this now and then. Under the agent it lets other threads run, and leaves the exception of any
/// signal for the agent to raise.
extern "C" fn stopped() -> usize {
    let is_interrupted = |py: Python<'_>| {
        py.detach(|| ());
        py.check_signals().map_err(|error| error.restore(py)).is_err()
    };
    stop_flag().unwrap_or_else(|| Python::attach(is_interrupted)).into()
}

extern "C" fn memo() -> usize {
    MEMO.with(|table| table.as_ptr() as usize)
}

extern "C" fn index(rng: &mut PolicyRng, count: usize) -> usize {
    rng.index(count)
}

extern "C" fn uniform(rng: &mut PolicyRng) -> f64 {
    rng.uniform()
}

/// The entries of an array that lie in order. An array that is written to is a new one, and so overlaps no other.
#[repr(C)]
struct Packed {
    address: usize,
    count: usize,
}

impl Packed {
    unsafe fn read<T>(&self) -> &[T] {
        // SAFETY: the caller's array has so many words there, and even an empty one has an address.
        unsafe { std::slice::from_raw_parts(self.address as *const T, self.count) }
    }

    unsafe fn write<T>(&mut self) -> &mut [T] {
        // SAFETY: as for `read`.
        unsafe { std::slice::from_raw_parts_mut(self.address as *mut T, self.count) }
    }
}

/// This and the next three return 0 if their arguments are refused.
unsafe extern "C" fn fill(rng: &mut PolicyRng, law: usize, [a, b, out]: &mut [Packed; 3]) -> usize {
    // SAFETY: all are arrays of words.
    unsafe { (LAWS[law].fill)(rng, a.read(), b.read(), out.write()).is_none().into() }
}

/// The chances are left out if they have no address.
unsafe extern "C" fn choice(
    rng: &mut PolicyRng,
    count: u64,
    replace: usize,
    [chances, out]: &mut [Packed; 2],
) -> usize {
    // SAFETY: both are arrays of words.
    let (chances, out) = unsafe { ((chances.address != 0).then(|| chances.read()), out.write()) };
    vectors::choice(rng, count, replace != 0, chances, out).is_ok().into()
}

unsafe extern "C" fn dirichlet(rng: &mut PolicyRng, [alpha, out]: &mut [Packed; 2]) -> usize {
    // SAFETY: both are arrays of floats.
    unsafe { vectors::dirichlet(rng, alpha.read(), out.write()).is_ok().into() }
}

unsafe extern "C" fn multinomial(rng: &mut PolicyRng, n: f64, [chances, out]: &mut [Packed; 2]) -> usize {
    // SAFETY: both are arrays of words.
    unsafe { vectors::multinomial(rng, n, chances.read(), out.write()).is_ok().into() }
}

/// Returns 0 if they are too many.
unsafe extern "C" fn normals(rng: &mut PolicyRng, [out]: &mut [Packed; 1]) -> usize {
    // SAFETY: it is an array of floats.
    (out.count <= MOST_NORMALS).then(|| rng.fill_normals(unsafe { out.write() })).is_some().into()
}

/// Puts floats in order: all of them, or for a `place` below their count, only as much as brings the right one there.
unsafe extern "C" fn sort(place: usize, [values]: &mut [Packed; 1]) {
    // SAFETY: it is an array of floats.
    match unsafe { values.write() } {
        values if place < values.len() => _ = values.select_nth_unstable_by(place, f64::total_cmp),
        values => values.sort_unstable_by(f64::total_cmp),
    }
}

unsafe extern "C" fn sum(address: usize, count: usize) -> f64 {
    // SAFETY: it is an array of floats.
    unsafe { pairwise::sum(Packed { address, count }.read()) }
}

/// The quotient, rounded once. The divisor is not 0.
extern "C" fn divide(a: i64, b: i64) -> f64 {
    // At least 63 bits of it, and one more that says whether any follow.
    let shift = a.unsigned_abs().leading_zeros().min(63) + 63;
    let (wide, divisor) = (u128::from(a.unsigned_abs()) << shift, u128::from(b.unsigned_abs()).max(1));
    let size = ((wide / divisor) << 1 | u128::from(wide % divisor != 0)) as f64 / (2u128 << shift) as f64;
    if (a < 0) == (b < 0) { size } else { -size }
}

extern "C" fn renew(heap: &mut Heap, old: u64, width: usize, links: u64, room: usize) -> u64 {
    heap.renew(old, EntryLayout { width, links }, room)
}

extern "C" fn reserve(heap: &mut Heap, handle: u64, room: usize) -> usize {
    heap.reserve(handle, room).into()
}

extern "C" fn swap(heap: &mut Heap, old: u64, new: u64) {
    heap.swap(old, new);
}

/// Has Python make a call that the machine code leaves to it. The `count` words of the arguments become those of the result.
/// Returns 0 if it raised. The twin will raise that again, so only an interruption is kept.
unsafe extern "C" fn ask(
    owner: &Py<PyAny>,
    heap: &mut Heap,
    site: usize,
    words: *mut u64,
    count: usize,
) -> usize {
    // SAFETY: the caller has so many words there.
    let words = unsafe { std::slice::from_raw_parts_mut(words, count) };
    Python::attach(|py| {
        let answer = Bound::new(py, heap::Heap(std::mem::take(heap))).and_then(|lent| {
            let answer = owner.call_method1(py, intern!(py, "answer"), (site, &*words, &lent));
            *heap = std::mem::take(&mut lent.try_borrow_mut()?.0);
            answer?.extract::<Vec<u64>>(py)
        });
        match answer {
            Ok(answer) => words.iter_mut().zip(answer).for_each(|(word, new)| *word = new),
            Err(error) => {
                if !error.is_instance_of::<PyException>(py) && stop_flag().is_none() {
                    error.restore(py);
                }
                return 0;
            }
        }
        1
    })
}

/// The name and the address of each of these functions.
#[pyfunction]
pub fn callback_addresses() -> [(&'static str, usize); 16] {
    let all = [
        ("stopped", stopped as *const ()),
        ("memo", memo as _),
        ("index", index as _),
        ("uniform", uniform as _),
        ("fill", fill as _),
        ("choice", choice as _),
        ("dirichlet", dirichlet as _),
        ("multinomial", multinomial as _),
        ("sort", sort as _),
        ("sum", sum as _),
        ("normals", normals as _),
        ("divide", divide as _),
        ("renew", renew as _),
        ("reserve", reserve as _),
        ("swap", swap as _),
        ("ask", ask as _),
    ];
    all.map(|(name, function)| (name, function as usize))
}
