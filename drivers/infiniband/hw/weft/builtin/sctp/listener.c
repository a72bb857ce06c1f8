// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * SCTP listeners. A wildcard socket would offer peers every address of the host as
 * another path (RFC 5043 section 7.2), so a port has a socket for each of the interface's.
 */
#include <linux/inetdevice.h>
#include <linux/sched/mm.h>
#include <net/addrconf.h>

#include "sctp.h"

/* Initiates that the driver has yet to take. */
#define MAX_WAITING		4096
#define ACCEPTS_PER_TURN	64

/* One address of a port. */
struct door {
	struct list_head node;
	struct sctp_port *port;
	struct weft_address address;
	bool seen;
	struct socket *sock;		/* NULL until it could be opened */
	struct wait_queue_entry wait;
};

struct sctp_port {
	struct weft_port base;
	struct delayed_work work;
	struct list_head node;		/* in all_ports */
	atomic_t stale;			/* the interface's addresses have changed */
	/* Under the link's sctp_mutex. */
	struct list_head waiting;
	u32 nr_waiting;
	struct mutex mutex;		/* guards the rest */
	struct weft_cmd_open open;
	struct list_head doors;
};

static LIST_HEAD(all_ports);
/* Guards that list. */
static DEFINE_SPINLOCK(ports_lock);

static struct sctp_port *to_port(struct weft_port *base)
{
	return container_of(base, struct sctp_port, base);
}

static void port_kick(struct sctp_port *port)
{
	mod_delayed_work(weft_unbound_wq, &port->work, 0);
}

static int door_woken(struct wait_queue_entry *wait, unsigned int mode, int flags, void *key)
{
	port_kick(container_of(wait, struct door, wait)->port);
	return 0;
}

static int door_open(struct door *door)
{
	struct weft_cmd_open open = door->port->open;
	struct socket *sock;
	int err;

	open.local = door->address;
	sock = weft_sctp_bind(door->port->base.link, &open, true);
	if (IS_ERR(sock))
		return PTR_ERR(sock);

	init_waitqueue_func_entry(&door->wait, door_woken);
	add_wait_queue(sk_sleep(sock->sk), &door->wait);
	err = kernel_listen(sock, SOMAXCONN);
	if (err) {
		remove_wait_queue(sk_sleep(sock->sk), &door->wait);
		sock_release(sock);
		return err;
	}
	door->sock = sock;
	return 0;
}

static void door_destroy(struct door *door)
{
	if (door->sock) {
		remove_wait_queue(sk_sleep(door->sock->sk), &door->wait);
		weft_socket_abort(door->sock);
	}
	list_del(&door->node);
	kfree(door);
}

/* Sees to it that @address has a door. */
static int port_want(struct sctp_port *port, const struct weft_address *address, gfp_t gfp)
{
	struct door *door;

	list_for_each_entry(door, &port->doors, node) {
		if (!memcmp(&door->address, address, sizeof(*address))) {
			door->seen = true;
			return 0;
		}
	}
	door = kmalloc(sizeof(*door), gfp);
	if (!door)
		return -ENOMEM;
	*door = (struct door) { .port = port, .address = *address, .seen = true };
	list_add_tail(&door->node, &port->doors);
	return 0;
}

/* The same for one of the interface's addresses, if the wildcard covers its family. */
static int port_offer(struct sctp_port *port, u8 version, const void *ip, size_t len)
{
	const struct weft_address *asked = &port->open.local;
	struct weft_address address = { .version = version, .port = asked->port };
	bool both = asked->version == 6 && !(port->open.flags & WEFT_OPEN_V6_ONLY);

	memcpy(address.ip, ip, len);
	return version == asked->version || both ? port_want(port, &address, GFP_ATOMIC) : 0;
}

