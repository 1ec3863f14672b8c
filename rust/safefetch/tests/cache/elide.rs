// SPDX-License-Identifier: GPL-2.0

//! Elision, against the model's search of all pairs.

use crate::common::{
    copy,
    model::Model,
    rng::{for_seeds, Rng},
    BASE, LIMITS,
};
use safefetch::Limits;

#[test]
fn agrees_with_the_oracle_when_one_byte_decides() {
    let mut answers = [0; 2];
    for_seeds(1500, |rng| {
        let mut model = Model::new(Limits {
            threshold: rng.pick(&[0, 63]),
            ..LIMITS
        });
        let count = rng.pick(&[1, 2, 3, 7, 8, 9, 10, 12, 58, 100, 100, 303, 1024]);
        let mut addr = rng.pick(&[1, BASE]);
        let mut segments = Vec::new();
        // Segments and cached ranges tile the addresses, so a byte more makes an overlap.
        for _ in 0..count {
            let len = rng.below(6);
            segments.push((addr, len));
            addr += len as u64;
            if rng.percent(10) {
                addr += model.fetch(copy(addr, 2)).done as u64;
            }
        }
        let (addr, len) = &mut segments[rng.below(count)];
        match rng.below(4) {
            0 => *len += 1,
            1 => (*addr, *len) = (*addr - 1, *len + 1),
            _ => (),
        }
        match rng.below(4) {
            0 => (),
            1 => segments.reverse(),
            _ => rng.shuffle(&mut segments),
        }
        answers[usize::from(model.can_elide(&segments))] += 1;
    });
    assert!(answers.iter().all(|&count| count > 300), "{answers:?}");
}

#[test]
fn only_many_unordered_segments_need_memory() {
    let mut model = Model::new(LIMITS);
    model.rig.ledger().failure_rate = 100;
    let mut segments: Vec<_> = (0..1024).map(|n| (BASE + 8 * n, 8)).collect();
    assert!(model.can_elide(&segments));
    segments.swap(1, 2);
    assert!(model.can_elide(&segments[..8]));
    assert_eq!(model.rig.ledger().attempts, 0);
    assert!(!model.can_elide(&segments[..9]));
}

#[test]
fn slices_of_one_buffer_are_settled_by_the_map_alone() {
    for (count, len) in [(9, 1), (100, 8), (1024, 64), (1024, 4096)] {
        let mut model = Model::new(LIMITS);
        let mut segments: Vec<_> = (0..count).map(|n| (BASE + n * len, len as usize)).collect();
        Rng::new(count).shuffle(&mut segments);
        assert!(model.can_elide(&segments));
        // The map has four words for each segment, and the sort's scratch space two.
        let ledger = model.rig.ledger();
        assert_eq!((ledger.attempts, ledger.largest as u64), (1, 32 * count));
    }
}

#[test]
fn handles_empty_lists_and_segments_that_reach_the_top() {
    let mut model = Model::new(LIMITS);
    assert!(model.can_elide(&[]));
    assert!(model.can_elide(&[(0, 4), (16, usize::MAX), (8, 4), (20, 0)]));
    assert!(!model.can_elide(&[(16, usize::MAX), (u64::MAX - 1, 1)]));
    model.fetch(copy(u64::MAX - 1, 1));
    assert!(!model.can_elide(&[(16, usize::MAX)]));
}
