# SPDX-License-Identifier: GPL-2.0

.PHONY: bench bench-programs bench-publish test-bench
TEST_STAGES += test-bench

BENCH_BIN := build/bench/programs
BENCH_PROGRAMS := $(addprefix $(BENCH_BIN)/,cost memory messages osbench scaling stopwatch threads)
BENCH_CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE

$(BENCH_PROGRAMS): $(BENCH_BIN)/%: bench/workloads/%.c bench/workloads/measure.c \
		$(wildcard bench/workloads/*.h c-glue/testing/plan.h)
	@mkdir -p $(@D)
	@gcc $(BENCH_CFLAGS) -static -pthread -o $@ $(filter %.c,$^)

$(BENCH_BIN)/fast-clock.so: bench/workloads/fast-clock.c
	@mkdir -p $(@D)
	@gcc $(BENCH_CFLAGS) -shared -fPIC -o $@ $<

bench-programs: $(BENCH_PROGRAMS) $(BENCH_BIN)/fast-clock.so

bench: ## Measure what SafeFetch costs [FULL=1] [MODES=count,kvm,emulated,host] [PREBUILT=1]
	@scripts/setup gnuplot-nox
	@$(MAKE) -s bench-programs
	@scripts/bench \
		$(if $(filter 1,$(FULL)),--full) $(if $(filter 1,$(PREBUILT)),--prebuilt) \
		$(MODES:%=--modes %) $(SUITES:%=--suites %)

bench-publish: ## Put the figures of the last "make bench FULL=1" into docs/performance.md
	@scripts/publish-bench

test-bench: ## Test the statistics and parsers of the benchmarks
	@$(UNITTEST) discover -s tests/bench