static int port_offer_all(struct sctp_port *port, const struct net_device *netdev)
{
	const struct inet6_dev *in6_dev;
	const struct in_device *in_dev;
	const struct inet6_ifaddr *ifp;
	const struct in_ifaddr *ifa;
	int err = 0;

	guard(rcu)();
	in_dev = __in_dev_get_rcu(netdev);
	if (in_dev) {
		in_dev_for_each_ifa_rcu(ifa, in_dev)
			err = err ?: port_offer(port, 4, &ifa->ifa_local, sizeof(ifa->ifa_local));
	}
	in6_dev = IS_ENABLED(CONFIG_IPV6) ? __in6_dev_get(netdev) : NULL;
	if (in6_dev) {
		list_for_each_entry_rcu(ifp, &in6_dev->addr_list, if_list)
			err = err ?: port_offer(port, 6, &ifp->addr, sizeof(ifp->addr));
	}
	return err;
}

/* Opens and closes doors to match the addresses. Returns the first failure. */
static int port_refresh(struct sctp_port *port)
{
	const struct net_device *netdev = port->base.link->dev.netdev;
	const struct weft_address *asked = &port->open.local;
	struct door *door, *next;
	int err = 0;

	lockdep_assert_held(&port->mutex);
	list_for_each_entry(door, &port->doors, node)
		door->seen = false;
	if (!memchr_inv(asked->ip, 0, sizeof(asked->ip)))
		err = port_offer_all(port, netdev);
	else if (netdev->flags & IFF_LOOPBACK || !weft_address_is_for_all_devices(asked))
		err = port_want(port, asked, GFP_KERNEL);
	if (err)
		return err;

	list_for_each_entry_safe(door, next, &port->doors, node) {
		int failure = 0;

		if (!door->seen)
			door_destroy(door);
		else if (!door->sock)
			failure = door_open(door);
		err = err ?: failure;
	}
	return err;
}

/* Returns -EAGAIN once none is left. */
static int door_accept(struct door *door)
{
	struct sctp_port *port = door->port;

	for (u32 i = 0; i < ACCEPTS_PER_TURN; i++) {
		struct weft_association *assoc;
		struct socket *sock;
		int err = weft_sctp_take_caller(door->sock, &sock);

		if (err)
			return err;
		weft_socket_adopt(sock, &port->open.marking);
		assoc = weft_association_create(port->base.link, sock, port->base.events.id);
		if (!assoc)
			return -ENOMEM;
		weft_association_unlock(assoc);
	}
	port_kick(port);
	return -EAGAIN;
}

/* Returns false to be tried again. */
static bool port_follow_addresses(struct sctp_port *port)
{
	struct weft_device *dev = &port->base.link->dev;
	int err = atomic_xchg(&port->stale, 0) ? port_refresh(port) : 0;

	if (err == -ENOMEM)
		atomic_set(&port->stale, 1);
	else if (err)
		weft_log(dev, &dev->listen_log,
			 "cannot listen on SCTP port %u of a new address (%pe); free it, and add the address again",
			 be16_to_cpu(port->open.local.port), ERR_PTR(err));
	return err != -ENOMEM;
}

static void port_work(struct work_struct *work)
{
	struct sctp_port *port = container_of(work, struct sctp_port, work.work);
	unsigned int noio = memalloc_noio_save();
	struct door *door;
	bool done;

	mutex_lock(&port->mutex);
	done = port_follow_addresses(port);
	list_for_each_entry(door, &port->doors, node)
		if (door->sock && door_accept(door) != -EAGAIN)
			done = false;
	mutex_unlock(&port->mutex);
	if (!done)
		queue_delayed_work(weft_unbound_wq, &port->work, msecs_to_jiffies(WENG_RETRY_MS));
	memalloc_noio_restore(noio);
}

/* Puts a session whose Initiate has come before the driver, if its port still takes any. */
bool weft_sctp_announce(struct weft_session *session)
{
	struct weft_link *link = session->assoc->link;
	struct weft_port *base;

	lockdep_assert_held(&session->assoc->mutex);
	guard(mutex)(&link->sctp_mutex);
	base = xa_load(&link->ports, session->assoc->listener);
	if (!base || to_port(base)->nr_waiting == MAX_WAITING)
		return false;
	list_add_tail(&session->port_node, &to_port(base)->waiting);
	to_port(base)->nr_waiting++;
	weng_source_raise(&base->events, WEFT_EVENT_LISTENER);
	return true;
}

