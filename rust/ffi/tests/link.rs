// SPDX-License-Identifier: GPL-2.0

//! Makes a static library of the FFI crate and `std`, whose panic handler aborts the test.

extern crate safefetch_ffi;
