// SPDX-License-Identifier: GPL-2.0

//! An item forgets its own bytes, and replays those that the call fetched before.

use crate::common::{
    copy,
    machine::machine,
    model::{held, summary, Model},
    request,
    task::gates,
    uaccess::{self, Elision, Store, Via},
    word, BASE, KINDS, NO_COPIES, PAGE,
};
use safefetch::{Counter, Kind, Phase, PAGE_SIZE};

/// Memory is racing, so the model notices any byte that is kept or forgotten when it should not be.
#[test]
fn every_access_sees_both_the_call_and_the_item() {
    for params in [&[][..], &NO_COPIES] {
        for kind in KINDS {
            let mut model = Model::new(params);
            model.fetch(copy(BASE, 16));
            model.fetch(copy(BASE + 32, 8));
            model.begin_items();
            for (offset, len) in [(0, 8), (-4, 8), (12, 8), (16, 16), (-100, 200)] {
                let addr = BASE.wrapping_add_signed(offset);
                let first = model.fetch(request(kind, addr, len)).bytes;
                assert_eq!(model.fetch(request(kind, addr, len)).bytes, first);
                model.probe(copy(addr, len));
                model.fetch(copy(addr - 1, len).via(Via::Once));
                model.next_item();
                assert_eq!(summary().bytes, 24);
                model.store(Store::Word, addr, &[0x5a; 8]);
                model.audit();
                model.next_item();
            }
            model.close();
        }
    }
}

#[test]
fn what_the_call_has_kept_is_not_elided() {
    let mut model = Model::new(&[]);
    model.fetch(copy(BASE, 16));
    model.begin_items();
    assert_eq!(model.elide(&[(BASE + 15, 8)]), Elision::None);
    assert_eq!(model.elide(&[(BASE + 16, 8)]), Elision::Whole);
}

#[test]
fn the_strings_of_an_exec_take_the_head_path_and_no_memory() {
    let mut model = Model::quiet(&[]);
    machine(|m| m.user.zeros = 30);
    let pointer = |n: u64| word(BASE + 8 * n, 8);
    (0..1000).for_each(|n| drop(model.fetch(pointer(n))));
    model.begin_items();
    for n in (0..1000).rev() {
        model.next_item();
        assert!(model.fetch(pointer(n)).has(Counter::Hit));
        let at = BASE + 10 * PAGE + 256 * n;
        let len = model.fetch(request(Kind::String, at, 200)).done();
        assert!(model.fetch(copy(at, len)).has(Counter::Hit));
        // The first has to find where the call has kept nothing.
        assert!(held() == 0 && (n == 999 || gates().phase() == Phase::Head));
    }
}

#[test]
fn a_call_holds_only_as_much_as_its_largest_item() {
    let mut model = Model::quiet(&[]);
    let sizes = (0..20).map(|item| {
        model.next_item();
        (0..100).for_each(|n| drop(model.fetch(copy(BASE + item * 64 + n * PAGE, 50))));
        machine(|m| m.ledger.live())
    });
    assert!(sizes.max() <= Some(4 * PAGE_SIZE));
}

#[test]
fn scattered_bytes_are_kept_with_some_of_those_between() {
    Model::new(&[]);
    let all = || (0..40).map(|n| uaccess::fetch(copy(BASE + n * n * PAGE, 8)).bytes);
    let first: Vec<_> = all().collect();
    uaccess::begin_items();
    for _ in 0..2 {
        let between = || uaccess::fetch(copy(BASE + 100 * PAGE - 4, 16)).bytes;
        assert_eq!(between(), between());
        assert!(all().eq(first.iter().cloned()));
        uaccess::next_item();
    }
}

#[test]
fn a_call_that_cannot_keep_its_bytes_is_refused() {
    let mut model = Model::new(&[]);
    model.fetch(copy(BASE, 8));
    machine(|m| m.ledger.failure_rate = 100);
    model.begin_items();
    machine(|m| m.ledger.failure_rate = 0);
    model.next_item();
    assert_eq!(model.fetch(copy(BASE, 8)).done(), 0);
}

#[test]
fn the_word_after_what_the_call_has_kept_is_not_replayed() {
    let mut model = Model::new(&[]);
    model.fetch(copy(BASE, 16));
    model.begin_items();
    assert_eq!(
        model.fetch(word(BASE + 16, 8)).log.accesses(),
        [(BASE + 16, 8)]
    );
}

#[test]
fn a_restart_forgets_what_the_call_has_kept() {
    let mut model = Model::new(&[]);
    let first = model.fetch(copy(BASE, 16)).bytes;
    model.begin_items();
    model.restart();
    assert_ne!(model.fetch(copy(BASE, 16)).bytes, first);
}
