// SPDX-License-Identifier: GPL-2.0

//! The generated bindings, and the way in which a function is exported to C.

use safefetch::gate;

#[allow(
    clippy::all,
    clippy::undocumented_unsafe_blocks,
    dead_code,
    missing_docs,
    non_camel_case_types,
    unreachable_pub
)]
mod generated {
    include!(env!("SAFEFETCH_BINDINGS"));
}

pub(crate) use generated::*;

const _: () = {
    assert!(gate::OPEN == SAFEFETCH_OPEN && gate::FILLED == SAFEFETCH_FILLED);
    assert!(gate::CAREFUL == SAFEFETCH_ANNOUNCE && gate::REFUSED == SAFEFETCH_REFUSED);
    assert!(safefetch::MAX_BUFFER == SAFEFETCH_MAX_BUFFER as usize);
    assert!(safefetch::PAGE_SIZE == SAFEFETCH_PAGE_SIZE as usize);
    assert!(safefetch::LIST_CAPACITY >= SAFEFETCH_LIST_CAPACITY as usize);
    assert!(safefetch::KEY_WORDS == SAFEFETCH_KEY_WORDS as usize);
    assert!(safefetch::Counter::NAMES.len() == SAFEFETCH_NR_COUNTERS as usize);
};

/// A type that an export can take. Its fields are private, so only C can make a value of it.
pub(crate) trait FromC {
    /// What the header declares, before any `size_t` that goes with it.
    type Raw;

    /// Trusts `raw` and `size`.
    ///
    /// # Safety
    ///
    /// They must be what `abi.h` says until the export returns, and the result must not outlive that.
    unsafe fn from_c(raw: Self::Raw, size: usize) -> Self;
}

macro_rules! plain {
    ($($type:ty),+) => {
        $(impl FromC for $type {
            type Raw = Self;

            /// # Safety
            ///
            /// Any value will do.
            #[inline(always)]
            unsafe fn from_c(raw: Self, _: usize) -> Self {
                raw
            }
        })+
    };
}

plain!(bool, u32, u64, usize);

/// Exports safe functions to C. Each fails to compile unless the header declares it with that type.
///
/// `a + b: T` is a value that C passes as a pointer and a `size_t`.
macro_rules! export {
    ($($(#[$attribute:meta])* fn $name:ident($($arg:ident $(+ $size:ident)?: $type:ty),*) $(-> $output:ty)? $body:block)+) => {$(
        $(#[$attribute])*
        ///
        /// # Safety
        ///
        /// Each argument must be what `abi.h` says, until this returns.
        #[no_mangle]
        unsafe extern "C" fn $name($($arg: <$type as $crate::abi::FromC>::Raw $(, $size: usize)?),*) $(-> $output)? {
            const _: () = {
                let _ = [$name, $crate::abi::$name];
            };
            // SAFETY: The caller vouches for the argument. No static can hold it, as it is not
            // `Send`, and the core keeps nothing of it in a workspace.
            $(let $arg = unsafe { <$type as $crate::abi::FromC>::from_c($arg, 0 $(| $size)?) };)*
            $body
        }
    )+};
}

pub(crate) use export;
