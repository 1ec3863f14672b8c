# SPDX-License-Identifier: GPL-2.0

EXAMPLES := $(patsubst docs/%.c,build/%,$(wildcard docs/examples/*.c))

examples: $(EXAMPLES) ## Build the example programs in build/examples/

# The monitor tests run them.
selftests: examples

$(EXAMPLES): build/%: docs/%.c $(wildcard docs/examples/*.h c-glue/include/uapi/linux/*.h) | setup
	@mkdir -p $(@D)
	@gcc -D_GNU_SOURCE -Ic-glue/include/uapi -O2 -Wall -Werror -static -o $@ $<
