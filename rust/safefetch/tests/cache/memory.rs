// SPDX-License-Identifier: GPL-2.0

//! When the cache allocates and frees, and what it leaves behind.

use crate::common::{
    copy, iter,
    machine::machine,
    model::{own_memory, Model},
    page,
    platform::Destination,
    request,
    task::{has_workspace, scope},
    uaccess, BASE, KINDS, PAGE,
};
use crate::quick::warm;
use safefetch::{Counter, Kind, Param, HEAD_SIZE, PAGE_SIZE};
use std::hint::black_box;

/// Makes a scope use added buffers, a tree and a pin.
fn spill(model: &mut Model) {
    for n in 0..200 {
        model.fetch(copy(BASE + 100 * n, 50));
    }
    model.fetch(copy(BASE + 10 * PAGE, 3 * PAGE_SIZE));
    model.fetch(page(BASE - PAGE));
}

/// Returns the bytes of the workspace and of the room for tracers.
pub fn what_is_left() -> Vec<u8> {
    let values = machine(|m| Vec::from_iter(m.ledger.values.iter().map(|(&at, v)| (at, v.size))));
    let bytes = values.into_iter().map(|(at, size)| own_memory(at, size));
    bytes.flatten().collect()
}

#[test]
fn a_warm_first_fetch_allocates_nothing() {
    let mut model = Model::new(&[]);
    spill(&mut model);
    for kind in KINDS {
        for len in [1, 8, 64, HEAD_SIZE] {
            model.reopen();
            let got = model.fetch(request(kind, BASE, len));
            assert!(got.done() != 0 && !got.log.used_allocator());
        }
    }
}

#[test]
fn the_head_and_the_list_can_be_filled_exactly() {
    // By the quick path, and by the general one.
    for detect in [0, 1] {
        let mut model = Model::new(&[(Param::TreeThreshold, 63), (Param::Detect, detect)]);
        for n in 1..63 {
            model.fetch(copy(BASE - 100 * n, HEAD_SIZE / 63));
        }
        model.fetch(copy(BASE, HEAD_SIZE / 63 + HEAD_SIZE % 63));
        assert_eq!(machine(|m| m.ledger.attempts), 1);
        assert!(model.fetch(copy(BASE + PAGE, 1)).log.used_allocator());
    }
}

#[test]
fn each_way_to_end_a_scope_frees_everything() {
    let mut model = Model::new(&[]);
    for end in [Model::reopen, Model::begin_request, Model::end, Model::exit] {
        spill(&mut model);
        assert!(machine(
            |m| m.ledger.allocated != 0 && m.ledger.pins.len() == 1
        ));
        end(&mut model);
        assert_eq!(machine(|m| m.ledger.live()), 0);
    }
    assert!(!has_workspace());
}

#[test]
fn the_ablations_allocate_for_each_scope_and_each_extent() {
    let mut model = Model::new(&[(Param::AblateHeads, 1), (Param::AblateRegions, 1)]);
    for (n, allocations) in [(0, 2), (1, 1), (2, 1)] {
        let got = model.fetch(copy(BASE + 100 * n, 32));
        assert_eq!(got.log.allocations.len(), allocations);
    }
    model.close();
    assert!(!has_workspace());
}

#[test]
fn a_failure_of_any_one_allocation_loses_and_leaks_nothing() {
    let params = [(Param::DataBuffer, 16)];
    spill(&mut Model::new(&params));
    let attempts = machine(|m| m.ledger.attempts);
    assert!(attempts > 72, "the table of buffers did not grow twice");
    for failing in 0..attempts {
        let mut model = Model::new(&params);
        machine(|m| m.ledger.fail_at = Some(failing));
        spill(&mut model);
        assert_eq!(machine(|m| m.ledger.failures), 1);
        model.audit();
        model.exit();
    }
}

#[test]
fn a_write_over_everything_changes_only_what_is_cached() {
    let mut model = Model::quiet(&[]);
    spill(&mut model);
    let bytes: Vec<u8> = (0..=250).cycle().take(20 * PAGE_SIZE).collect();
    assert!(model.write(BASE - 2 * PAGE, &bytes).has(Counter::PinEnded));
    model.audit();
}

