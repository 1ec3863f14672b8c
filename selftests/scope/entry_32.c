// SPDX-License-Identifier: GPL-2.0
/* Exit with the result of probing the entry path whose enum abi is the argument. */

#include <stdlib.h>

#include "lib/steps.h"

int main(int argc, char **argv)
{
	return argc == 2 ? probe(atoi(argv[1])) : PROBE_BROKEN;
}
