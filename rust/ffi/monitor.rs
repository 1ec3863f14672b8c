// SPDX-License-Identifier: GPL-2.0

//! The functions that supervisors and tracers call. `abi.h` says what each is for.

use crate::{
    abi::{self, export},
    task::Current,
    user::{Destination, Written},
};
use safefetch::{Fetched, Kind, Scope, Unapproved};

fn kind(string: bool) -> Kind {
    match string {
        true => Kind::String,
        false => Kind::Control,
    }
}

fn answer(fetched: Result<Fetched, abi::safefetch_status>) -> abi::safefetch_answer {
    let (done, status) = match fetched {
        Ok(Fetched { done, found: true }) => (done, abi::SAFEFETCH_FOUND),
        Ok(Fetched { done, found: false }) => (done, abi::SAFEFETCH_STOPPED),
        Err(status) => (0, status),
    };
    abi::safefetch_answer { done, status }
}

export! {
    fn safefetch_scope_approve(to + n: Destination<'_>, from: u64, string: bool, live + len: &[u8], scope + irq: Scope<Current>) -> abi::safefetch_answer {
        answer(scope.approve(to, from, kind(string), live).map_err(|why| match why {
            Unapproved::NoScope => abi::SAFEFETCH_NO_SCOPE,
            Unapproved::NoRoom => abi::SAFEFETCH_NO_ROOM,
        }))
    }

    fn safefetch_scope_rewrite(to: u64, from + n: Written, scope + irq: Scope<Current>) {
        scope.rewrite(to, from);
    }

    fn safefetch_scope_peek(to + n: Destination<'_>, from: u64, string: bool, sleeps: bool, scope + irq: Scope<Current>) -> abi::safefetch_answer {
        answer(scope.peek(to, from, kind(string), sleeps).ok_or(abi::SAFEFETCH_NO_SCOPE))
    }

    fn safefetch_scope_overlay(to + n: Destination<'_>, from: u64, scope + irq: Scope<Current>) -> bool {
        scope.overlay(to, from)
    }

    fn safefetch_scope_refuse_pages(scope + irq: Scope<Current>) {
        scope.refuse_pages();
    }

    fn safefetch_scope_admit_tracers(executes: bool, scope + irq: Scope<Current>) {
        scope.admit_tracers(executes);
    }

    fn safefetch_scope_start(scope + irq: Scope<Current>) {
        scope.start();
    }

    fn safefetch_scope_write_unseen(to: u64, len: usize, scope + irq: Scope<Current>) {
        scope.write_unseen(to, len);
    }
}