#[test]
fn many_buffers_need_no_large_allocation() {
    Model::new(&[(Param::DataBuffer, 8)]);
    // As many buffers as the control budget has pages.
    for n in 0..1 << 14 {
        let got = uaccess::fetch(request(Kind::Control, BASE + 64 * n, 64));
        assert!(got.done() == 64 && !got.has(Counter::StreamedBudget));
    }
    let (attempts, largest) = machine(|m| (m.ledger.attempts, m.ledger.largest));
    assert!(attempts > 1 << 14 && largest <= 4 * PAGE_SIZE);
}

/// The model checks the same of every scope, but only where it has seen user bytes go.
#[test]
fn no_byte_is_left_anywhere_in_the_workspace() {
    const SECRET: u64 = 0x1234_5678_9a00;
    let is_left = || what_is_left().windows(5).any(|bytes| bytes == [0xa5; 5]);
    for (traced, threshold) in [(false, 31), (false, 2), (true, 31)] {
        for len in [5, 32, 33, 64, 65, 200] {
            for count in [1, 2, 5] {
                let params = [(Param::TreeThreshold, threshold)];
                let mut model = Model::quiet(&params);
                machine(|m| m.user.set(SECRET, &[0xa5; 256]));
                if traced {
                    model.enter_tracers();
                    model.peek(copy(SECRET, len));
                }
                for n in 0..count {
                    model.fetch(copy(SECRET + 10 * n, if n == 0 { len } else { 5 }));
                }
                assert!(is_left());
                model.close();
                assert!(!is_left(), "{count} of {len}");
            }
        }
    }
}

#[test]
fn the_head_is_poisoned_on_request() {
    let mut model = Model::new(&[(Param::Poison, 1)]);
    model.fetch(copy(BASE, 100));
    model.close();
    assert!(what_is_left().windows(100).any(|run| run == [0x6b; 100]));
}

/// Returns the stack as `work` leaves it. That runs far enough down to be safe from the reading.
fn stack_after(work: &dyn Fn()) -> Vec<u8> {
    const SIZE: usize = 32 << 10;

    #[inline(never)]
    fn far_down(work: &dyn Fn()) -> usize {
        let spacer = [0u8; SIZE];
        let bottom = black_box(&spacer).as_ptr() as usize;
        black_box(work)();
        black_box(bottom)
    }

    own_memory(far_down(work) - SIZE, SIZE)
}

#[test]
fn no_byte_is_left_on_the_stack() {
    let has = |stack: Vec<u8>, byte| stack.windows(40).any(|bytes| bytes == [byte; 40]);
    assert!(has(
        stack_after(&|| _ = black_box(&[black_box(0x5a_u8); 64])),
        0x5a
    ));

    // A scan that is not recorded is read into the stack.
    Model::quiet(&[]).close();
    machine(|m| m.user.set(BASE, &[0xa5; 64]));
    let scan = || {
        let mut bytes = vec![0; 64];
        let to = Destination::new(&mut bytes, 64);
        assert_eq!(scope().fetch(to, BASE, Kind::String).done, 64);
    };
    assert!(!has(stack_after(&scan), 0xa5));
}

#[test]
fn what_did_not_arrive_takes_no_room_in_the_head() {
    let mut model = warm(&[]);
    machine(|m| m.user.holes.push(BASE..BASE + PAGE));
    assert_eq!(model.fetch(copy(BASE - 8, HEAD_SIZE)).done(), 8);
    assert!(!model.fetch(copy(0, HEAD_SIZE - 8)).log.used_allocator());
}

#[test]
fn the_last_word_of_a_buffer_is_used() {
    let mut model = Model::new(&[]);
    model.fetch(copy(0, HEAD_SIZE));
    model.fetch(copy(BASE, PAGE_SIZE - 8));
    assert!(!model.fetch(copy(BASE + PAGE, 8)).log.used_allocator());
}

#[test]
fn buffers_grow_with_the_scope() {
    Model::quiet(&[]);
    (0..256).for_each(|n| drop(uaccess::fetch(iter(BASE + n * PAGE, PAGE_SIZE))));
    let (attempts, largest) = machine(|m| (m.ledger.attempts, m.ledger.largest));
    assert!(attempts < 50 && largest == 8 * PAGE_SIZE, "{attempts}");
}
