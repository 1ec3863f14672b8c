// SPDX-License-Identifier: GPL-2.0
/* Reads by monitors, through the cache of the system call that they watch. */

#ifdef CONFIG_BPF_EVENTS
#include "monitor_bpf.c"
#endif

#ifdef CONFIG_SECCOMP_FILTER
#include "monitor_seccomp.c"
#endif
