# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-conformance conformance-quick

# The baseline kernel is default without SafeFetch, and so a reference for no other.
REFERENCE ?= $(if $(filter default,$(IMAGE_NAME)),baseline,off)

.PHONY: conformance conformance-quick test-conformance

conformance: kernel ## Compare other projects' tests with and without SafeFetch [SUITES=] [QUICK=1]
	@$(if $(filter baseline,$(REFERENCE)),scripts/kernel --config baseline)
	@conformance/run --config $(IMAGE_NAME) --reference $(REFERENCE) --append='$(KERNEL_ARGS)' \
		$(if $(filter 1,$(QUICK)),--quick) $(if $(filter 0,$(DETECTOR)),--no-detector) \
		$(TIMEOUT:%=--timeout %) $(SUITES)

conformance-quick: ## Compare a quick subset with safefetch=off, which needs no second kernel
	@$(MAKE) conformance QUICK=1 REFERENCE=off

test-conformance: setup ## Test how conformance results are judged
	@$(UNITTEST) discover -s tests/conformance
