// SPDX-License-Identifier: GPL-2.0

//! The twin of `../driver/racy.c`, with the same bug on purpose, and a poll that has none.

use kernel::{
    prelude::*,
    uaccess::{UserPtr, UserSlice},
};

const __LOG_PREFIX: &[u8] = b"racy_rust\0";

/// Checks one copy of the length, and uses another. No `unsafe` is needed to get that wrong.
fn greet(from: UserPtr, count: usize) -> Result {
    let mut reader = UserSlice::new(from, count).reader();
    let mut greeting = [0; 16];

    let length = usize::from(reader.clone_reader().read::<u8>()?);
    if length >= greeting.len() || count != 1 + length {
        return Err(EINVAL);
    }
    reader.read_slice(&mut greeting[..count])?;

    pr_info!("{:?}\n", &greeting[1..][..usize::from(greeting[0])]);
    Ok(())
}

fn is_done(flag: UserPtr) -> Result<bool> {
    Ok(UserSlice::new(flag, 4).reader().read_fresh::<u32>()? != 0)
}

/// Returns zero, or an error.
#[no_mangle]
pub extern "C" fn racy_greet(from: UserPtr, count: usize) -> i32 {
    greet(from, count).map_or_else(Error::to_errno, |()| 0)
}

/// Returns whether the flag is set, or an error.
#[no_mangle]
pub extern "C" fn racy_is_done(flag: UserPtr) -> i32 {
    is_done(flag).map_or_else(Error::to_errno, i32::from)
}
