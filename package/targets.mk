# SPDX-License-Identifier: GPL-2.0

deb: check-arguments ## Package the CONFIG=production kernel in build/deb/ [BASE_CONFIG=] [EXTRA_CONFIG=] [KEEP_GOING=1]
	@scripts/setup build-essential debhelper kmod pahole zstd
	@scripts/kernel --config production --deb $(BUILD_OPTIONS)

test-deb: check-arguments ## Install the CONFIG=production packages in a new Debian system, boot it and load a module [BASE_CONFIG=] [EXTRA_CONFIG=] [KEEP_GOING=1] [SLOWDOWN=]
	@scripts/setup genext2fs mmdebstrap pahole uidmap
	@scripts/kernel --config production --deb --configure-only $(BUILD_OPTIONS)
	@package/test --dry-run
	@$(MAKE) deb
	@$(MAKE) examples
	@package/test
