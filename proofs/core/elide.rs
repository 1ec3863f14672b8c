// SPDX-License-Identifier: GPL-2.0

//! The search for repeats, in the steps that it takes for each segment.

use super::*;
use prover::{any, assume, check, cover};

/// A segment that `ordered` accepts is apart from all before it, since the hull has their bytes.
#[no_mangle]
extern "C" fn elide_order() {
    let (hull, segment, byte) = (any::<Span>(), any::<Span>(), any());
    assume((hull == Span::NONE || hull.start < hull.end) && segment.start <= segment.end);

    if let Some(next) = extend(hull, segment) {
        check!(!(hull.contains(byte) && segment.contains(byte)));
        check!(next.contains(byte) || !hull.contains(byte) && !segment.contains(byte));
        check!(next == Span::NONE || next.start < next.end);
        cover!(
            next.start < hull.start && hull != Span::NONE,
            "a lower segment"
        );
    }
}

#[no_mangle]
extern "C" fn elide_marks() {
    let (mut marks, addr, len) = (Marks(any()), any::<u64>(), any());
    let before = marks;
    assume(addr.checked_add(len as u64).is_some());

    marks.add(Span::at(addr, len));

    check!(marks.has(addr, len) && marks.0 & before.0 == before.0);
    check!(marks != Marks::UNKNOWN && marks != Marks::NONE && Marks::ALL.has(addr, len));
    cover!(!before.has(addr, len), "a new mark");
}
