// SPDX-License-Identifier: GPL-2.0

//! The invariant check, on which the other tests rely, rejects a damaged cache.

use crate::common::{
    copy,
    machine::machine,
    machine::observe,
    model::{summary, Model},
    task::scope,
    uaccess::{self, Store},
    BASE,
};
use safefetch::{Corruption, Counter, Param};

/// Caches `count` adjacent ranges of four bytes, which do not coalesce.
fn fill(count: u64) {
    Model::new(&[]);
    // Tags keep them apart.
    machine(|m| m.params.set(Param::Detect, 1));
    for n in (0..count).rev() {
        uaccess::fetch(copy(BASE + 4 * n, 4).tagged(n as u32));
    }
    assert_eq!(summary().ranges as u64, count);
}

#[test]
fn each_corruption_is_rejected_in_the_list_and_the_tree() {
    use Corruption::*;
    for how in [Order, Empty, Storage, Length] {
        for count in [10, 150] {
            for victim in 0..count - 1 {
                fill(count);
                let summary = scope().check(Some((BASE + 4 * victim, how)));
                assert_eq!(summary, None, "{how:?} of {victim} in {count}");
            }
        }
    }
}

#[test]
fn a_range_that_reaches_uncommitted_bytes_is_rejected() {
    for len in [4, 3000] {
        Model::new(&[]).fetch(copy(BASE, len));
        assert!(scope()
            .check(Some((BASE - 1, Corruption::Length)))
            .is_some());
        assert_eq!(scope().check(Some((BASE, Corruption::Length))), None);
    }
}

#[test]
fn lost_storage_refuses_the_scope_and_warns() {
    let accesses: [fn() -> Vec<Counter>; 2] = [
        || uaccess::fetch(copy(BASE, 4)).log.reports,
        || {
            observe(|| uaccess::write(Store::Copy, BASE, &[1]))
                .1
                .reports
        },
    ];
    for count in [1, 150] {
        for access in accesses {
            fill(count);
            scope().check(Some((BASE, Corruption::Storage)));
            assert_eq!(access(), [Counter::Broken]);
            let later = uaccess::fetch(copy(BASE - 4, 4));
            assert!(later.done() == 0 && later.has(Counter::RefusedAgain));
        }
    }
}
