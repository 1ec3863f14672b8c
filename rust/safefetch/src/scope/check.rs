// SPDX-License-Identifier: GPL-2.0

//! For tests: a check of the scope's cache.

use super::{Scope, Task};
use crate::{
    gates::gate,
    testing::{check, corrupt, Corruption, Summary},
};

impl<T: Task> Scope<T> {
    /// Damages the extent at an address if asked to, and then returns what the cache holds, or
    /// `None` if an invariant is broken. A scope that has fetched nothing is sound and empty.
    pub fn check(self, damage: Option<(u64, Corruption)>) -> Option<Summary> {
        let mut home = self.0.enter().ok()?;
        // This looks at the scope as it is, so it does not spill.
        let filled = self.0.gates().has(gate::FILLED);
        let Some(workspace) = home.as_mut().as_deref_mut().filter(|_| filled) else {
            return Some(Summary::default());
        };
        if let Some((addr, how)) = damage {
            corrupt(&mut workspace.cache, addr, how);
        }
        let mut all = check(&workspace.cache)?;
        if let Some(kept) = &workspace.kept {
            let Summary {
                ranges,
                bytes,
                hashed,
                ..
            } = check(&kept.cache)?;
            all.ranges = all.ranges.wrapping_add(ranges);
            all.bytes = all.bytes.wrapping_add(bytes);
            all.hashed = all.hashed.wrapping_add(hashed);
        }
        Some(all)
    }
}
