// SPDX-License-Identifier: GPL-2.0

//! A seeded generator, and a runner that names the seed of a failure.

use std::{env, thread, vec};

/// Scrambles `value`, with the SplitMix64 finaliser.
pub fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

#[derive(Default)]
pub struct Rng {
    state: u64,
    script: Option<vec::IntoIter<u8>>,
}

impl Rng {
    pub fn new(state: u64) -> Self {
        Self {
            state,
            script: None,
        }
    }

    /// Takes its choices from a fuzzer's bytes, as few as each needs.
    pub fn scripted(bytes: &[u8]) -> Self {
        Self {
            state: 0,
            script: Some(Vec::from(bytes).into_iter()),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.script.as_ref().is_some_and(|rest| rest.len() == 0)
    }

    pub fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.state)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        let Some(script) = &mut self.script else {
            return (self.next() % bound as u64) as usize;
        };
        let bytes = script.take(bound.ilog2() as usize / 8 + 1);
        bytes.fold(0, |value, byte| (value << 8) | usize::from(byte)) % bound
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// Prints a note if it is dropped by a panic.
pub struct OnFailure<F: Fn() -> String>(pub F);

impl<F: Fn() -> String> Drop for OnFailure<F> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.0());
        }
    }
}

/// Runs `test` with each of `count` seeds, from `$SEED` or zero.
pub fn for_seeds(count: u64, mut test: impl FnMut(&mut Rng)) {
    let first = env::var("SEED").map_or(0, |seed| seed.parse().expect("SEED must be a number"));
    for seed in first..first + count {
        let _note = OnFailure(|| format!("To start from the failure, set SEED={seed}"));
        test(&mut Rng::new(mix(seed)));
    }
}
