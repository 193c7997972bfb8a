//! Reward distributions.

use crate::random::{
    Alias, Lanes, SplitMix, Words, Ziggurat, beta, exponential, log_normals, pareto, scale, student_t, unit,
    units_below,
};
use crate::{Result, bits::Bits, cpu::each, require, world::Streak};
use fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};
use std::sync::Arc;

/// How many rewards an arm draws at once.
pub const BLOCK: usize = 64;

/// For eight coins, given as bits: how many have won so far, after each.
static WINS: [[f64; 8]; 256] = {
    let (mut table, mut cell) = ([[0.0; 8]; 256], 0usize);
    while cell < 256 * 8 {
        table[cell / 8][cell % 8] = ((cell / 8) % (2 << (cell % 8))).count_ones() as f64;
        cell += 1;
    }
    table
};

#[derive(Clone, Debug)]
pub enum Shape {
    Gaussian,
    Bernoulli {
        p: f64,
    },
    Uniform,
    Beta {
        a: f64,
        b: f64,
    },
    Exponential,
    LogNormal {
        sigma: f64,
    },
    Pareto {
        shape: f64,
    },
    StudentT {
        df: f64,
    },
    Resampled(Arc<[f64]>),
    Weighted(Arc<Alias<f64>>),
    /// Each bin has its lower edge and its width.
    Histogram(Arc<Alias<(f64, f64)>>),
}

/// A reward is `offset + factor * x`, with x drawn from `shape`.
#[derive(Clone, Debug)]
pub struct Arm {
    pub shape: Shape,
    pub offset: f64,
    pub factor: f64,
}

impl Arm {
    /// `values` are the family's parameters, an empirical arm's values, or a histogram's edges. `weights` may be empty.
    pub fn new(family: &str, values: &[f64], weights: &[f64], minimize: bool) -> Result<Self> {
        require(values.iter().all(|value| value.abs() <= 1e100), "an arm's numbers must be finite")?;
        let total: f64 = weights.iter().sum();
        let weighted = |spare| {
            weights.len() + spare == values.len() && weights.iter().all(|&w| w >= 0.0) && total.is_normal()
        };
        let (shape, offset, factor) = match (family, values) {
            ("gaussian", &[mean, sd]) if sd >= 0.0 => (Shape::Gaussian, mean, sd),
            ("bernoulli", &[p]) if (0.0..=1.0).contains(&p) => (Shape::Bernoulli { p }, 0.0, 1.0),
            ("uniform", &[low, high]) if low <= high => (Shape::Uniform, low, high - low),
            ("beta", &[a, b]) if a.min(b) >= 1e-100 => (Shape::Beta { a, b }, 0.0, 1.0),
            ("exponential", &[mean]) if mean > 0.0 => (Shape::Exponential, 0.0, mean),
            ("lognormal", &[mean, sigma]) if mean > 0.0 && (0.0..=20.0).contains(&sigma) => {
                (Shape::LogNormal { sigma }, 0.0, mean)
            }
            ("pareto", &[mean, shape]) if mean > 0.0 && shape > 1.0 => (Shape::Pareto { shape }, 0.0, mean),
            ("student-t", &[mean, df, scale]) if df > 1.0 && scale > 0.0 => {
                (Shape::StudentT { df }, mean, scale)
            }
            ("empirical", [_, ..]) if weights.is_empty() => (Shape::Resampled(values.into()), 0.0, 1.0),
            ("empirical", _) if weighted(0) => {
                (Shape::Weighted(Alias::new(values, weights).into()), 0.0, 1.0)
            }
            ("histogram", _) if weighted(1) && values.is_sorted() => {
                let bins: Vec<_> = values.windows(2).map(|edges| (edges[0], edges[1] - edges[0])).collect();
                (Shape::Histogram(Alias::new(&bins, weights).into()), 0.0, 1.0)
            }
            _ => return Err(crate::Error::Invalid(format!("not a valid {family} arm"))),
        };
        let sign = crate::target::sign(minimize);
        Ok(Arm { shape, offset: sign * offset, factor: sign * factor })
    }

    /// Whether its mean can be set, with all else left as it is.
    pub fn can_move(&self) -> bool {
        !matches!(
            self.shape,
            Shape::Uniform
                | Shape::Beta { .. }
                | Shape::Resampled(_)
                | Shape::Weighted(_)
                | Shape::Histogram(_)
        )
    }

