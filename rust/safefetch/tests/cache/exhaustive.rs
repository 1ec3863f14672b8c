// SPDX-License-Identifier: GPL-2.0

//! Every short sequence of accesses to an address space of a few bytes.

use crate::common::{
    copy,
    machine::machine,
    model::Model,
    request,
    rng::OnFailure,
    uaccess::{Request, Via},
    BASE, NO_COPIES,
};
use safefetch::{Kind, Param};

#[derive(Clone, Copy, Debug)]
enum Op {
    Fetch(Request),
    /// A fetch whose last byte faults.
    Fault(Request),
    Write(u64, usize),
    Restart,
}

/// Returns each of `ops` for every range within `size` bytes at `base`.
fn alphabet(base: u64, size: usize, ops: fn(u64, usize) -> Vec<Op>) -> Vec<Op> {
    let ranges = (0..size).flat_map(|at| (1..=size - at).map(move |len| (base + at as u64, len)));
    let ops = ranges.flat_map(|(addr, len)| ops(addr, len));
    ops.chain([Op::Restart]).collect()
}

fn plain(addr: u64, len: usize) -> Vec<Op> {
    vec![Op::Fetch(copy(addr, len).tagged(1)), Op::Write(addr, len)]
}

fn varied(addr: u64, len: usize) -> Vec<Op> {
    let others = vec![
        Op::Fault(copy(addr, len)),
        Op::Fetch(copy(addr, len).via(Via::Once)),
        Op::Fetch(request(Kind::String, addr, len)),
        Op::Fetch(request(Kind::Iter, addr, len).tagged(2)),
    ];
    [plain(addr, len), others].concat()
}

fn run_all(mut model: Model, ops: &[Op], depth: u32) {
    machine(|m| m.user.zeros = 64);
    for number in 0..ops.len().pow(depth) {
        let sequence = || (0..depth).map(|digit| ops[number / ops.len().pow(digit) % ops.len()]);
        let _note = OnFailure(|| format!("In {:x?}", sequence().collect::<Vec<_>>()));
        for (step, op) in sequence().enumerate() {
            match op {
                Op::Fetch(fetch) => drop(model.fetch(fetch)),
                Op::Fault(fetch) => {
                    let last = fetch.addr + (fetch.len as u64 - 1);
                    machine(|m| m.user.holes.push(last..last.saturating_add(1)));
                    model.fetch(fetch);
                    machine(|m| m.user.holes.clear());
                }
                Op::Write(addr, len) => {
                    model.write(addr, &[0, 1, 2, 3, 4, 5, 6, 7][step..][..len]);
                }
                Op::Restart => model.restart(),
            }
        }
        model.audit();
        model.reopen();
    }
}

#[test]
fn four_fetches_or_writes_on_four_bytes() {
    run_all(Model::new(&[]), &alphabet(BASE, 4, plain), 4);
}

#[test]
fn three_of_anything_at_the_bottom_through_a_conversion() {
    let params = [
        (Param::TreeThreshold, 1),
        (Param::MetaBuffer, 0),
        (Param::Detect, 1),
    ];
    run_all(Model::new(&params), &alphabet(0, 3, varied), 3);
}

#[test]
fn three_of_anything_at_the_top_without_a_budget() {
    let params = [(Param::TreeThreshold, 1), (Param::ControlBudget, 0)];
    run_all(Model::new(&params), &alphabet(u64::MAX - 2, 3, varied), 3);
}

#[test]
fn three_of_anything_in_windows_across_the_end_of_a_page() {
    run_all(Model::quiet(&NO_COPIES), &alphabet(BASE - 2, 3, varied), 3);
}
