# SPDX-License-Identifier: GPL-2.0

.PHONY: fuzz

MINUTES ?= 30

# The core has no unsafe code for a sanitiser to watch, so a stable compiler will do.
fuzz: ## Fuzz the core against its model [MINUTES=30]
	@scripts/setup --cargo cargo-fuzz 0.13.1
	@mkdir -p build/fuzz/corpus
	@cargo fuzz run --sanitizer none --debug-assertions -O model build/fuzz/corpus -- \
		-artifact_prefix=build/fuzz/ -max_len=8192 -len_control=10 \
		-max_total_time=$$(($(MINUTES) * 60))
