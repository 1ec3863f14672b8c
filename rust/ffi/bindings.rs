// SPDX-License-Identifier: GPL-2.0

//! What bindgen makes of `c-glue/abi.h`. It keeps the names of C, and has no documentation.

#![allow(missing_docs, non_camel_case_types, non_upper_case_globals)]

include!(env!("SAFEFETCH_BINDINGS"));
