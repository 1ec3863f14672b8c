// SPDX-License-Identifier: GPL-2.0

//! [`UserSlice`] for the suites, which are in C.

use kernel::uaccess::{UserPtr, UserSlice};

/// Laid out like `struct safefetch_word`.
#[repr(C)]
pub struct Word {
    value: u64,
    error: i64,
}

impl From<kernel::error::Result<u64>> for Word {
    fn from(result: kernel::error::Result<u64>) -> Self {
        Self {
            value: result.unwrap_or(0),
            error: result.map_or_else(|error| error.to_errno().into(), |_| 0),
        }
    }
}

/// Reads the eight bytes at `from` as one value.
#[no_mangle]
pub extern "C" fn sft_rust_read(from: UserPtr) -> Word {
    UserSlice::new(from, 8).reader().read::<u64>().into()
}

/// Reads the eight bytes at `from` as a slice.
#[no_mangle]
pub extern "C" fn sft_rust_read_slice(from: UserPtr) -> Word {
    let mut bytes = [0; 8];
    let result = UserSlice::new(from, 8).reader().read_slice(&mut bytes);
    result.map(|()| u64::from_ne_bytes(bytes)).into()
}

/// Reads the eight bytes at `from` from live memory.
#[no_mangle]
pub extern "C" fn sft_rust_read_fresh(from: UserPtr) -> Word {
    UserSlice::new(from, 8).reader().read_fresh::<u64>().into()
}

/// Writes `value` at `to`, and returns whether that succeeded.
#[no_mangle]
pub extern "C" fn sft_rust_write(to: UserPtr, value: u64) -> bool {
    UserSlice::new(to, 8).writer().write(&value).is_ok()
}
