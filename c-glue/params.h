/* SPDX-License-Identifier: GPL-2.0 */
/* Every parameter, in the order of the core's Param type, which describes each. */
#ifndef _SAFEFETCH_PARAMS_H
#define _SAFEFETCH_PARAMS_H

/* Name, the kind of file that params.c gives it, default, least and most. */
#define SAFEFETCH_PARAMS(X)								\
	X(generation, NO_FILE, 1)							\
	X(enabled, ENABLED, 1)								\
	X(observe, OBSERVE, 0)								\
	X(compare, FLAG, 1, 0, 1)							\
	X(any_exempt, NO_FILE, 0)							\
	X(tree_threshold, SIZE, 31, 0, SAFEFETCH_LIST_CAPACITY)				\
	X(data_buffer, POWER_OF_TWO, PAGE_SIZE, 512, SAFEFETCH_MAX_BUFFER)		\
	X(meta_buffer, POWER_OF_TWO, PAGE_SIZE, 512, SAFEFETCH_MAX_BUFFER)		\
	X(control_budget, SIZE, SZ_64M, SZ_128K, SZ_1G)					\
	X(bulk_budget, SIZE, SZ_16M, 0, SZ_1G)						\
	X(iter_budget, SIZE, SZ_16M, 0, SZ_1G)						\
	X(copy_budget, SIZE, SZ_1M, 0, SZ_1G)						\
	X(user_percent, SIZE, 20, 1, 100)						\
	X(total_percent, SIZE, 25, 1, 100)						\
	X(strict, FLAG, 0, 0, 1)							\
	X(elide, FLAG, 1, 0, 1)								\
	X(pin, FLAG, IS_ENABLED(CONFIG_SAFEFETCH_PIN), 0, IS_ENABLED(CONFIG_SAFEFETCH_PIN)) \
	X(pin_min, SIZE, PAGE_SIZE, PAGE_SIZE, SZ_1G)					\
	X(snapshot, FLAG, 0, 0, IS_ENABLED(CONFIG_SAFEFETCH_SNAPSHOT))			\
	X(snapshot_min, SIZE, SZ_256K, 0, SZ_1G)					\
	X(detect, NO_FILE, 0)								\
	X(monitor, NO_FILE, 0)								\
	X(profile, NO_FILE, 0)								\
	X(poison, TEST_FLAG, 0, 0, 1)							\
	X(ablate_heads, ABLATION, 0, 0, 1)						\
	X(ablate_regions, ABLATION, 0, 0, 1)

#define SAFEFETCH_FIELD(name, ...) u32 name;

struct safefetch_config {
	SAFEFETCH_PARAMS(SAFEFETCH_FIELD)
};

#endif /* _SAFEFETCH_PARAMS_H */
