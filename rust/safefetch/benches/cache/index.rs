// SPDX-License-Identifier: GPL-2.0

//! A scope of scattered 8-byte fetches, by order, tree threshold and number of ranges.
//!
//! The thresholds are zero, for the tree alone, and the default. With the feature `long-list` there
//! is one instead that keeps every range in the list.

use crate::{
    platform::TREE_THRESHOLD,
    task::{scattered, Thread},
};
use divan::{counter::ItemsCount, Bencher};
use safefetch::{Kind, LIST_CAPACITY};

const LONG_LIST: bool = cfg!(feature = "long-list");
const THRESHOLDS: &[usize] = match LONG_LIST {
    true => &[LIST_CAPACITY],
    false => &[0, TREE_THRESHOLD],
};

fn counts() -> impl Iterator<Item = usize> {
    let counts = [1, 4, 16, 31, 32, 64, 256, 1024, 4095, 100_000].into_iter();
    counts.filter(|&count| !LONG_LIST || count <= LIST_CAPACITY)
}

fn scope(bencher: Bencher, threshold: usize, addrs: &[usize]) {
    let thread = Thread::with_tree_threshold(threshold);
    bencher
        .counter(ItemsCount::new(addrs.len()))
        .bench_local(|| {
            thread.call(|| {
                for &addr in addrs {
                    thread.fetch(Kind::Copy, addr, &mut [0; 8]);
                }
            });
        });
}

fn sorted(count: usize) -> Vec<usize> {
    let mut addrs = scattered(count);
    addrs.sort_unstable();
    addrs
}

#[divan::bench(consts = THRESHOLDS, args = counts(), max_time = 1)]
fn ascending<const THRESHOLD: usize>(bencher: Bencher, count: usize) {
    scope(bencher, THRESHOLD, &sorted(count));
}

#[divan::bench(consts = THRESHOLDS, args = counts(), max_time = 1)]
fn descending<const THRESHOLD: usize>(bencher: Bencher, count: usize) {
    let mut addrs = sorted(count);
    addrs.reverse();
    scope(bencher, THRESHOLD, &addrs);
}

#[divan::bench(consts = THRESHOLDS, args = counts(), max_time = 1)]
fn random<const THRESHOLD: usize>(bencher: Bencher, count: usize) {
    scope(bencher, THRESHOLD, &scattered(count));
}
