# SPDX-License-Identifier: GPL-2.0
#
# Refuse a variable that the goals would ignore, or a bad value, before anything is built.
#
# A target takes the variables that its "##" line names, as NAME= or [NAME=example]. A bare
# NAME=value there is a setting that it always has. Its command judges the values: if
# RUN.<target> is defined, that runs first, with --dry-run for $1.

IMAGE_VARIABLES := CONFIG= NAME= EXTRA_CONFIG= BASE_CONFIG= KEEP_GOING=
GUEST_VARIABLES := $(IMAGE_VARIABLES) KERNEL_ARGS= SLOWDOWN=
TOOL_VARIABLES := %PATH %HOME TMPDIR SHELL LANG LC_% RUST_% RUSTFLAGS RUSTUP_% CARGO_% CCACHE_% %_proxy %_PROXY

GOALS := $(foreach goal,$(or $(MAKECMDGOALS),help),$(if $(filter test,$(goal)),$(TEST_STAGES),$(goal)))
TAKEN := $(if $(filter-out help clean distclean,$(GOALS)),$(addsuffix =,$(SELECTION))) $(sort $(shell \
	grep -h $(foreach goal,$(GOALS),-e $(call quote,^$(goal):)) $(MAKEFILE_LIST) | \
	sed -E 's/\[(\w+=)[^]]*/\1/g; s/\[IMAGE]/$(IMAGE_VARIABLES)/; s/\[GUEST]/$(GUEST_VARIABLES)/' | \
	grep -oE '[A-Z_]+=\w*'))

$(foreach name,$(filter-out $(TOOL_VARIABLES),$(GIVEN)),$(if $(value $(name)), \
	$(if $(filter $(name)= $(name)=$(firstword $(value $(name))),$(TAKEN)),, \
	$(error make $(or $(MAKECMDGOALS),help) would ignore $(name)=$(value $(name)). \
	It takes $(or $(strip $(TAKEN)),no variable). Kbuild's own go in "make kernel TARGETS="))))

# For the values that no command's options take: the variables, a pattern, and its meaning.
require = $(foreach name,$1,$(if $(filter $(name)=,$(TAKEN)), \
	$(if $(shell printf %s $(call quote,$(value $(name))) | grep -vxE '$2'), \
	$(error $(name)=$(value $(name)): give $3))))
$(call require,DETECTOR FULL ITERATE KEEP_GOING PREBUILT QUICK,0|1,0 or 1)
$(call require,MINUTES SLOWDOWN,[1-9][0-9]*,a positive whole number)
$(call require,SEED,[0-9]+,a whole number)

.PHONY: check-arguments install-python

# The commands need Python, and xz for the line of a tarball.
check-arguments: $(shell { python3 -c 'import tomllib' && xz -V; } >/dev/null 2>&1 || echo install-python)
	@$(foreach goal,$(GOALS) $(if $(filter NAME=,$(TAKEN)),kernel),$(if $(value RUN.$(goal)),$(call RUN.$(goal),--dry-run) >/dev/null &&)) true

install-python:
	@scripts/setup
