// SPDX-License-Identifier: GPL-2.0

//! How user memory is accessed.

use crate::common::{
    copy, machine::machine, model::Model, page, request, uaccess::Via, word, BASE, KINDS,
    NO_COPIES, PAGE,
};
use safefetch::{Counter, Kind, Param, HEAD_SIZE, PAGE_SIZE};

#[test]
fn a_word_is_read_in_one_access_wherever_a_buffer_ends() {
    for data_buffer in [0, 13, 512] {
        for misalignment in 0..8 {
            let mut model = Model::new(&[(Param::DataBuffer, data_buffer)]);
            model.fetch(copy(BASE - PAGE, HEAD_SIZE - 64 + misalignment));
            for (n, len) in (0..300).zip([8, 2, 4, 8, 1].into_iter().cycle()) {
                let addr = BASE + 8 * n;
                assert_eq!(model.fetch(word(addr, len)).log.accesses(), [(addr, len)]);
            }
        }
    }
}

#[test]
fn a_fault_at_any_byte_keeps_exactly_what_came_before() {
    for fault in 0..48 {
        let mut model = Model::new(&[]);
        model.fetch(copy(BASE + 16, 16));
        machine(|m| m.user.holes.push(BASE + fault..BASE + fault + 1));
        // A replay takes all of its bytes in a page, or none.
        let expected = if (16..32).contains(&fault) { 16 } else { fault };
        assert_eq!(model.fetch(copy(BASE, 48)).done() as u64, expected);
        machine(|m| m.user.holes.clear());
        assert_eq!(model.fetch(copy(BASE, 48)).done(), 48);
    }
}

/// A fault can be a machine check. The model sees to it that no good byte is read twice.
#[test]
fn every_path_touches_a_bad_page_once() {
    let mut requests = vec![
        word(BASE - 4, 8),
        word(BASE, 4),
        word(BASE, 1),
        page(BASE - 9),
    ];
    for (kind, via) in KINDS
        .into_iter()
        .flat_map(|k| [(k, Via::Plain), (k, Via::Once)])
    {
        let good = [0, 1, 63, 64, 65, 1000, 2 * PAGE];
        let good = good.into_iter().filter(|&n| kind != Kind::Zeros || n == 0);
        requests.extend(good.map(|n| request(kind, BASE - n, n as usize + 9).via(via)));
    }
    for params in [&[][..], &NO_COPIES, &[(Param::TreeThreshold, 0)]] {
        let mut model = Model::quiet(params);
        machine(|m| m.user.holes.push(BASE..BASE + PAGE));
        for &request in &requests {
            // As a first fetch, and as a later one.
            for earlier in [0, 8] {
                model.reopen();
                if earlier != 0 {
                    model.fetch(copy(0, earlier));
                }
                let reads = model.fetch(request).log.reads;
                let bad = reads.iter().filter(|r| r.addr + r.len as u64 > BASE);
                assert_eq!(bad.count(), 1, "{request:x?}");
            }
        }
    }
}

#[test]
fn a_scan_stays_out_of_pages_that_it_does_not_need() {
    for (kind, filler, ending) in [(Kind::String, 1, 0), (Kind::Zeros, 0, 0x80)] {
        for len in (1..=20).chain([63, 64, 65, 129, 300, PAGE_SIZE, 3 * PAGE_SIZE + 5]) {
            for end in [BASE - 100, BASE - 1, BASE, BASE + 1] {
                let (mut model, start) = (Model::new(&[]), end - len as u64);
                machine(|m| {
                    m.user
                        .set(start, &[vec![filler; len - 1], vec![ending]].concat())
                });
                let got = model.fetch(request(kind, start, 4 * PAGE_SIZE));
                let reads = got.log.accesses();
                assert!(got.done() == len && got.found);
                assert!(reads.len() <= 16, "{len} bytes took {reads:x?}");
                for (addr, count) in reads {
                    assert!(addr + count as u64 <= end.next_multiple_of(PAGE));
                }
                assert!(machine(|m| m.user.bytes_read) <= 2 * len + 256);
            }
        }
    }
}

#[test]
fn a_string_ends_at_no_byte_but_nul() {
    let mut model = Model::quiet(&[]);
    let bytes: Vec<u8> = (1..=u8::MAX).chain([0x80, 1, 0, 1]).collect();
    machine(|m| m.user.set(BASE, &bytes));
    for start in 0..258 {
        let got = model.fetch(request(Kind::String, BASE + start, 300));
        assert_eq!(got.done() as u64, 258 - start);
        model.reopen();
    }
}

#[test]
fn the_last_address_faults_and_nothing_wraps() {
    let mut model = Model::new(&[]);
    model.fetch(copy(0, 16));
    for len in [9, 20, usize::MAX] {
        assert_eq!(model.fetch(copy(u64::MAX - 8, len)).done(), 8);
        assert_eq!(model.fetch(copy(u64::MAX, len)).done(), 0);
    }
    assert!(model.write(u64::MAX - 3, &[7; 12]).has(Counter::Wrote));
    model.audit();
}

#[test]
fn unrecorded_bytes_are_read_in_one_access() {
    let mut model = Model::new(&[]);
    machine(|m| m.user.holes.push(BASE + 10..BASE + 11));
    let got = model.fetch(copy(BASE, 48).via(Via::Once));
    assert_eq!((got.done(), got.log.accesses()), (10, vec![(BASE, 48)]));
}

#[test]
fn a_string_is_read_no_further_than_the_word_of_its_nul() {
    let mut model = Model::quiet(&[]);
    machine(|m| m.user.set(BASE + 10, &[0]));
    // By the general path, and by the head path.
    for _ in 0..2 {
        let got = model.fetch(request(Kind::String, BASE, 256));
        assert_eq!(got.log.accesses(), [(BASE, 16)]);
        model.reopen();
    }
}
