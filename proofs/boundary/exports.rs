// SPDX-License-Identifier: GPL-2.0

//! Every export, called as C calls it, over the core in `hostile/`.

use crate::{
    bindings::{self as c, proof::is_string},
    proof as watch,
    task::proof::{any_task, owned_by_c},
};
use core::mem::size_of;
use prover::{any, assume, check, cover};

const FAULT: i64 = -14;

/// Calls an export for a task in any state and context, and checks that C's own fields survive.
fn call<R>(export: impl FnOnce(*mut c::safefetch_task, usize) -> R) -> R {
    let mut task = any_task();
    let before = owned_by_c(&task);
    let result = export(&mut task, any());
    check!(owned_by_c(&task) == before);
    result
}

/// Calls an export with these arguments, and then the task and the context.
macro_rules! call {
    ($export:ident($($argument:expr),*)) => {
        // SAFETY: Each harness gives the arguments that `abi.h` asks for.
        call(|task, context| unsafe { c::$export($($argument,)* task, context) })
    };
}

fn has_arrived(to: *mut u8, done: usize) -> bool {
    to.is_null() || watch::is_written(to, done)
}

fn has_nul(to: *mut u8, at: usize) -> bool {
    to.is_null() || watch::index(to, usize::MAX) != Some(at) || watch::value() == Some(0)
}

#[no_mangle]
extern "C" fn fetches() {
    let n = any();
    let to = watch::buffer_or_null(n);
    let left = match any::<u8>() {
        0 => call!(safefetch_scope_copy(to.cast(), n, any())),
        1 => call!(safefetch_scope_control(to.cast(), n, any())),
        2 => call!(safefetch_scope_iter(to.cast(), n, any(), any())),
        // SAFETY: The page is the buffer, as `abi.h` asks.
        _ => call(|task, context| unsafe {
            let to = to.cast();
            c::safefetch_scope_pinnable(to, n, any(), any(), task, context, to, any())
        }),
    };
    check!(left <= n && has_arrived(to, n - left));
    cover!(!to.is_null() && left > 0 && left < n, "a part");
}

#[no_mangle]
extern "C" fn word() {
    let word = call!(safefetch_scope_word(any(), any()));
    check!(word.error == 0 || word.error == FAULT && word.value == 0);
    cover!(word.error == FAULT, "a fault");
}

#[no_mangle]
extern "C" fn strings() {
    // The callers' counts are positive, and strnlen_user() itself adds one to its own.
    let count = any::<i64>();
    assume(count >= 0 && count < i64::MAX);
    let n = count as usize;
    match any::<u8>() {
        0 => {
            let to = watch::buffer_or_null(n);
            let len = call!(safefetch_scope_strncpy(to.cast(), n, any()));
            if len != FAULT {
                check!(len >= 0 && len <= count && has_arrived(to, len as usize));
                check!(len == count || has_nul(to, len as usize));
                cover!(!to.is_null() && len > 0 && len < count, "a string");
            }
        }
        1 => {
            let len = call!(safefetch_scope_strnlen(n, any()));
            check!(len >= 0 && len <= count + 1);
            cover!(len > count && count > 0, "no end");
        }
        _ => check!(matches!(
            call!(safefetch_scope_zeros(any(), any())),
            FAULT | 0 | 1
        )),
    }
}

#[no_mangle]
extern "C" fn answers() {
    let (n, string, len) = (any(), any(), any());
    let (to, live) = (watch::buffer_or_null(n), watch::buffer(len, len));
    let c::safefetch_answer { done, status } = match any() {
        true => call!(safefetch_scope_approve(
            to.cast(),
            n,
            any(),
            string,
            live,
            len
        )),
        false => call!(safefetch_scope_peek(
            to.cast(),
            n,
            any(),
            string,
            any(),
            any()
        )),
    };
    check!(done <= n && has_arrived(to, done) && status <= c::SAFEFETCH_NO_ROOM);
    if status == c::SAFEFETCH_FOUND {
        check!(string && done > 0 && has_nul(to, done - 1));
        cover!(!to.is_null() && done > 1, "a string");
    }
}

#[no_mangle]
extern "C" fn loans() {
    let n = any();
    let from = if any() {
        watch::buffer(n, n)
    } else {
        core::ptr::null_mut()
    };
    match any::<u8>() {
        0 => call!(safefetch_scope_wrote(any(), from.cast(), n)),
        1 => call!(safefetch_scope_rewrite(any(), from.cast(), n)),
        2 => {
            call!(safefetch_scope_overlay(
                watch::buffer_or_null(n).cast(),
                n,
                any()
            ));
        }
        _ => {
            assume(!from.is_null());
            let count = n / size_of::<c::safefetch_bytes>();
            call!(safefetch_scope_elide(from.cast(), count, any(), any()));
        }
    }
}

#[no_mangle]
extern "C" fn numbers() {
    // SAFETY: The export takes any number.
    check!(is_string(unsafe { c::safefetch_counter_name(any()) }));
    let summary = call!(safefetch_scope_check(any(), any()));
    check!(summary.sound || summary.ranges | summary.bytes | summary.pins == 0);
    cover!(summary.ranges > 0, "a summary");

    // C takes any result of these.
    // SAFETY: The export takes any numbers.
    unsafe { c::safefetch_is_marked(any(), any(), any()) };
    call!(safefetch_scope_fill(any(), any(), any(), any()));
    call!(safefetch_scope_elide_one(any(), any()));
    call!(safefetch_scope_will_write(any(), any()));
    call!(safefetch_scope_take(any(), any()));
    call!(safefetch_scope_expect(any(), any()));
    call!(safefetch_scope_write_unseen(any(), any()));
    call!(safefetch_scope_refuse_pages());
    call!(safefetch_scope_close());
    call!(safefetch_scope_exit());
    call!(safefetch_scope_keep());
    call!(safefetch_scope_restart());
    call!(safefetch_scope_begin_request());
    call!(safefetch_scope_end_request(any()));
    call!(safefetch_scope_pause(any()));
    call!(safefetch_scope_resume());
    call!(safefetch_scope_set_once(any()));
}
