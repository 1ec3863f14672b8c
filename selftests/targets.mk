# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += demo selftests

RUN.demo = scripts/demo $1 $(BOOT_OPTIONS) $(call option,--rounds,ROUNDS)
demo: kernel ## Race a real double fetch with SafeFetch off, then on [ROUNDS=] [GUEST]
	@$(RUN.demo)

RUN.selftests = selftests/run $1 $(BOOT_OPTIONS) $(call each,,FILTER)
selftests: kernel ## Run the selftests in guests [FILTER=scope/entry] [GUEST]
	@$(RUN.selftests)

build/stress/racer: $(wildcard selftests/stress/*.[ch]) selftests/lib/util.c c-glue/testing/driver.h | setup
	@mkdir -p $(@D)
	@gcc -D_GNU_SOURCE -Iselftests -O2 -g -Wall -Werror -static -pthread -o $@ $(filter %.c,$^)

stress: build/stress/racer ## Race, starve and fuzz the CONFIG=debug kernel in a guest [MINUTES=30] [KERNEL_ARGS=] [SLOWDOWN=]
	@scripts/setup trinity
	@scripts/kernel --config debug
	@scripts/guest --config debug --memory 2G $(APPEND) --log build/logs/stress.log \
		--timeout $$(($(RUN_MINUTES) * 60 + 900)) selftests/stress/in-guest $(RUN_MINUTES)

test-tracing: check-arguments ## Race bpftrace, BPF security modules and fentry on the CONFIG=tracing kernel, and test lockdown [SLOWDOWN=]
	@scripts/setup bpftool bpftrace pahole
	@scripts/kernel --config tracing
	@$(UNITTEST) discover -s tests/tracing
