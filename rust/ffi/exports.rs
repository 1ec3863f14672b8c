// SPDX-License-Identifier: GPL-2.0

//! The functions that C calls.
//!
//! A *held* cache is one that came from [`safefetch_cache_new`], has not been freed, and that
//! nothing else uses until the call returns.

use crate::{
    abi,
    memory::{Block, Kernel},
    tag::Tag,
    user::{Destination, Written},
    Cache,
};
use core::{ffi::c_void, ptr, slice};
use safefetch::{Class, Events, Kind, Outcome, Platform, Pool, Request};

abi::check_exports!(
    safefetch_cache_new as unsafe extern "C" fn(_) -> _,
    safefetch_cache_free,
    safefetch_cache_release,
    safefetch_cache_fetch,
    safefetch_cache_write,
    safefetch_cache_can_elide
);

// This is all the memory that a thread keeps between system calls.
#[cfg(not(CONFIG_SAFEFETCH_ABLATIONS))]
const _: () = assert!(core::mem::size_of::<Cache>() <= safefetch::PAGE_SIZE);

/// Allocates a cache on behalf of data of the given class, or returns null.
#[no_mangle]
extern "C" fn safefetch_cache_new(class: abi::safefetch_class) -> *mut abi::safefetch_cache {
    // As a constant it is copied from read-only data, and never passes through the stack.
    const EMPTY: Cache = Cache::new(Kernel);

    let class = match class {
        abi::SAFEFETCH_CLASS_ITER => Class::Iter,
        _ => Class::Control,
    };
    let block = Kernel.allocate(Pool::Meta, class, 1, || EMPTY);
    block.map_or(ptr::null_mut(), |block| block.into_raw().cast())
}

/// Frees a cache and all that it holds.
///
/// # Safety
///
/// `cache` must be null or held, and must not be used again.
#[no_mangle]
unsafe extern "C" fn safefetch_cache_free(cache: *mut abi::safefetch_cache) {
    if let Some(cache) = ptr::NonNull::new(cache.cast::<Cache>()) {
        // SAFETY: A held cache is a block of one that `safefetch_cache_new` gave up.
        drop(unsafe { Block::from_raw(cache) });
    }
}

/// Ends the scope, and returns how many bytes it had allocated or pinned. If `configure` is set,
/// `limits` apply from now on.
///
/// # Safety
///
/// `cache` must be held.
#[no_mangle]
unsafe extern "C" fn safefetch_cache_release(
    cache: *mut abi::safefetch_cache,
    configure: bool,
    limits: abi::safefetch_limits,
) -> usize {
    // SAFETY: A held cache is valid, and this is the only reference to it.
    let cache = unsafe { &mut *cache.cast::<Cache>() };
    let held = cache.release(configure.then(|| limits.into()));
    if cfg!(CONFIG_SAFEFETCH_MONITOR) && configure {
        cache.hold_peek_room(limits.peek_room);
    }
    held
}

/// Fetches `n` bytes at `from` into `to`.
///
/// # Safety
///
/// - `cache` must be held.
/// - Unless `how` has `SAFEFETCH_HOW_DISCARD`, `to` must be valid for writes of `n` bytes and be no
///   part of any cache.
/// - Unless `pin_segment` is zero, a whole page that this call fills must not be written again
///   while there is a reference to it.
#[no_mangle]
unsafe extern "C" fn safefetch_cache_fetch(
    cache: *mut abi::safefetch_cache,
    to: *mut c_void,
    from: u64,
    n: usize,
    how: u32,
    pin_segment: usize,
    tag: u32,
) -> abi::safefetch_result {
    // SAFETY: A held cache is valid, and this is the only reference to it.
    let cache = unsafe { &mut *cache.cast::<Cache>() };
    let tag = Tag::new(tag);
    let has = |flag: u32| how & flag != 0;
    // INVARIANT: The caller vouches for `n` bytes, unless there is no destination.
    let mut io = Destination {
        to,
        len: if has(abi::SAFEFETCH_HOW_DISCARD) {
            0
        } else {
            n
        },
        pinnable: pin_segment != 0,
        tag,
    };
    let request = Request {
        addr: from,
        len: n,
        kind: match how & abi::SAFEFETCH_KIND_MASK {
            abi::SAFEFETCH_KIND_COPY => Kind::Copy,
            abi::SAFEFETCH_KIND_ITER => Kind::Iter,
            abi::SAFEFETCH_KIND_STRING => Kind::String,
            abi::SAFEFETCH_KIND_ZEROS => Kind::Zeros,
            _ => Kind::Control,
        },
        once: has(abi::SAFEFETCH_HOW_ONCE),
        tag,
    };

    let outcome = if has(abi::SAFEFETCH_HOW_TRY) {
        let outcome = match has(abi::SAFEFETCH_HOW_FIRST) {
            true => cache.try_first_fetch(&mut io, request),
            false => cache.try_fetch(&mut io, request),
        };
        outcome.unwrap_or(Outcome {
            done: 0,
            events: Events::NONE,
        })
    } else {
        if has(abi::SAFEFETCH_HOW_FIRST) {
            cache.begin();
        }
        if cfg!(CONFIG_SAFEFETCH_MONITOR) && has(abi::SAFEFETCH_HOW_PEEK) {
            cache.peek(io, request)
        } else if cfg!(CONFIG_SAFEFETCH_PIN) && pin_segment != 0 {
            cache.fetch_pinnable(io, request, pin_segment)
        } else {
            cache.fetch(io, request)
        }
    };
    abi::safefetch_result {
        done: outcome.done,
        events: outcome.events.bits().into(),
    }
}

/// Applies a write of `n` bytes at the user address `to`, and returns the events.
///
/// # Safety
///
/// - `cache` must be held.
/// - `from` must be null, for zeros, or be valid for reads of `n` bytes and be no part of any
///   cache's own buffers.
#[no_mangle]
unsafe extern "C" fn safefetch_cache_write(
    cache: *mut abi::safefetch_cache,
    to: u64,
    from: *const c_void,
    n: usize,
) -> u32 {
    // SAFETY: A held cache is valid, and this is the only reference to it.
    let cache = unsafe { &mut *cache.cast::<Cache>() };
    // INVARIANT: The caller vouches for `from`.
    cache.write(to, n, Written { from, len: n }).bits()
}

/// Returns whether the segments overlap neither each other nor the cache.
///
/// # Safety
///
/// - `cache` must be held.
/// - `segments` must point to `count` values that do not change during the call, even if `count`
///   is zero.
#[no_mangle]
unsafe extern "C" fn safefetch_cache_can_elide(
    cache: *mut abi::safefetch_cache,
    how: u32,
    segments: *const abi::safefetch_segment,
    count: usize,
    untag_mask: u64,
) -> bool {
    // SAFETY: A held cache is valid, and this is the only reference to it.
    let cache = unsafe { &mut *cache.cast::<Cache>() };
    // SAFETY: The caller vouches for the array.
    let segments = unsafe { slice::from_raw_parts(segments, count) };
    if how & abi::SAFEFETCH_HOW_FIRST != 0 {
        cache.begin();
    }
    cache.can_elide(segments.iter().map(|s| (s.addr & untag_mask, s.len)))
}
