// SPDX-License-Identifier: GPL-2.0

//! The decision to elide an iterator whose segments have to be sorted.

use crate::host::{scattered, Task};
use divan::{black_box, Bencher};
use safefetch::Kind;

#[divan::bench(args = [8, 100, 1024])]
fn scattered_segments(bencher: Bencher, count: usize) {
    let segments: Vec<_> = scattered(count)
        .iter()
        .map(|&addr| (addr as u64, 8))
        .collect();
    // The iovec array has been fetched by then.
    let mut task: Task = Task::new();
    task.fetch(Kind::Control, 1 << 20, 16 * count);
    let mut decide = || task.cache.can_elide(black_box(&segments).iter().copied());
    assert!(decide());
    bencher.bench_local(decide);
}
