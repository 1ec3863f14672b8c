// SPDX-License-Identifier: GPL-2.0

//! When the cache allocates and frees, and what it leaves behind.

use crate::common::{
    copy,
    model::Model,
    request,
    rig::{Entry, Rig},
    BASE, KINDS, LIMITS, PAGE,
};
use safefetch::{Events, Kind, Limits, Transfer, HEAD_SIZE, LIST_CAPACITY, PAGE_SIZE};
use std::{fs::File, mem::size_of_val, os::unix::fs::FileExt, ptr};

/// Makes a scope use added buffers, a tree and a pin.
fn spill(model: &mut Model) {
    for n in 0..200 {
        model.fetch(copy(BASE + 100 * n, 50));
    }
    model.fetch(copy(BASE + 10 * PAGE, 3 * PAGE_SIZE));
    model.enter(
        Entry::Pinnable(PAGE_SIZE),
        request(Kind::Iter, BASE - PAGE, PAGE_SIZE),
    );
}

#[test]
fn a_warm_first_fetch_allocates_nothing() {
    let mut model = Model::new(LIMITS);
    spill(&mut model);
    model.release(None);
    let calls = model.rig.heap_calls();
    for kind in KINDS {
        for len in [1, 8, 64, HEAD_SIZE] {
            let got = model.enter(Entry::First, request(kind, BASE, len));
            assert!(got.done != 0 && !got.events.any(Events::SPILLED));
        }
    }
    assert_eq!(model.rig.heap_calls(), calls);
}

#[test]
fn the_heads_can_be_filled_exactly() {
    let mut model = Model::new(LIMITS);
    let each = HEAD_SIZE / LIST_CAPACITY;
    for n in 1..LIST_CAPACITY as u64 {
        model.fetch(copy(BASE - 100 * n, each));
    }
    model.fetch(copy(BASE, each + HEAD_SIZE % LIST_CAPACITY));
    assert_eq!(model.rig.heap_calls(), 0);
    assert!(model
        .fetch(copy(BASE + PAGE, 1))
        .events
        .any(Events::SPILLED));
}

#[test]
fn each_way_to_end_a_scope_frees_everything() {
    let endings: [fn(&mut Model); 4] = [
        Model::begin,
        |model| model.release(None),
        |model| model.release(Some(LIMITS)),
        |model| drop(model.enter(Entry::First, copy(BASE, 8))),
    ];
    let mut model = Model::new(LIMITS);
    for end in endings {
        spill(&mut model);
        assert!(!model.rig.ledger().live().contains(&0));
        end(&mut model);
        assert_eq!(model.rig.ledger().live(), [0; 3]);
    }
}

#[test]
fn a_failure_of_any_one_allocation_loses_and_leaks_nothing() {
    let limits = Limits {
        data_buffer: 256,
        ..LIMITS
    };
    let mut model = Model::new(limits);
    spill(&mut model);
    let attempts = model.rig.ledger().attempts;
    assert!(attempts > 64, "the table of buffers did not grow twice");
    for failing in 0..attempts {
        let mut model = Model::new(limits);
        model.rig.ledger().fail_at = Some(failing);
        spill(&mut model);
        assert_eq!(model.rig.ledger().failures, 1);
        model.audit();
        model.release(None);
    }
}

#[test]
fn a_write_over_everything_changes_only_what_is_cached() {
    let mut model = Model::new(LIMITS);
    spill(&mut model);
    let bytes: Vec<u8> = (0..=250).cycle().take(20 * PAGE_SIZE).collect();
    assert_eq!(
        model.write(BASE - 2 * PAGE, &bytes),
        Events::WROTE | Events::PIN_ENDED
    );
    model.audit();
}

#[test]
fn many_buffers_need_no_large_allocation() {
    // As many buffers as the control budget has pages.
    let mut rig = Rig::new(Limits {
        data_buffer: 8,
        ..LIMITS
    });
    let len = LIMITS.budgets[0] / PAGE_SIZE * 8;
    assert_eq!(rig.fetch(request(Kind::Control, BASE, len)).done, len);
    assert!(rig.ledger().largest <= 4 * PAGE_SIZE);
}

/// Copies what the space for a read held beforehand, and faults.
struct Residue<'a>(&'a mut Vec<u8>);

impl<P: safefetch::Platform> Transfer<P> for Residue<'_> {
    fn read(&mut self, _: u64, into: &mut [u8]) -> usize {
        *self.0 = into.to_vec();
        0
    }

    fn deliver(&mut self, _: usize, bytes: &[u8]) {
        assert_eq!(bytes, []);
    }

    fn stream(&mut self, _: u64, _: usize, _: usize) -> usize {
        unreachable!("the read fits in the head")
    }

    fn pin(&mut self) -> Option<P::Pin> {
        None
    }
}

#[test]
fn release_wipes_the_head_and_the_peek_room_only_on_request() {
    for wipe in [None, Some(0), Some(0x6b)] {
        let mut rig = Rig::new(Limits {
            wipe,
            threshold: 8,
            ..LIMITS
        });
        rig.cache.hold_peek_room(true);
        let all = copy(BASE, HEAD_SIZE);
        let fetched = rig.fetch(all).bytes();
        let peeked = rig.enter(Entry::Peek, copy(BASE + PAGE, HEAD_SIZE)).bytes();
        rig.cache.release(None);

        let expected = |secret| wipe.map_or(secret, |byte| vec![byte; HEAD_SIZE]);
        let mut left = Vec::new();
        rig.cache.fetch(Residue(&mut left), all);
        assert_eq!(left, expected(fetched));
        rig.cache.peek(Residue(&mut left), all);
        assert_eq!(left, expected(peeked));
    }
}

/// No operation shows a stale entry, so this looks at the cache's own bytes.
#[test]
fn release_wipes_the_addresses_only_on_request() {
    const SECRET: u64 = 0x1234_5678_9abc;
    let memory = File::open("/proc/self/mem").unwrap();
    for wipe in [Some(0), None] {
        let mut rig = Rig::new(Limits { wipe, ..LIMITS });
        rig.fetch(copy(SECRET, 8));
        rig.cache.release(None);

        let mut bytes = vec![0; size_of_val(&*rig.cache)];
        let start = ptr::from_ref(&*rig.cache) as u64;
        memory.read_exact_at(&mut bytes, start).unwrap();
        let found = bytes.windows(8).any(|word| word == SECRET.to_ne_bytes());
        assert_eq!(found, wipe.is_none());
    }
}
