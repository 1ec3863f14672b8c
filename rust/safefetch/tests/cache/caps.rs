// SPDX-License-Identifier: GPL-2.0

//! The caps on a user and on the machine, with other tasks that hold what the test says.

use crate::common::{
    copy,
    machine::machine,
    model::{held, Model},
    page, request, uaccess, BASE, PAGE,
};
use safefetch::{Counter, Counter::*, Kind, Need, Param, Usage, ALLOWANCE, PAGE_SIZE, RESERVE};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const USER_CAP: usize = 16 * MIB;
const TOTAL_CAP: usize = 64 * MIB;

/// More than the allowance.
const LEN: usize = 96 * KIB;

fn beside(user: usize, total: usize, strict: bool) -> Model {
    let model = Model::quiet(&[
        (Param::UserPercent, USER_CAP / MIB),
        (Param::TotalPercent, TOTAL_CAP / MIB),
        (Param::Strict, strict.into()),
    ]);
    let ram = 100 * MIB;
    machine(|m| {
        m.others = Usage {
            user,
            total,
            ram,
            ..m.others
        }
    });
    model
}

fn charged() -> usize {
    machine(|m| m.ledger.charged)
}

/// Returns the cap that a large fetch meets.
fn capped(user: usize, total: usize, strict: bool) -> Option<Counter> {
    let mut model = beside(user, total, strict);
    let got = model.fetch(copy(BASE, LEN));
    assert_eq!(charged(), held().saturating_sub(ALLOWANCE));
    [UserCapped, TotalCapped].into_iter().find(|&c| got.has(c))
}

/// Returns what that fetch is charged if it meets none.
fn cost(strict: bool) -> usize {
    let mut model = beside(0, 0, strict);
    model.fetch(copy(BASE, LEN));
    charged()
}

#[test]
fn copies_get_half_of_each_cap_unless_strict() {
    for (strict, share) in [(false, 2), (true, 1)] {
        let [user, total] = [USER_CAP, TOTAL_CAP].map(|cap| cap / share - cost(strict));
        assert_eq!(capped(user, total, strict), None);
        assert_eq!(capped(user + 1, total, strict), Some(UserCapped));
        assert_eq!(capped(user / 2, total + 1, strict), Some(TotalCapped));
    }
}

#[test]
fn a_modest_user_may_pass_the_cap_on_the_machine_by_a_quarter() {
    let user = TOTAL_CAP / 64 - cost(true);
    let total = TOTAL_CAP + TOTAL_CAP / 4 - cost(true);
    assert_eq!(capped(user, total, true), None);
    assert_eq!(capped(user + 1, total, true), Some(TotalCapped));
    assert_eq!(capped(user, total + 1, true), Some(TotalCapped));
    // Not for what can be done without.
    assert_eq!(capped(0, TOTAL_CAP / 2, false), Some(TotalCapped));
}

#[test]
fn full_caps_leave_each_scope_its_allowance_for_copies() {
    let mut model = beside(USER_CAP, TOTAL_CAP, true);
    let pages = (0..).take_while(|n| model.fetch(copy(BASE + n * PAGE, PAGE_SIZE)).done() != 0);
    assert!(pages.count() >= 14);
    assert!(held() <= 60 * KIB && charged() == 0);
}

#[test]
fn full_caps_leave_each_scope_its_reserve_for_fingerprints() {
    let mut model = beside(USER_CAP, TOTAL_CAP, false);
    let mut fetches = (0..100_000).map(|n| model.fetch(request(Kind::Iter, BASE + n * 128, 64)));
    assert!(fetches.any(|got| got.has(RefusedNomem)));
    assert!((108 * KIB..=124 * KIB).contains(&held()), "{}", held());
}

#[test]
fn a_failed_allocation_is_not_charged() {
    for len in [PAGE_SIZE, 56 * KIB, LEN] {
        let mut model = beside(0, 0, true);
        model.fetch(copy(BASE, len));
        machine(|m| m.ledger.failure_rate = 100);
        assert!(model.fetch(copy(0, LEN)).has(RefusedNomem));
        assert_eq!(charged(), held().saturating_sub(ALLOWANCE));
    }
}

#[test]
fn a_copy_is_optional_unless_strict_and_not_of_iterator_data() {
    for (kind, strict, need) in [
        (Kind::Control, false, Need::Optional),
        (Kind::Copy, false, Need::Optional),
        (Kind::Iter, false, Need::Optional),
        (Kind::Control, true, Need::Wanted),
        (Kind::Copy, true, Need::Wanted),
        (Kind::Iter, true, Need::Optional),
    ] {
        let mut model = beside(0, 0, strict);
        model.fetch(copy(0, 1));
        let got = model.fetch(request(kind, BASE, PAGE_SIZE));
        assert_eq!(got.log.allocations, [(need, true)], "{kind:?}, {strict}");
    }
}

#[test]
fn copies_give_way_to_fingerprints_as_the_cgroup_fills() {
    for (spare, others, least) in [
        (80 * MIB, 0, MIB),
        (2 * MIB, 0, MIB / 4),
        (2 * MIB, MIB, 0),
        (0, 0, 0),
    ] {
        Model::quiet(&[]);
        machine(|m| (m.others.spare, m.others.user) = (spare, others));
        let got = uaccess::fetch(request(Kind::Iter, BASE, MIB));
        assert_eq!(got.done(), MIB);
        assert_eq!(got.has(Counter::CgroupCapped), least < MIB);
        assert!((least..least + (100 << 10)).contains(&held()), "{}", held());
    }
}

#[test]
fn the_reserve_can_be_used_to_its_last_byte() {
    for (more, refused) in [(0, false), (1, true)] {
        let mut model = Model::quiet(&[(Param::TreeThreshold, 1)]);
        // A pin takes two windows, and a tree one page.
        machine(|m| m.pages_per_backing = RESERVE / PAGE_SIZE - 3 + more);
        assert!(model.fetch(page(BASE)).has(Pinned));
        machine(|m| m.others.user = m.others.ram);
        assert_eq!(model.fetch(copy(0, 8)).has(RefusedNomem), refused);
        assert_eq!(held(), RESERVE);
    }
}

#[test]
fn copies_may_take_an_eighth_of_what_the_cgroup_has_left() {
    let eight_times = 8 * cost(false);
    for (spare, capped) in [(eight_times, false), (eight_times - 1, true)] {
        let mut model = beside(0, 0, false);
        machine(|m| m.others.spare = spare);
        assert_eq!(model.fetch(copy(BASE, LEN)).has(CgroupCapped), capped);
    }
}

#[test]
fn approved_bytes_are_charged_until_the_call_ends() {
    let mut model = beside(0, 0, false);
    model.approve(copy(BASE, LEN)).unwrap();
    assert!(charged() >= LEN - ALLOWANCE);
    model.close();
    assert_eq!(charged(), 0);
}
