// SPDX-License-Identifier: GPL-2.0

//! The C helpers, as the contracts that `abi.h` states.
//!
//! Each checks what it asks of its caller, and then does anything that it is allowed to.

use super::*;
use crate::proof as watch;
use core::{
    ffi::{c_char, c_int, c_void},
    mem, ptr,
};
use prover::{allocate, any, assume, check, free, is_live, offset, size};

pub(crate) const PAGE: usize = SAFEFETCH_PAGE_SIZE as usize;

/// How many allocations, frozen pages and pins Rust holds.
static mut HELD: usize = 0;
static mut PINNED: *const c_void = ptr::null();

#[no_mangle]
// SAFETY: Every field is a number.
pub(crate) static mut safefetch_params: safefetch_config = unsafe { mem::zeroed() };

pub(crate) fn held() -> usize {
    // SAFETY: There is one thread.
    unsafe { HELD }
}

/// Returns an object that Rust must give back, of which `done` bytes have been written.
pub(crate) fn hand_over(size: usize, done: usize) -> *mut u8 {
    // SAFETY: There is one thread.
    unsafe { HELD += 1 };
    watch::buffer(size, done)
}

fn take_back(start: *mut u8) {
    // SAFETY: There is one thread.
    unsafe { HELD -= 1 };
    free(start);
}

/// Hides a size from CBMC, which would otherwise keep a variable for each bit of the object.
pub(crate) fn opaque(size: usize) -> usize {
    let hidden = any();
    assume(hidden == size);
    hidden
}

pub(crate) fn frozen_page() -> *mut c_void {
    hand_over(opaque(PAGE), PAGE).cast()
}

/// Returns whether the last byte of the object is a NUL.
pub(crate) fn is_string(text: *const c_char) -> bool {
    let len = size(text.cast()) - offset(text.cast());
    // SAFETY: The checker reports a bad pointer.
    unsafe { *text.add(len - 1) == 0 }
}

/// A read may also write beyond what it says has arrived.
fn read(to: *mut c_void, n: usize, also: *mut c_void) -> usize {
    let (arrived, written, byte): (usize, usize, u8) = (any(), any(), any());
    assume(arrived <= written && written <= n);
    check!(is_live(to.cast(), n));
    watch::write(to.cast(), written, |_| byte);
    if !also.is_null() {
        check!(is_live(also.cast(), n));
        watch::write(also.cast(), written, |_| byte);
    }
    arrived
}

fn copy(to: *mut c_void, from: *const c_void, n: usize) {
    check!(is_live(to.cast(), n));
    check!(watch::is_written(from.cast(), n));
    // SAFETY: The index is less than `n`.
    watch::write(to.cast(), n, |i| unsafe { *from.cast::<u8>().add(i) });
}

/// Defines functions, each of which must have the type that the header declares.
macro_rules! contracts {
    ($(fn $name:ident($($arg:tt: $type:ty),*) $(-> $output:ty)? $body:block)+) => {$(
        #[no_mangle]
        pub(crate) unsafe extern "C" fn $name($($arg: $type),*) $(-> $output)? {
            let _ = [$name, super::$name];
            $body
        }
    )+};
}

contracts! {
    fn safefetch_read_user(to: *mut c_void, _: u64, n: usize, also: *mut c_void) -> usize {
        read(to, n, also)
    }

    fn safefetch_read_string(to: *mut c_void, _: u64, n: usize, also: *mut c_void) -> usize {
        read(to, n, also)
    }

    fn safefetch_differs(bytes: *const c_void, _: u64, n: usize) -> c_int {
        check!(watch::is_written(bytes.cast(), n));
        any()
    }

    fn safefetch_copy(to: *mut c_void, from: *const c_void, n: usize) {
        copy(to, from, n);
    }

    fn safefetch_alloc(_: bool, _: safefetch_need, size: usize) -> *mut c_void {
        // The allocator's answer to a size of zero is not null, and it warns of a huge one.
        check!(size != 0 && size <= i32::MAX as usize);
        if any() { hand_over(size, 0).cast() } else { ptr::null_mut() }
    }

    fn safefetch_free(block: *mut c_void, total: usize, used: usize) {
        let block = block.cast::<u8>();
        check!(total == size(block) && used <= total);
        check!(watch::index(block, used).is_some() || watch::is_blank(block, total));
        take_back(block);
    }

    fn safefetch_pin(page: *const c_void) -> safefetch_bytes {
        check!(is_live(page.cast(), 1));
        let mut start = ptr::null_mut();
        if any() && offset(page.cast()) % PAGE == 0 {
            (HELD, PINNED, start) = (HELD + 1, page, allocate(1).cast());
        }
        safefetch_bytes { start, len: any() }
    }

    fn safefetch_unpin(page: *const c_void) {
        check!(!page.is_null() && page == PINNED);
        (HELD, PINNED) = (HELD - 1, ptr::null());
    }

    fn safefetch_read_page(to: *mut c_void, from: *const c_void, n: usize) -> bool {
        check!(is_live(from.cast(), 1) && n <= PAGE - offset(from.cast()) % PAGE);
        let whole = any();
        check!(is_live(to.cast(), n));
        copy(to, from, if whole { n } else { n.min(any()) });
        whole
    }

    fn safefetch_freeze(pages: *mut *mut c_void, n: usize, _: u64) -> safefetch_frozen {
        let mut held = 0;
        for index in 0..n {
            if any() {
                (*pages.add(index), held) = (frozen_page(), held + PAGE);
            }
        }
        safefetch_frozen { held, declined: any() }
    }

    fn safefetch_maps(_: u64, _: *const c_void) -> bool {
        any()
    }

    fn safefetch_write_frozen(page: *mut c_void, at: usize, from: *const c_void, n: usize) -> *mut c_void {
        check!(offset(page.cast()) == 0 && is_live(page.cast(), PAGE));
        check!(at <= PAGE && n <= PAGE - at && watch::is_written(from.cast(), n));
        match any::<u8>() {
            0 => ptr::null_mut(),
            1 => page,
            _ => {
                take_back(page.cast());
                frozen_page()
            }
        }
    }

    fn safefetch_release(pages: *const *mut c_void, n: usize, _: u64) {
        for index in 0..n {
            let page = (*pages.add(index)).cast::<u8>();
            if !page.is_null() {
                check!(is_live(page, 1));
                take_back(page.sub(offset(page)));
            }
        }
    }

    fn safefetch_charge(_: i64) -> safefetch_usage {
        safefetch_usage { user: any(), total: any(), ram: any(), spare: any() }
    }

    fn safefetch_call_is_exempt() -> bool {
        any()
    }

    fn safefetch_hash_key() -> *const u64 {
        let size = SAFEFETCH_KEY_WORDS as usize * 8;
        if any() { watch::buffer(opaque(size), size).cast() } else { ptr::null() }
    }

    fn safefetch_notice(refusal: *const c_char, _: u64, _: usize) {
        check!(refusal.is_null() || is_string(refusal));
    }

    fn safefetch_count(_: safefetch_stat, _: usize) {}

    fn safefetch_profile(_: safefetch_metric, _: usize) {}

    fn safefetch_detect_tag() -> u32 {
        any()
    }

    fn safefetch_fetched_again(overlap: *const safefetch_overlap, bytes: *const u8) {
        check!(bytes.is_null() || watch::is_written(bytes, (*overlap).len));
    }
}