    /// This needs an arm that can move. The mean is in the core's units.
    pub fn with_mean(&self, mean: f64) -> Self {
        match self.shape {
            Shape::Bernoulli { .. } => Arm { shape: Shape::Bernoulli { p: mean * self.factor }, ..*self },
            Shape::Gaussian | Shape::StudentT { .. } => Arm { offset: mean, ..self.clone() },
            _ => Arm { factor: mean, ..self.clone() },
        }
    }

    /// The arm whose draws `reward` turns into what `with_mean` would have drawn, so that they can be made ahead.
    pub fn standard(&self) -> Self {
        match self.shape {
            Shape::Bernoulli { .. } => Arm { shape: Shape::Uniform, offset: 0.0, factor: 1.0 },
            Shape::Gaussian | Shape::StudentT { .. } => self.with_mean(0.0),
            _ => self.with_mean(1.0),
        }
    }

    #[inline(always)]
    pub fn reward(&self, draw: f64, mean: f64) -> f64 {
        match self.shape {
            Shape::Bernoulli { .. } => f64::from(draw < mean * self.factor) * self.factor + 0.0,
            Shape::Gaussian | Shape::StudentT { .. } => mean + draw,
            _ => mean * draw,
        }
    }

    /// Gives the bits of `reward` for eight draws.
    #[inline(always)]
    pub fn rewards<S: Simd>(&self, draws: f64x8<S>, means: f64x8<S>) -> f64x8<S> {
        match self.shape {
            Shape::Bernoulli { .. } => {
                let (win, loss) = (f64x8::splat(draws.simd, self.factor), f64x8::splat(draws.simd, 0.0));
                draws.simd_lt(means * self.factor).select(win, loss)
            }
            Shape::Gaussian | Shape::StudentT { .. } => means + draws,
            _ => means * draws,
        }
    }

    /// What is known of its streak before any pull: it never ends if no draw can move the reward.
    #[inline]
    pub fn streak(&self) -> Streak {
        // No normal draw is this large.
        let reach = 16.0 * self.factor;
        let fixed = self.offset + reach == self.offset && self.offset - reach == self.offset;
        if fixed && matches!(self.shape, Shape::Gaussian | Shape::Uniform) {
            Streak::endless(self.offset)
        } else {
            Streak::default()
        }
    }

    /// Draws the next block, and stores the sum after each reward, given that `before` them.
    #[inline(always)]
    pub fn draw_sums<S: Simd>(&self, simd: S, lanes: &mut Lanes, mut sum: f64, sums: &mut [f64; BLOCK]) {
        let Shape::Bernoulli { p } = self.shape else {
            return self.draw(simd, lanes, sums, move |reward| {
                sum += reward;
                sum
            });
        };
        self.toss(simd, lanes, (p, sum), sums, |_, _| ());
    }

    /// `draw_sums`, with the rewards too.
    #[inline(always)]
    pub fn draw_with_sums<S: Simd>(
        &self,
        simd: S,
        lanes: &mut Lanes,
        mut sum: f64,
        rewards: &mut [f64; BLOCK],
        sums: &mut [f64; BLOCK],
    ) {
        let Shape::Bernoulli { p } = self.shape else {
            let mut place = 0;
            return self.draw(
                simd,
                lanes,
                rewards,
                each!(move |reward| {
                    sum += reward;
                    (sums[place % BLOCK], place) = (sum, place + 1);
                    reward
                }),
            );
        };
        self.toss_with_sums(simd, lanes, (p, sum), rewards, sums);
    }

    /// `draw_with_sums` for a coin with chance `p`, and for any number of eights.
    #[inline(always)]
    pub fn toss_with_sums<S: Simd>(
        &self,
        simd: S,
        lanes: &mut Lanes,
        (p, sum): (f64, f64),
        rewards: &mut [f64],
        sums: &mut [f64],
    ) {
        let (win, loss, rewards) =
            (f64x8::splat(simd, self.factor), f64x8::splat(simd, 0.0), rewards.as_chunks_mut::<8>().0);
        self.toss(
            simd,
            lanes,
            (p, sum),
            sums,
            each!(|group, wins| rewards[group] = mask64x8::select(wins, win, loss).to_array()),
        );
    }

