// SPDX-License-Identifier: GPL-2.0

//! The monitors, the detector and the aids to testing, as one [`Observer`].

use crate::delivery::Delivery;
#[cfg(feature = "monitor")]
use crate::monitor::Monitors;
use crate::{
    cache::seams::{Empty, Observer},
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
    fn configure(config: &mut Config) -> bool {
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
    fn pass_overwritten(&self, delivery: &mut Delivery<'_, P>) -> usize {
        self.monitors.pass_overwritten(delivery)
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
    #[inline(always)]
    fn are_present(&self) -> bool {
        self.monitors.are_present()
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

    #[cfg(feature = "testing")]
    #[inline(always)]
    fn release(cache: &mut crate::cache::Cache<P>) {
        crate::testing::release(cache);
    }

    #[cfg(feature = "monitor")]
    #[inline(always)]
    fn dismiss(&mut self) {
        self.monitors.dismiss_tracers();
    }

    #[cfg(feature = "monitor")]
    fn end(&mut self, last: bool) {
        self.monitors.end(last);
    }
}