/* The caller becomes its owner. */
static struct weft_session *port_take(struct sctp_port *port)
{
	struct weft_session *session;

	guard(mutex)(&port->base.link->sctp_mutex);
	session = list_first_entry_or_null(&port->waiting, struct weft_session, port_node);
	if (session) {
		list_del(&session->port_node);
		port->nr_waiting--;
	}
	return session;
}

int weft_sctp_accept(struct weft_port *base, u32 id, struct weft_response *resp)
{
	struct weft_session *session = port_take(to_port(base));
	struct weft_association *assoc;
	int err;

	if (!session)
		return -EAGAIN;
	assoc = session->assoc;
	weft_association_lock(assoc);
	resp->ends.local = assoc->local;
	resp->ends.remote = assoc->remote;
	resp->ends.more = !list_empty(&to_port(base)->waiting);
	err = weft_session_hand_to_driver(session, id);
	weft_association_unlock(assoc);
	return err;
}

void weft_sctp_mark_listener(struct weft_port *base, const struct weft_marking *marking)
{
	struct sctp_port *port = to_port(base);
	struct door *door;

	guard(mutex)(&port->mutex);
	port->open.marking = *marking;
	list_for_each_entry(door, &port->doors, node)
		if (door->sock)
			weft_socket_mark(door->sock, marking);
}

/* It has left the table, so no session joins it any more. */
void weft_sctp_unlisten(struct weft_port *base)
{
	struct sctp_port *port = to_port(base);
	struct weft_session *session;
	struct door *door, *next;

	scoped_guard(spinlock_bh, &ports_lock)
		list_del(&port->node);
	disable_delayed_work_sync(&port->work);
	list_for_each_entry_safe(door, next, &port->doors, node)
		door_destroy(door);

	while ((session = port_take(port))) {
		struct weft_association *assoc = session->assoc;

		weft_association_lock(assoc);
		weft_session_disown(session, true);
		weft_association_unlock(assoc);
	}
	weng_source_cancel(&base->events);
	mutex_destroy(&port->mutex);
	kfree(port);
}

int weft_sctp_listen(struct weft_link *link, u32 id, const struct weft_cmd_open *open)
{
	struct sctp_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int err;

	if (!port || weft_port_register(&port->base, link, id)) {
		kfree(port);
		return -ENOMEM;
	}
	INIT_DELAYED_WORK(&port->work, port_work);
	INIT_LIST_HEAD(&port->waiting);
	INIT_LIST_HEAD(&port->doors);
	mutex_init(&port->mutex);
	port->open = *open;
	scoped_guard(spinlock_bh, &ports_lock)
		list_add(&port->node, &all_ports);

	scoped_guard(mutex, &port->mutex)
		err = port_refresh(port);
	if (err)
		weft_sctp_unlisten(xa_erase(&link->ports, id));
	return err;
}

static int addresses_changed(const struct net_device *netdev)
{
	struct sctp_port *port;

	spin_lock_bh(&ports_lock);
	list_for_each_entry(port, &all_ports, node) {
		if (port->base.link->dev.netdev == netdev) {
			atomic_set(&port->stale, 1);
			port_kick(port);
		}
	}
	spin_unlock_bh(&ports_lock);
	return NOTIFY_DONE;
}

static int inet_event(struct notifier_block *block, unsigned long event, void *data)
{
	return addresses_changed(((struct in_ifaddr *)data)->ifa_dev->dev);
}

static int inet6_event(struct notifier_block *block, unsigned long event, void *data)
{
	return addresses_changed(((struct inet6_ifaddr *)data)->idev->dev);
}

static struct notifier_block inet_notifier = { .notifier_call = inet_event };
static struct notifier_block inet6_notifier = { .notifier_call = inet6_event };

int weft_sctp_init(void)
{
	int err = register_inetaddr_notifier(&inet_notifier);

	if (err)
		return err;
	err = register_inet6addr_notifier(&inet6_notifier);
	if (err)
		unregister_inetaddr_notifier(&inet_notifier);
	return err;
}

void weft_sctp_exit(void)
{
	unregister_inet6addr_notifier(&inet6_notifier);
	unregister_inetaddr_notifier(&inet_notifier);
}
