// SPDX-License-Identifier: GPL-2.0

//! The functions that every kernel calls. `abi.h` says what each is for.

use crate::{
    abi::export,
    bindings::{self, safefetch_bytes, safefetch_word},
    platform::{Current, Kernel},
    space::{Bytes, Space},
    user::{Filled, User, UserAddress},
};
use core::ffi::{c_char, CStr};
use safefetch::{Counter, Gates, Kind, Marks, Outer, Scope};

// These are types, so importing them brings no trait's methods into scope.
const _: Option<(Counter, Marks, Outer, Scope<()>)> = None;

const FAULT: i64 = -(bindings::SAFEFETCH_EFAULT as i64);

#[inline(always)]
fn fetch(mut to: Space<'_>, from: UserAddress<'_>, task: Current<'_>, kind: Kind) -> Filled {
    let UserAddress { user, addr } = from;
    user.fill(
        &mut to,
        #[inline(always)]
        |to| Scope(task).fetch(to, addr, kind),
    )
}

#[inline(never)]
fn word_as_bytes(user: User<'_>, addr: u64, size: usize, task: Current<'_>) -> Option<u64> {
    let (mut word, from) = ([0; 8], UserAddress { user, addr });
    let filled = fetch(Space::new(word.get_mut(..size)?), from, task, Kind::Control);
    (filled.left == 0).then_some(u64::from_le_bytes(word))
}

/// Returns the kind of iterator data that starts a segment, or is the `rest` of one.
pub(crate) fn iter_kind(rest: bool) -> Kind {
    if rest {
        Kind::IterRest
    } else {
        Kind::Iter
    }
}

/// The opt-outs are used under any lock. They get no platform, and so nothing that could sleep.
#[inline(always)]
fn gates<'a>(task: &'a Current<'_>) -> Gates<'a> {
    safefetch::Task::gates(task)
}

export! {
    fn safefetch_scope_copy(to + n: Space<'_>, from: UserAddress<'_>, task + context: Current<'_>) -> usize {
        fetch(to, from, task, Kind::Copy).left
    }

    fn safefetch_scope_control(to + n: Space<'_>, from: UserAddress<'_>, task + context: Current<'_>) -> usize {
        fetch(to, from, task, Kind::Control).left
    }

    fn safefetch_scope_iter(to + n: Space<'_>, from: UserAddress<'_>, rest: bool, task + context: Current<'_>) -> usize {
        fetch(to, from, task, iter_kind(rest)).left
    }

    fn safefetch_scope_word(from: UserAddress<'_>, size: usize, task + context: Current<'_>) -> safefetch_word {
        let word: Option<u64> = Scope(task).fetch_word(from.user, from.addr, size, word_as_bytes);
        let (value, error) = word.map_or((0, FAULT), |word| (word, 0));
        safefetch_word { value, error }
    }

    fn safefetch_scope_strncpy(to + n: Space<'_>, from: UserAddress<'_>, task + context: Current<'_>) -> i64 {
        let mut to = to;
        let scan = fetch(to.first(usize::MAX), from, task, Kind::String);
        match (scan.terminate(to), scan.left) {
            (Some(len), _) => len as i64,
            (None, 0) => scan.done as i64,
            (None, _) => FAULT,
        }
    }

    fn safefetch_scope_strnlen(len: usize, from: UserAddress<'_>, task + context: Current<'_>) -> i64 {
        match fetch(Space::discard(len), from, task, Kind::String) {
            Filled { found: true, done, .. } => done as i64,
            Filled { left: 0, .. } => len.wrapping_add(1) as i64,
            _ => 0,
        }
    }

    fn safefetch_scope_zeros(len: usize, from: UserAddress<'_>, task + context: Current<'_>) -> i64 {
        match fetch(Space::discard(len), from, task, Kind::Zeros) {
            Filled { found: true, .. } => 0,
            Filled { left: 0, .. } => 1,
            _ => FAULT,
        }
    }

    fn safefetch_scope_fill(to: u64, from: u64, addr: u64, len: usize, task + context: Current<'_>) -> bool {
        Scope(task).fill(to, from, addr, len)
    }

    fn safefetch_scope_elide_one(from: u64, len: usize, task + context: Current<'_>) -> bool {
        Scope(task).elide_one(from, len)
    }

    fn safefetch_scope_elide(iov + n: &[safefetch_bytes], untag: u64, known: u32, task + context: Current<'_>) -> u32 {
        let marks: Marks = Scope(task).elide(iov, move |s| (s.start as u64 & untag, s.len), Marks(known));
        marks.0
    }

    fn safefetch_is_marked(marks: u32, addr: u64, len: usize) -> bool {
        Marks(marks).has(addr, len)
    }

    fn safefetch_scope_will_write(to: UserAddress<'_>, len: usize, task + context: Current<'_>) {
        Scope(task).will_write(to.user, to.addr, len);
    }

    fn safefetch_scope_wrote(to: u64, from + n: Bytes<'_>, task + context: Current<'_>) {
        Scope(task).wrote(to, from);
    }

    #[cfg(CONFIG_SAFEFETCH_DETECT)]
    fn safefetch_scope_take(from: UserAddress<'_>, len: usize, task + context: Current<'_>) {
        Scope(task).take_pages(from.user, from.addr, len);
    }

    fn safefetch_scope_close(task + context: Current<'_>) {
        Scope(task).close();
    }

    fn safefetch_scope_exit(task + context: Current<'_>) {
        Scope(task).exit();
    }

    fn safefetch_scope_keep(task + context: Current<'_>) {
        Scope(task).keep();
    }

    fn safefetch_scope_restart(task + context: Current<'_>) {
        Scope(task).restart();
    }

    fn safefetch_scope_begin_request(task + context: Current<'_>) -> u32 {
        Scope(task).begin_request().0
    }

    fn safefetch_scope_end_request(outer: u32, task + context: Current<'_>) {
        Scope(task).end_request(Outer(outer));
    }

    fn safefetch_scope_pause(fresh: bool, task + context: Current<'_>) -> bool {
        gates(&task).pause(fresh, <Kernel as safefetch::Host>::count)
    }

    fn safefetch_scope_resume(task + context: Current<'_>) {
        gates(&task).resume();
    }

    fn safefetch_scope_set_once(once: bool, task + context: Current<'_>) -> bool {
        gates(&task).set_once(once)
    }

    fn safefetch_counter_name(counter: u32) -> *const c_char {
        let names: &[&'static CStr] = Counter::NAMES;
        names.get(counter as usize).map_or(c"", |name| name).as_ptr()
    }
}
