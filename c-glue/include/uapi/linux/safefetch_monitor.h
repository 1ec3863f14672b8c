/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* SafeFetch: reading and replacing the arguments of a seccomp notification's target. */
#ifndef _UAPI_LINUX_SAFEFETCH_MONITOR_H
#define _UAPI_LINUX_SAFEFETCH_MONITOR_H

#include <linux/ioctl.h>
#include <linux/seccomp.h>
#include <linux/types.h>

/* Stop after the first NUL, and fail if there is none. */
#define SECCOMP_READ_FLAG_STRING	(1U << 0)

/* The most that one request may ask for: the longest argument of execve(). */
#define SECCOMP_READ_MAX		(128U << 10)

/**
 * struct seccomp_notif_read - a read that fixes bytes for the target's call
 * @id: the notification, which has been received and not yet answered
 * @addr: the address in the target
 * @buf: the address in the caller of room for @len bytes
 * @len: the number of bytes, or for a string the most
 * @flags: SECCOMP_READ_FLAG_*
 */
struct seccomp_notif_read {
	__aligned_u64 id;
	__aligned_u64 addr;
	__aligned_u64 buf;
	__u32 len;
	__u32 flags;
};

/**
 * struct seccomp_notif_write - bytes that the target's call gets in place of its own
 * @id: the notification, which has been received and not yet answered
 * @addr: the address in the target, whose memory must be readable and does not change
 * @buf: the address in the caller of @len bytes
 * @len: the number of bytes, at most SECCOMP_READ_MAX
 * @flags: zero
 */
struct seccomp_notif_write {
	__aligned_u64 id;
	__aligned_u64 addr;
	__aligned_u64 buf;
	__u32 len;
	__u32 flags;
};

/* Each returns the number of bytes. They are numbered well clear of seccomp's own. */
#define SECCOMP_IOCTL_NOTIF_READ	SECCOMP_IOW(0x80, struct seccomp_notif_read)
#define SECCOMP_IOCTL_NOTIF_WRITE	SECCOMP_IOW(0x81, struct seccomp_notif_write)

#endif /* _UAPI_LINUX_SAFEFETCH_MONITOR_H */
