// SPDX-License-Identifier: GPL-2.0

//! A monitor's fetches bind the system call where they can, and take nothing from it.

use crate::common::{
    copy, iter,
    machine::machine,
    model::{held, Model},
    request,
    task::gates,
    uaccess::{self, overlay, Elision, Store, Via},
    word, BASE, NO_COPIES, PAGE,
};
use safefetch::{
    Counter::{self, *},
    Kind, Obstacle, Param, Phase, Untaken, EXEC_ROOMS, HEAD_SIZE, PAGE_SIZE, PEEK_EXTENTS,
    PEEK_ROOM,
};

fn traced(mut model: Model) -> Model {
    model.enter_tracers();
    model
}

fn verdict(model: &mut Model, addr: u64, len: usize) -> Counter {
    model.peek(copy(addr, len)).log.counters[0]
}

#[test]
fn the_call_reads_what_was_peeked_as_far_as_there_is_room() {
    for (len, verdict) in [(PEEK_ROOM, Tied), (PEEK_ROOM + 1, UntiedNoRoom)] {
        let mut model = traced(Model::new(&[]));
        let peeked = model.peek(copy(BASE, len));
        assert!(peeked.has(verdict));
        model.start();
        let fetched = model.fetch(copy(BASE, PEEK_ROOM)).bytes;
        assert_eq!(fetched, peeked.bytes[..PEEK_ROOM]);
    }
}

#[test]
fn peeks_leave_the_head_and_the_list_to_the_call() {
    let mut model = traced(Model::new(&[(Param::TreeThreshold, 4)]));
    for n in 1..100 {
        let tied = verdict(&mut model, BASE - 100 * n as u64, 50) == Tied;
        assert_eq!(tied, n <= PEEK_EXTENTS);
    }
    for n in 0..4 {
        let got = model.fetch(copy(BASE + n * PAGE, HEAD_SIZE / 4));
        assert!(!got.log.used_allocator());
    }
}

#[test]
fn only_a_call_in_which_a_tracer_reads_pays_for_it() {
    let mut model = traced(Model::new(&[]));
    assert_eq!(verdict(&mut model, BASE, 8), Tied);
    model.reopen();
    assert_eq!(machine(|m| (m.ledger.values.len(), m.ledger.rooms)), (1, 0));
    model.enter_tracers();
    model.start();
    assert!(!model.fetch(copy(BASE, 8)).log.used_allocator());
    assert_eq!(gates().phase(), Phase::Head);
}

#[test]
fn an_interrupt_is_tied_only_to_what_the_call_has_or_after_another_tracer() {
    let mut model = Model::new(&[]);
    let interrupt = |addr| {
        machine(|m| m.context = Some(Obstacle::Interrupt));
        let counters = uaccess::peek(copy(addr, 8)).log.counters;
        machine(|m| m.context = None);
        counters[0]
    };
    assert_eq!(interrupt(BASE), UntiedNoRoom);
    model.fetch(copy(BASE, 8));
    assert_eq!([BASE, BASE + 8].map(interrupt), [Tied, UntiedNoRoom]);
    model.peek(copy(BASE + 100, 8));
    assert_eq!(interrupt(BASE + 8), Tied);
}

#[test]
fn a_tracer_takes_no_room_from_a_full_cgroup() {
    let mut model = Model::new(&[]);
    machine(|m| m.others.spare = PEEK_ROOM);
    assert_eq!(verdict(&mut model, BASE, 8), UntiedNoRoom);
}

#[test]
fn what_a_tracer_has_read_is_tied_in_every_item() {
    let mut model = traced(Model::new(&[]));
    let peeked = model.peek(copy(BASE, 8)).bytes;
    model.start();
    for _ in 0..3 {
        assert_eq!(model.elide(&[(BASE, 8)]), Elision::None);
        assert_eq!(model.fetch(copy(BASE, 8)).bytes, peeked);
        model.next_item();
    }
    // An earlier item may have used other bytes there, but the later ones get these.
    let late = model.peek(copy(BASE + 8, 8));
    assert!(late.has(UntiedUnrecorded));
    assert_eq!(model.fetch(copy(BASE + 8, 8)).bytes, late.bytes);
    model.restart();
    assert_ne!(model.fetch(copy(BASE, 8)).bytes, peeked);
}

#[test]
fn a_tracer_that_first_reads_at_the_exit_sees_an_unseen_write() {
    let mut model = Model::quiet(&[]);
    model.fetch(copy(BASE, 16));
    model.store(Store::Unseen, BASE + 4, &[0; 4]);
    assert_eq!(verdict(&mut model, BASE, 16), UntiedChanged);
}