    /// Whole numbers add up exactly in any order, so a coin's sums need not wait for each other. `hear` gets each eight's wins.
    #[inline(always)]
    fn toss<S: Simd>(
        &self,
        simd: S,
        lanes: &mut Lanes,
        (p, mut sum): (f64, f64),
        sums: &mut [f64],
        mut hear: impl FnMut(usize, mask64x8<S>),
    ) {
        let (mut copy, threshold) = (lanes.clone(), units_below(p) as i64);
        for (group, sums) in sums.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let wins = (copy.next(simd) >> 11).cast_signed().simd_lt(threshold);
            let counts = &WINS[wins.bits() as u8 as usize];
            *sums = (f64x8::load_array_ref(simd, counts) * self.factor + sum).to_array();
            sum += counts[7] * self.factor;
            hear(group, wins);
        }
        *lanes = copy;
    }

    /// Draws the next block, and stores what `keep` makes of each reward in turn.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &self,
        simd: S,
        lanes: &mut Lanes,
        out: &mut [f64; BLOCK],
        mut keep: impl FnMut(f64) -> f64,
    ) {
        let words = lanes.block(simd);
        let (offset, factor) = (self.offset, self.factor);
        // One loop for each shape, so that none branches on the shape.
        macro_rules! fill {
            (|$group:ident, $lane:ident| $reward:expr) => {
                for ($group, out) in out.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                    for ($lane, slot) in out.iter_mut().enumerate() {
                        *slot = keep($reward);
                    }
                }
            };
            (|$word:ident| $x:expr) => {
                fill!(|group, lane| {
                    let $word = words[group][lane];
                    offset + factor * $x
                })
            };
        }
        match &self.shape {
            Shape::Gaussian => {
                let ziggurat = Ziggurat::get();
                // Returned by value, the block would be copied.
                let mut bulk = [[0.0; 8]; 8];
                ziggurat.heights(&words, factor, &mut bulk);
                // Plain loads beat the gather instructions that the compiler would otherwise choose.
                let (bulk, words) = std::hint::black_box((&bulk, &words));
                fill!(|group, lane| offset + bulk[group][lane] * ziggurat.width(words[group][lane]))
            }
            &Shape::Bernoulli { p } => {
                let threshold = units_below(p);
                let (win, loss) = (f64x8::splat(simd, factor), f64x8::splat(simd, 0.0));
                let bulk = in_bulk(
                    &words,
                    each!(|words| (words >> 11).cast_signed().simd_lt(threshold as i64).select(win, loss)),
                );
                let bulk = std::hint::black_box(&bulk);
                fill!(|group, lane| bulk[group][lane])
            }
            Shape::Uniform => fill!(|word| unit(word)),
            &Shape::Beta { a, b } => fill!(|word| beta(a, b, &mut SplitMix(word))),
            Shape::Exponential => fill!(|word| exponential(word)),
            &Shape::LogNormal { sigma } => {
                let bulk = log_normals(simd, sigma, &words);
                fill!(|group, lane| offset + factor * bulk[group][lane])
            }
            &Shape::Pareto { shape } => fill!(|word| pareto(shape, word)),
            &Shape::StudentT { df } => fill!(|word| student_t(df, word)),
            Shape::Resampled(values) => fill!(|word| values[scale(word, values.len() as u64).0 as usize]),
            Shape::Weighted(alias) => fill!(|word| alias.sample(word)),
            Shape::Histogram(bins) => fill!(|word| in_a_bin(bins, word)),
        }
    }
}

/// The choice of a rare bin uses up the whole word, so the place in the bin takes another.
#[inline(never)]
fn in_a_bin(bins: &Alias<(f64, f64)>, word: u64) -> f64 {
    let (low, width) = bins.sample(word);
    low + width * SplitMix(word).uniform()
}

#[inline(always)]
fn in_bulk<S: Simd>(words: &[u64x8<S>; 8], map: impl Fn(u64x8<S>) -> f64x8<S>) -> [f64x8<S>; 8] {
    let [a, b, c, d, e, f, g, h] = *words;
    [map(a), map(b), map(c), map(d), map(e), map(f), map(g), map(h)]
}
