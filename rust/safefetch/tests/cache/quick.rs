// SPDX-License-Identifier: GPL-2.0

//! The commonest fetches take the paths that the hooks inline.

use crate::common::{copy, request, rig::Rig, user::Io, BASE, KINDS, LIMITS, PAGE};
use safefetch::{Limits, Request, HEAD_SIZE};

fn is_quick(rig: &mut Rig, request: Request<u8>) -> bool {
    let mut io = Io::new(&mut rig.user, request);
    rig.cache.try_fetch(&mut &mut io, request).is_some()
}

#[test]
fn a_first_fetch_of_any_kind_is_quick() {
    let mut rig = Rig::new(LIMITS);
    rig.user.fixed.extend([(BASE, 1), (BASE + 1, 0)]);
    for kind in KINDS {
        let request = request(kind, BASE, HEAD_SIZE);
        let mut io = Io::new(&mut rig.user, request);
        let outcome = rig.cache.try_first_fetch(&mut &mut io, request);
        assert!(outcome.is_some(), "{kind:?}");
    }
}

#[test]
fn a_miss_is_quick_even_if_it_touches_a_range_until_the_list_is_full() {
    let mut rig = Rig::new(Limits {
        threshold: 3,
        ..LIMITS
    });
    for addr in [BASE, BASE - 8, BASE + 8] {
        assert!(is_quick(&mut rig, copy(addr, 8)));
    }
    assert!(!is_quick(&mut rig, copy(BASE + PAGE, 8)));
}
