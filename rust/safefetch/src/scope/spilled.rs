// SPDX-License-Identifier: GPL-2.0

//! The quick path of a scope that has spilled: a whole hit or a whole miss, in any buffer.
//!
//! This is the first step of a walk, where that needs no allocation. It costs half as much, which
//! counts in calls such as `execve` that fetch thousands of times.

use super::{access::More, Scope, LATER};
use crate::{
    cache::Cache,
    defrag::Defragmenter,
    region::{Place, Region},
    replay, Class, Counter, Destination, Fetched, Kind, Platform, Task,
};

/// What became of a step that has not declined.
enum Step {
    Ended(Fetched),
    /// A scan goes on after this many bytes.
    Begun(usize),
    Broken,
}

/// Reads up to `len` bytes into `place`, and delivers them. `None` is a broken invariant.
#[inline(always)]
fn read<P: Platform>(
    region: &mut Region<P>,
    place: Place,
    len: usize,
    to: &mut P::Destination<'_>,
    addr: u64,
    kind: Kind,
) -> Option<Fetched> {
    if kind == Kind::String && len % 8 == 0 {
        let space = region.space(place, len)?;
        let done = to.read_string(addr, space)?;
        let found = space.get(..done)?.last() == Some(&0);
        return Some(Fetched { done, found });
    }
    let arrived = region.read(place, addr, len)?;
    let ending = kind.ending(arrived);
    let (bytes, found) = (ending.unwrap_or(arrived), ending.is_some());
    let done = bytes.len();
    to.put(0, bytes).map(|()| Fetched { done, found })
}

/// Declines, with `None`, only before it has touched user memory.
#[inline(always)]
fn step<P: Platform>(
    Cache { index, region, .. }: &mut Cache<P>,
    to: &mut P::Destination<'_>,
    addr: u64,
    kind: Kind,
) -> Option<Step> {
    let wanted = Some(to.wanted()).filter(|&wanted| wanted != 0)?;
    let slot = index.seek(addr).ok()?;
    if let Some(extent) = slot.covering() {
        let (place, len) = extent.tail::<P>(addr);
        if kind.is_scan() || len < wanted {
            return None;
        }
        let bytes = replay::hit::<P>(addr, region.bytes(place, wanted)?);
        to.put(0, bytes)?;
        return Some(Step::Ended(Fetched {
            done: bytes.len(),
            found: false,
        }));
    }

    let gap = slot.gap_end().ok()?.wrapping_sub(addr) as usize;
    let len = match kind.is_scan() {
        true => kind.step(addr, wanted.min(gap), 0),
        false => Some(wanted).filter(|&wanted| wanted <= gap)?,
    };
    let class = kind.class(wanted);
    let place = region.room(class, len)?;
    let mut defragmenter = Defragmenter::new(slot, 0);
    if !defragmenter.has_room(place) {
        return None;
    }
    let Some(fetched @ Fetched { done, found }) = read(region, place, len, to, addr, kind) else {
        return Some(Step::Broken);
    };
    region.commit(class, place, done);
    if class == Class::Iter && done != 0 {
        P::count(Counter::Copied);
    }
    Some(match defragmenter.record(place, done) {
        Err(_) => Step::Broken,
        Ok(()) if found || done < len || done == wanted => {
            P::count_fetch(done);
            Step::Ended(fetched)
        }
        Ok(()) => Step::Begun(done),
    })
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Does any fetch but a [`Kind::Sparing`] one, in one step if it can.
    #[inline(always)]
    pub(super) fn fetch_spilled(
        self,
        mut to: P::Destination<'_>,
        addr: u64,
        kind: Kind,
    ) -> Fetched {
        let mut begun = 0;
        if let Some(mut home) = self.0.enter().ok().filter(|_| self.gates().get() == LATER) {
            if let Some(workspace) = home.as_deref_mut() {
                self.gates().watch_everything();
                workspace.untidy();
                match step(&mut workspace.cache, &mut to, addr, kind) {
                    Some(Step::Ended(fetched)) => return fetched,
                    Some(Step::Begun(done)) => begun = done,
                    Some(Step::Broken) => {
                        self.refuse(Counter::Broken);
                        return Fetched::default();
                    }
                    None => {}
                }
            }
        }
        self.fetch_slowly(to, addr, kind, More::Begun(begun))
    }
}
