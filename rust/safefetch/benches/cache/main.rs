// SPDX-License-Identifier: GPL-2.0

//! Benchmarks of the core alone, on the host's allocator and with `memcpy` for user reads.
//!
//! Run them with `cargo bench -p safefetch-bench [-- FILTER]`.

mod copy;
mod elide;
mod index;
mod platform;
mod scopes;
mod task;

fn main() {
    platform::keep_freed_memory();
    divan::main();
}
