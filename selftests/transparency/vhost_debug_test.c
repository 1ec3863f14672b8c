// SPDX-License-Identifier: GPL-2.0
/*
 * The vhost worker is cloned inside an ioctl, and then polls rings in user memory
 * for ever. Drive vhost-net on a tap device, in a network namespace of its own,
 * with one buffer for every packet.
 */

#include <arpa/inet.h>
#include <fcntl.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <linux/if_tun.h>
#include <linux/vhost.h>
#include <linux/virtio_net.h>

#include "meter.h"

#define QUEUE_SIZE	4
#define PACKETS		(8 * QUEUE_SIZE)
#define PORT		4000

/* Broadcasts need no ARP. */
#define TAP_ADDRESS	"192.0.2.1"
#define RING_ADDRESS	"192.0.2.2"
#define BROADCAST	"192.0.2.255"

enum { RX, TX, QUEUES };

struct packet {
	struct virtio_net_hdr virtio;
	struct ether_header ethernet;
	struct iphdr ip;
	struct udphdr udp;
	int number;
};

struct queue {
	struct vring ring;
	int kick, call;
};

FIXTURE(vhost) {
	struct packet *packet;
	struct queue queues[QUEUES];
	int socket;
	struct meter copied;
};

static struct sockaddr_in endpoint(const char *address)
{
	return (struct sockaddr_in){ AF_INET, htons(PORT), { inet_addr(address) } };
}

static int create_tap(int socket)
{
	struct ifreq request = { .ifr_name = "tap0", .ifr_flags = IFF_TAP | IFF_NO_PI };
	struct sockaddr_in address = endpoint(TAP_ADDRESS);
	int tap = must(open("/dev/net/tun", O_RDWR));

	must(ioctl(tap, TUNSETIFF, &request));
	memcpy(&request.ifr_addr, &address, sizeof(address));
	must(ioctl(socket, SIOCSIFADDR, &request));
	request.ifr_flags = IFF_UP;
	must(ioctl(socket, SIOCSIFFLAGS, &request));
	return tap;
}

/* The only memory is @packet, at guest address zero. */
static int create_device(struct packet *packet)
{
	struct vhost_memory *memory = map_low(PAGE);
	int device = must(open("/dev/vhost-net", O_RDWR));

	memory->nregions = 1;
	memory->regions[0] = (struct vhost_memory_region){ 0, PAGE, (unsigned long)packet };
	must(ioctl(device, VHOST_SET_OWNER));
	must(ioctl(device, VHOST_SET_FEATURES, &(__u64){ 1 << VHOST_NET_F_VIRTIO_NET_HDR }));
	must(ioctl(device, VHOST_SET_MEM_TABLE, memory));
	return device;
}

/* Every slot of the queue names descriptor zero, which is the packet. */
static struct queue create_queue(int device, unsigned int index, int tap)
{
	struct queue queue = { .kick = must(eventfd(0, 0)), .call = must(eventfd(0, 0)) };
	struct vhost_vring_addr addresses = { index };

	vring_init(&queue.ring, QUEUE_SIZE, map_low(2 * PAGE), PAGE);
	queue.ring.desc->len = sizeof(struct packet);
	queue.ring.desc->flags = index == RX ? VRING_DESC_F_WRITE : 0;
	addresses.desc_user_addr = (unsigned long)queue.ring.desc;
	addresses.avail_user_addr = (unsigned long)queue.ring.avail;
	addresses.used_user_addr = (unsigned long)queue.ring.used;

	must(ioctl(device, VHOST_SET_VRING_NUM, &(struct vhost_vring_state){ index, QUEUE_SIZE }));
	must(ioctl(device, VHOST_SET_VRING_ADDR, &addresses));
	must(ioctl(device, VHOST_SET_VRING_KICK, &(struct vhost_vring_file){ index, queue.kick }));
	must(ioctl(device, VHOST_SET_VRING_CALL, &(struct vhost_vring_file){ index, queue.call }));
	must(ioctl(device, VHOST_NET_SET_BACKEND, &(struct vhost_vring_file){ index, tap }));
	return queue;
}

/* Hand the packet to the worker, and wait until it has been used. */
static void exchange(struct queue *queue)
{
	__u16 offered = __atomic_add_fetch(&queue->ring.avail->idx, 1, __ATOMIC_RELEASE);

	must(eventfd_write(queue->kick, 1));
	while (__atomic_load_n(&queue->ring.used->idx, __ATOMIC_ACQUIRE) != offered)
		must(eventfd_read(queue->call, &(eventfd_t){ 0 }));
}

static void fill_headers(struct packet *packet)
{
	const size_t length = sizeof(*packet) - offsetof(struct packet, ip);
	struct iphdr ip = {
		.version = IPVERSION,
		.ihl = sizeof(ip) / 4,
		.tot_len = htons(length),
		.ttl = 1,
		.protocol = IPPROTO_UDP,
		.saddr = inet_addr(RING_ADDRESS),
		.daddr = inet_addr(BROADCAST),
	};
	__u16 words[sizeof(ip) / 2];
	unsigned int sum = 0;

	memcpy(words, &ip, sizeof(ip));
	for (int i = 0; i < ARRAY_SIZE(words); i++)
		sum += words[i];
	ip.check = ~(sum % 0xffff);

	memset(packet->ethernet.ether_dhost, 0xff, ETH_ALEN);
	packet->ethernet.ether_type = htons(ETHERTYPE_IP);
	packet->ip = ip;
	packet->udp.dest = htons(PORT);
	packet->udp.len = htons(length - sizeof(ip));
}

FIXTURE_SETUP(vhost)
{
	struct sockaddr_in any = endpoint("0.0.0.0");
	int tap, device;

	must(unshare(CLONE_NEWNET));
	self->socket = must(socket(AF_INET, SOCK_DGRAM, 0));
	must(setsockopt(self->socket, SOL_SOCKET, SO_BROADCAST, &(int){ 1 }, sizeof(int)));
	must(bind(self->socket, &any, sizeof(any)));
	self->packet = map_low(PAGE);
	tap = create_tap(self->socket);
	device = create_device(self->packet);
	for (int index = 0; index < QUEUES; index++)
		self->queues[index] = create_queue(device, index, tap);
	self->copied = start_meter("iter_copied");
}

/* The worker has no scope, so it records nothing. */
FIXTURE_TEARDOWN(vhost)
{
	EXPECT_EQ(0, read_meter(self->copied));
}

TEST_F(vhost, transmits_each_packet)
{
	fill_headers(self->packet);
	for (int number = 1, received; number <= PACKETS; number++) {
		self->packet->number = number;
		exchange(&self->queues[TX]);
		read_all(self->socket, &received, sizeof(received));
		ASSERT_EQ(number, received);
	}
}

TEST_F(vhost, receives_each_packet)
{
	struct sockaddr_in everyone = endpoint(BROADCAST);

	for (int number = 1; number <= PACKETS; number++) {
		must(sendto(self->socket, &number, sizeof(number), 0, &everyone, sizeof(everyone)));
		exchange(&self->queues[RX]);
		ASSERT_EQ(number, self->packet->number);
	}
}

TEST_HARNESS_MAIN
