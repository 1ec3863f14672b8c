// SPDX-License-Identifier: GPL-2.0

//! `Pinned`, and through it `Page`.

use super::*;
use crate::{bindings::proof::held, proof as watch, user::proof::Before};
use prover::{any, assume, bytes, check, cover, size};

#[no_mangle]
extern "C" fn pinned() {
    let (before, mut to) = Before::any();
    // The promise may be for any byte of this buffer, or of another.
    let (start, at) = match any::<bool>() && !before.start.is_null() && before.left > 0 {
        true => (before.start, any()),
        false => (watch::buffer(any(), 0), any()),
    };
    assume(at < size(start));
    // SAFETY: The byte lies in a live object.
    let promise = unsafe { Promise::from_c(start.add(at).cast(), 0, &()) }.during(&to);

    let result = Pinned::new(&mut to, promise, any(), |_, _| any());
    before.passed(&to);
    cover!(matches!(result, Some(Err(1..))), "a fault");
    // A pin never changes, so these are all of its states.
    if let Some(Ok(pinned)) = result {
        check!(held() == 1 && watch::is_written(pinned.0.cast(), PAGE_SIZE));
        let into = bytes();
        let whole = pinned.read(any(), into);
        cover!(whole && into.len() == PAGE_SIZE, "a whole page");
    }
    check!(held() == 0);
}
