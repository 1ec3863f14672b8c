// SPDX-License-Identifier: GPL-2.0

//! What ordinary system calls do. Where a scope is timed, that includes emptying the last one.

use crate::host::Task;
use divan::{black_box, counter::BytesCount, Bencher};
use safefetch::{Events, Kind, PAGE_SIZE};

fn task() -> Task {
    Task::new()
}

#[divan::bench]
fn one_fetch_of_32_bytes(bencher: Bencher) {
    let mut task = task();
    bencher.bench_local(|| {
        task.cache.begin();
        task.fetch(Kind::Copy, 64, 32)
    });
}

#[divan::bench(args = [24, 200])]
fn one_string(bencher: Bencher, len: usize) {
    let mut task = task();
    task.user[64 + len] = 0;
    assert_eq!(task.fetch(Kind::String, 64, PAGE_SIZE).done, len + 1);
    bencher.bench_local(|| {
        task.cache.begin();
        task.fetch(Kind::String, 64, PAGE_SIZE)
    });
}

/// The fetches of a `sendmsg`: header, name, iovec and control message.
#[divan::bench]
fn four_small_fetches(bencher: Bencher) {
    let mut task = task();
    bencher.bench_local(|| {
        task.cache.begin();
        for (addr, len) in [(512, 56), (256, 16), (640, 16), (128, 24)] {
            task.fetch(Kind::Copy, addr, len);
        }
    });
}

#[divan::bench]
fn hit(bencher: Bencher) {
    let mut task = task();
    task.fetch(Kind::Copy, 64, 32);
    assert_eq!(task.fetch(Kind::Copy, 64, 32).events, Events::HIT);
    bencher.bench_local(|| task.fetch(Kind::Copy, 64, 32));
}

#[divan::bench]
fn write_through(bencher: Bencher) {
    let mut task = task();
    task.fetch(Kind::Copy, 64, 32);
    assert_eq!(task.write(72, 8), Events::WROTE);
    bencher.bench_local(|| task.write(72, 8));
}

const PAGES: [usize; 6] = [1, 2, 8, 32, 128, 512];

#[divan::bench(args = PAGES)]
fn one_fetch_of_pages(bencher: Bencher, pages: usize) {
    let (mut task, len) = (task(), pages * PAGE_SIZE);
    bencher.counter(BytesCount::new(len)).bench_local(|| {
        task.cache.begin();
        task.fetch(Kind::Copy, 0, len)
    });
}

/// The same copy without a cache.
#[divan::bench(args = PAGES)]
fn plain_copy_of_pages(bencher: Bencher, pages: usize) {
    let (mut task, len) = (task(), pages * PAGE_SIZE);
    bencher.counter(BytesCount::new(len)).bench_local(|| {
        black_box(&mut task.buffer[..len]).copy_from_slice(&task.user[..len]);
    });
}
