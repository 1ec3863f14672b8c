// SPDX-License-Identifier: GPL-2.0

//! What a harness in Rust can ask of the model checker. `llvm.h` defines the C side.

#![no_std]

extern "C" {
    fn prover_any() -> u64;
    fn prover_assume(condition: bool);
    fn prover_allocate(size: usize) -> *mut u8;
    fn prover_free(start: *mut u8);
    fn prover_is_live(start: *const u8, len: usize) -> bool;
    fn prover_offset(pointer: *const u8) -> usize;
    fn prover_size(pointer: *const u8) -> usize;
    fn prover_same_object(one: *const u8, other: *const u8) -> bool;
}

/// No object is larger, since the checker keeps an object's identity in a pointer's top bits.
pub const MAX_OBJECT: usize = 1 << 40;

/// A type of which the checker can try every value.
pub trait Any {
    fn any() -> Self;
}

macro_rules! numbers {
    ($($type:ty),+) => {
        $(impl Any for $type {
            fn any() -> Self {
                // SAFETY: The function has no precondition.
                unsafe { prover_any() as Self }
            }
        })+
    };
}

numbers!(u8, u16, u32, u64, usize, i32, i64);

impl Any for bool {
    fn any() -> Self {
        u8::any() & 1 == 1
    }
}

impl<T: Any> Any for Option<T> {
    fn any() -> Self {
        bool::any().then(T::any)
    }
}

impl<T: Any, const N: usize> Any for [T; N] {
    fn any() -> Self {
        core::array::from_fn(|_| T::any())
    }
}

pub fn any<T: Any>() -> T {
    T::any()
}

/// Leaves out the executions in which `condition` is false.
pub fn assume(condition: bool) {
    // SAFETY: The function has no precondition.
    unsafe { prover_assume(condition) }
}

/// Returns a new object of `size` arbitrary bytes, and assumes that it is not too large.
pub fn allocate(size: usize) -> *mut u8 {
    assume(size <= MAX_OBJECT);
    // SAFETY: The function has no other precondition.
    unsafe { prover_allocate(size) }
}

/// Returns a slice of any length, which is a whole object. An empty one may dangle.
pub fn bytes() -> &'static mut [u8] {
    match any() {
        None => &mut [],
        // SAFETY: The object is new, and nothing else has its address.
        Some(len) => unsafe { core::slice::from_raw_parts_mut(allocate(len), len) },
    }
}

/// Fails unless `start` is the start of a live object from [`allocate`].
pub fn free(start: *mut u8) {
    // SAFETY: The checker reports a bad argument, and any later use of the object.
    unsafe { prover_free(start) }
}

/// Returns whether all `len` bytes lie in the live object that `start` points into.
///
/// This is only for checking that they do: it is false in some execution if they do not.
pub fn is_live(start: *const u8, len: usize) -> bool {
    // SAFETY: The function reads no memory.
    len == 0 || len <= MAX_OBJECT && unsafe { prover_is_live(start, len) }
}

/// Returns how far `pointer` lies into its object.
pub fn offset(pointer: *const u8) -> usize {
    // SAFETY: The function reads no memory.
    unsafe { prover_offset(pointer) }
}

/// Returns the size of the whole object that `pointer` points into.
pub fn size(pointer: *const u8) -> usize {
    // SAFETY: The function reads no memory.
    unsafe { prover_size(pointer) }
}

pub fn same_object(one: *const u8, other: *const u8) -> bool {
    // SAFETY: The function reads no memory.
    unsafe { prover_same_object(one, other) }
}

/// The text travels as the name of a function, so the optimiser cannot merge two properties.
#[doc(hidden)]
#[macro_export]
macro_rules! property {
    ($condition:expr, $($text:expr),+) => {{
        extern "C" {
            #[link_name = concat!($($text),+)]
            fn property(condition: bool);
        }
        let condition: bool = $condition;
        // SAFETY: The translator turns the call into an assertion.
        unsafe { property(condition) }
    }};
}

/// `condition` must be true in every execution that gets here.
#[macro_export]
macro_rules! check {
    ($condition:expr) => {
        $crate::property!($condition, "check: ", file!(), ":", line!())
    };
}

/// `condition` must be true in some execution that gets here.
#[macro_export]
macro_rules! cover {
    ($condition:expr, $label:expr) => {
        $crate::property!($condition, "cover: ", $label)
    };
}
