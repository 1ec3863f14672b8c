/* SPDX-License-Identifier: GPL-2.0 */
/* What abi.h needs of the kernel's header of this name. */
#include_next <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#define u8	__u8
#define u32	__u32
#define u64	__u64
#define s64	__s64

/* bindgen does not see a macro on the command line. */
#define CONFIG_PAGE_SHIFT 12
