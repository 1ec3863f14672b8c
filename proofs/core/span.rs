// SPDX-License-Identifier: GPL-2.0

//! A set of spans, such as what a call has cached before its items, loses no address.

use super::*;
use prover::{any, assume, check, cover};

#[no_mangle]
extern "C" fn spans_add() {
    let (spans, new) = (any::<[Span; 4]>(), any::<Span>());
    assume(new.start < new.end);
    crate::for_any(spans.len(), |len| {
        let mut set = Spans { len, spans };
        let is_valid = |set: &Spans| set.len <= 4 && set.iter().all(|own| own.start < own.end);
        assume(is_valid(&set));
        let was_new = !set.covers(new);

        set.add(new);

        check!(is_valid(&set) && set.covers(new));
        check!(spans[..len].iter().all(|&old| set.covers(old)));
        cover!(was_new && len == 4, "a span that grows");
    });
}
