// SPDX-License-Identifier: GPL-2.0

//! Benchmarks of the core alone, on the host's allocator and with `memcpy` for user reads.
//!
//! Run them with `cargo bench -p safefetch-bench [-- FILTER]`.

mod elide;
mod host;
mod index;
mod scopes;

fn main() {
    divan::main();
}
