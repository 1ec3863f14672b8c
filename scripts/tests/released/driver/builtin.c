// SPDX-License-Identifier: GPL-2.0
/* What only built-in code may use. */

#include <linux/safefetch_scope.h>

void use_requests(void (*work)(void))
{
	u32 outer = safefetch_request_begin();

	work();
	safefetch_restart();
	safefetch_request_end(outer);
}
