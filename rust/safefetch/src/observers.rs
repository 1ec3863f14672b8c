// SPDX-License-Identifier: GPL-2.0

//! The monitors, the detector and the aids to testing, as one [`Observer`].

use crate::delivery::Delivery;
#[cfg(feature = "monitor")]
use crate::monitor::{tracers::Stage, Monitors};
use crate::{
    cache::{
        seams::{Empty, Observer},
        Cache,
    },
    prelude::*,
};
use core::marker::PhantomData;

pub(crate) struct Observers<P: Platform> {
    #[cfg(feature = "monitor")]
    pub(crate) monitors: Monitors<P>,
    platform: PhantomData<P>,
}

impl<P: Platform> Empty for Observers<P> {
    const EMPTY: Self = Self {
        #[cfg(feature = "monitor")]
        monitors: Monitors::new(),
        platform: PhantomData,
    };
}

impl<P: Platform> Observer<P> for Observers<P> {
    fn configure(&mut self, config: &mut Config) -> bool {
        #[cfg(feature = "monitor")]
        if !config.is_set(Param::Monitor) {
            self.monitors.dismiss_tracers();
        }
        // The detector checks the sinks' promise to read each byte once.
        if config.is_set(Param::Detect) {
            config.set(Param::Elide, 0);
        }
        #[cfg(feature = "testing")]
        if crate::testing::configure(config) {
            return true;
        }
        config.is_set(Param::Detect)
    }

    fn sees_every_elision() -> bool {
        cfg!(feature = "detect") && is_set::<P>(Param::Detect)
            || cfg!(feature = "testing") && is_set::<P>(Param::Profile)
    }

    #[cfg(feature = "detect")]
    fn tag(&self, config: &Config) -> u32 {
        config.is_set(Param::Detect).then(P::tag).unwrap_or(0)
    }

    #[cfg(feature = "detect")]
    #[inline(always)]
    fn met(
        &self,
        delivery: &Delivery<'_, P>,
        extent: &crate::index::extent::Extent,
        addr: u64,
        bytes: Option<&[u8]>,
    ) {
        if delivery.tag != 0 {
            crate::detect::met(delivery, extent, addr, bytes);
        }
    }

    #[cfg(feature = "monitor")]
    fn pass(&self, delivery: &mut Delivery<'_, P>, len: usize) -> Result<bool> {
        self.monitors.pass(delivery, len)
    }

    #[cfg(feature = "monitor")]
    #[inline(always)]
    fn supply(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
    ) -> Result<(usize, Option<&[u8]>)> {
        match self.monitors.are_present() {
            true => self.monitors.supply(delivery, len),
            false => Ok((len, None)),
        }
    }

    #[cfg(feature = "monitor")]
    #[inline(always)]
    fn holds(&self, span: Span) -> bool {
        self.monitors.are_present() && self.monitors.hold(span)
    }

    #[cfg(feature = "monitor")]
    fn allows_live(&self, span: Span) -> bool {
        !self.monitors.is_approved(span)
    }

    #[cfg(feature = "monitor")]
    fn unrecorded(&self) {
        self.monitors.reach(Stage::Unrecorded);
    }

    #[cfg(feature = "monitor")]
    fn wrote(&mut self, addr: u64, source: &impl Source) {
        if self.monitors.are_present() {
            self.monitors.write(addr, source);
        }
    }

    #[cfg(feature = "testing")]
    fn fetched(&self, config: &Config, delivery: &Delivery<'_, P>) {
        crate::testing::fetched(config, delivery);
    }

    #[cfg(feature = "testing")]
    fn elided(&self, config: &Config, segments: impl Iterator<Item = Span>) {
        crate::testing::elided::<P>(config, segments);
    }

    #[cfg(feature = "testing")]
    fn keeps_workspace(config: &Config) -> bool {
        !config.is_set(Param::AblateHeads)
    }

    #[inline(always)]
    fn release(&mut self, cache: &mut Cache<P>, _last: bool) -> bool {
        #[cfg(feature = "testing")]
        crate::testing::release(cache);
        #[cfg(not(feature = "testing"))]
        cache.release();
        #[cfg(feature = "monitor")]
        if self.monitors.are_present() {
            return self.monitors.release(_last);
        }
        false
    }
}
