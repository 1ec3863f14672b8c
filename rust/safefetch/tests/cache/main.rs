// SPDX-License-Identifier: GPL-2.0

//! The tests of the core, in one binary so that the generic code is compiled once.

#[cfg(feature = "testing")]
include!("every_option.rs");

#[cfg(not(any(
    feature = "detect",
    feature = "monitor",
    feature = "pin",
    feature = "snapshot",
    feature = "testing"
)))]
mod no_option;
