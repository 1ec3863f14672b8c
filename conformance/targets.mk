# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-conformance conformance-quick

# The baseline kernel is default without SafeFetch, and so a reference for no other.
REFERENCE_NAME = $(or $(value REFERENCE),$(if $(filter default,$(IMAGE_NAME)),baseline,off))

.PHONY: conformance conformance-quick test-conformance

conformance: kernel ## Compare other projects' tests with and without SafeFetch [SUITES=] [QUICK=1]
	@$(if $(filter baseline,$(REFERENCE_NAME)),scripts/kernel --config baseline)
	@conformance/run $(BOOT_OPTIONS) --reference=$(REFERENCE_NAME) \
		$(call flag,--quick,QUICK) $(if $(filter 0,$(DETECTOR)),--no-detector) \
		$(call option,--timeout,TIMEOUT) $(call each,,SUITES)

conformance-quick: ## Compare a quick subset with safefetch=off, which needs no second kernel
	@$(MAKE) conformance QUICK=1 REFERENCE=off

test-conformance: setup ## Test how conformance results are judged
	@$(UNITTEST) discover -s tests/conformance
