// SPDX-License-Identifier: GPL-2.0

//! Which bytes have been written, in buffers of any size.
//!
//! The checker picks one byte to watch, and tries every choice. So what holds for that byte holds
//! for all of them, and no proof needs a loop over a buffer.

use core::ptr;
use prover::{allocate, any, assume, is_live, offset, same_object};

/// What the byte holds at first. Rust's own stores show by changing it.
const BLANK: u8 = 0xaa;

static mut WATCHED: *mut u8 = ptr::null_mut();
static mut WRITTEN: bool = false;

/// Returns a new object, of which only the first `done` bytes have been written.
pub(crate) fn buffer(size: usize, done: usize) -> *mut u8 {
    let (start, index) = (allocate(size), any::<usize>());
    assume(done <= size);
    // SAFETY: There is one thread, and the byte lies in the object.
    unsafe {
        if WATCHED.is_null() && index < size {
            WATCHED = start.add(index);
            (*WATCHED, WRITTEN) = (BLANK, index < done);
        }
    }
    start
}

/// Returns null, or an object that has not been written.
pub(crate) fn buffer_or_null(size: usize) -> *mut u8 {
    match any() {
        true => buffer(size, 0),
        false => ptr::null_mut(),
    }
}

/// Returns how far the watched byte lies into these, if it is one of them.
pub(crate) fn index(start: *const u8, len: usize) -> Option<usize> {
    // SAFETY: There is one thread.
    let watched = unsafe { WATCHED };
    let index = offset(watched).wrapping_sub(offset(start));
    (!watched.is_null() & same_object(watched, start) & (index < len)).then_some(index)
}

/// Returns the value of the watched byte, if there is one and it has been written.
pub(crate) fn value() -> Option<u8> {
    // SAFETY: There is one thread, and the checker reports a byte that has been freed.
    unsafe { Some(*WATCHED.as_ref()?).filter(|&byte| WRITTEN || byte != BLANK) }
}

/// Writes `byte(index)` at each index.
pub(crate) fn write(start: *mut u8, len: usize, byte: impl FnOnce(usize) -> u8) {
    if let Some(index) = index(start, len) {
        // SAFETY: As in `value`.
        unsafe { (*WATCHED, WRITTEN) = (byte(index), true) };
    }
}

/// Returns whether these bytes are alive, and all have been written.
pub(crate) fn is_written(start: *const u8, len: usize) -> bool {
    is_live(start, len) && (index(start, len).is_none() || value().is_some())
}

/// Returns whether none of these bytes has been written.
pub(crate) fn is_blank(start: *const u8, len: usize) -> bool {
    index(start, len).is_none() || value().is_none()
}
