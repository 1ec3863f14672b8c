// SPDX-License-Identifier: GPL-2.0

//! The checker makes the choices, and tries all of them.

pub(crate) use prover::{any, bytes};
