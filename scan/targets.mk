# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-detector

SUPPRESSIONS ?= scan/harmless.supp
SCAN = scan/run $1 --config=$(IMAGE_NAME) $(call option,--format,FORMAT) $(call option,--fail,FAIL) \
	$(call option,--report,REPORT) $(call files,--suppressions,SUPPRESSIONS)
SCAN_TABLES = "$$($(call RUN.kernel,--dry-run))"/conformance$(call flag,-quick,QUICK)/tested

RUN.scan = $(SCAN) $(APPEND) $(call option,--guest-flags,GUEST_FLAGS) $(call option,--module,MODULE) -- "$$TYPED_CMD"
scan: kernel ## List the double fetches that CMD= causes in a guest [MODULE=dir] [FAIL=new] [FORMAT=json] [REPORT=changed] [SUPPRESSIONS=] [GUEST_FLAGS=] [GUEST]
	@$(RUN.scan)

RUN.scan-conformance = $(RUN.conformance) && $(SCAN) --saved .
scan-conformance: check-arguments ## List the double fetches that "make conformance DETECTOR=0" causes [SUITES=] [QUICK=1] [REFERENCE=off] [TIMEOUT=] [LIBURING_SRC=] [FAIL=new] [FORMAT=json] [REPORT=changed] [SUPPRESSIONS=] [GUEST]
	@tables=$(SCAN_TABLES) && rm -rf "$$tables"
	@$(MAKE) conformance DETECTOR=0 \
		KERNEL_ARGS=$(call quote,$(value KERNEL_ARGS) safefetch.report=$(or $(value REPORT),all)) >&2; \
		status=$$?; $(SCAN) --saved $(SCAN_TABLES) && exit $$status

RUN.test-detector = scan/run $1 --config=$(IMAGE_NAME) true
test-detector: kernel ## Test the double-fetch detector and make scan [IMAGE] [SLOWDOWN=]
	@scripts/setup linux-perf strace
	@$(UNITTEST) discover -s tests/scan
