// SPDX-License-Identifier: GPL-2.0

//! The rest of the kernel. Each of these functions can be called in any context.

use crate::bindings::{self, safefetch_usage};
use core::{
    arch::asm,
    ffi::CStr,
    mem::size_of,
    ptr,
    sync::atomic::{AtomicU32, Ordering::Acquire},
};

/// The secret for fingerprints.
pub(crate) type Key = [u64; bindings::SAFEFETCH_KEY_WORDS as usize];

pub(crate) const PARAMS: usize = size_of::<bindings::safefetch_config>() / size_of::<u32>();

extern "C" {
    /// Every field of `struct safefetch_config` is a `u32`.
    static safefetch_params: [AtomicU32; PARAMS];
}

pub(crate) fn param(index: usize) -> u32 {
    // SAFETY: The structure has the layout of the array, and C writes each field with one store.
    let params = unsafe { &safefetch_params };
    params.get(index).map_or(0, |param| param.load(Acquire))
}

pub(crate) fn call_is_exempt() -> bool {
    // SAFETY: The helper only reads the current task and a static bitmap.
    unsafe { bindings::safefetch_call_is_exempt() }
}

pub(crate) fn charge(bytes: i64) -> safefetch_usage {
    // SAFETY: The helper keeps its reference to the user right for any sequence of amounts, and
    // does nothing where it could interrupt itself.
    unsafe { bindings::safefetch_charge(bytes) }
}

pub(crate) fn key() -> Option<&'static Key> {
    // SAFETY: The helper does nothing where it cannot take its lock.
    let key = unsafe { bindings::safefetch_hash_key() };
    // SAFETY: The result is null, or a whole key that is static and never changes again.
    unsafe { key.cast::<Key>().as_ref() }
}

/// Returns `value`, about which the compiler then knows nothing.
pub(crate) fn hide(mut value: u64) -> u64 {
    // SAFETY: There is no instruction.
    unsafe { asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}

pub(crate) fn count(_stat: bindings::safefetch_stat, _amount: usize) {
    #[cfg(CONFIG_SAFEFETCH_STATS)]
    // SAFETY: The helper checks the index, and takes no lock.
    unsafe {
        bindings::safefetch_count(_stat, _amount)
    };
}

/// Tells the administrator of a refusal, of `len` replayed bytes that had changed, or else of a
/// bug.
pub(crate) fn notice(refusal: Option<&'static CStr>, addr: u64, len: usize) {
    let refusal = refusal.map_or(ptr::null(), CStr::as_ptr).cast();
    // SAFETY: The helper takes null or a string, and is silent where it cannot take a lock.
    unsafe { bindings::safefetch_notice(refusal, addr, len) };
}

#[cfg(CONFIG_SAFEFETCH_DETECT)]
pub(crate) fn detect_tag() -> u32 {
    // SAFETY: The helper does nothing where it cannot take its locks.
    unsafe { bindings::safefetch_detect_tag() }
}

/// Reports `overlap`, whose cached bytes the detector compares with user memory if they are given.
#[cfg(CONFIG_SAFEFETCH_DETECT)]
pub(crate) fn fetched_again(
    _: crate::user::User<'_>,
    mut overlap: bindings::safefetch_overlap,
    bytes: Option<&[u8]>,
) {
    overlap.len = bytes.map_or(overlap.len, <[u8]>::len);
    let bytes = bytes.map_or(ptr::null(), <[u8]>::as_ptr);
    // SAFETY: User memory may be read, and `bytes` is null or has `overlap.len` bytes. The helper
    // checks the tags, and does nothing where it cannot take its locks.
    unsafe { bindings::safefetch_fetched_again(&overlap, bytes) };
}

#[cfg(CONFIG_SAFEFETCH_PROFILE)]
pub(crate) fn profile(metric: bindings::safefetch_metric, value: usize) {
    // SAFETY: The helper checks the index, and takes no lock.
    unsafe { bindings::safefetch_profile(metric, value) };
}
