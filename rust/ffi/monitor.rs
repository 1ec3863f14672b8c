// SPDX-License-Identifier: GPL-2.0

//! The functions that supervisors and tracers call. `monitor/abi.h` says what each is for.

use crate::{
    abi::export,
    bindings::{self, safefetch_answer},
    platform::Current,
    space::{Bytes, Space},
    user::{Destination, Receipt, UserAddress},
};
use safefetch::{Kind, Scope, Untaken};

/// Has `fetch` fill `to`, unless it says that it has not taken the read.
#[inline(always)]
fn answer(
    mut to: Space<'_>,
    from: UserAddress<'_>,
    string: bool,
    fetch: impl for<'b> FnOnce(Destination<'b>, Kind) -> (Receipt<'b>, Result<(), Untaken>),
) -> safefetch_answer {
    let kind = if string { Kind::String } else { Kind::Control };
    let mut taken = Ok(());
    let filled = from.user.fill(&mut to, |to| {
        let receipt;
        (receipt, taken) = fetch(to, kind);
        receipt
    });
    let ended = string && filled.terminate(to).is_some();
    let status = match taken {
        Ok(()) if ended => bindings::SAFEFETCH_FOUND,
        Ok(()) => bindings::SAFEFETCH_STOPPED,
        Err(Untaken::NoScope) => bindings::SAFEFETCH_NO_SCOPE,
        Err(Untaken::NoRoom) => bindings::SAFEFETCH_NO_ROOM,
    };
    let done = filled.done;
    safefetch_answer { done, status }
}

export! {
    fn safefetch_scope_approve(to + n: Space<'_>, from: UserAddress<'_>, string: bool, live + len: &[u8], task + context: Current<'_>) -> safefetch_answer {
        answer(to, from, string, |to, kind| Scope(task).approve(to, from.addr, kind, live))
    }

    fn safefetch_scope_peek(to + n: Space<'_>, from: UserAddress<'_>, string: bool, sleeps: bool, executes: bool, task + context: Current<'_>) -> safefetch_answer {
        answer(to, from, string, |to, kind| Scope(task).peek(to, from.addr, kind, sleeps, executes))
    }

    fn safefetch_scope_rewrite(to: u64, from + n: Bytes<'_>, task + context: Current<'_>) {
        Scope(task).rewrite(to, from);
    }

    fn safefetch_scope_overlay(to + n: Space<'_>, from: u64, task + context: Current<'_>) -> bool {
        let mut to = to;
        Scope(task).overlay(from, Space::len(&to), |offset: usize, bytes: &[u8]| {
            let mut rest = to.first(usize::MAX);
            rest.skip(offset);
            rest.put(bytes);
        })
    }

    fn safefetch_scope_refuse_pages(task + context: Current<'_>) {
        Scope(task).refuse_pages();
    }

    fn safefetch_scope_write_unseen(to: u64, len: usize, task + context: Current<'_>) {
        Scope(task).write_unseen(to, len);
    }
}
