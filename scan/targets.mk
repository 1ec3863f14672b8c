# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-detector

SUPPRESSIONS ?= scan/harmless.supp
SCAN = scan/run --config=$(IMAGE_NAME) $(call option,--format,FORMAT) $(call option,--fail,FAIL) \
	$(call files,--suppressions,SUPPRESSIONS)
SCAN_TABLES = "$$(scripts/kernel-output $(IMAGE_NAME))"/conformance$(call flag,-quick,QUICK)/tested

.PHONY: scan scan-conformance test-detector

scan: kernel ## List the double fetches that CMD= causes in a guest [MODULE=dir] [FAIL=new] [FORMAT=json]
	@$(SCAN) $(APPEND) $(call option,--report,REPORT) $(call option,--guest-flags,GUEST_FLAGS) \
		$(call option,--module,MODULE) -- "$$TYPED_CMD"

scan-conformance: ## List the double fetches that the conformance suites cause [SUITES=] [QUICK=1]
	@tables=$(SCAN_TABLES) && rm -rf "$$tables"
	@$(MAKE) conformance DETECTOR=0 \
		KERNEL_ARGS=$(call quote,safefetch.report=$(or $(REPORT),all) $(value KERNEL_ARGS)) >&2; \
		status=$$?; $(SCAN) --saved $(SCAN_TABLES) && exit $$status

test-detector: kernel ## Test the double-fetch detector and make scan
	@scripts/setup linux-perf strace
	@$(UNITTEST) discover -s tests/scan
