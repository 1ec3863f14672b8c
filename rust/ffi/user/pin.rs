// SPDX-License-Identifier: GPL-2.0

//! A reference to a page that a fetch has filled.

use super::{
    page::{Page, PAGE_SIZE},
    Destination,
};
use crate::{
    abi::{Frame, FromC},
    bindings,
    space::Space,
};
use core::{ffi::c_void, marker::PhantomData};

/// A sink's word that one page of its buffer may be pinned.
///
/// # Invariants
///
/// For all of `'a`, the address is that of a buffer which a reference to its folio keeps alive.
#[derive(Clone, Copy)]
pub(crate) struct Promise<'a>(*const c_void, Frame<'a>);

impl FromC for Promise<'_> {
    type Raw = *const c_void;
    type Within<'a> = Promise<'a>;

    /// # Safety
    ///
    /// `page` must meet the type's invariants.
    unsafe fn from_c(page: Self::Raw, _: usize, (): &()) -> Promise<'_> {
        Promise(page, PhantomData)
    }
}

impl Promise<'_> {
    /// Ties the promise to a fetch that is made while it holds.
    pub(crate) fn during<'b>(self, _: &Destination<'b>) -> Promise<'b> {
        // INVARIANT: A destination reaches only code that runs within its `fill`, and the frame of
        // a promise that is at hand there encloses that.
        Promise(self.0, PhantomData)
    }
}

/// A page of a sink.
///
/// # Invariants
///
/// This value holds a reference from `safefetch_pin` to the page. Outside [`Pinned::new`], every
/// byte of the page has been written.
pub(crate) struct Pinned(*const c_void);

impl Pinned {
    /// Streams a page at `addr` into `to` and pins it, if that is the promised page and `admit`
    /// agrees.
    ///
    /// `admit` is given the identity and the size of the allocation that the pin keeps alive.
    /// After a fault the result is the number of bytes that arrived.
    pub(crate) fn new(
        to: &mut Destination<'_>,
        promise: Promise<'_>,
        addr: u64,
        admit: impl FnOnce(usize, usize) -> bool,
    ) -> Option<Result<Self, usize>> {
        if promise.0 != to.rest.start() {
            return None;
        }
        // SAFETY: By the invariant of `Promise`, a reference may be taken to this buffer's folio.
        let folio = unsafe { bindings::safefetch_pin(promise.0) };
        // INVARIANT: A folio comes with a reference. The value is dropped unless the page is
        // filled.
        let pinned = (!folio.start.is_null()).then(|| Self(promise.0))?;
        admit(folio.start as usize, folio.len).then(|| match to.stream(addr, PAGE_SIZE) {
            PAGE_SIZE => Ok(pinned),
            arrived => Err(arrived),
        })
    }

    /// Fills `into` from `offset` on, and returns whether that could be done.
    pub(crate) fn read(&self, offset: usize, into: &mut [u8]) -> bool {
        // INVARIANT: By the type invariant the page is alive and has been written.
        Page(self.0).read(offset, Space::new(into))
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: By the type invariant this value holds the reference that is given up.
        unsafe { bindings::safefetch_unpin(self.0) };
    }
}
