// SPDX-License-Identifier: GPL-2.0

//! Overlapping fetches must take memory and reads in proportion to the distinct bytes.

use crate::common::{
    copy,
    machine::machine,
    model::{held, summary, Model},
    uaccess, BASE, PAGE,
};
use safefetch::PAGE_SIZE;

/// Fetches each window, given by its offset and length, and returns the memory allocated.
fn cost(windows: impl Iterator<Item = (usize, usize)>) -> usize {
    Model::new(&[]);
    let mut first = vec![None; 16 * PAGE_SIZE];
    for (offset, len) in windows {
        let got = uaccess::fetch(copy(BASE + PAGE / 2 + offset as u64, len));
        assert_eq!(got.done(), len);
        for (first, byte) in first[offset..].iter_mut().zip(got.bytes) {
            assert_eq!(*first.get_or_insert(byte), byte);
        }
    }
    let distinct = first.iter().flatten().count();
    assert_eq!(machine(|m| m.user.bytes_read), distinct);
    assert_eq!(summary().bytes, distinct);
    held()
}

/// Checks that `steps` windows, each `stride` bytes on, take at most `per_step` bytes more each.
fn assert_linear(
    steps: usize,
    per_step: impl Fn(usize) -> usize,
    window: impl Fn(usize, usize) -> (usize, usize),
) {
    for stride in [1, 7, 16, 17, 40] {
        for steps in [steps / 4, steps] {
            let cost = cost((0..steps).map(|step| window(step * stride, steps * stride)));
            // Buffers grow with the scope, so up to half of them is yet to be used.
            let bound = 2 * steps * per_step(stride) + 3 * PAGE_SIZE;
            assert!(cost <= bound, "{cost} bytes for {steps} steps of {stride}");
        }
    }
}

/// Going up, new bytes join the range before them.
fn upwards(stride: usize) -> usize {
    stride
}

/// Going down, each step adds an index entry, and tiny ranges may be moved.
fn downwards(stride: usize) -> usize {
    2 * stride + 64
}

#[test]
fn sliding_upwards() {
    assert_linear(1600, upwards, |moved, _| (moved, 300));
}

#[test]
fn sliding_downwards() {
    assert_linear(1600, downwards, |moved, span| (span - moved, 300));
}

#[test]
fn growing_upwards() {
    assert_linear(600, upwards, |moved, _| (0, moved + 1));
}

#[test]
fn growing_downwards() {
    assert_linear(600, downwards, |moved, span| (span - moved, moved + 1));
}

#[test]
fn growing_both_ways() {
    assert_linear(
        400,
        |stride| 2 * downwards(stride),
        |moved, span| (span - moved, 2 * moved + 1),
    );
}
