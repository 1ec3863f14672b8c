/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch's parameters. Changes are undone when the program ends. */
#ifndef SELFTESTS_PARAMS_H
#define SELFTESTS_PARAMS_H

/* The value without its newline. It lasts until the next call. */
const char *param_get(const char *name);

/* Returns zero, or the negative error with which the kernel refused @value. */
int param_try(const char *name, const char *value);

/* Ends the test, as a failure, if the kernel refuses @value. */
void param_set(const char *name, const char *value);

/* Turn snapshots on, for fetches of at least this size. */
static inline void freeze_from(const char *size)
{
	param_set("snapshot", "1");
	param_set("snapshot_min", size);
}

/* Undo the changes that any process of this program has made. For teardowns. */
void params_restore(void);

#endif /* SELFTESTS_PARAMS_H */
