// SPDX-License-Identifier: GPL-2.0

//! What ordinary system calls do. Where a scope is timed, that includes wiping it.

use crate::{
    platform::{Bytes, NUL},
    task::Thread,
};
use divan::{black_box, Bencher};
use safefetch::{Kind, Scope, PAGE_SIZE};

#[divan::bench]
fn one_fetch_of_32_bytes(bencher: Bencher) {
    let (thread, mut to) = (Thread::new(), [0; 32]);
    bencher.bench_local(|| thread.call(|| thread.fetch(Kind::Copy, 64, &mut to)));
}

#[divan::bench(args = [24, 200])]
fn one_string(bencher: Bencher, len: usize) {
    let (thread, mut to) = (Thread::new(), [0; PAGE_SIZE]);
    bencher.bench_local(|| {
        let (to, addr) = black_box((&mut to[..], (NUL - len) as u64));
        let left = thread.call(|| Scope(&thread).fetch(to.into(), addr, Kind::String));
        assert_eq!(PAGE_SIZE - left, len + 1);
    });
}

/// The fetches of a `sendmsg`: header, name, iovec and control message.
#[divan::bench]
fn four_small_fetches(bencher: Bencher) {
    let (thread, mut to) = (Thread::new(), [0; 56]);
    bencher.bench_local(|| {
        thread.call(|| {
            for (addr, len) in [(512, 56), (256, 16), (640, 16), (128, 24)] {
                thread.fetch(Kind::Copy, addr, &mut to[..len]);
            }
        });
    });
}

/// Returns a thread in a scope that has fetched 32 bytes at address 64.
fn in_a_call() -> Thread {
    let thread = Thread::new();
    thread.open();
    thread.fetch(Kind::Copy, 64, &mut [0; 32]);
    thread
}

#[divan::bench]
fn hit(bencher: Bencher) {
    let (thread, mut to) = (in_a_call(), [0; 32]);
    bencher.bench_local(|| thread.fetch(Kind::Copy, 64, &mut to));
}

#[divan::bench]
fn write_through(bencher: Bencher) {
    let (thread, mut word, mut cached) = (in_a_call(), [1; 8], [0; 8]);
    bencher.bench_local(|| {
        Scope(&thread).wrote(black_box(72), Bytes::from(black_box(&mut word[..])));
    });
    thread.fetch(Kind::Copy, 72, &mut cached);
    assert_eq!(cached, word);
}
