// SPDX-License-Identifier: GPL-2.0

//! `Space` and `Bytes`. Each starts as a whole object, so that no byte beside it is alive.

use super::*;
use crate::proof as watch;
use prover::{any, bytes, check, cover, is_live};

pub(crate) fn any_space() -> Space<'static> {
    let len = any();
    // SAFETY: The object is new.
    unsafe { Space::from_c(watch::buffer_or_null(len).cast(), len, &()) }
}

/// Returns whether `part` is valid, and has the bytes of `start` from `skipped` on.
fn lies_at(part: &Space<'_>, start: *mut c_void, skipped: usize) -> bool {
    match start.is_null() {
        true => part.start.is_null(),
        false if part.len == 0 => true,
        false => {
            part.start == start.wrapping_byte_add(skipped) && is_live(part.start.cast(), part.len)
        }
    }
}

#[no_mangle]
extern "C" fn space() {
    let mut space = any_space();
    let (start, len, n) = (space.start(), space.len(), any::<usize>());
    match any::<u8>() {
        0 => {
            let first = space.first(n);
            check!(lies_at(&first, start, 0) && first.len == n.min(len));
        }
        1 => {
            space.skip(n);
            check!(lies_at(&space, start, n) && space.len == len.saturating_sub(n));
            cover!(n > 1 << 63 && !start.is_null(), "a skip that wraps around");
        }
        _ => {
            let from = bytes();
            space.put(from);
            if let Some(index) = watch::index(start.cast(), len) {
                check!(watch::value() == from.get(index).copied());
                cover!(index > 1 << 32 && index < from.len(), "a long put");
            }
        }
    }
}

#[no_mangle]
extern "C" fn source() {
    let (len, skipped, into) = (any(), any::<usize>(), bytes());
    let start = match any() {
        true => watch::buffer(len, len),
        false => ptr::null_mut(),
    };
    // SAFETY: The object is new, and has been written.
    let from = unsafe { Bytes::from_c(start.cast(), len, &()) };
    let (index, len) = (any::<usize>(), from.len());
    let before = into.get(index).copied();
    from.get(skipped, into);
    if index >= len.saturating_sub(skipped) {
        check!(into.get(index).copied() == before);
    } else if start.is_null() && index < into.len() {
        check!(into[index] == 0);
        cover!(index > 1 << 32, "many zeros");
    }
    cover!(!start.is_null() && skipped > len, "a read beyond the end");
}
