// SPDX-License-Identifier: GPL-2.0

//! Elision, against the model's search of all pairs.

use crate::common::{
    copy,
    machine::{machine, observe},
    model::{summary, Model},
    request,
    rng::{for_seeds, Rng},
    task::has_workspace,
    uaccess, BASE, PAGE,
};
use safefetch::{Counter, Elision, Kind, Param};

#[test]
fn agrees_with_the_oracle_when_one_byte_decides() {
    let mut answers = [0; 2];
    for_seeds(800, |rng| {
        let mut model = Model::new(&[(Param::TreeThreshold, rng.pick(&[0, 63]))]);
        let count = rng.pick(&[
            1, 2, 3, 7, 8, 9, 10, 12, 20, 30, 58, 58, 100, 100, 303, 1024,
        ]);
        let mut addr = rng.pick(&[1, BASE]);
        let mut segments = Vec::new();
        // Segments and cached ranges tile the addresses, so a byte more makes an overlap.
        for _ in 0..count {
            let len = rng.below(6);
            segments.push((addr, len));
            addr += len as u64;
            if rng.percent(10) {
                addr += model.fetch(copy(addr, 2)).done() as u64;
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
        answers[usize::from(model.send(&segments, 4) == Elision::Whole)] += 1;
    });
    assert!(answers.iter().all(|&count| count > 150), "{answers:?}");
}

/// Memory is racing, so the model notices any byte that is named twice and is not recorded.
#[test]
fn records_every_shared_byte_of_any_vector() {
    let mut answers = Vec::new();
    for_seeds(400, |rng| {
        let mut model = Model::new(&[(Param::TreeThreshold, rng.pick(&[0, 63]))]);
        machine(|m| m.ledger.fail_at = rng.percent(30).then(|| 1 + rng.below(2)));
        let span = rng.pick(&[20, 300, 5000, 1 << 30]);
        let mut segments: Vec<_> = (0..rng.pick(&[2, 5, 12, 60]) + 3)
            .map(|_| (BASE + rng.below(span) as u64, rng.below(20)))
            .collect();
        for (addr, len) in segments.drain(..3) {
            model.fetch(copy(addr, len));
        }
        for _ in 0..rng.below(8) {
            segments.push(rng.pick(&segments));
        }
        rng.shuffle(&mut segments);
        answers.push(model.send(&segments, rng.pick(&[3, 100])));
    });
    for answer in [Elision::None, Elision::Partial, Elision::Whole] {
        assert!(answers.contains(&answer), "never {answer:?}");
    }
}

/// Reads a vector that is elided in part, and returns how many of its bytes have been recorded.
fn recorded(segments: &[(u64, usize)]) -> usize {
    let before = summary().bytes;
    assert_eq!(uaccess::elide(segments), Elision::Partial);
    for &(addr, len) in segments {
        assert_eq!(
            uaccess::fetch(request(Kind::PartlyElided, addr, len)).done(),
            len
        );
    }
    summary().bytes - before
}

#[test]
fn records_only_the_separators() {
    for threshold in [0, 31] {
        for (separators, lines) in [(1, 2), (1, 512), (4, 100)] {
            for shuffled in [false, true] {
                Model::new(&[(Param::TreeThreshold, threshold)]);
                let line = |n: u64| [(BASE + 100 * n, 80), (BASE - 9 * (1 + n % separators), 2)];
                let mut segments: Vec<_> = (0..lines).flat_map(line).collect();
                if shuffled {
                    Rng::new(lines).shuffle(&mut segments);
                }
                assert_eq!(recorded(&segments) as u64, 2 * separators);
            }
        }
    }
}

#[test]
fn records_only_the_overlap_of_two_long_segments() {
    Model::new(&[]);
    assert_eq!(recorded(&[(BASE, 9000), (BASE + 8990, 9000)]), 10);
}

#[test]
fn records_only_the_segment_that_holds_a_cached_byte() {
    Model::new(&[]).fetch(copy(BASE + PAGE + 50, 1));
    assert_eq!(recorded(&[0, 1, 2].map(|n| (BASE + n * PAGE, 100))), 99);
}

#[test]
fn a_fifth_shared_range_joins_the_nearest() {
    Model::new(&[]);
    let twice = [0, 1000, 2000, 3000, 2010].map(|offset| [(BASE + offset, 2); 2]);
    let others = [(BASE + 2002, 8), (BASE + 2, 900), (BASE + 2012, 900)];
    assert_eq!(recorded(&[&twice.concat()[..], &others].concat()), 18);
}

#[test]
fn only_many_unordered_segments_need_memory() {
    let mut model = Model::new(&[]);
    model.fetch(copy(0, 1));
    machine(|m| m.ledger.failure_rate = 100);
    let mut segments: Vec<_> = (0..1024).map(|n| (BASE + 8 * n, 8)).collect();
    assert_eq!(model.elide(&segments), Elision::Whole);
    // Every later segment lies between the first two.
    segments.swap(1, 1023);
    assert_eq!(model.elide(&segments[..8]), Elision::Whole);
    assert_eq!(machine(|m| m.ledger.failures), 0);
    assert_eq!(model.elide(&segments[..9]), Elision::None);
}

#[test]
fn slices_of_one_buffer_are_settled_by_the_map_alone() {
    for (count, len) in [(30, 1), (100, 8), (1024, 64), (1024, 4096)] {
        Model::new(&[]).fetch(copy(0, 1));
        let mut segments: Vec<_> = (0..count).map(|n| (BASE + n * len, len as usize)).collect();
        Rng::new(count).shuffle(&mut segments);
        let (elision, log) = observe(|| uaccess::elide(&segments));
        assert_eq!((elision, log.allocations.len()), (Elision::Whole, 1));
        // The map has four words for each segment, and the sort's scratch space two.
        assert_eq!(machine(|m| m.ledger.largest) as u64, 32 * count);
    }
}

#[test]
fn handles_empty_lists_and_segments_that_reach_the_top() {
    let mut model = Model::new(&[]);
    let mut whole = |segments: &[_]| {
        model.restart();
        model.fetch(copy(u64::MAX - 1, usize::from(segments.len() == 1)));
        model.elide(segments) == Elision::Whole
    };
    assert!(whole(&[]));
    assert!(whole(&[(0, 4), (16, usize::MAX), (8, 4), (20, 0)]));
    assert!(!whole(&[(16, usize::MAX), (u64::MAX - 1, 1)]));
    assert!(!whole(&[(16, usize::MAX)]));
}

#[test]
fn a_plain_write_needs_no_workspace() {
    let mut model = Model::new(&[]);
    assert_eq!(model.elide(&[(BASE, 100)]), Elision::Whole);
    assert!(model.seen.contains(&Counter::Elided) && !has_workspace());
}
