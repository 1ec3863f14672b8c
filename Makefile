# SPDX-License-Identifier: GPL-2.0
#
# Entry points. The kernel reads Kbuild, not this file.

CONFIG ?= default
IMAGE_NAME = $(or $(NAME),$(CONFIG))

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/safefetch/tools
export PATH := $(TOOLS)/bin:$(TOOLS)/llvm/bin:$(PATH)

# Some recipes change directory.
override KERNEL_SRC := $(if $(filter-out /% ~%,$(firstword $(value KERNEL_SRC))),$(CURDIR)/)$(value KERNEL_SRC)
export KERNEL KERNEL_SRC TOOLCHAIN
quote = '$(subst ','\'',$1)'
BASE_OPTION = $(if $(BASE_CONFIG),--base-config $(call quote,$(BASE_CONFIG)))
export SLOWDOWN ?= $(if $(filter debug,$(CONFIG)),10,1)

# A command is passed on as typed, with its quotes and dollar signs.
unexport CMD
export TYPED_CMD := $(value CMD)

MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := help

UNITTEST = cd scripts && GUEST_CONFIG=$(IMAGE_NAME) python3 -m tests
# For tests whose fixtures are those of the default line and compiler.
FIXED_UNITTEST = unset KERNEL KERNEL_SRC TOOLCHAIN; $(UNITTEST)

# The stages of "make test", in order. A targets.mk may append its own.
TEST_STAGES := lint test-tooling test-host kunit test-guest

include */targets.mk selftests/*/targets.mk

.PHONY: help setup kernel shell kunit test test-host test-tooling test-guest
.PHONY: lint patches-edit clean distclean

# What "make help" lists first.
MAIN_TARGETS := demo shell scan deb patches bench test

help: ## List the targets
	@awk -F ':.*## ' -v main='$(MAIN_TARGETS)' -f scripts/help.awk $(MAKEFILE_LIST)

setup: ## Install the tools that are missing
	@scripts/setup

kernel: setup ## Build build/<config>/bzImage [CONFIG=default|baseline|debug|production] [KERNEL=7.3] [TOOLCHAIN=gcc]
	@scripts/kernel --config $(CONFIG) $(NAME:%=--name %) $(EXTRA_CONFIG:%=--extra-config %) \
		$(BASE_OPTION) $(if $(filter 1,$(KEEP_GOING)),--keep-going) $(TARGETS)

shell: kernel ## Open a shell in a guest that sees the host's files [CMD=]
	@scripts/guest --config $(IMAGE_NAME) $(GUEST_FLAGS) $${TYPED_CMD:+-- "$$TYPED_CMD"}

kunit: kernel ## Run the KUnit suites in a guest [FILTER=suite.case]
	@scripts/kunit --config $(IMAGE_NAME) $(FILTER:%='%')

test: setup ## Run the lints and every test
	@scripts/run-stages --check lint $(TEST_STAGES)

test-host: setup ## Run the core's tests on the host
	@cargo test --workspace

test-tooling: setup ## Test the build scripts
	@$(FIXED_UNITTEST) discover -s tests -t .

test-guest: kernel ## Test the guest runner
	@$(UNITTEST) tests.boot_guest

lint: ## Run rustfmt, clippy, checkpatch, shellcheck, ruff and mypy [LINTS=]
	@scripts/setup --lint
	@scripts/lint $(LINTS)

patches-edit: setup ## Edit the series as git commits, and write it back [CMD=]
	@scripts/edit-patches $${TYPED_CMD:+"$$TYPED_CMD"}

clean: ## Remove this checkout's images, logs and cargo output
	rm -rf build target

distclean: clean ## Also remove the cached kernel trees, objects and ccache
	cd "$(TOOLS)/.." && flock build.lock rm -rf kernels series ccache debian
