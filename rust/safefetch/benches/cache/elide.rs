// SPDX-License-Identifier: GPL-2.0

//! A scope that fetches an iovec array, and decides how much of its iterator to elide.

use crate::task::{scattered, Thread};
use divan::{black_box, Bencher};
use safefetch::{Kind, Marks, Scope};

const COUNTS: [usize; 3] = [8, 100, 1024];

/// Where the segments start: far from the array.
const BASE: u64 = 1 << 20;

fn decide(bencher: Bencher, segments: &[(u64, usize)], whole: bool) {
    let (thread, mut array) = (Thread::new(), vec![0; size_of_val(segments)]);
    bencher.bench_local(|| {
        let marks = thread.call(|| {
            thread.fetch(Kind::Control, 0, &mut array);
            Scope(&thread).elide(black_box(segments), |&segment| segment, Marks::UNKNOWN)
        });
        assert_eq!(marks == Marks::NONE, whole);
    });
}

/// Slices of one buffer, out of order.
#[divan::bench(args = COUNTS)]
fn scattered_segments(bencher: Bencher, count: usize) {
    let segment = |addr: usize| (BASE + addr as u64, 8);
    let segments: Vec<_> = scattered(count).into_iter().map(segment).collect();
    decide(bencher, &segments, true);
}

/// The same, but in two buffers that are far apart, as the heap and a mapping are.
#[divan::bench(args = COUNTS)]
fn distant_segments(bencher: Bencher, count: usize) {
    let segment = |addr: usize| (BASE + addr as u64 + ((addr as u64 & 16) << 40), 8);
    let segments: Vec<_> = scattered(count).into_iter().map(segment).collect();
    decide(bencher, &segments, true);
}

/// Records that each end with the same two bytes, which are at `separator`.
fn records(count: usize, separator: u64) -> Vec<(u64, usize)> {
    let record = |number: u64| [(BASE + 64 * (number + 1), 64), (separator, 2)];
    (0..count as u64 / 2).flat_map(record).collect()
}

#[divan::bench(args = COUNTS)]
fn separator_below(bencher: Bencher, count: usize) {
    decide(bencher, &records(count, BASE), false);
}

#[divan::bench(args = COUNTS)]
fn separator_above(bencher: Bencher, count: usize) {
    decide(bencher, &records(count, BASE << 20), false);
}
