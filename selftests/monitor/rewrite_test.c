// SPDX-License-Identifier: GPL-2.0
/* SECCOMP_IOCTL_NOTIF_WRITE: the call runs on the supervisor's bytes, and no others. */

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/sink.h"
#include "target.h"

#define NOBODY 65534

/* The target is about to make a directory of the name at @path, before an unmapped page. */
FIXTURE(rewritten) {
	struct target target;
	char *path;
};

FIXTURE_SETUP(rewritten)
{
	self->path = map_text("old", 2 * PAGE);
	self->target = (struct target){ SYS_mkdir, { (long)self->path, 0700 } };
	intercept(&self->target);
	must(munmap(self->path + PAGE, PAGE));
}

FIXTURE_TEARDOWN(rewritten)
{
	params_restore();
}

#define WRITE(to, from, len, flags) write_target(&self->target, to, from, len, flags)
#define MAKES(name) (!finish(&self->target) && !rmdir(name))

TEST_F(rewritten, path_outlasts_a_read_and_a_race)
{
	long prevented = counter("prevented");
	char seen[20];

	ASSERT_EQ(4, read_target(&self->target, seen, self->path, 20, SECCOMP_READ_FLAG_STRING));
	ASSERT_EQ(7, WRITE(self->path, "longer", 7, 0));
	EXPECT_STREQ("old", self->path);
	ASSERT_EQ(7, read_target(&self->target, seen, self->path, 20, SECCOMP_READ_FLAG_STRING));
	EXPECT_STREQ("longer", seen);

	memcpy(self->path, "other name", sizeof("other name"));
	EXPECT_TRUE(MAKES("longer"));
	EXPECT_EQ(prevented, counter("prevented"));
}

TEST_F(rewritten, path_may_be_read_only_and_written_twice)
{
	must(mprotect(self->path, PAGE, PROT_READ));
	ASSERT_EQ(6, WRITE(self->path, "first", 6, 0));
	ASSERT_EQ(1, WRITE(self->path, "F", 1, 0));
	EXPECT_TRUE(MAKES("First"));
}

TEST_F(rewritten, in_the_old_way_is_lost_and_counted)
{
	struct iovec local = { "new", 4 }, remote = { self->path, 4 };
	long prevented = counter("prevented");

	ASSERT_EQ(4, read_target(&self->target, map_low(PAGE), self->path, 4, 0));
	ASSERT_EQ(4, process_vm_writev(self->target.pid, &local, 1, &remote, 1, 0));
	EXPECT_TRUE(MAKES("old"));
	EXPECT_EQ(prevented + 1, counter("prevented"));
}

TEST_F(rewritten, not_at_all_after_an_error)
{
	char *text = map_text("new", SECCOMP_READ_MAX + 1);

	EXPECT_EQ(-EFAULT, WRITE(self->path, text, PAGE + 1, 0));
	EXPECT_EQ(-EFAULT, WRITE((void *)0xffffffff81000000, text, 4, 0));
	EXPECT_EQ(-EFAULT, WRITE(self->path, NULL, 4, 0));
	EXPECT_EQ(-EINVAL, WRITE(self->path, text, 0, 0));
	EXPECT_EQ(-EINVAL, WRITE(self->path, text, 4, SECCOMP_READ_FLAG_STRING));
	EXPECT_EQ(-E2BIG, WRITE(self->path, text, SECCOMP_READ_MAX + 1, 0));
	EXPECT_TRUE(MAKES("old"));
	EXPECT_EQ(-ENOENT, WRITE(self->path, text, 4, 0));
}

TEST_F(rewritten, only_with_ptrace_access)
{
	pid_t child = must(fork());

	if (!child) {
		must(setresuid(NOBODY, NOBODY, NOBODY));
		_exit(-WRITE(self->path, "new", 4, 0));
	}
	EXPECT_EQ(EPERM, reap(child));
	EXPECT_TRUE(MAKES("old"));
}

static int probe_for(int listener, unsigned long command)
{
	return ioctl(listener, command, NULL) ? errno : 0;
}

TEST_F(rewritten, only_where_the_probe_says_so)
{
	EXPECT_EQ(EFAULT, probe_for(self->target.listener, SECCOMP_IOCTL_NOTIF_READ));
	EXPECT_EQ(EFAULT, probe_for(self->target.listener, SECCOMP_IOCTL_NOTIF_WRITE));
	EXPECT_EQ(EINVAL, probe_for(self->target.listener, SECCOMP_IOCTL_NOTIF_WRITE + 1));
	param_set("observe", "1");
	EXPECT_EQ(EOPNOTSUPP, probe_for(self->target.listener, SECCOMP_IOCTL_NOTIF_READ));
	EXPECT_EQ(EOPNOTSUPP, probe_for(self->target.listener, SECCOMP_IOCTL_NOTIF_WRITE));
	EXPECT_TRUE(MAKES("old"));
}

TEST(data_that_would_be_elided)
{
	const size_t size = SECCOMP_READ_MAX;
	char *bytes = memset(map_low(2 * size), 'o', 2 * size), *written = map_low(2 * size);
	struct sink file = open_sink(SINK_TMPFS);
	struct target target = { SYS_write, { file.writer, (long)bytes, 2 * size } };

	intercept(&target);
	ASSERT_EQ(size, write_target(&target, bytes, memset(map_low(size), 'n', size), size, 0));
	ASSERT_EQ(2 * size, finish(&target));
	read_all(file.reader, written, 2 * size);
	EXPECT_TRUE(all_bytes_are(written, 'n', size));
	EXPECT_TRUE(all_bytes_are(written + size, 'o', size));
}

TEST(program_to_execute)
{
	char *path = map_text("/bin/true", PAGE), *argv[] = { "name", NULL };
	struct target target = { SYS_execve, { (long)path, (long)argv } };

	intercept(&target);
	ASSERT_EQ(11, write_target(&target, path, "/bin/false", 11, 0));
	let_continue(&target);
	EXPECT_EQ(1, reap(target.pid));
}

TEST_HARNESS_MAIN
