# SPDX-License-Identifier: GPL-2.0

.PHONY: test-tracing

test-tracing: ## Race bpftrace's one-liners on the tracing kernel, and read the counters under lockdown
	@scripts/setup bpftool bpftrace pahole
	@scripts/kernel --config tracing
	@$(UNITTEST) discover -s tests/tracing
