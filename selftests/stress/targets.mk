# SPDX-License-Identifier: GPL-2.0

.PHONY: stress

build/stress/racer: $(wildcard selftests/stress/*.[ch]) selftests/lib/util.c c-glue/testing/driver.h | setup
	@mkdir -p $(@D)
	@gcc -D_GNU_SOURCE -Iselftests -O2 -g -Wall -Werror -static -pthread -o $@ $(filter %.c,$^)

stress: build/stress/racer ## Race, starve and fuzz the CONFIG=debug kernel in a guest [MINUTES=30] [KERNEL_ARGS=] [SLOWDOWN=]
	@scripts/setup trinity
	@scripts/kernel --config debug
	@scripts/guest --config debug --memory 2G $(APPEND) --log build/logs/stress.log \
		--timeout $$(($(RUN_MINUTES) * 60 + 900)) selftests/stress/in-guest $(RUN_MINUTES)
