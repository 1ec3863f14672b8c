// SPDX-License-Identifier: GPL-2.0

//! What the core and C see of pins.

use crate::{
    abi::export,
    exports::iter_kind,
    platform::{Current, Kernel},
    space::Space,
    user::{
        pin::{Pinned, Promise},
        Destination, UserAddress,
    },
};
use safefetch::Scope;

impl safefetch::Pinned<Kernel> for Pinned {
    type Promise<'a> = Promise<'a>;

    fn new(
        to: &mut Destination<'_>,
        promise: Promise<'_>,
        addr: u64,
        admit: impl FnOnce(usize, usize) -> bool,
    ) -> Option<Result<Self, usize>> {
        Self::new(to, promise, addr, admit)
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> bool {
        Self::read(self, offset, into)
    }
}

export! {
    fn safefetch_scope_pinnable(to + n: Space<'_>, from: UserAddress<'_>, rest: bool, task + context: Current<'_>, promise: Promise<'_>, segment: usize) -> usize {
        let mut to = to;
        let filled = from.user.fill(&mut to, |to| {
            let promise = promise.during(&to);
            Scope(task).fetch_pinnable(to, from.addr, iter_kind(rest), promise, segment)
        });
        filled.left
    }
}
