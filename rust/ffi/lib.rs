// SPDX-License-Identifier: GPL-2.0

//! The boundary between the safe core and the C shims, and all of SafeFetch's `unsafe` code.
//!
//! C header: `c-glue/abi.h`.

#![no_std]
#![deny(unsafe_op_in_unsafe_fn)]
#![deny(
    clippy::arithmetic_side_effects,
    clippy::indexing_slicing,
    clippy::missing_safety_doc,
    clippy::multiple_unsafe_ops_per_block,
    clippy::undocumented_unsafe_blocks
)]

mod abi;
mod exports;
mod kernel;
mod memory;
#[cfg(CONFIG_SAFEFETCH_MONITOR)]
mod monitor;
#[cfg(CONFIG_SAFEFETCH_SNAPSHOT)]
mod snapshot;
mod task;
#[cfg(CONFIG_SAFEFETCH_TEST)]
mod testing;
mod user;
