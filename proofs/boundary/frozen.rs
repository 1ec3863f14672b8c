// SPDX-License-Identifier: GPL-2.0

//! `Frozen`, and through it `Page`.

use super::*;
use crate::{
    bindings::proof::{frozen_page, held},
    proof as watch,
    space::proof::any_space,
    user::proof::Before,
};
use prover::{any, assume, bytes, check, cover, is_live, offset, same_object};

const PAGES: usize = 2;

fn any_frozen() -> Frozen {
    let pages = Block::array(any(), PAGES, || match any::<Option<bool>>() {
        None => ptr::null_mut(),
        Some(lost) => frozen_page().wrapping_byte_add(lost.into()),
    });
    assume(pages.is_some());
    let (pages, start) = (pages.unwrap(), any());
    Frozen { pages, start }
}

/// Checks the invariant, and that a drop then gives up each page once.
fn check_and_drop(frozen: Frozen) {
    let page = |number: usize| {
        frozen
            .pages
            .get(number)
            .map_or(ptr::null(), |page| page.cast::<u8>())
    };
    let (one, other) = (any(), any());
    if !page(one).is_null() {
        check!(offset(page(one)) <= 1 && is_live(page(one), PAGE_SIZE - offset(page(one))));
        check!(one == other || !same_object(page(one), page(other)));
    }
    drop(frozen);
    check!(held() == 0);
}

#[no_mangle]
extern "C" fn frozen_new() {
    check!(Frozen::new(any(), 0).is_none());
    if let Some((Some(frozen), _)) = Frozen::new(any(), PAGES) {
        cover!(!frozen.has(0) && frozen.is_mapped(1), "a hole");
        check_and_drop(frozen);
    }
    check!(held() == 0);
}

#[no_mangle]
extern "C" fn frozen_write() {
    let (mut frozen, at) = (any_frozen(), any());
    let had = frozen.has(at / PAGE_SIZE);
    frozen.write(at, bytes());
    cover!(had && !frozen.has(at / PAGE_SIZE), "a lost page");
    check_and_drop(frozen);
}

#[no_mangle]
extern "C" fn frozen_read() {
    let (frozen, at) = (any_frozen(), any());
    if any() {
        let into = any_space();
        let (start, len) = (into.start().cast::<u8>(), into.len());
        if frozen.read(at, into) {
            check!(frozen.has(at / PAGE_SIZE));
            check!(start.is_null() || watch::is_written(start, len));
            cover!(len == PAGE_SIZE && at > 0, "a whole page");
        }
    } else {
        let (before, mut to) = Before::any();
        frozen.deliver(at, any(), &mut to);
        cover!(before.passed(&to) > 0, "a delivery");
    }
}
