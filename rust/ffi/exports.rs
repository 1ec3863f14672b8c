// SPDX-License-Identifier: GPL-2.0

//! The functions that every kernel calls. `abi.h` says what each is for.

use crate::{
    abi::{self, export},
    task::Current,
    user::{Destination, Written},
};
use core::{ffi::c_char, ptr};
use safefetch::{Counter, Destination as _, Elision, Fetched, Kind, Outer, Scope};

const FAULT: i64 = -(abi::SAFEFETCH_EFAULT as i64);

/// Returns what a scan of `len` bytes has found, or else `missed` if it met no fault.
#[inline(always)]
fn ending(scan: Fetched, len: usize, found: usize, missed: usize) -> Option<i64> {
    match scan.found {
        true => Some(found as i64),
        false => (scan.done == len).then_some(missed as i64),
    }
}

fn iter_flags(elision: Elision) -> u32 {
    match elision {
        Elision::None => 0,
        Elision::Partial => abi::SAFEFETCH_ITER_PARTLY_ELIDED,
        Elision::Whole => abi::SAFEFETCH_ITER_ELIDED,
    }
}

export! {
    fn safefetch_scope_copy(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>) -> usize {
        scope.fetch_left(to, from, Kind::Copy)
    }

    fn safefetch_scope_control(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>) -> usize {
        scope.fetch_left(to, from, Kind::Control)
    }

    fn safefetch_scope_iter(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>) -> usize {
        scope.fetch_left(to, from, Kind::Iter)
    }

    #[cfg(CONFIG_SAFEFETCH_PIN)]
    fn safefetch_scope_pinnable(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>, promise: crate::user::Promise, segment: usize) -> usize {
        scope.fetch_pinnable(to, from, promise, segment)
    }

    fn safefetch_scope_partly_elided(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>) -> usize {
        scope.fetch_left(to, from, Kind::Sparing)
    }

    fn safefetch_scope_fill(to: u64, from: u64, addr: u64, len: usize, scope + irq: Scope<Current>) -> bool {
        scope.fill(to, from, addr, len)
    }

    fn safefetch_scope_word(from: u64, size: usize, scope + irq: Scope<Current>) -> abi::safefetch_word {
        let (value, error) = scope.fetch_word(from, size).map_or((0, FAULT), |word| (word, 0));
        abi::safefetch_word { value, error }
    }

    fn safefetch_scope_strncpy(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>) -> i64 {
        let len = to.wanted();
        let scan = scope.scan(to, from, Kind::String);
        ending(scan, len, scan.done.wrapping_sub(1), len).unwrap_or(FAULT)
    }

    fn safefetch_scope_strnlen(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>) -> i64 {
        let len = to.wanted();
        let scan = scope.scan(to, from, Kind::String);
        ending(scan, len, scan.done, len.wrapping_add(1)).unwrap_or(0)
    }

    fn safefetch_scope_zeros(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>) -> i64 {
        let len = to.wanted();
        ending(scope.scan(to, from, Kind::Zeros), len, 0, 1).unwrap_or(FAULT)
    }

    fn safefetch_scope_elide_one(from: u64, len: usize, scope + irq: Scope<Current>) -> u32 {
        iter_flags(scope.elide_one(from, len))
    }

    // Its frame would slow the hook for a single segment.
    #[inline(never)]
    fn safefetch_scope_elide(segments + n: &[abi::safefetch_bytes], untag: u64, scope + irq: Scope<Current>) -> u32 {
        iter_flags(scope.elide(segments.iter().map(move |s| (s.start as u64 & untag, s.len))))
    }

    fn safefetch_scope_will_write(to: u64, len: usize, scope + irq: Scope<Current>) {
        scope.will_write(to, len);
    }

    fn safefetch_scope_wrote(to: u64, from + n: Written, scope + irq: Scope<Current>) {
        scope.wrote(to, from);
    }

    fn safefetch_scope_close(scope + irq: Scope<Current>) {
        scope.close();
    }

    fn safefetch_scope_exit(scope + irq: Scope<Current>) {
        scope.exit();
    }

    fn safefetch_scope_begin_request(scope + irq: Scope<Current>) -> u32 {
        scope.begin_request().0
    }

    fn safefetch_scope_end_request(outer: u32, scope + irq: Scope<Current>) {
        scope.end_request(Outer(outer));
    }

    fn safefetch_scope_pause(fresh: bool, scope + irq: Scope<Current>) -> bool {
        match fresh {
            true => scope.pause(Counter::SkippedFresh),
            false => scope.pause(Counter::SkippedSuspended),
        }
    }

    fn safefetch_scope_resume(scope + irq: Scope<Current>) {
        scope.resume();
    }

    fn safefetch_scope_set_once(once: bool, scope + irq: Scope<Current>) -> bool {
        scope.set_once(once)
    }

    fn safefetch_counter_name(counter: u32) -> *const c_char {
        Counter::NAMES.get(counter as usize).map_or(ptr::null(), |name| name.as_ptr())
    }
}
