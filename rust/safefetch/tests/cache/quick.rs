// SPDX-License-Identifier: GPL-2.0

//! The commonest accesses take the quick paths, or never leave their gates.

use crate::common::{
    copy,
    machine::machine,
    model::Model,
    request,
    uaccess::{self, watches, Request, Store, Via},
    word, BASE, PAGE,
};
use safefetch::{Kind, Param, HEAD_SIZE};

/// The general path is reached only after a quick one has entered the workspace and declined.
fn is_quick(request: Request) -> bool {
    let before = machine(|m| m.entries);
    uaccess::fetch(request);
    machine(|m| m.entries) == before + 1
}

fn warm(params: &[(Param, usize)]) -> Model {
    let mut model = Model::quiet(params);
    assert!(!is_quick(copy(BASE, 8)));
    uaccess::close();
    model.open();
    model
}

#[test]
fn a_first_copy_string_or_word_is_quick() {
    let kinds = [Kind::Copy, Kind::Control, Kind::Iter, Kind::String];
    let kinds = kinds.map(|kind| request(kind, BASE, HEAD_SIZE));
    for request in kinds.into_iter().chain([word(BASE, 4), word(BASE, 8)]) {
        warm(&[(Param::AnyExempt, 1)]);
        machine(|m| m.user.set(BASE, &[1, 0]));
        assert!(is_quick(request), "{request:x?}");
    }
}

#[test]
fn a_miss_is_quick_even_if_it_touches_a_range_until_the_list_is_full() {
    warm(&[(Param::TreeThreshold, 3)]);
    for addr in [BASE, BASE - 8, BASE + 8] {
        assert!(is_quick(copy(addr, 8)));
    }
    assert!(!is_quick(copy(BASE + PAGE, 8)));
}

#[test]
fn later_hits_scans_and_single_reads_are_quick() {
    warm(&[]);
    for request in [
        copy(BASE, 64),
        copy(BASE, 64),
        word(BASE + 60, 4),
        word(BASE + 100, 8),
        request(Kind::String, BASE + PAGE, 96),
        copy(BASE + 2 * PAGE, 9000).via(Via::Once),
    ] {
        assert!(is_quick(request), "{request:x?}");
    }
    assert!(!is_quick(copy(BASE + 60, 5)));
}

#[test]
fn the_gate_of_writes_is_open_only_near_a_first_fetch() {
    let mut model = warm(&[]);
    model.fetch(copy(BASE, 16));
    for offset in -20..40 {
        let addr = BASE.wrapping_add_signed(offset);
        assert_eq!(watches(addr, 0), (-7..16).contains(&offset), "{offset}");
    }
}

#[test]
fn a_run_of_words_between_two_ranges_enters_the_core_once() {
    let mut model = warm(&[]);
    for offset in [2 * PAGE, 0, PAGE] {
        model.fetch(copy(BASE + offset, 16));
    }
    model.store(Store::Word, BASE + 16, &[1; 8]);
    for offset in 0..2 * PAGE {
        assert_eq!(watches(BASE + offset, 0), !(16..PAGE - 7).contains(&offset));
    }
    model.fetch(copy(BASE + 100, 4));
    assert!(watches(BASE + 100, 0));
}
