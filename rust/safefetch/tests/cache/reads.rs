// SPDX-License-Identifier: GPL-2.0

//! How user memory is accessed.

use crate::common::{copy, model::Model, request, rig::Entry, BASE, LIMITS, PAGE};
use safefetch::{Events, Kind, Limits, Request, HEAD_SIZE, PAGE_SIZE};

#[test]
fn a_word_is_read_in_one_access_wherever_a_buffer_ends() {
    for data_buffer in [0, 13, 512] {
        for misalignment in 0..8 {
            let mut model = Model::new(Limits {
                data_buffer,
                ..LIMITS
            });
            model.fetch(copy(BASE - PAGE, HEAD_SIZE - 64 + misalignment));
            for (n, len) in (0..300).zip([8, 2, 4, 8, 1].into_iter().cycle()) {
                let addr = BASE + 8 * n;
                assert_eq!(model.fetch(copy(addr, len)).reads, [(addr, len)]);
            }
        }
    }
}

#[test]
fn a_fault_at_any_byte_keeps_exactly_what_came_before() {
    for fault in 0..48 {
        let mut model = Model::new(LIMITS);
        model.fetch(copy(BASE + 16, 16));
        model.rig.user.holes.push(BASE + fault..BASE + fault + 1);
        let expected = if (16..32).contains(&fault) { 48 } else { fault };
        assert_eq!(model.fetch(copy(BASE, 48)).done as u64, expected);
        model.rig.user.holes.clear();
        assert_eq!(model.fetch(copy(BASE, 48)).done, 48);
    }
}

#[test]
fn a_scan_stays_out_of_pages_that_it_does_not_need() {
    for (kind, zeros, ending) in [(Kind::String, 0, 0), (Kind::Zeros, 256, 0x80)] {
        for len in (1..=20).chain([127, 128, 129, 300, PAGE_SIZE, 3 * PAGE_SIZE + 5]) {
            for end in [BASE - 100, BASE - 1, BASE, BASE + 1] {
                let mut model = Model::new(LIMITS);
                model.rig.user.zeros = zeros;
                model.rig.user.fixed.insert(end - 1, ending);
                let got = model.enter(Entry::First, request(kind, end - len as u64, 4 * PAGE_SIZE));
                assert!(got.done == len && got.events.any(Events::FOUND));
                assert!(got.reads.len() <= 16, "{len} bytes took {:x?}", got.reads);
                for (addr, count) in got.reads {
                    assert!(addr + count as u64 <= end.next_multiple_of(PAGE));
                }
                assert!(model.rig.user.bytes_read <= 2 * len + 256);
            }
        }
    }
}

#[test]
fn a_string_ends_at_no_byte_but_nul() {
    let mut model = Model::new(LIMITS);
    let bytes = (1..=u8::MAX).chain([0x80, 1, 0, 1]);
    model.rig.user.fixed = (BASE..).zip(bytes).collect();
    for start in 0..258 {
        let got = model.enter(Entry::First, request(Kind::String, BASE + start, 300));
        assert_eq!(got.done as u64, 258 - start);
    }
}

#[test]
fn the_last_address_faults_and_nothing_wraps() {
    let mut model = Model::new(LIMITS);
    model.fetch(copy(0, 16));
    for len in [9, 20, usize::MAX] {
        assert_eq!(model.fetch(copy(u64::MAX - 8, len)).done, 8);
        assert_eq!(model.fetch(copy(u64::MAX, len)).done, 0);
    }
    assert_eq!(model.write(u64::MAX - 3, &[7; 12]), Events::WROTE);
    model.audit();
}

#[test]
fn a_stream_stops_at_its_first_fault() {
    let mut model = Model::new(LIMITS);
    model.rig.user.holes.push(BASE + 10..BASE + 11);
    let got = model.fetch(Request {
        once: true,
        ..copy(BASE, 48)
    });
    assert_eq!((got.done, got.reads), (10, vec![(BASE, 48)]));
}
