// SPDX-License-Identifier: GPL-2.0

//! Elision, against the model's search of all pairs.

use crate::common::{
    copy,
    machine::machine,
    model::Model,
    rng::{for_seeds, Rng},
    task::{has_workspace, scope},
    uaccess::{self, Elision},
    BASE, PAGE,
};
use safefetch::{Counter, Marks, Param};
use std::{cell::Cell, collections::BTreeSet};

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

/// Returns the bytes of the segments that are recorded.
fn recorded(segments: &[(u64, usize)]) -> usize {
    let marks = uaccess::mark(segments);
    let marked: BTreeSet<_> = segments.iter().filter(|s| marks.has(s.0, s.1)).collect();
    marked.iter().map(|segment| segment.1).sum()
}

#[test]
fn records_only_the_separators() {
    for threshold in [0, 31] {
        for (separators, lines) in [(1, 2), (1, 512), (4, 100), (5, 100), (50, 500)] {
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
fn records_only_the_segment_that_holds_a_cached_byte() {
    Model::new(&[]).fetch(copy(BASE + PAGE + 50, 1));
    let segments = [(BASE, 1000), (BASE + PAGE, 100), (BASE + 2 * PAGE, 10)];
    assert_eq!(recorded(&segments), 100);
}

#[test]
fn a_repeated_page_lets_in_few_others() {
    Model::new(&[]);
    let page = |n| (BASE + if n % 10 == 0 { 0 } else { n * PAGE }, PAGE as usize);
    let segments: Vec<_> = (0..1000).map(page).collect();
    assert!((1..100).contains(&(recorded(&segments) as u64 / PAGE)));
}

/// Returns the marks of `segments`, and how often the core has looked at one.
fn looks(segments: &[(u64, usize)], known: Marks) -> (Marks, usize) {
    let count = Cell::new(0);
    let place = |&segment: &(u64, usize)| {
        count.set(count.get() + 1);
        segment
    };
    (scope().elide(segments, place, known), count.get())
}

#[test]
fn the_search_takes_linear_time_and_is_not_repeated() {
    let shapes: [fn(u64) -> (u64, usize); 5] = [
        |n| (BASE + n * 64, 16),
        |n| ((BASE >> (n % 2)) + n * PAGE, 64),
        |n| (BASE + n * 8192, 8192),
        |n| [(BASE - 9 * (1 + n % 32), 2), (BASE + 100 * n, 80)][n as usize % 2],
        |n| (BASE + n, 2000),
    ];
    for shape in shapes {
        for count in [100, 1000] {
            Model::new(&[]);
            let mut segments: Vec<_> = (0..count).map(shape).collect();
            Rng::new(count).shuffle(&mut segments);
            let (marks, first) = looks(&segments, Marks::UNKNOWN);
            assert!(first < 8 * segments.len(), "{first} for {count}");
            let (again, later) = looks(&segments[10..], marks);
            assert_eq!(again, marks);
            assert!(later < 10 || marks == Marks::ALL, "{later} for {count}");
        }
    }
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

#[test]
fn an_ordered_vector_is_looked_at_once_in_either_direction() {
    for stride in [8, -8] {
        Model::new(&[]);
        let segments = Vec::from_iter((0..100).map(|n| (BASE.wrapping_add_signed(n * stride), 8)));
        assert_eq!(looks(&segments, Marks::UNKNOWN), (Marks::NONE, 100));
    }
}

#[test]
fn lines_with_one_separator_need_no_memory() {
    Model::new(&[]).fetch(copy(0, 1));
    machine(|m| m.ledger.failure_rate = 100);
    let line = |n: u64| [(BASE + 100 * n, 80), (BASE - 9, 2)];
    assert_eq!(recorded(&Vec::from_iter((0..100).flat_map(line))), 2);
}

#[test]
fn the_search_takes_fourteen_bytes_for_each_segment() {
    Model::new(&[]);
    let mut segments: Vec<_> = (0..1024).map(|n| (BASE + 8 * n, 8)).collect();
    Rng::new(1).shuffle(&mut segments);
    assert_eq!(recorded(&segments), 0);
    assert!(machine(|m| m.ledger.largest) <= 14 * 1024);
}
