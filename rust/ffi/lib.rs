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
mod memory;
mod tag;
#[cfg(CONFIG_SAFEFETCH_TEST)]
mod testing;
mod user;

/// The list entries that are left for peeks at the highest threshold.
const PEEK_ENTRIES: usize = 4;

/// The cache as the kernel uses it. C knows it as the opaque `struct safefetch_cache`.
type Cache =
    safefetch::Cache<memory::Kernel, { abi::SAFEFETCH_LIST_CAPACITY as usize + PEEK_ENTRIES }>;
