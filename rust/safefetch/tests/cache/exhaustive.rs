// SPDX-License-Identifier: GPL-2.0

//! Every short sequence of operations on an address space of a few bytes.

use crate::common::{model::Model, request, rng::OnFailure, BASE, LIMITS};
use safefetch::{Kind, Limits, Request};

#[derive(Clone, Copy, Debug)]
enum Op {
    Fetch(Request<u8>),
    /// A fetch whose last byte faults.
    Fault(Request<u8>),
    Write(u64, usize),
    Begin,
}

/// Returns each of `ops` for every range within `size` bytes at `base`.
fn alphabet(base: u64, size: usize, ops: fn(Request<u8>) -> Vec<Op>) -> Vec<Op> {
    let ranges = (0..size).flat_map(|at| (1..=size - at).map(move |len| (base + at as u64, len)));
    let ops = ranges.flat_map(|(addr, len)| ops(request(Kind::Copy, addr, len)));
    ops.chain([Op::Begin]).collect()
}

fn plain(fetch: Request<u8>) -> Vec<Op> {
    vec![Op::Fetch(fetch), Op::Write(fetch.addr, fetch.len)]
}

fn varied(fetch: Request<u8>) -> Vec<Op> {
    let others = vec![
        Op::Fault(fetch),
        Op::Fetch(Request {
            once: true,
            ..fetch
        }),
        Op::Fetch(Request { tag: 1, ..fetch }),
        Op::Fetch(Request {
            kind: Kind::String,
            ..fetch
        }),
        Op::Fetch(Request {
            kind: Kind::Iter,
            ..fetch
        }),
    ];
    [plain(fetch), others].concat()
}

fn run_all(limits: Limits, ops: &[Op], depth: u32) {
    let mut model = Model::new(limits);
    model.rig.user.zeros = 64;
    for number in 0..ops.len().pow(depth) {
        let sequence = || (0..depth).map(|digit| ops[number / ops.len().pow(digit) % ops.len()]);
        let _note = OnFailure(|| format!("In {:x?}", sequence().collect::<Vec<_>>()));
        for (step, op) in sequence().enumerate() {
            match op {
                Op::Fetch(fetch) => drop(model.fetch(fetch)),
                Op::Fault(fetch) => {
                    let last = fetch.addr + (fetch.len as u64 - 1);
                    model.rig.user.holes.push(last..last.saturating_add(1));
                    model.fetch(fetch);
                    model.rig.user.holes.clear();
                }
                Op::Write(addr, len) => {
                    model.write(addr, &[0, 1, 2, 3, 4, 5, 6, 7][step..][..len]);
                }
                Op::Begin => model.begin(),
            }
        }
        model.audit();
        model.begin();
    }
}

#[test]
fn four_fetches_or_writes_on_four_bytes() {
    run_all(LIMITS, &alphabet(BASE, 4, plain), 4);
}

#[test]
fn three_of_anything_at_the_bottom_through_a_conversion() {
    let limits = Limits {
        threshold: 1,
        meta_buffer: 0,
        ..LIMITS
    };
    run_all(limits, &alphabet(0, 3, varied), 3);
}

#[test]
fn three_of_anything_at_the_top_without_a_budget() {
    let limits = Limits {
        threshold: 1,
        budgets: [0; 3],
        ..LIMITS
    };
    run_all(limits, &alphabet(u64::MAX - 2, 3, varied), 3);
}
