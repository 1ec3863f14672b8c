# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += demo selftests

.PHONY: demo selftests

demo: kernel ## Race a real double fetch with SafeFetch off, then on [ROUNDS=]
	@scripts/demo $(BOOT_OPTIONS) $(call option,--rounds,ROUNDS)

selftests: kernel ## Run the selftests in guests [FILTER=scope/entry] [CONFIG=]
	@selftests/run $(BOOT_OPTIONS) $(call each,,FILTER)
