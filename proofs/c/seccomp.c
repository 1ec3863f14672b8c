// SPDX-License-Identifier: GPL-2.0
/*
 * A supervisor's read or write, from the ioctl to the target and back. The other
 * task runs where this one waits or drops the lock. Any step may fail.
 */

#include "kernel.h"

#define GFP_KERNEL_ACCOUNT		0
#define FOLL_WRITE			1
#define FOLL_FORCE			2
#define PTRACE_MODE_ATTACH_REALCREDS	0
#define SECCOMP_IOW(number, ...)	(number)
#define u64_to_user_ptr(addr)		((void *)(addr))
#define struct_size(p, member, n)	(sizeof(*(p)) + (n) * sizeof(*(p)->member))
#define container_of(p, type, member)	((type *)((u8 *)(p) - offsetof(type, member)))

/* An error is a pointer into this. */
static u8 errors[ERESTARTSYS + 1];
static void *ERR_PTR(long error) { return errors - error; }
static bool IS_ERR(const void *p) { return __CPROVER_same_object(p, errors); }
static bool IS_ERR_OR_NULL(const void *p) { return !p || IS_ERR(p); }
static long PTR_ERR(const void *p) { return -(long)offset_of(p); }

/* There is one request, so a list has at most one entry. */

static void INIT_LIST_HEAD(struct list_head *head)
{
	head->other = NULL;
}

static void list_add_tail(struct list_head *entry, struct list_head *head)
{
	entry->other = head;
	head->other = entry;
}

#define list_first_entry_or_null(head, type, member) \
	((head)->other ? container_of((head)->other, type, member) : NULL)
#define list_for_each_entry_safe(entry, next, head, member) \
	for (entry = list_first_entry_or_null(head, typeof(*entry), member), next = NULL; \
	     entry; entry = next)

struct mutex { bool held; };
struct completion { bool done; };
struct kref { int count; };
struct page { int references; };

static struct mutex lock;
static void list_del_init(struct list_head *entry)
{
	check(lock.held);
	if (entry->other)
		entry->other->other = NULL;
	entry->other = NULL;
}

static void mutex_lock(struct mutex *mutex)
{
	check(!mutex->held);
	mutex->held = true;
}

static int mutex_lock_interruptible(struct mutex *mutex)
{
	if (either())
		return -EINTR;
	mutex_lock(mutex);
	return 0;
}

static void mutex_unlock(struct mutex *mutex)
{
	check(mutex->held);
	mutex->held = false;
}

static void lockdep_assert_held(struct mutex *mutex) { check(mutex->held); }

static void init_completion(struct completion *c)
{
	c->done = false;
}

static void complete(struct completion *c) { c->done = true; }
static void kref_init(struct kref *ref) { ref->count = 1; }
static void kref_get(struct kref *ref) { check(ref->count++ > 0); }

static void kref_put(struct kref *ref, void (*release)(struct kref *ref))
{
	if (!--ref->count)
		release(ref);
}

static int atomic_read(int *value) { return *value; }
static bool fatal_signal_pending(struct task_struct *task) { return either(); }
static bool same_thread_group(struct task_struct *a, struct task_struct *b) { return either(); }
static struct task_struct *ptrace_parent(struct task_struct *t) { return t->ptrace ? t : NULL; }
static struct task_struct *get_task_struct(struct task_struct *task) { return task; }
static void put_task_struct(struct task_struct *task) { }
static void mmput(struct mm_struct *mm) { }
static void put_page(struct page *page) { check(page->references-- == 1); }

static void *mm_access(struct task_struct *task, u32 mode)
{
	check(!lock.held);
	return either() ? task : either() ? ERR_PTR(-EACCES) : NULL;
}

/* These need the real structures. */
static void *kvmalloc(size_t size, u32 gfp);
static void kvfree_sensitive(void *block, size_t size);
static size_t copy_from_user(void *to, const void *from, size_t n);
static size_t copy_to_user(void *to, const void *from, size_t n);
static long get_user_pages_unlocked(u64 addr, size_t n, struct page **pages, u32 flags);
static void memcpy_from_page(void *to, struct page *page, size_t offset, size_t n);
static int wait_for_completion_interruptible(struct completion *done);

#include "c-glue/monitor/seccomp.c"

struct safefetch_config safefetch_params = { .enabled = true };

static struct safefetch_target target;
static struct completion wake;
static struct seccomp_notif_read asked;
static struct page page;
/* The code hands the request's bytes only to the mocks, so just its header is there. */
static struct read_request *request;
static size_t room;
static bool freed;
/* Whether the byte at this offset of the request's bytes has been written. */
static u32 watched;
static bool written;
/* Whether the supervisor may be interrupted while the target fetches, and has been. */
static bool impatient, gone;

