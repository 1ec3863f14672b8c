// SPDX-License-Identifier: GPL-2.0

//! The invariant check, on which the other tests rely, rejects a damaged cache.

use crate::common::{copy, rig::Rig, user::Io, BASE, LIMITS};
use safefetch::{Corruption, Events};

/// Returns a cache of `count` adjacent ranges of four bytes, which do not coalesce.
fn filled(count: u64) -> Rig {
    let mut rig = Rig::new(LIMITS);
    for n in (0..count).rev() {
        rig.fetch(copy(BASE + 4 * n, 4));
    }
    assert_eq!(rig.summary().ranges as u64, count);
    rig
}

#[test]
fn each_corruption_is_rejected_in_the_list_and_the_tree() {
    for how in [
        Corruption::Order,
        Corruption::Empty,
        Corruption::Storage,
        Corruption::Length,
    ] {
        for count in [10, 150] {
            for victim in 0..count - 1 {
                let mut rig = filled(count);
                assert!(rig.cache.corrupt(BASE + 4 * victim, how));
                assert_eq!(rig.cache.check(), None, "{how:?} of {victim} in {count}");
            }
        }
    }
}

#[test]
fn a_range_that_reaches_uncommitted_bytes_is_rejected() {
    for len in [4, 3000] {
        let mut rig = Rig::new(LIMITS);
        rig.fetch(copy(BASE, len));
        assert!(!rig.cache.corrupt(BASE - 1, Corruption::Length));
        assert!(rig.cache.corrupt(BASE, Corruption::Length));
        assert_eq!(rig.cache.check(), None);
    }
}

#[test]
fn lost_storage_refuses_the_scope() {
    let mut rig = filled(150);
    rig.cache.corrupt(BASE, Corruption::Storage);
    let word = copy(BASE, 4);
    let outcome = rig.cache.fetch(&mut Io::new(&mut rig.user, word), word);
    assert!(outcome.done == 0 && outcome.events.any(Events::BROKEN));
    assert!(rig.write(BASE, &[1]).any(Events::BROKEN));
    assert!(rig
        .fetch(copy(BASE - 4, 4))
        .events
        .any(Events::REFUSED_AGAIN));
}
