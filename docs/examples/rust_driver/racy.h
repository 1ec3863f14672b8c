/* SPDX-License-Identifier: GPL-2.0 */
/* What racy.rs defines. */
#ifndef RACY_H
#define RACY_H

#include <linux/types.h>

int racy_greet(const char __user *from, size_t count);
int racy_is_done(const u32 __user *flag);

#endif /* RACY_H */
