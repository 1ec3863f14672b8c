// SPDX-License-Identifier: GPL-2.0

//! The detector is told of fetched bytes whose pages the call then takes.

use crate::common::{
    copy,
    machine::{boot, machine},
    task::{gates, scope},
    uaccess, BASE, PAGE,
};
use safefetch::{Param, PAGE_SIZE};
use std::mem::take;

const TAKER: u32 = 9;

/// Returns the address, length, offset and first tag of each report.
fn reports(addr: u64, len: usize) -> Vec<(u64, usize, usize, u32)> {
    machine(|m| {
        m.log.again.clear();
        m.tag = TAKER;
    });
    scope().take_pages((), addr, len);
    let again = machine(|m| take(&mut m.log.again));
    let whole = |bytes: &Option<Vec<u8>>, len| bytes.as_ref().is_some_and(|own| own.len() == len);
    assert!((again.iter()).all(|one| one.tags.1 == TAKER && whole(&one.bytes, one.len)));
    (again.iter())
        .map(|one| (one.addr, one.len, one.offset, one.tags.0))
        .collect()
}

#[test]
fn each_fetch_is_reported_as_far_as_it_is_taken() {
    boot(&[(Param::Detect, 1)]);
    uaccess::open();
    uaccess::fetch(copy(BASE - 4, 10).tagged(1));
    uaccess::begin_items();
    uaccess::fetch(copy(BASE + PAGE - 3, 8).tagged(2));
    uaccess::fetch(copy(BASE + 100, 8));

    let both = [(BASE + PAGE - 3, 3, PAGE_SIZE - 3, 2), (BASE, 6, 4, 1)];
    assert_eq!(reports(BASE, PAGE_SIZE), both);
    assert_eq!(reports(BASE + 6, 94), []);
    assert_eq!(reports(BASE, 0), []);

    gates().set_once(true);
    assert_eq!(reports(BASE, PAGE_SIZE), []);
    gates().set_once(false);
    uaccess::close();
}
