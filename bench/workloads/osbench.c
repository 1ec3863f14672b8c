// SPDX-License-Identifier: GPL-2.0
/* The five operations of OSBench, each done in batches. */

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "measure.h"

#define BATCH		50
#define ALLOCATIONS	20000
#define PROGRAM		"./osbench"

/* To launch a program from the host's files, a guest would wait for the host. */
static void create_files(void)
{
	static const char content[32];
	char names[BATCH][16];

	for (int i = 0; i < BATCH; i++) {
		FILE *file;

		snprintf(names[i], sizeof(names[i]), "file-%d", i);
		file = fopen(names[i], "w");
		must(file && fwrite(content, sizeof(content), 1, file) && !fclose(file));
	}
	for (int i = 0; i < BATCH; i++)
		must(!unlink(names[i]));
}

static void *do_nothing(void *unused)
{
	return NULL;
}

static void create_threads(void)
{
	pthread_t threads[BATCH];

	for (int i = 0; i < BATCH; i++)
		must(!pthread_create(&threads[i], NULL, do_nothing, NULL));
	for (int i = 0; i < BATCH; i++)
		must(!pthread_join(threads[i], NULL));
}

static void run_children(const char *path)
{
	for (int i = 0; i < BATCH; i++)
		if (!fork())
			_exit(path ? execl(path, path, "--exit", NULL) : 0);
	for (int i = 0; i < BATCH; i++)
		reap();
}

static void create_processes(void)
{
	run_children(NULL);
}

static void launch_programs(void)
{
	run_children(PROGRAM);
}

static void allocate_memory(void)
{
	static char *blocks[ALLOCATIONS];

	for (int i = 0; i < ALLOCATIONS; i++) {
		blocks[i] = malloc(4 + i % 32 * 4);
		must(blocks[i]);
		*blocks[i] = 1;
	}
	for (int i = 0; i < ALLOCATIONS; i++)
		free(blocks[i]);
}

int main(int argc, char **argv)
{
	/* Launched by launch_programs(). */
	if (argc > 1)
		return 0;

	copy_program(open("/proc/self/exe", O_RDONLY), PROGRAM);
	measure("create a file", create_files, 4, BATCH);
	measure("create a thread", create_threads, 2, BATCH);
	measure("create a process", create_processes, 1, BATCH);
	measure("launch a program", launch_programs, 1, BATCH);
	measure("allocate memory", allocate_memory, 2, ALLOCATIONS);
	return 0;
}