#[test]
fn a_second_peek_replays_at_the_entry_and_compares_afterwards() {
    let mut model = traced(Model::quiet(&[]));
    let first = model.peek(copy(BASE, 300)).bytes;
    model.race(BASE + 200, 1);
    assert_eq!(model.peek(copy(BASE, 300)).bytes, first);
    model.start();
    assert_eq!(verdict(&mut model, BASE, 200), Tied);
    assert_eq!(verdict(&mut model, BASE, 300), UntiedChanged);
    assert_eq!(model.fetch(copy(BASE, 300)).bytes, first);
    assert_eq!(verdict(&mut model, BASE, 300), Tied);
}

/// The model compares each of these peeks with live memory.
#[test]
fn a_tracer_sees_the_output_of_a_call_however_it_is_written() {
    for store in [Store::Word, Store::Copy, Store::Reported, Store::Unseen] {
        for fetched in [false, true] {
            let mut model = traced(Model::quiet(&[]));
            model.peek(copy(BASE, 16));
            model.start();
            model.fetch(copy(BASE, 16 * usize::from(fetched)));
            model.store(store, BASE + 4, &[0; 4]);
            let stale = fetched && store == Store::Unseen;
            let expected = if stale { UntiedChanged } else { Tied };
            assert_eq!(verdict(&mut model, BASE, 16), expected);
            assert!(model.peek(copy(BASE, 16).via(Via::Tracer)).has(expected));
        }
    }
}

#[test]
fn bytes_that_the_call_may_have_used_without_a_copy_are_not_tied() {
    let uses: [fn(&mut Model); 3] = [
        |model| assert_eq!(model.elide(&[(BASE, 8)]), Elision::Whole),
        |model| drop(model.fetch(copy(BASE, 8).via(Via::Once))),
        |model| drop(model.fetch(iter(BASE, 8 * PAGE_SIZE))),
    ];
    for unrecorded in uses {
        let mut model = traced(Model::quiet(&NO_COPIES));
        model.start();
        unrecorded(&mut model);
        assert_eq!(verdict(&mut model, BASE, 8), UntiedUnrecorded);
        model.restart();
        assert_eq!(verdict(&mut model, BASE, 8), Tied);
    }
}

#[test]
fn a_tracer_that_can_sleep_is_told_why_it_is_not_tied() {
    let verdicts = |model: &mut Model| model.peek(copy(BASE, 8).via(Via::Tracer)).log.counters;
    let mut model = Model::new(&[]);
    machine(|m| m.ledger.failure_rate = 100);
    assert_eq!(verdicts(&mut model), [UntiedNoRoom]);
    model.close();
    assert_eq!(verdicts(&mut model), [UntiedNoScope]);

    let mut model = traced(Model::new(&[]));
    assert_eq!(verdicts(&mut model), [Tied]);
    model.restart();
    model.fetch(copy(BASE, 8).via(Via::Once));
    assert_eq!(verdicts(&mut model), [UntiedUnrecorded]);
    model.restart();
    machine(|m| m.user.holes.push(BASE..BASE + 1));
    assert_eq!(verdicts(&mut model), [UntiedFault]);
    model.close();
    assert_eq!(verdicts(&mut model), [UntiedNoScope]);
}

#[test]
fn a_tracer_that_can_sleep_takes_nothing_from_the_call() {
    let mut model = traced(Model::new(&[(Param::Strict, 1), (Param::BulkBudget, 0)]));
    model.start();
    let all = copy(BASE, EXEC_ROOMS * PEEK_ROOM).via(Via::Tracer);
    let first = model.peek(all);
    assert!(first.has(Tied));
    assert_eq!(model.peek(all).bytes, first.bytes);
    assert_eq!(model.peek(copy(BASE, 8)).bytes, first.bytes[..8]);

    let more = model.peek(copy(BASE + 100 * PAGE, 1 << 16).via(Via::Tracer));
    assert!(more.has(UntiedNoRoom) && more.done() == 1 << 16);
    assert_eq!(held(), 0);
    assert_eq!(
        model.fetch(copy(BASE, HEAD_SIZE)).bytes,
        first.bytes[..HEAD_SIZE]
    );
}

#[test]
fn approved_bytes_are_laid_over_a_copy_of_their_page() {
    let mut model = Model::new(&[]);
    let mut expected = vec![0; 100];
    for (at, len) in [(-4, 8), (50, 1), (98, 8)] {
        let bytes = model.approve(copy(BASE.wrapping_add_signed(at), len));
        for (at, byte) in (at..).zip(bytes.unwrap().bytes) {
            expected
                .get_mut(at as usize)
                .into_iter()
                .for_each(|to| *to = byte);
        }
    }
    let mut page = vec![0; 100];
    assert!(overlay(&mut page, BASE));
    assert_eq!(page, expected);
    assert!(!overlay(&mut page[4..50], BASE + 4));
    assert_eq!(page, expected);
}

