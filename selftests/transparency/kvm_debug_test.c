// SPDX-License-Identifier: GPL-2.0
/*
 * A real-mode guest copies a byte of its memory to a device, over and over.
 * KVM emulates the copy, and so fetches the byte from user memory each time.
 * An ioeventfd takes the old value, so KVM_RUN returns only for a new one.
 */

#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "meter.h"
#include "thread.h"

#define BYTE	0x0800
#define DEVICE	0x2000

static const unsigned char code[] = {
	0xbe, BYTE & 0xff, BYTE >> 8,		/* 1: mov $BYTE, %si */
	0xbf, DEVICE & 0xff, DEVICE >> 8,	/*    mov $DEVICE, %di */
	0xa4,					/*    movsb */
	0xeb, -9,				/*    jmp 1b */
};

static char *memory;
static int saw_old;

static void *change_once_seen(void *unused)
{
	must(eventfd_read(saw_old, &(eventfd_t){ 0 }));
	__atomic_store_n(&memory[BYTE], 'n', __ATOMIC_RELAXED);
	return NULL;
}

static int create_vcpu(void)
{
	struct kvm_userspace_memory_region region = {
		.memory_size = PAGE,
		.userspace_addr = (unsigned long)memory,
	};
	struct kvm_ioeventfd device = {
		.datamatch = 'o',
		.addr = DEVICE,
		.len = 1,
		.fd = saw_old,
		.flags = KVM_IOEVENTFD_FLAG_DATAMATCH,
	};
	int kvm = must(open("/dev/kvm", O_RDWR));
	int vm = must(ioctl(kvm, KVM_CREATE_VM, 0));
	int vcpu = must(ioctl(vm, KVM_CREATE_VCPU, 0));
	struct kvm_sregs segments;

	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));
	must(ioctl(vm, KVM_IOEVENTFD, &device));
	must(ioctl(vcpu, KVM_GET_SREGS, &segments));
	segments.cs.base = 0;
	segments.cs.selector = 0;
	must(ioctl(vcpu, KVM_SET_SREGS, &segments));
	must(ioctl(vcpu, KVM_SET_REGS, &(struct kvm_regs){ .rflags = 2 }));
	return vcpu;
}

TEST(guest_sees_a_change_within_one_run)
{
	struct meter suspended;
	struct kvm_run *run;
	pthread_t changer;
	int vcpu;

	memory = memcpy(map_low(PAGE), code, sizeof(code));
	memory[BYTE] = 'o';
	saw_old = must(eventfd(0, 0));
	vcpu = create_vcpu();
	run = must(mmap(NULL, sizeof(*run), PROT_READ, MAP_SHARED, vcpu, 0));

	changer = start_thread(change_once_seen, NULL);
	suspended = start_meter("skipped_suspended");
	ASSERT_EQ(0, ioctl(vcpu, KVM_RUN, 0));
	ASSERT_EQ(KVM_EXIT_MMIO, run->exit_reason);
	EXPECT_EQ(DEVICE, run->mmio.phys_addr);
	EXPECT_EQ('n', run->mmio.data[0]);
	expect_counted(_metadata, suspended, 1);
	join_thread(changer);
}

TEST_HARNESS_MAIN
