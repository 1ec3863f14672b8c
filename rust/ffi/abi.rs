// SPDX-License-Identifier: GPL-2.0

//! The way in which a function is exported to C.

use core::{marker::PhantomData, slice};

/// Ties a value to one call of an export, and to the task and the context of that call.
///
/// It is neither `Send` nor `Sync`, and `'a` can be neither stretched nor shrunk.
pub(crate) type Frame<'a> = PhantomData<*mut &'a ()>;

/// A type that an export can take.
pub(crate) trait FromC {
    /// What the header declares, before any `size_t` that goes with it.
    type Raw;

    /// The same type, for a value that lives no longer than `'a`.
    type Within<'a>;

    /// Trusts `raw` and `size`, for as long as `frame` lives.
    ///
    /// # Safety
    ///
    /// They must be what `abi.h` says for that long.
    unsafe fn from_c(raw: Self::Raw, size: usize, frame: &()) -> Self::Within<'_>;
}

macro_rules! numbers {
    ($($type:ty),+) => {
        $(impl FromC for $type {
            type Raw = Self;
            type Within<'a> = Self;

            /// # Safety
            ///
            /// Any value will do.
            unsafe fn from_c(raw: Self, _: usize, (): &()) -> Self {
                raw
            }
        })+
    };
}

numbers!(bool, u32, u64, usize);

impl<T: 'static> FromC for &[T] {
    type Raw = *const T;
    type Within<'a> = &'a [T];

    /// # Safety
    ///
    /// `first` must point to `count` values that do not change, even if that is zero.
    unsafe fn from_c(first: Self::Raw, count: usize, (): &()) -> &[T] {
        // SAFETY: The caller vouches for the array, for as long as the frame lives.
        unsafe { slice::from_raw_parts(first, count) }
    }
}

/// Exports safe functions to C. Each fails to compile unless the header declares it with that type.
///
/// `a + b: T` is a value that C passes as a pointer and a `size_t`.
macro_rules! export {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($($arg:ident $(+ $size:ident)?: $type:ty),*) $(-> $output:ty)? $body:block
    )+) => {$(
        $(#[$attribute])*
        ///
        /// # Safety
        ///
        /// Each argument must be what `abi.h` says, until this returns.
        #[no_mangle]
        unsafe extern "C" fn $name(
            $($arg: <$type as $crate::abi::FromC>::Raw $(, $size: usize)?),*
        ) $(-> $output)? {
            const _: () = {
                let _ = [$name, $crate::bindings::$name];
            };
            let frame = ();
            // SAFETY: The caller vouches for the argument until this returns, and the result
            // borrows `frame`, which ends then.
            $(let $arg = unsafe { <$type as $crate::abi::FromC>::from_c($arg, 0 $(| $size)?, &frame) };)*
            $body
        }
    )+};
}

pub(crate) use export;
