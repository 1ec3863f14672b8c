// SPDX-License-Identifier: GPL-2.0

//! A whole scope that can neither elide nor pin its bytes, beside a plain copy of as many.
//!
//! The time includes allocating, fingerprinting past the copy budget, wiping and freeing.

use crate::{
    platform::{user, MEMORY},
    task::Thread,
};
use divan::{black_box, Bencher};
use safefetch::{Kind, PAGE_SIZE};

/// The powers of four from 64 bytes to 64 MiB.
fn sizes() -> impl Iterator<Item = usize> {
    (6..=MEMORY.ilog2()).step_by(2).map(|bits| 1 << bits)
}

fn measure(bencher: Bencher, len: usize, mut copy: impl FnMut(&mut [u8])) {
    let mut buffer = vec![1; len];
    copy(&mut buffer);
    assert!(buffer == user(0, len));
    bencher.bench_local(|| copy(black_box(&mut buffer)));
}

#[divan::bench(args = sizes())]
fn plain(bencher: Bencher, len: usize) {
    measure(bencher, len, |to| to.copy_from_slice(user(0, to.len())));
}

/// What wiping that many bytes takes by itself.
#[divan::bench(args = sizes())]
fn wipe(bencher: Bencher, len: usize) {
    let mut buffer = vec![1u8; len];
    bencher.bench_local(|| black_box(&mut buffer[..]).fill(0));
}

#[divan::bench(args = sizes())]
fn one_fetch(bencher: Bencher, len: usize) {
    let thread = Thread::new();
    measure(bencher, len, |to| {
        thread.call(|| thread.fetch(Kind::Copy, 0, to));
    });
}

#[divan::bench(args = sizes())]
fn by_pages(bencher: Bencher, len: usize) {
    let thread = Thread::new();
    measure(bencher, len, |to| {
        thread.call(|| {
            for (number, page) in to.chunks_mut(PAGE_SIZE).enumerate() {
                thread.fetch(Kind::Iter, number * PAGE_SIZE, page);
            }
        });
    });
}
