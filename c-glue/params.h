/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every parameter, in the order of the core's Param type, which describes each.
 * The columns are the name, the kind of file that params.c gives it, the default,
 * the least, the most, and whether it must be a power of two. A change with the
 * sign of .weaker weakens the protection. Define SAFEFETCH_PARAM() before each
 * inclusion.
 */

SAFEFETCH_PARAM(generation, NO_FILE, 1)
SAFEFETCH_PARAM(enabled, BOOT_FLAG, 1, 0, 1, .weaker = -1)
SAFEFETCH_PARAM(observe, FLAG, 0, 0, 1, .weaker = 1)
SAFEFETCH_PARAM(compare, FLAG, 1, 0, 1, .weaker = -1)
SAFEFETCH_PARAM(any_exempt, NO_FILE, 0)
SAFEFETCH_PARAM(tree_threshold, SIZE, 31, 0, SAFEFETCH_LIST_CAPACITY)
SAFEFETCH_PARAM(data_buffer, SIZE, PAGE_SIZE, 512, SAFEFETCH_MAX_BUFFER, true)
SAFEFETCH_PARAM(meta_buffer, SIZE, PAGE_SIZE, 512, SAFEFETCH_MAX_BUFFER, true)
SAFEFETCH_PARAM(control_budget, SIZE, SZ_64M, SZ_128K, SZ_1G)
SAFEFETCH_PARAM(bulk_budget, SIZE, SZ_16M, 0, SZ_1G)
SAFEFETCH_PARAM(iter_budget, SIZE, SZ_16M, 0, SZ_1G)
SAFEFETCH_PARAM(copy_budget, SIZE, SZ_1M, 0, SZ_1G)
SAFEFETCH_PARAM(user_percent, SIZE, 20, 1, 100)
SAFEFETCH_PARAM(total_percent, SIZE, 25, 1, 100)
SAFEFETCH_PARAM(strict, FLAG, 0, 0, 1, .weaker = -1)
SAFEFETCH_PARAM(elide, FLAG, 1, 0, 1, .weaker = 1)
SAFEFETCH_PARAM(pin, FLAG, IS_ENABLED(CONFIG_SAFEFETCH_PIN), 0, IS_ENABLED(CONFIG_SAFEFETCH_PIN))
SAFEFETCH_PARAM(pin_min, SIZE, PAGE_SIZE, PAGE_SIZE, SZ_1G)
SAFEFETCH_PARAM(snapshot, FLAG, 0, 0, IS_ENABLED(CONFIG_SAFEFETCH_SNAPSHOT))
SAFEFETCH_PARAM(snapshot_min, SIZE, SZ_256K, 0, SZ_1G)
SAFEFETCH_PARAM(detect, NO_FILE, 0)
SAFEFETCH_PARAM(profile, NO_FILE, 0)
SAFEFETCH_PARAM(poison, TEST_FLAG, 0, 0, 1)
SAFEFETCH_PARAM(ablate_heads, ABLATION, 0, 0, 1)
SAFEFETCH_PARAM(ablate_regions, ABLATION, 0, 0, 1)

#undef SAFEFETCH_PARAM
