// SPDX-License-Identifier: GPL-2.0

//! The hash, and the windows in which its bytes are checked.

use crate::common::{copy, machine::machine, model::Model, platform::Mock, BASE, PAGE};
use safefetch::{Counter, Host, Param, PAGE_SIZE};

/// More than the windows hold.
const LEN: usize = 6 * PAGE_SIZE;

fn without_copies() -> Model {
    Model::quiet(&[(Param::BulkBudget, 0)])
}

/// Sets the first two words so that NH multiplies `factors`.
fn set_factors(factors: [u64; 2]) {
    let keys = &Mock::key().unwrap()[6..];
    let words = [0, 1].map(|n| factors[n].wrapping_sub(keys[n]).to_le_bytes());
    machine(|m| m.user.set(BASE, &words.concat()));
}

#[test]
fn each_bit_of_the_first_step_reaches_the_fingerprint() {
    for (factor, bit) in (0..64).flat_map(|bit| [(1, bit), (1 << 63, bit)]) {
        let mut model = without_copies();
        set_factors([factor, 0]);
        model.fetch(copy(BASE, LEN));
        model.race(BASE, 0);
        set_factors([factor, 1 << bit]);
        let again = model.fetch(copy(BASE, 1));
        assert!(again.has(Counter::RefusedChanged), "{factor} << {bit}");
    }
}

#[test]
fn one_window_will_do_if_there_is_no_memory_for_more() {
    let mut model = without_copies();
    model.fetch(copy(BASE, PAGE_SIZE));
    machine(|m| m.ledger.failure_rate = 100);
    for _ in 0..2 {
        assert_eq!(model.fetch(copy(BASE + PAGE, LEN)).done(), LEN);
    }
    assert_ne!(machine(|m| m.ledger.failures), 0);
}