#[test]
fn what_a_monitor_has_read_is_not_elided() {
    for supervised in [false, true] {
        let mut model = Model::new(&[]);
        if supervised {
            model.approve(copy(BASE + 50, 8)).unwrap();
        } else {
            model = traced(model);
            model.peek(copy(BASE + 50, 8));
        }
        let segments = [(BASE, 100), (BASE + PAGE, 100)];
        assert_eq!(model.send(&segments, 30), Elision::Partial);
    }
}

#[test]
fn approved_bytes_outlast_writes_requests_and_the_copy_budget() {
    for params in [&[][..], &NO_COPIES] {
        for store in [Store::Word, Store::Copy, Store::Reported, Store::Unseen] {
            let mut model = Model::new(params);
            let all = request(Kind::Control, BASE, 6 * PAGE_SIZE);
            let approved = model.approve(all).unwrap().bytes;
            model.fetch(copy(BASE - 8, 16));
            model.store(store, BASE - 2, &[0; 4]);
            assert_eq!(model.fetch(word(BASE, 4)).bytes, approved[..4]);
            model.begin_request();
            assert_eq!(model.fetch(all.via(Via::Once)).bytes, approved);
            model.end();
            assert_eq!(model.fetch(all).bytes, approved);
            model.reopen();
            assert_ne!(model.fetch(all).bytes, approved);
        }
    }
}

#[test]
fn a_tracer_sees_what_the_call_has_written_over_approved_bytes() {
    for store in [Store::Word, Store::Unseen] {
        let mut model = Model::quiet(&[]);
        model.approve(copy(BASE, 8)).unwrap();
        let mut model = traced(model);
        assert_eq!(verdict(&mut model, BASE, 8), Tied);
        model.store(store, BASE + 4, &[0; 4]);
        model.restart();
        assert_eq!(verdict(&mut model, BASE, 4), Tied);
        assert_eq!(verdict(&mut model, BASE, 8), UntiedChanged);
    }
}

#[test]
fn a_supervisor_gets_nothing_that_cannot_be_kept_and_the_call_goes_on() {
    for failing in 0..3 {
        let mut model = Model::new(&[]);
        machine(|m| m.ledger.fail_at = Some(failing));
        let refusal = model.approve(copy(BASE, 3000)).err();
        assert_eq!(refusal, Some(Untaken::NoRoom));
        assert_eq!(model.fetch(copy(BASE, 3000)).done(), 3000);
        model.close();
        assert_eq!(model.approve(copy(BASE, 8)).err(), Some(Untaken::NoScope));
    }
}

#[test]
fn an_exec_has_room_for_its_arguments_until_it_ends() {
    let mut model = Model::new(&[]);
    for (count, len) in [(64, 512), (200, 10), (2, 16 << 10)] {
        machine(|m| m.executes = true);
        model.enter_tracers();
        let reads = (0..count).flat_map(|n| [(BASE + 8 * n, 8), (BASE + (n + 1) * 5 * PAGE, len)]);
        for (addr, len) in reads.clone().chain([(BASE - PAGE, PAGE_SIZE)]) {
            assert_eq!(verdict(&mut model, addr, len), Tied);
        }
        model.start();
        model.write(BASE + 8, &[1; 8]);
        for (addr, len) in reads {
            model.fetch(copy(addr, len));
        }
        model.reopen();
        assert_eq!(machine(|m| m.ledger.values.len()), 1);
    }
    assert!(machine(|m| m
        .ledger
        .values
        .values()
        .all(|v| v.size <= 2 * PAGE_SIZE)));
}

#[test]
fn the_call_runs_on_what_a_supervisor_has_written() {
    let mut model = Model::new(&[]);
    model.approve(copy(BASE, 100)).unwrap();
    let bytes = vec![7; 3 * PAGE_SIZE];
    model.rewrite(BASE + 50, &bytes);
    for _ in 0..2 {
        let got = model.fetch(copy(BASE, 4 * PAGE_SIZE));
        assert_eq!(got.bytes[50..][..bytes.len()], bytes);
        model.restart();
    }
}

#[test]
fn a_tracer_has_no_scope_in_a_call_that_is_not_protected() {
    let mut model = Model::new(&[(Param::AnyExempt, 1)]);
    machine(|m| m.exempt = true);
    assert_eq!(verdict(&mut model, BASE, 8), UntiedNoScope);

    // An interrupt begins no scope, so it has only the parameter to go by.
    Model::new(&[(Param::Enabled, 0)]);
    machine(|m| m.context = Some(Obstacle::Interrupt));
    assert_eq!(uaccess::peek(copy(BASE, 8)).log.counters, [UntiedNoScope]);
}
