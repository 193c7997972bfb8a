//! Random streams. Every reward is a pure function of one 64-bit word, so how many are drawn at once
//! never changes them.
//!
//! The samplers are written here because `rand_distr` calls the system's `ln` and `exp` as soon as any
//! crate in the build enables `std`, and their last bits differ between machines.

mod alias;
mod box_muller;
mod continuous;
mod discrete;
mod exponential;
mod lanes;
mod laws;
mod normal;
mod policy_rng;
mod posterior;
mod tails;
mod tickets;
pub mod vectors;

pub use alias::Alias;
pub use box_muller::SLOP;
pub use continuous::{beta, exponential, log_normals, pareto, student_t};
pub use discrete::{binomial, split};
pub use exponential::standard_exponential;
pub use lanes::Lanes;
pub use laws::{LAWS, Law, exactly_below, standard_gamma};
pub use normal::Ziggurat;
pub use policy_rng::{Coin, PolicyRng};
pub use posterior::{MOST_NORMALS, RoughDraws, Sketch};
pub use tails::{Posterior, Tail};
pub use tickets::Pairs;

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output function of SplitMix64 (Steele, Lea and Flood, 2014).
#[inline(always)]
fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Names a stream. Keys form a tree: seed, run, purpose, arm.
#[derive(Clone, Copy, Debug)]
pub struct Key(u64);

#[derive(Clone, Copy)]
pub enum Purpose {
    Rewards,
    Choices,
    Posteriors,
    Tree,
}

impl Key {
    pub fn new(seed: u64, run: u64, purpose: Purpose) -> Self {
        Key(mix(seed)).child(run).child(purpose as u64)
    }

    /// Its i-th child is the key of arm i's rewards, in every engine that draws them one after another.
    #[inline(always)]
    pub fn of_rewards(seed: u64, run: u64) -> Self {
        Key::new(seed, run, Purpose::Rewards)
    }

    #[inline(always)]
    pub fn child(self, index: u64) -> Self {
        Key(mix(self.0 ^ mix(index.wrapping_add(1).wrapping_mul(GOLDEN))))
    }

    /// One of its `words`, by its number.
    #[inline(always)]
    pub fn word_at(self, index: u64) -> u64 {
        SplitMix(self.0.wrapping_add(index.wrapping_mul(GOLDEN))).word()
    }

    #[inline(always)]
    pub fn words(self) -> SplitMix {
        SplitMix(self.0)
    }
}

pub trait Words {
    fn word(&mut self) -> u64;

    /// Uniform on [0, 1).
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        unit(self.word())
    }

    /// Uniform on (0, 1], for logarithms.
    #[inline(always)]
    fn positive(&mut self) -> f64 {
        1.0 - self.uniform()
    }

    /// Uniform on `0..count`, with a bias below `count` / 2⁶⁴.
    #[inline(always)]
    fn below(&mut self, count: u64) -> u64 {
        scale(self.word(), count).0
    }

    /// The same, but it draws nothing unless there is a real choice.
    #[inline(always)]
    fn index(&mut self, count: usize) -> usize {
        if count > 1 { self.below(count as u64) as usize } else { 0 }
    }
}

/// SplitMix64: stretches one word into as many as a rejection sampler needs.
pub struct SplitMix(pub u64);

impl Words for SplitMix {
    #[inline(always)]
    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        mix(self.0)
    }
}

#[inline(always)]
pub fn unit(word: u64) -> f64 {
    (word >> 11) as i64 as f64 / (1u64 << 53) as f64
}

/// `unit(word) < chance` exactly when `word >> 11` is below this.
#[inline(always)]
pub fn units_below(chance: f64) -> u64 {
    (chance * (1u64 << 53) as f64).ceil() as u64
}

/// The whole and fractional parts of `count * word / 2⁶⁴`.
#[inline(always)]
pub fn scale(word: u64, count: u64) -> (u64, u64) {
    let product = u128::from(word) * u128::from(count);
    ((product >> 64) as u64, product as u64)
}
