// SPDX-License-Identifier: GPL-2.0

//! `User`, `Destination` and `Filled`.

use super::*;
use crate::{proof as watch, space::proof::any_space};
use prover::{any, bytes, check, cover, offset, same_object};

pub(crate) fn any_address() -> UserAddress<'static> {
    // SAFETY: Any address will do.
    unsafe { UserAddress::from_c(any(), 0, &()) }
}

/// What a destination had left before a step.
///
/// No step can reach the bytes that it has already passed, since they are no part of the object.
pub(super) struct Before {
    pub(super) start: *mut u8,
    pub(super) left: usize,
}

impl Before {
    /// Returns a destination in any state.
    pub(super) fn any() -> (Self, Destination<'static>) {
        let mut rest = any_space();
        // Once there is no room, the pointer may lie anywhere.
        if rest.len() == 0 {
            rest.skip(any());
        }
        let (start, left, user) = (rest.start().cast(), rest.len(), any_address().user);
        (Self { start, left }, Destination { rest, user })
    }

    /// Checks that `to` has the end of these bytes and has written the others, which it counts.
    pub(super) fn passed(&self, to: &Destination<'_>) -> usize {
        check!(to.left() <= self.left);
        let (passed, next) = (self.left - to.left(), to.rest.start().cast::<u8>());
        if self.start.is_null() {
            check!(next.is_null());
        } else {
            check!(to.left() == 0 || same_object(next, self.start) && offset(next) == passed);
            check!(watch::is_written(self.start, passed));
        }
        passed
    }
}

#[no_mangle]
extern "C" fn user() {
    let (user, addr) = (Before::any().1.user(), any());
    let (mut into, mut also) = (any_space(), any_space());
    let arrived = user.read(addr, into.first(usize::MAX), also.first(usize::MAX));
    check!(arrived <= into.len() && arrived <= also.len());
    check!(watch::is_written(into.start().cast(), arrived));
    check!(also.start().is_null() || watch::is_written(also.start().cast(), arrived));
    cover!(arrived > 1 << 32 && !also.start().is_null(), "a long read");
    cover!(user.differs(addr, bytes()).is_none(), "a fault");
}

#[no_mangle]
extern "C" fn destination() {
    let (before, mut to) = Before::any();
    let (left, slice, step) = (to.left(), bytes(), any::<u8>());
    let added = match step {
        0 => {
            to.put(slice);
            slice.len().min(left)
        }
        1 => to.stream(any(), any()),
        2 => to.read_through(any(), slice),
        _ => to.read_string(any(), slice),
    };
    check!(before.passed(&to) == added);
    check!(step == 1 || added <= slice.len());
    cover!(step == 2 && added == left && left > 0, "a whole read");
    cover!(step == 3 && added > 0 && added < left, "a string");
    check!(to.left() == to.finish(any()).left);
}

#[no_mangle]
extern "C" fn terminate() {
    let (done, left, found) = (any(), any(), any());
    let space = any_space();
    let (start, len) = (space.start().cast::<u8>(), space.len());
    if let Some(end) = (Filled { done, left, found }).terminate(space) {
        check!(found && end < len && end + 1 == done);
        if let Some(index) = watch::index(start, len) {
            check!(watch::value() == (index == end).then_some(0));
            cover!(index == end, "the NUL");
        }
    }
}
