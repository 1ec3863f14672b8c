// SPDX-License-Identifier: GPL-2.0

//! The boundary between the safe core and the C shims, and all of SafeFetch's `unsafe` code.
//!
//! It is sound whatever the core does. The modules that hold `unsafe` blocks never name the core,
//! so no type, constant or method of the core can change their meaning. `platform` offers their
//! safe functions to the core, and the exports take each result that C relies on from them.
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

pub mod bindings;

mod abi;
mod exports;
mod host;
mod memory;
#[cfg(CONFIG_SAFEFETCH_MONITOR)]
mod monitor;
#[cfg(CONFIG_SAFEFETCH_PIN)]
mod pin;
mod platform;
#[cfg(CONFIG_SAFEFETCH_SNAPSHOT)]
mod snapshot;
mod space;
mod task;
#[cfg(CONFIG_SAFEFETCH_TEST)]
mod testing;
mod user;
