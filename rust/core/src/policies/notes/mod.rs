//! What a policy remembers between choices, so that it need not ask all arms again after a pull of one.
//!
//! Notes never change a choice. Each kind starts blank, and fills itself in when it is first read.

mod best;
mod good;
mod memo;
mod race;
mod roster;
mod shapes;
mod sieve;

pub use {
    best::Best, good::Good, memo::Memo, race::MANY_ARMS, race::Race, roster::Roster, shapes::Shapes,
    sieve::Sieve,
};

use crate::memory::view::View;
use fearless_simd::Simd;

/// An arm gained or lost rewards, and its mean went from `was` to `is`.
#[derive(Clone, Copy, Default)]
pub struct Change {
    pub arm: usize,
    pub was: f64,
    pub is: f64,
}

pub trait Notes {
    /// `view` already shows the change, and may show those that are noted next.
    fn note<S: Simd>(&mut self, view: View<S>, change: Change);

    /// Anything may have changed, even the number of arms.
    fn forget(&mut self);

    /// Every n has changed, and no mean.
    #[inline(always)]
    fn fade(&mut self) {
        self.forget();
    }
}

impl Notes for () {
    #[inline(always)]
    fn note<S: Simd>(&mut self, _: View<S>, _: Change) {}

    fn forget(&mut self) {}
}

impl<N: Notes> Notes for &mut N {
    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, change: Change) {
        N::note(self, view, change);
    }

    fn forget(&mut self) {
        N::forget(self);
    }

    #[inline(always)]
    fn fade(&mut self) {
        N::fade(self);
    }
}

impl<A: Notes, B: Notes> Notes for (A, B) {
    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, change: Change) {
        self.0.note(view, change);
        self.1.note(view, change);
    }

    fn forget(&mut self) {
        self.0.forget();
        self.1.forget();
    }

    #[inline(always)]
    fn fade(&mut self) {
        self.0.fade();
        self.1.fade();
    }
}
