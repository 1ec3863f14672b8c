// SPDX-License-Identifier: GPL-2.0

//! Code that test_translator.py runs both natively and in CBMC.

use core::{
    cmp::Ordering,
    hint::black_box,
    sync::atomic::{compiler_fence, AtomicU32, Ordering::SeqCst},
};

#[derive(Clone, Copy, Default)]
struct Record {
    wide: u64,
    narrow: u16,
    other: u64,
}

enum Shape<'a> {
    Nothing,
    Number(u32),
    Text(&'a [u8]),
}

static NAMES: [&[u8]; 4] = [b"", b"a\\b", b"\"\0\xff; %1", b"}, ["];
static COUNTER: AtomicU32 = AtomicU32::new(7);

/// The two variables swap in each turn, and each loop has two ways out.
fn loops(mut a: u64, mut b: u64) -> u64 {
    'outer: for _ in 0..a % 4 {
        for turn in 0..b % 3 {
            (a, b) = (b, a);
            match a % 5 {
                0 => continue 'outer,
                1 if turn == 1 => break 'outer,
                _ => b ^= turn + 9,
            }
        }
    }
    a ^ b << 1
}

/// The first move ends at the end of the array, where CBMC's own memmove() goes wrong.
fn moves(a: u64, b: u64) -> u64 {
    let mut records = black_box([Record::default(); 3]);
    records[1] = Record {
        wide: a,
        narrow: b as u16,
        other: !b,
    };
    let from = a as usize % 2;
    records.copy_within(from..2, from + 1);
    let mut bytes = black_box((records[2].other ^ records[2].wide).to_le_bytes());
    bytes.copy_within(b as usize % 8.., 0);
    bytes[..a as usize % 5].fill(records[2].narrow as u8);
    u64::from_be_bytes(bytes)
}

#[inline(never)]
fn shape(a: u64) -> Shape<'static> {
    match a % 7 {
        0 | 5 => Shape::Nothing,
        1 => Shape::Number(a as u32),
        2 => Shape::Text(&[]),
        n => Shape::Text(NAMES[n as usize % 4]),
    }
}

fn shapes(a: u64, b: u64) -> u64 {
    match shape(a) {
        Shape::Nothing => 1,
        Shape::Number(n) => n.rotate_left(b as u32).into(),
        Shape::Text(text) => text.iter().fold(2, |sum, &c| sum << 8 | u64::from(c)),
    }
}

#[inline(never)]
fn pair(a: u64, b: u64) -> (u64, bool) {
    match (a as i64).cmp(&(b as i64)) {
        Ordering::Less => a.overflowing_sub(b),
        Ordering::Equal => (a.saturating_add(b), true),
        Ordering::Greater => (((u128::from(a) * 0x1234_5677) >> 60) as u64, false),
    }
}

fn state(a: u64, b: u64) -> u64 {
    let (value, flag) = pair(a, b);
    let before = COUNTER.load(SeqCst);
    compiler_fence(SeqCst);
    COUNTER.store(before.wrapping_add(value as u32), SeqCst);
    value ^ u64::from(before) << u32::from(flag)
}

/// A write must arrive after its pointer has been a number, and has been moved as bytes.
fn pointers(a: u64, b: u64) -> u64 {
    let mut values = [1, 2];
    let address = black_box(values.as_mut_ptr() as usize) + a as usize % 2 * 8;
    let address = usize::from_ne_bytes(black_box(address.to_ne_bytes()));
    // SAFETY: The address is that of an element.
    unsafe { *(address as *mut u64) = b };
    values[0] ^ values[1] << 4
}

pub fn all(a: u64, b: u64) -> [u64; 5] {
    [
        loops(a, b),
        moves(a, b),
        shapes(a, b),
        state(a, b),
        pointers(a, b),
    ]
}
