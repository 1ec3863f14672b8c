// SPDX-License-Identifier: GPL-2.0

//! A scope of scattered 8-byte fetches, by order, form of index and number of ranges.
//!
//! The constant is the capacity of the list: none for the tree alone, then the default, then enough
//! for the list alone.

use crate::host::{scattered, Task};
use divan::{counter::ItemsCount, Bencher};
use safefetch::{Kind, LIST_CAPACITY};

const COUNTS: [usize; 12] = [1, 4, 16, 32, 63, 64, 128, 256, 512, 1024, 10_000, 100_000];
const CAPACITIES: [usize; 3] = [0, LIST_CAPACITY, 100_000];

fn scope<const N: usize>(bencher: Bencher, addrs: &[usize]) {
    let mut task = Task::<N>::new();
    bencher
        .counter(ItemsCount::new(addrs.len()))
        .bench_local(|| {
            for &addr in addrs {
                task.fetch(Kind::Copy, addr, 8);
            }
            task.cache.begin();
        });
}

fn sorted(count: usize) -> Vec<usize> {
    let mut addrs = scattered(count);
    addrs.sort_unstable();
    addrs
}

#[divan::bench(consts = CAPACITIES, args = COUNTS, max_time = 1)]
fn ascending<const N: usize>(bencher: Bencher, count: usize) {
    scope::<N>(bencher, &sorted(count));
}

#[divan::bench(consts = CAPACITIES, args = COUNTS, max_time = 1)]
fn descending<const N: usize>(bencher: Bencher, count: usize) {
    let mut addrs = sorted(count);
    addrs.reverse();
    scope::<N>(bencher, &addrs);
}

#[divan::bench(consts = CAPACITIES, args = COUNTS, max_time = 1)]
fn random<const N: usize>(bencher: Bencher, count: usize) {
    scope::<N>(bencher, &scattered(count));
}
