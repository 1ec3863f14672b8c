// SPDX-License-Identifier: GPL-2.0

//! The hostile core's way to the test: its choices, its buffers and its tally.
//!
//! This is a crate of its own, so that the core needs no `unsafe`.

#![no_std]

use core::{
    ffi::{c_char, CStr},
    slice,
};

mod c {
    extern "C" {
        pub fn choose(below: u64) -> u64;
        pub fn reached(name: *const super::c_char);
        pub fn consume(bytes: *const u8, len: usize);
        pub fn guarded(len: usize) -> *mut u8;
        pub fn guarded_free(bytes: *mut u8);
    }
}

/// Returns a number that is less than `below`. An interrupt may run meanwhile.
pub fn draw(below: usize) -> usize {
    // SAFETY: The function takes any number.
    unsafe { c::choose(below.max(1) as u64) as usize }
}

/// Notes that something has happened. The test fails if one of the names in its source never does.
pub fn reached(name: &'static CStr) {
    // SAFETY: The string is static.
    unsafe { c::reached(name.as_ptr()) }
}

/// Reads every byte, under the sanitiser's eyes.
pub fn consume(bytes: &[u8]) {
    // SAFETY: The function only reads the slice.
    unsafe { c::consume(bytes.as_ptr(), bytes.len()) }
}

/// Lends `work` some bytes that lie against a guard page, and reads them afterwards.
pub fn lend(len: usize, fill: u8, work: &mut dyn FnMut(&mut [u8])) {
    // SAFETY: The bytes are new, are written before they are lent, and are freed afterwards.
    unsafe {
        let start = c::guarded(len);
        start.write_bytes(fill, len);
        work(slice::from_raw_parts_mut(start, len));
        c::consume(start, len);
        c::guarded_free(start);
    }
}
