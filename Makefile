# SPDX-License-Identifier: GPL-2.0
#
# Entry points. The kernel reads Kbuild, not this file.

# The variables of the command line are text: make must not expand their dollar signs.
GIVEN := $(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(name)))
$(foreach name,$(GIVEN),$(eval override export $(name) := $$(value $(name))))
# An inner make finds them in its environment, where it need not take them all.
MAKEOVERRIDES :=

define newline


endef
quote = '$(subst $(newline), ,$(subst ','\'',$1))'

# These take the name of a variable, and give words for the shell. It is one value, a list,
# a list of files unless the whole names one, a command's arguments, or 0 or 1.
option = $(if $(value $2),$1=$(call quote,$(value $2)))
each = $(foreach word,$(value $2),$(call quote,$1$(word)))
files = $(if $(shell test -e $(call quote,$(value $2)) && echo one),$(option),$(call each,$1=,$2))
arguments = $(if $(strip $(value $1)),$(or $(shell python3 -c 'import shlex, sys; \
	print(shlex.join(shlex.split(sys.argv[1])))' $(call quote,$(value $1)) 2>/dev/null), \
	$(error $1=$(value $1): a quotation is not closed)))
flag = $(if $(filter 1,$(value $2)),$1)

CONFIG_NAME = $(or $(value CONFIG),default)
IMAGE_NAME = $(call quote,$(or $(value NAME),$(CONFIG_NAME)))
RUN_MINUTES = $(or $(value MINUTES),30)
APPEND = $(call option,--append,KERNEL_ARGS)
BOOT_OPTIONS = --config=$(IMAGE_NAME) $(APPEND)
BUILD_OPTIONS = $(call option,--base-config,BASE_CONFIG) $(call files,--extra-config,EXTRA_CONFIG) \
	$(call flag,--keep-going,KEEP_GOING)

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/safefetch/tools
export PATH := $(TOOLS)/bin:$(TOOLS)/llvm/bin:$(PATH)

# Some recipes change directory.
override KERNEL_SRC := $(if $(filter-out /% ~%,$(firstword $(value KERNEL_SRC))),$(CURDIR)/)$(value KERNEL_SRC)
SELECTION := KERNEL KERNEL_SRC TOOLCHAIN RUSTC BINDGEN
# Cargo would take an empty RUSTC for the name of a program.
$(foreach name,$(SELECTION),$(eval $(if $(value $(name)),export,unexport) $(name)))
export SLOWDOWN := $(or $(value SLOWDOWN),$(if $(filter debug,$(CONFIG_NAME)),10,1))

# A command is passed on as typed, with its quotes and dollar signs.
unexport CMD
export TYPED_CMD := $(value CMD)

MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := help

UNITTEST = cd scripts && GUEST_CONFIG=$(IMAGE_NAME) python3 -m tests
# For tests whose fixtures are those of the default line and compiler.
FIXED_UNITTEST = unset $(SELECTION); $(UNITTEST)

# The stages of "make test", in order. A targets.mk may append its own.
TEST_STAGES := lint test-tooling test-host kunit test-guest

include */targets.mk
include scripts/variables.mk

# What "make help" lists first.
MAIN_TARGETS := demo shell scan deb patches bench test

HELP = awk -F ':.*\#\# ' '/^[a-z][a-z0-9.-]*:.*\#\# / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
.PHONY: $(shell $(HELP) | awk '{ print $$1 }')

help: ## List the targets
	@echo 'Start here:'; for target in $(MAIN_TARGETS); do $(HELP) | grep "^  $$target "; done
	@printf '\nFor working on SafeFetch:\n'; $(HELP) | grep -v $(MAIN_TARGETS:%=-e '^  % ')
	@printf '\n%s' '[IMAGE] stands for $(IMAGE_VARIABLES)' '[GUEST] stands for $(GUEST_VARIABLES)'
	@printf '\n%s\n' 'Whatever uses a kernel or a compiler also takes $(addsuffix =,$(SELECTION))'

setup: check-arguments ## Install the tools that are missing
	@scripts/setup

# The goals that boot a guest are those that take SLOWDOWN.
RUN.kernel = scripts/kernel $1 $(call option,--config,CONFIG) $(call option,--name,NAME) $(BUILD_OPTIONS) \
	$(if $(filter SLOWDOWN=,$(TAKEN)),--for-guest)
kernel: setup ## Build build/<config>/bzImage [CONFIG=default|baseline|debug|tracing|production] [IMAGE] [TARGETS=]
	@$(if $(filter tracing,$(CONFIG_NAME)),scripts/setup pahole)
	@$(RUN.kernel) $(KBUILD_TARGETS)

# Any other target needs the whole image.
KBUILD_TARGETS = $(if $(filter kernel,$(MAKECMDGOALS)),$(call arguments,TARGETS))

RUN.shell = scripts/guest $1 $(BOOT_OPTIONS) $(call arguments,GUEST_FLAGS) $${TYPED_CMD:+-- "$$TYPED_CMD"}
shell: kernel ## Open a shell in a guest that sees the host's files [CMD=] [GUEST_FLAGS=] [GUEST]
	@$(RUN.shell)

RUN.kunit = scripts/kunit $1 $(BOOT_OPTIONS) $(call each,,FILTER)
kunit: kernel ## Run the KUnit suites in a guest [FILTER=suite.case] [GUEST]
	@$(RUN.kunit)

test: setup ## Run the lints and every test, with the variables of any stage
	@scripts/run-stages $(TEST_STAGES)

test-host: setup ## Run the core's tests on the host [SEED=]
	@cargo test --workspace
	@cargo test --package safefetch --no-default-features --test cache

test-tooling: setup ## Test the build scripts
	@$(FIXED_UNITTEST) discover -s tests -t .

test-guest: kernel ## Test the guest runner [IMAGE] [SLOWDOWN=]
	@$(UNITTEST) tests.boot_guest

RUN.lint = scripts/lint $1 $(call each,,LINTS)
lint: check-arguments ## Run rustfmt, clippy, checkpatch, shellcheck, ruff and mypy [LINTS=]
	@scripts/setup --lint
	@$(RUN.lint)

patches-edit: setup ## Edit the series as git commits, and write it back [CMD=]
	@scripts/edit-patches $${TYPED_CMD:+"$$TYPED_CMD"}

clean: ## Remove this checkout's images, logs and cargo output
	rm -rf build target

distclean: clean ## Also remove the cached kernel trees, objects and ccache
	cd "$(TOOLS)/.." && flock build.lock rm -rf kernels series ccache debian
