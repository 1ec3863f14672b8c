# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += demo selftests

.PHONY: demo selftests

RUN.demo = scripts/demo $1 $(BOOT_OPTIONS) $(call option,--rounds,ROUNDS)
demo: kernel ## Race a real double fetch with SafeFetch off, then on [ROUNDS=] [GUEST]
	@$(RUN.demo)

RUN.selftests = selftests/run $1 $(BOOT_OPTIONS) $(call each,,FILTER)
selftests: kernel ## Run the selftests in guests [FILTER=scope/entry] [GUEST]
	@$(RUN.selftests)
