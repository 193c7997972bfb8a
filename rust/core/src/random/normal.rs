//! The modified ziggurat of McFarland (2016), "A modified ziggurat algorithm for generating exponentially
//! and normally distributed pseudorandom numbers".
//!
//! Its layers lie wholly under the curve, so 99.7% of draws are one look-up and one product.

use super::{Alias, SplitMix, Words};
use crate::bits::Bits;
use fearless_simd::{f64x8, prelude::*, u32x16, u64x8};
use libm::{erfc, exp, log, sqrt};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::sync::LazyLock;

const SLOTS: usize = 1024;
/// How many rectangles, each of 1/`SLOTS` of the area, fit under the curve.
const LAYERS: usize = 1021;

pub struct Ziggurat {
    /// Each layer's half-width over 2⁶³, to scale a signed word. The slots without a layer hold 1.
    widths: [f64; SLOTS],
    /// The layers' upper right corners, and then the peak.
    corners: Vec<(f64, f64)>,
    /// Chooses by area among what the layers leave: 0 is the tail, i the sliver beside layer i.
    leftovers: Alias<usize>,
}

static ZIGGURAT: LazyLock<Ziggurat> = LazyLock::new(Ziggurat::build);

fn density(x: f64) -> f64 {
    exp(-0.5 * x * x)
}

fn area_beyond(x: f64) -> f64 {
    sqrt(FRAC_PI_2) * erfc(x * FRAC_1_SQRT_2)
}

/// The corner of the widest layer that stands on the layer with corner (x, y). NaN if none fits.
fn next_corner((mut x, y): (f64, f64)) -> (f64, f64) {
    let area = area_beyond(0.0) / SLOTS as f64;
    loop {
        let narrower = sqrt(-2.0 * log(y + area / x));
        if narrower >= x || narrower.is_nan() {
            return (narrower, density(narrower));
        }
        x = narrower;
    }
}

impl Ziggurat {
    #[inline(always)]
    pub fn get() -> &'static Ziggurat {
        &ZIGGURAT
    }

    fn build() -> Self {
        let layers = std::iter::successors(Some((10.0, 0.0)), |&corner| Some(next_corner(corner)));
        let corners: Vec<_> = layers.skip(1).take(LAYERS).chain([(0.0, 1.0)]).collect();
        let mut areas = vec![area_beyond(corners[0].0)];
        for pair in corners.windows(2) {
            let ((right, floor), (left, _)) = (pair[0], pair[1]);
            areas.push(area_beyond(left) - area_beyond(right) - floor * (right - left));
        }
        Ziggurat {
            widths: std::array::from_fn(|i| if i < LAYERS { corners[i].0 / 2f64.powi(63) } else { 1.0 }),
            leftovers: Alias::new(&(0..=LAYERS).collect::<Vec<_>>(), &areas),
            corners,
        }
    }

    /// A standard normal draw.
    #[inline(always)]
    pub fn sample(&self, word: u64) -> f64 {
        let layer = word as usize % SLOTS;
        if layer < LAYERS { word as i64 as f64 * self.widths[layer] } else { self.leftover(word) }
    }

    /// Does in bulk what it can of a block of draws, times `factor`: each is its entry here times its word's
    /// [`Self::width`].
    #[inline(always)]
    pub fn heights<S: Simd>(&self, words: &[u64x8<S>; 8], factor: f64, heights: &mut [[f64; 8]; 8]) {
        let mut highest = u32x16::splat(words[0].simd, 0);
        for (heights, &words) in heights.iter_mut().zip(words) {
            *heights = (words.cast_signed().to_float::<f64x8<S>>() * factor).to_array();
            highest = highest.max((words & (SLOTS as u64 - 1)).bitcast::<u32x16<S>>());
        }
        if highest.simd_ge(LAYERS as u32).any_true() {
            let mut leftovers = 0;
            for &words in words.iter().rev() {
                leftovers =
                    leftovers << 8 | (words & (SLOTS as u64 - 1)).cast_signed().simd_ge(LAYERS as i64).bits();
            }
            while leftovers != 0 {
                let (group, lane) =
                    (leftovers.trailing_zeros() as usize / 8, leftovers.trailing_zeros() as usize % 8);
                heights[group][lane] = self.leftover(words[group][lane]) * factor;
                leftovers &= leftovers - 1;
            }
        }
    }

    #[inline(always)]
    pub fn width(&self, word: u64) -> f64 {
        self.widths[word as usize % SLOTS]
    }

    #[cold]
    fn leftover(&self, word: u64) -> f64 {
        let mut words = SplitMix(word);
        let size = match self.leftovers.sample(words.word()) {
            0 => tail(self.corners[0].0, &mut words),
            layer => sliver(self.corners[layer - 1], self.corners[layer], &mut words),
        };
        size.copysign(word as i64 as f64)
    }
}

/// Marsaglia (1964).
fn tail(start: f64, words: &mut SplitMix) -> f64 {
    loop {
        let x = -log(words.positive()) / start;
        if -2.0 * log(words.positive()) > x * x {
            return start + x;
        }
    }
}

fn sliver((right, floor): (f64, f64), (left, top): (f64, f64), words: &mut SplitMix) -> f64 {
    let (width, height) = (right - left, top - floor);
    // The curve's second derivative is at most 1 in size, so it stays this close to its chord.
    let bulge = width * width / 8.0;
    loop {
        let (u, v) = (words.uniform(), words.uniform());
        let (x, above_chord) = (left + u * width, (u + v - 1.0) * height);
        if above_chord < -bulge || (above_chord < bulge && floor + v * height < density(x)) {
            return x;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layers_are_all_that_fit_and_have_equal_areas() {
        let corners = &Ziggurat::get().corners;
        assert!(next_corner(corners[LAYERS - 1]).0.is_nan());
        for pair in corners[..LAYERS].windows(2) {
            let share = pair[1].0 * (pair[1].1 - pair[0].1) / area_beyond(0.0);
            assert!((share * SLOTS as f64 - 1.0).abs() < 1e-11);
        }
    }

    /// Draws alone would show an error here only after billions.
    #[test]
    fn the_leftovers_are_the_curve_less_the_layers() {
        let ziggurat = Ziggurat::get();
        let mut words = SplitMix(1);
        let draws: Vec<f64> = (0..1_000_000).map(|_| ziggurat.leftover(words.word()).abs()).collect();
        for x in [0.05, 0.2, 0.5, 1.0, 2.0, 3.0, 3.5, 4.0, 4.5, 5.0, 5.5] {
            let layers: f64 = ziggurat.corners.iter().map(|corner| (1.0 - x / corner.0).max(0.0)).sum();
            let p = (erfc(x * FRAC_1_SQRT_2) * SLOTS as f64 - layers) / (SLOTS - LAYERS) as f64;
            let seen = draws.iter().filter(|&&draw| draw > x).count() as f64;
            assert!((seen - 1e6 * p).abs() < 4.0 * sqrt(1e6 * p * (1.0 - p)), "beyond {x}: {seen} for {p}");
        }
    }
}
