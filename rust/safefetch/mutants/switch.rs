// SPDX-License-Identifier: GPL-2.0

//! Added to a copy of the core that has many mutants, of which `$MUTANT` names the one to run.

extern crate std;

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, io::stderr, io::Write};

/// What one function remembers of `$MUTANT`, which is never zero.
pub(crate) struct Switch(AtomicU32);

impl Switch {
    pub(crate) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Returns the number of the mutant. The first call also says that `function` is reached.
    #[inline(always)]
    pub(crate) fn get(&self, function: &str) -> u32 {
        match self.0.load(Relaxed) {
            0 => self.first(function),
            number => number,
        }
    }

    #[cold]
    fn first(&self, function: &str) -> u32 {
        // The test harness would capture `eprintln!`.
        writeln!(stderr(), "reached {function}").unwrap();
        let number = env::var("MUTANT").unwrap().parse().unwrap();
        self.0.store(number, Relaxed);
        number
    }
}
