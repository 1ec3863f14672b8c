# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-bench

BENCH_BIN := build/bench/programs
BENCH_PROGRAMS := $(addprefix $(BENCH_BIN)/,cost growth io mechanisms memory messages osbench scaling \
	stopwatch threads tracers)
BENCH_CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE

$(BENCH_PROGRAMS): $(BENCH_BIN)/%: bench/workloads/%.c bench/workloads/measure.c \
		$(wildcard bench/workloads/*.h c-glue/testing/plan.h docs/examples/insn.h)
	@mkdir -p $(@D)
	@gcc $(BENCH_CFLAGS) -static -pthread -o $@ $(filter %.c,$^) $(BENCH_LIBS)

$(BENCH_BIN)/growth $(BENCH_BIN)/io: BENCH_LIBS := -luring

$(BENCH_BIN)/fast-clock.so: bench/workloads/fast-clock.c
	@mkdir -p $(@D)
	@gcc $(BENCH_CFLAGS) -shared -fPIC -o $@ $<

.PHONY: bench-programs
bench-programs: $(BENCH_PROGRAMS) $(BENCH_BIN)/fast-clock.so

RUN.bench = scripts/bench $1 $(call flag,--full,FULL) $(call flag,--prebuilt,PREBUILT) \
	$(call option,--modes,MODES) $(call option,--suites,SUITES) $(call option,--images,IMAGES)
bench: check-arguments ## Measure what SafeFetch costs [FULL=1] [MODES=count,kvm,host] [SUITES=cost,io] [IMAGES=] [PREBUILT=1] [SLOWDOWN=]
	@scripts/setup gnuplot-nox liburing-dev
	@$(MAKE) -s bench-programs
	@$(RUN.bench)

bench-publish: ## Publish the last run in bench/results/, and its headline in the README and the manual
	@scripts/bench --publish

test-bench: ## Test the statistics and parsers of the benchmarks
	@$(FIXED_UNITTEST) discover -s tests/bench
