// SPDX-License-Identifier: GPL-2.0

//! The plain values and the platform, which nearly every other module uses.

pub(crate) use crate::{bytes::*, config::*, event::*, kind::*, limits::*, platform::*, span::*};
