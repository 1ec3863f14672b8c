// SPDX-License-Identifier: GPL-2.0

// The modules that test the core with every option.

#[path = "../common/mod.rs"]
mod common;

mod budgets;
mod caps;
mod corruption;
mod detect;
mod elide;
mod exhaustive;
mod fingerprints;
mod index;
mod items;
mod memory;
mod monitors;
mod observe;
mod phases;
mod pins;
mod profile;
mod quick;
mod random;
mod reads;
mod runs;
mod sliding;
mod snapshots;
mod transparency;
