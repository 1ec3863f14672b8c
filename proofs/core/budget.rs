// SPDX-License-Identifier: GPL-2.0

//! The limits that `docs/parameters.md` states, for one request of any size.

use super::*;
use crate::platform::{Model, CHARGED, LIVE, USAGE};
use core::mem::ManuallyDrop;
use prover::{any, assume, check, cover};

/// No machine has this many bytes.
const MOST: usize = 1 << 48;

/// The checker cannot follow a product of two large unknowns.
const RAM: usize = 16 << 30;

fn any_size() -> usize {
    any::<usize>() % MOST
}

fn usage() -> Usage {
    // SAFETY: There is one thread.
    unsafe { USAGE }
}

fn any_purpose() -> Purpose {
    match any::<u8>() {
        0 => Purpose::Copies,
        1 => Purpose::Bookkeeping,
        _ => Purpose::Snapshots,
    }
}

/// Returns any budget that has been charged for, on any machine.
fn any_budget() -> ManuallyDrop<Budget<Model>> {
    let budget = Budget {
        config: Config::new(|_| any()),
        copies: any_size(),
        held: any_size(),
        spent: PerClass([any_size(), any_size(), any_size()]),
        platform: PhantomData,
    };
    let usage = Usage {
        user: any(),
        total: any(),
        ram: RAM,
        spare: any(),
    };
    let live = any::<[u8; PARAMS]>().map(u32::from);
    // SAFETY: There is one thread.
    unsafe { (CHARGED, USAGE, LIVE) = (budget.held.saturating_sub(ALLOWANCE), usage, live) };
    ManuallyDrop::new(budget)
}

fn is_charged(budget: &Budget<Model>) -> bool {
    // SAFETY: There is one thread.
    unsafe { CHARGED == budget.held.saturating_sub(ALLOWANCE) }
}

#[no_mangle]
extern "C" fn budget_spend() {
    let mut budget = any_budget();
    let (class, purpose, size) = (any::<Class>(), any_purpose(), any_size());
    let (held, copies, mut spent) = (budget.held, budget.copies, budget.spent);
    let config = budget.config;
    let (strict, control) = (config.is_set(Param::Strict), class == Class::Control);
    let mut obtained = false;

    let result = budget.spend(class, purpose, size, |_| {
        obtained = any();
        obtained.then_some(())
    });

    // Exactly what has been obtained is counted.
    check!(result.is_ok() == obtained);
    let taken = if obtained { size } else { 0 };
    *spent.of(class) += taken;
    check!(budget.held == held + taken && budget.spent.0.iter().eq(&spent.0));
    check!(budget.copies == copies + if purpose == Purpose::Copies { taken } else { 0 });
    check!(is_charged(&budget));

    if taken != 0 {
        let own = [Param::ControlBudget, Param::BulkBudget, Param::IterBudget];
        let own = *PerClass(own.map(|param| config.get(param))).of(class);
        let fingerprints = purpose == Purpose::Bookkeeping && !control && !strict;
        check!(*spent.of(class) <= own || fingerprints);
        cover!(*spent.of(class) == own, "a budget that is spent");
        if purpose == Purpose::Copies && !strict {
            let halves = if control { 3 } else { 2 };
            check!(2 * budget.copies <= halves * config.get(Param::CopyBudget));
        }
    }
    cover!(result == Err(Error::Budget(class)), "a refusal");

    budget.refund();
    check!(budget.held == 0 && budget.copies == 0 && budget.spent.0.iter().all(|&n| n == 0));
    check!(is_charged(&budget));
}

#[no_mangle]
extern "C" fn budget_caps() {
    let mut budget = any_budget();
    let (class, purpose, size) = (any::<Class>(), any_purpose(), any_size());
    let cap = |percent: Param| RAM / 100 * <Model>::param(percent as usize) as usize;
    let (user_cap, total_cap) = (cap(Param::UserPercent), cap(Param::TotalPercent));
    let strict = budget.config.is_set(Param::Strict);
    assume(size != 0);

    let granted = budget.spend(class, purpose, size, |_| Some(())).is_ok();

    let Usage { user, total, .. } = usage();
    let essential = purpose == Purpose::Bookkeeping;
    if granted && budget.held > if essential { RESERVE } else { ALLOWANCE } {
        let small = user <= total_cap / 64;
        check!(user <= user_cap);
        check!(total <= total_cap + if small { total_cap / 4 } else { 0 });
        cover!(total > total_cap, "a small user beyond the machine's cap");
        if !essential && (!strict || class == Class::Iter) {
            check!(user <= user_cap / 2 && total <= total_cap / 2);
            check!(user <= usage().spare / 8 || is_set::<Model>(Param::Strict));
        }
    }
    cover!(granted && user > user_cap, "the reserve");
}
