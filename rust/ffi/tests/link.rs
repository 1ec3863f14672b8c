// SPDX-License-Identifier: GPL-2.0

//! Makes a static library of the FFI crate and a core. Neither may panic.

#![no_std]

extern crate safefetch_ffi;

use core::{ffi::c_char, panic::PanicInfo};

extern "C" {
    fn fail(format: *const c_char, ...) -> !;
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    let (file, line) = info.location().map_or(("", 0), |at| (at.file(), at.line()));
    let format = c"a panic at %.*s:%u".as_ptr();
    // SAFETY: The arguments are those that the format names.
    unsafe { fail(format, file.len() as u32, file.as_ptr(), line) }
}

/// The prebuilt `core` refers to this, though nothing unwinds.
#[no_mangle]
extern "C" fn rust_eh_personality() {}
