// SPDX-License-Identifier: GPL-2.0

//! `Block` and `Buffer`.

use super::*;
use crate::{
    bindings::proof::{hand_over, held},
    proof as watch,
    user::proof::any_address,
};
use core::cell::Cell;
use prover::{any, assume, check, cover, offset, size};

/// Counts the values that are alive.
struct Counted<'a>(&'a Cell<usize>);

impl<'a> Counted<'a> {
    fn new(alive: &'a Cell<usize>) -> Self {
        alive.set(alive.get() + 1);
        Self(alive)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

fn is_whole<T: ?Sized>(value: &T) -> bool {
    let start = (value as *const T).cast();
    offset(start) == 0 && size(start) == size_of_val(value)
}

#[no_mangle]
extern "C" fn allocation() {
    #[repr(align(16))]
    struct Aligned(u8);

    let len = any();
    check!(Block::<[MaybeUninit<Aligned>]>::allocate(any(), any(), len).is_none());
    check!(Block::<[MaybeUninit<()>]>::allocate(any(), any(), len).is_none());
    if let Some(block) = Block::<[MaybeUninit<[u64; 3]>]>::allocate(any(), any(), len) {
        check!(block.0.len() == len && len.checked_mul(24) == Some(size(block.0.as_ptr().cast())));
        cover!(len > 1 << 26, "a long array");
    }
}

fn array<const LEN: usize>(alive: &Cell<usize>) {
    if let Some(mut block) = Block::array(any(), LEN, || Counted::new(alive)) {
        check!(is_whole(&*block) && block.len() == LEN && alive.get() == LEN);
        block[LEN - 1] = Counted::new(alive);
        cover!(LEN == 3, "the longest array");
    }
}

#[no_mangle]
extern "C" fn block() {
    let alive = Cell::new(0);
    match any::<u8>() {
        1 => array::<1>(&alive),
        2 => array::<2>(&alive),
        3 => array::<3>(&alive),
        _ => {
            if let Some(mut block) = Block::new(any(), || Counted::new(&alive)) {
                check!(is_whole(&*block) && alive.get() == 1);
                *block = Counted::new(&alive);
                cover!(true, "a value");
            }
        }
    }
    check!(alive.get() == 0 && held() == 0);
}

fn any_buffer() -> Buffer {
    let (capacity, len): (usize, usize) = (any(), any());
    assume(capacity != 0 && capacity <= i32::MAX as usize);
    let start = NonNull::new(hand_over(capacity, len)).unwrap();
    let written = ManuallyDrop::new(Block(NonNull::slice_from_raw_parts(start, len)));
    Buffer { written, capacity }
}

#[no_mangle]
extern "C" fn buffer() {
    let mut buffer = match any() {
        true => any_buffer(),
        false => match Buffer::new(any(), any()) {
            Some(buffer) => buffer,
            None => return,
        },
    };
    if any() {
        let (before, len) = (buffer.len(), any::<usize>());
        let arrived = buffer.append(len, any::<bool>().then(any_address));
        check!(buffer.len() >= before && arrived <= len);
        cover!(
            arrived > 0 && arrived < len && buffer.len() < buffer.capacity,
            "a fault"
        );
    }
    let (start, len) = (buffer.as_mut_ptr(), buffer.len());
    check!(offset(start) == 0 && size(start) == buffer.capacity && len <= buffer.capacity);
    if let Some(index) = watch::index(start, buffer.capacity) {
        check!(watch::value().is_some() == (index < len));
    }
    drop(buffer);
    check!(held() == 0);
}
