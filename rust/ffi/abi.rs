// SPDX-License-Identifier: GPL-2.0

//! The generated bindings, and compile-time checks that both sides agree.

use safefetch::{Class, Events, Limits, Pool};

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

/// Fails to compile unless each function has the type that the header declares for its name.
///
/// Older compilers find no common type for a safe function and its binding, so that needs a cast.
macro_rules! check_exports {
    ($($name:ident $(as $pointer:ty)?),+) => {
        $(const _: () = {
            let _ = [$name $(as $pointer)?, $crate::abi::$name];
        };)+
    };
}

pub(crate) use check_exports;

macro_rules! check_events {
    ($($rust:ident == $c:ident,)+) => {
        $(const _: () = assert!(Events::$rust.bits() == 1 << $c);)+
    };
}

check_events! {
    HIT == SAFEFETCH_HIT,
    PARTIAL_HIT == SAFEFETCH_PARTIAL_HIT,
    CONVERTED == SAFEFETCH_CONVERTED,
    COPIED == SAFEFETCH_COPIED,
    PINNED == SAFEFETCH_PINNED,
    WROTE == SAFEFETCH_WROTE,
    PIN_ENDED == SAFEFETCH_PIN_ENDED,
    ONCE == SAFEFETCH_SKIPPED_ONCE,
    STREAMED_BUDGET == SAFEFETCH_STREAMED_BUDGET,
    STREAMED_NOMEM == SAFEFETCH_STREAMED_NOMEM,
    REFUSED_CONTROL == SAFEFETCH_REFUSED_CONTROL,
    REFUSED_BULK == SAFEFETCH_REFUSED_BULK,
    REFUSED_ITER == SAFEFETCH_REFUSED_ITER,
    REFUSED_NOMEM == SAFEFETCH_REFUSED_NOMEM,
    REFUSED_AGAIN == SAFEFETCH_REFUSED_AGAIN,
    BROKEN == SAFEFETCH_BROKEN,
    SPILLED == SAFEFETCH_SPILLED,
    FOUND == SAFEFETCH_FOUND,
    UNTIED == SAFEFETCH_UNTIED,
}

const _: () = {
    assert!(Pool::Data as u32 == SAFEFETCH_POOL_DATA);
    assert!(Pool::Meta as u32 == SAFEFETCH_POOL_META);
    assert!(Class::Control as u32 == SAFEFETCH_CLASS_CONTROL);
    assert!(Class::Bulk as u32 == SAFEFETCH_CLASS_BULK);
    assert!(Class::Iter as u32 == SAFEFETCH_CLASS_ITER);
    assert!(safefetch::MAX_BUFFER == SAFEFETCH_MAX_BUFFER as usize);
};

impl From<safefetch_limits> for Limits {
    #[inline]
    fn from(limits: safefetch_limits) -> Self {
        Self {
            threshold: limits.threshold,
            data_buffer: limits.data_buffer,
            meta_buffer: limits.meta_buffer,
            budgets: limits.budgets,
            pin_min: limits.pin_min,
            elide: limits.elide,
            strict: limits.strict,
            wipe: limits.wipe.then_some(limits.wipe_with),
            #[cfg(CONFIG_SAFEFETCH_ABLATIONS)]
            per_range: limits.per_range,
        }
    }
}
