// SPDX-License-Identifier: GPL-2.0

//! The rest of the kernel.

use super::*;
use crate::{bindings::proof, proof as watch, user::proof::any_address};
use core::mem::size_of_val;
use prover::{any, bytes, check, cover};

#[no_mangle]
extern "C" fn host() {
    let (index, value) = (any::<usize>(), any());
    if index < size_of::<bindings::safefetch_config>() / 4 {
        // SAFETY: The structure has this many fields.
        unsafe { *(&raw mut proof::safefetch_params).cast::<u32>().add(index) = value };
        check!(param(index) == value);
    } else {
        check!(param(index) == 0);
    }

    if let Some(key) = key() {
        check!(watch::is_written(key.as_ptr().cast(), size_of_val(key)));
        cover!(true, "a key");
    }
    let overlap = bindings::safefetch_overlap {
        addr: any(),
        len: any(),
        offset: any(),
        first: detect_tag(),
        second: detect_tag(),
        iterator: any(),
        string: any(),
        pinned: any(),
    };
    fetched_again(
        any_address().user,
        overlap,
        any::<bool>().then(|| &*bytes()),
    );
    notice(any::<bool>().then_some(c"a reason"), any(), any());
    check!(hide(overlap.addr) == overlap.addr);

    // These pass only numbers, and their helpers take any.
    call_is_exempt();
    charge(any());
    count(any(), any());
    profile(any(), any());
}