static void *kvmalloc(size_t size, u32 gfp)
{
	if (either())
		return NULL;
	check(size >= sizeof(*request));
	room = size - sizeof(*request);
	request = any_bytes(sizeof(struct read_request));
	return request;
}

static void kvfree_sensitive(void *block, size_t size)
{
	check(size == sizeof(*request) + room && !target.reads.other);
	free(block);
	freed = true;
}

/* Checks an access to the request's bytes, and returns whether it covers the watched one. */
static bool reach(const void *p, size_t n)
{
	const size_t offset = offset_of(p) - offsetof(struct read_request, bytes);

	check(!freed && __CPROVER_same_object(p, request) && offset <= room && n <= room - offset);
	return watched - offset < n;
}

static void read_from(const void *p, size_t n)
{
	check(!reach(p, n) || written);
}

static size_t copy_from_user(void *to, const void *from, size_t n)
{
	if (either())
		return 1;
	if (!request)
		*(struct seccomp_notif_read *)to = asked;
	else
		written |= reach(to, n);
	return 0;
}

static size_t copy_to_user(void *to, const void *from, size_t n)
{
	check(n <= asked.len);
	read_from(from, n);
	return either();
}

static long get_user_pages_unlocked(u64 addr, size_t n, struct page **pages, u32 flags)
{
	check(!lock.held);
	if (impatient && !gone && either()) {
		gone = true;
		kref_put(&request->ref, free_request);
	}
	if (either())
		return -EFAULT;
	page.references++;
	*pages = &page;
	return 1;
}

static void memcpy_from_page(void *to, struct page *page, size_t offset, size_t n)
{
	check(page->references && offset < PAGE_SIZE && n <= PAGE_SIZE - offset);
	written |= reach(to, n);
}

struct safefetch_answer safefetch_scope_approve(void *to, size_t n, u64 from, bool string,
						const u8 *live, size_t len, SAFEFETCH_SELF())
{
	const struct safefetch_answer answer = { part_of(n), up_to(SAFEFETCH_NO_ROOM) };

	assume(answer.status != SAFEFETCH_FOUND || (string && answer.done));
	read_from(live, len);
	if (to) {
		check(!(reach(to, n) & reach(live, len)));
		written |= reach(to, answer.done);
	}
	return answer;
}

void safefetch_scope_rewrite(u64 to, const void *from, size_t n, SAFEFETCH_SELF())
{
	check(to == asked.addr && n == asked.len);
	read_from(from, n);
}

static int wait_for_completion_interruptible(struct completion *done)
{
	mutex_lock(&lock);
	if (either())
		safefetch_target_serve(&target, &lock);
	if (either())
		safefetch_target_leave(&target);
	mutex_unlock(&lock);
	return done->done && either() ? 0 : -ERESTARTSYS;
}

static struct safefetch_target *find(struct seccomp_filter *filter, u64 id)
{
	return either() ? &target : ERR_PTR(-ENOENT);
}

static void any_request(void)
{
	safefetch_target_init(&target, &wake);
	current->ptrace = either();
	watched = any(u32);
	asked = any(struct seccomp_notif_read);
	assume(asked.len <= PAGE_SIZE + 2 || asked.len > SECCOMP_READ_MAX);
}

void ioctl(void)
{
	const u32 command = either() ? SECCOMP_IOCTL_NOTIF_READ : SECCOMP_IOCTL_NOTIF_WRITE;
	long result;

	any_request();
	result = safefetch_notif_ioctl(NULL, &lock, find, command, &asked);
	check(result <= (long)asked.len && (!request || freed));
	check(!lock.held && !page.references && !target.reads.other);
	cover(result == PAGE_SIZE + 2 && offset_in_page(asked.addr + 1) == 0, "three pages");
	cover(result > 0 && command == SECCOMP_IOCTL_NOTIF_WRITE, "a write");
}

/* The supervisor has queued its request, and may drop it at any page of the fetch. */
void abandoned(void)
{
	any_request();
	assume(asked.len <= SECCOMP_READ_MAX);
	assume(kvmalloc(sizeof(*request) + 2 * asked.len, 0));
	kref_init(&request->ref);
	request->args = asked;
	written = request->write;
	list_add_tail(&request->queued, &target.reads);

	impatient = true;
	mutex_lock(&lock);
	safefetch_target_serve(&target, &lock);
	check(lock.held && freed == gone);
	cover(gone, "the target is the last to hold the request");
}
