// SPDX-License-Identifier: GPL-2.0

//! Any value, with a liking for those at which a check could be off by one.

use crate::{Need, PAGE_SIZE};
use core::{ffi::CStr, mem};
use harness::{draw, lend, reached};

/// As in `mock/mock.h`.
const USER_END: u64 = 0x7fff_ffff_f000;
const USER_SIZE: usize = 8 * PAGE_SIZE;

pub(crate) fn flag() -> bool {
    draw(2) == 1
}

pub(crate) fn one_in(n: usize) -> bool {
    draw(n) == n - 1
}

pub(crate) fn of<T: Copy>(values: &[T]) -> T {
    values[draw(values.len())]
}

/// A length for which there is memory.
pub(crate) fn len() -> usize {
    match draw(8) {
        0..=2 => draw(72),
        3 | 4 => of(&[0, 1, 2, 4, 8, 16, 32, 64]),
        5 | 6 => of(&[1, 1, 1, 2]) * PAGE_SIZE + of(&[1, 1, 0, 2]) - 1,
        _ => draw(3 * PAGE_SIZE),
    }
}

pub(crate) fn number() -> usize {
    match draw(8) {
        0..=5 => len(),
        6 => len().wrapping_neg(),
        _ => (1_usize << of(&[31, 32, 52, 61, 63])).wrapping_add(draw(17)) - 8,
    }
}

/// Mostly an address in user memory, but also its guard page, the kernel, and what wraps around.
pub(crate) fn addr() -> u64 {
    match draw(8) {
        0..=2 => USER_END - draw(USER_SIZE) as u64,
        3..=5 => USER_END - (draw(9) * PAGE_SIZE + of(&[0, 0, 1, 7, 12, 40])) as u64,
        6 => USER_END.wrapping_add(number() as u64),
        _ => number() as u64,
    }
}

pub(crate) fn need() -> Need {
    of(&[Need::Optional, Need::Wanted, Need::Essential])
}

/// Lends `work` a slice. An empty one may dangle.
pub(crate) fn bytes(work: &mut dyn FnMut(&mut [u8])) {
    match len() {
        0 if flag() => work(&mut []),
        len => lend(len, of(&[b'x', 0, 0xff]), work),
    }
}

/// Drops or leaks `value`.
pub(crate) fn end<T>(value: T) {
    if one_in(8) {
        reached(c"mem::forget");
        mem::forget(value);
    }
}

/// Notes that an operation has had an effect, if it `has`.
pub(crate) fn worked(has: bool, name: &'static CStr) {
    if has {
        reached(name);
    }
}
