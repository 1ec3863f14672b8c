// SPDX-License-Identifier: GPL-2.0

//! What the profile is told of fetches and scopes.

use crate::common::{
    copy,
    machine::observe,
    model::{held, Model},
    page, uaccess, BASE, PAGE,
};
use safefetch::{Metric::*, Param, PAGE_SIZE};

#[test]
fn a_fetch_is_profiled_whole_and_again_if_it_replays() {
    let mut model = Model::new(&[(Param::Profile, 1)]);
    assert_eq!(model.fetch(copy(BASE, 8)).log.profile, [(FetchBytes, 8)]);
    let both = [(FetchBytes, 20), (DoubleFetchBytes, 20)];
    assert_eq!(model.fetch(copy(BASE, 20)).log.profile, both);
}

#[test]
fn an_elided_iterator_is_profiled_and_its_empty_scope_is_not() {
    for segments in [&[(BASE, 30)][..], &[(BASE, 10), (BASE + PAGE, 20)]] {
        Model::new(&[(Param::Profile, 1)]);
        let (_, log) = observe(|| uaccess::mark(segments));
        assert_eq!(log.profile, [(ElidedBytes, 30)]);
        assert_eq!(observe(uaccess::close).1.profile, []);
    }
}

#[test]
fn a_scope_is_profiled_as_it_ends() {
    let mut model = Model::new(&[(Param::Profile, 1)]);
    model.fetch(copy(0, 8));
    model.fetch(page(BASE));
    let expected = [
        (Ranges, 2),
        (CachedBytes, 8 + PAGE_SIZE),
        (AllocatedBytes, held()),
        (PinnedBytes, PAGE_SIZE),
    ];
    assert_eq!(observe(uaccess::close).1.profile, expected);
}
