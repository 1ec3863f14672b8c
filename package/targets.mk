# SPDX-License-Identifier: GPL-2.0

.PHONY: deb test-deb

deb: ## Package the production kernel in build/deb/ [BASE_CONFIG=] [EXTRA_CONFIG=]
	@scripts/setup build-essential debhelper kmod pahole zstd
	@scripts/kernel --config production --deb $(BUILD_OPTIONS)

test-deb: deb ## Install the packages in a new Debian system, boot it and load a module [BASE_CONFIG=]
	@scripts/setup genext2fs mmdebstrap uidmap
	@package/test
