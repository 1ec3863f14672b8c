# SPDX-License-Identifier: GPL-2.0

TEST_STAGES += test-conformance conformance-quick

# The baseline kernel is default without SafeFetch, and so a reference for no other.
REFERENCE_NAME = $(or $(value REFERENCE),$(if $(filter 'default',$(IMAGE_NAME)),baseline,off))

RUN.conformance = conformance/run $1 $(BOOT_OPTIONS) --reference=$(call quote,$(REFERENCE_NAME)) \
	$(call flag,--quick,QUICK) $(if $(filter 0,$(value DETECTOR)),--no-detector) \
	$(call option,--timeout,TIMEOUT) $(call each,,SUITES)
conformance: kernel ## Compare other projects' tests with and without SafeFetch [SUITES=] [QUICK=1] [REFERENCE=off] [DETECTOR=0] [TIMEOUT=] [LIBURING_SRC=] [GUEST]
	@$(if $(filter baseline,$(REFERENCE_NAME)),scripts/kernel --config baseline)
	@$(RUN.conformance)

RUN.conformance-quick = $(RUN.conformance) --quick
conformance-quick: ## Compare with QUICK=1 and REFERENCE=off, which needs no second kernel [SUITES=] [DETECTOR=0] [TIMEOUT=] [LIBURING_SRC=] [GUEST]
	@$(MAKE) conformance QUICK=1 REFERENCE=off

test-conformance: setup ## Test how conformance results are judged
	@$(UNITTEST) discover -s tests/conformance
