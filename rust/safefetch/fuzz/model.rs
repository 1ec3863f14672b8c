// SPDX-License-Identifier: GPL-2.0

//! Lets the fuzzer choose a workload, its parameters and each of its operations.

#![no_main]

#[allow(dead_code)]
#[path = "../tests/common/mod.rs"]
mod common;

use common::{
    rng::Rng,
    workload::{Workload, PAGES, RESTLESS, SCATTERED, SMALL},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let rng = &mut Rng::scripted(bytes);
    let shape = rng.pick(&[RESTLESS, SMALL, SCATTERED, PAGES]);
    let top = (shape.span as u64).wrapping_neg();
    let workload = Workload {
        base: rng.pick(&[shape.base, 0, top]),
        scarce: rng.percent(50),
        quiet: rng.percent(30),
        ..shape
    };
    workload.play(rng);
});
