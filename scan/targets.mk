# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-detector

SUPPRESSIONS ?= scan/harmless.supp
SCAN = scan/run --config $(IMAGE_NAME) $(FORMAT:%=--format %) $(SUPPRESSIONS:%=--suppressions %)
SCAN_TABLES = "$$(scripts/kernel-output $(IMAGE_NAME))"/conformance$(if $(filter 1,$(QUICK)),-quick)/tested

.PHONY: scan scan-conformance test-detector

scan: export SCAN_GUEST_FLAGS = $(GUEST_FLAGS)
scan: kernel ## List the double fetches that CMD= causes in a guest [FORMAT=json] [REPORT=changed]
	@$(SCAN) $(REPORT:%=--report %) --guest-flags="$$SCAN_GUEST_FLAGS" -- "$$TYPED_CMD"

scan-conformance: ## List the double fetches that the conformance suites cause [SUITES=] [QUICK=1]
	@rm -rf $(SCAN_TABLES)
	@$(MAKE) conformance DETECTOR=0 \
		KERNEL_ARGS='safefetch.report=$(or $(REPORT),all) $(KERNEL_ARGS)' >&2; \
		status=$$?; $(SCAN) --saved $(SCAN_TABLES) && exit $$status

test-detector: kernel ## Test the double-fetch detector and make scan
	@$(UNITTEST) discover -s tests/scan
