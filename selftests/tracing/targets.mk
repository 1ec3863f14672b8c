# SPDX-License-Identifier: GPL-2.0

.PHONY: test-tracing

test-tracing: check-arguments ## Race bpftrace's one-liners on the CONFIG=tracing kernel, and read the counters under lockdown [SLOWDOWN=]
	@scripts/setup bpftool bpftrace pahole
	@scripts/kernel --config tracing
	@$(UNITTEST) discover -s tests/tracing
