// SPDX-License-Identifier: GPL-2.0
/* Reads by monitors, through the cache of the system call that they watch. */
