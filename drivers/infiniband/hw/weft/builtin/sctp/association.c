// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* An association's life. Its worker frees it, once no session has an owner and all is sent. */
#include <linux/sched/mm.h>
#include <linux/wait_bit.h>

#include "../../cm.h"
#include "sctp.h"

/* Per link. The oldest one goes, so that silent peers cannot lock others out. */
#define MAX_STRANGERS		1024
/* How long a peer's association stays open without a connection. */
#define IDLE_TIMEOUT		(WEFT_STARTUP_TIMEOUT_S * HZ)
/* How much longer any may take to deliver the rest and shut down. */
#define LINGER_TIMEOUT		(10 * HZ)

/* The reference keeps the mutex alive until its release is complete. */
void weft_association_lock(struct weft_association *assoc)
{
	kref_get(&assoc->kref);
	mutex_lock(&assoc->mutex);
}

static void association_free(struct kref *kref)
{
	struct weft_association *assoc = container_of(kref, struct weft_association, kref);

	mutex_destroy(&assoc->mutex);
	kfree(assoc);
}

void weft_association_unlock(struct weft_association *assoc)
{
	mutex_unlock(&assoc->mutex);
	kref_put(&assoc->kref, association_free);
}

void weft_association_complain(struct weft_association *assoc, enum weft_driver_counter counter,
			       const char *what)
{
	struct weft_device *dev = &assoc->link->dev;
	struct sockaddr_storage remote;

	weft_count(dev, counter);
	weft_address_to_sockaddr(dev, &assoc->remote, &remote);
	weft_log(dev, &dev->setup_log, "SCTP peer %pISpc was turned away: %s", &remote, what);
}

static void stranger_forget(struct weft_association *assoc)
{
	lockdep_assert_held(&assoc->link->sctp_mutex);
	if (list_empty(&assoc->stranger_node))
		return;
	list_del_init(&assoc->stranger_node);
	assoc->link->nr_strangers--;
}

static void association_evict(struct weft_association *assoc)
{
	stranger_forget(assoc);
	WRITE_ONCE(assoc->evicted, true);
	weft_association_kick(assoc);
}

static void association_enlist(struct weft_association *assoc)
{
	struct weft_link *link = assoc->link;

	atomic_inc(&link->nr_associations);
	guard(mutex)(&link->sctp_mutex);
	list_add(&assoc->node, &link->associations);
	if (!assoc->listener)
		return;
	list_add_tail(&assoc->stranger_node, &link->strangers);
	if (++link->nr_strangers <= MAX_STRANGERS)
		return;
	weft_count(&link->dev, WEFT_COUNT_STARTUP_OVERFLOWS);
	weft_log(&link->dev, &link->dev.setup_log,
		 "over %u SCTP associations are starting, so the oldest is dropped; keep strangers off the port",
		 MAX_STRANGERS);
	association_evict(list_first_entry(&link->strangers, typeof(*assoc), stranger_node));
}

/* For a new one, and whenever a connection leaves. Ours is of no use after its first. */
void weft_association_start_idling(struct weft_association *assoc)
{
	assoc->deadline = jiffies + (assoc->listener ? IDLE_TIMEOUT : 0);
}

/* A consumer has taken one of its sessions. */
void weft_association_prove(struct weft_association *assoc)
{
	lockdep_assert_held(&assoc->mutex);
	if (assoc->proven)
		return;
	assoc->proven = true;
	guard(mutex)(&assoc->link->sctp_mutex);
	stranger_forget(assoc);
}

/* RFC 5043 section 11.1. An initiator's connect reports the failure. */
static void association_admit(struct weft_association *assoc)
{
	int err = weft_socket_get_ends(assoc->sock, &assoc->local, &assoc->remote);
	struct weft_session *session = xa_load(&assoc->sessions, 0);

	if (!err && !assoc->survey.has_adaptation) {
		err = -EPROTO;
		if (assoc->listener)
			weft_association_complain(assoc, WEFT_COUNT_STARTUP_ERRORS,
						  "it has no DDP adaptation; is it an iWARP device?");
	}
	weft_association_fail(assoc, err);
	assoc->ready = !err;
	if (session)
		weft_session_tell_driver(session);
}

static void association_lose(struct weft_association *assoc)
{
	struct weft_session *session;
	unsigned long stream;

	assoc->lost = true;
	if (!assoc->survey.alive)
		weft_association_fail(assoc, sock_error(assoc->sock->sk));
	xa_for_each(&assoc->sessions, stream, session) {
		weng_session_lose(&session->core);
		weft_session_follow_up(session);
	}
}

/* The end is judged before the reading, so that nothing that came ahead of it is missed. */
static void association_take_input(struct weft_association *assoc)
{
	const struct weft_sctp_survey *survey = &assoc->survey;
	bool over;

	weft_sctp_survey(assoc->sock, &assoc->survey);
	if (READ_ONCE(assoc->evicted))
		weft_association_fail(assoc, -ECONNRESET);
	if (!assoc->ready && !assoc->error && survey->established)
		association_admit(assoc);
	if (assoc->lost)
		return;

	over = !survey->alive || READ_ONCE(assoc->sock->sk->sk_shutdown) & RCV_SHUTDOWN;
	if (assoc->ready && (over || !assoc->error) && !weft_association_read(assoc))
		return;
	if (over || assoc->error)
		association_lose(assoc);
}

/* For one that has no owned session. Returns true once there is nothing left to wait for. */
static bool association_wind_down(struct weft_association *assoc)
{
	if (!assoc->ready || !assoc->survey.alive || assoc->error)
		return true;

	if (time_after_eq(jiffies, assoc->deadline)) {
		if (assoc->closing)
			return true;
		assoc->closing = true;
		assoc->deadline = jiffies + LINGER_TIMEOUT;
	}
	if (assoc->closing && !assoc->shut_down && list_empty(&assoc->senders)) {
		assoc->shut_down = true;
		kernel_sock_shutdown(assoc->sock, SHUT_WR);
	}
	weft_association_kick_at(assoc, assoc->deadline);
	return false;
}

static void association_destroy(struct weft_association *assoc)
{
	struct weft_link *link = assoc->link;
	struct weft_session *session;
	unsigned long stream;

	lockdep_assert_held(&assoc->mutex);
	xa_for_each(&assoc->sessions, stream, session) {
		weft_session_drop_output(session);
		weft_session_reap(session);
	}
	xa_destroy(&assoc->sessions);
	kvfree(assoc->input);

	scoped_guard(mutex, &link->sctp_mutex) {
		stranger_forget(assoc);
		list_del(&assoc->node);
	}
	remove_wait_queue(sk_sleep(assoc->sock->sk), &assoc->wait);
	timer_shutdown_sync(&assoc->timer);
	disable_work(&assoc->work);
	weft_socket_abort(assoc->sock);

	kref_put(&assoc->kref, association_free);
	if (atomic_dec_and_test(&link->nr_associations))
		wake_up_var(&link->nr_associations);
}

static void association_work(struct work_struct *work)
{
	struct weft_association *assoc = container_of(work, struct weft_association, work);
	unsigned int noio = memalloc_noio_save();

	weft_association_lock(assoc);
	association_take_input(assoc);
	weft_association_send(assoc, NULL);
	if (!assoc->nr_owned && association_wind_down(assoc))
		association_destroy(assoc);
	weft_association_unlock(assoc);
	memalloc_noio_restore(noio);
}

static void association_timer(struct timer_list *timer)
{
	weft_association_kick(container_of(timer, struct weft_association, timer));
}

/* SCTP does not call sk_write_space, but wakes this queue for each chunk that it frees. */
static int association_woken(struct wait_queue_entry *wait, unsigned int mode, int flags, void *key)
{
	struct weft_association *assoc = container_of(wait, struct weft_association, wait);

	if (!(key_to_poll(key) & EPOLLOUT) ||
	    (READ_ONCE(assoc->wants_room) && weft_sctp_has_room(assoc->sock)))
		weft_association_kick(assoc);
	return 0;
}

/* Takes over the socket, also if it fails. Returns the association locked. */
struct weft_association *weft_association_create(struct weft_link *link, struct socket *sock,
						 u32 listener)
{
	struct weft_association *assoc = kzalloc(sizeof(*assoc), GFP_KERNEL);

	if (!assoc) {
		weft_socket_abort(sock);
		return NULL;
	}
	assoc->link = link;
	assoc->sock = sock;
	assoc->listener = listener;
	weft_association_start_idling(assoc);
	assoc->input_kept_until = jiffies;
	INIT_WORK(&assoc->work, association_work);
	timer_setup(&assoc->timer, association_timer, 0);
	kref_init(&assoc->kref);
	mutex_init(&assoc->mutex);
	xa_init(&assoc->sessions);
	INIT_LIST_HEAD(&assoc->stranger_node);
	INIT_LIST_HEAD(&assoc->senders);

	weft_association_lock(assoc);
	association_enlist(assoc);
	init_waitqueue_func_entry(&assoc->wait, association_woken);
	add_wait_queue(sk_sleep(sock->sk), &assoc->wait);
	weft_association_kick(assoc);
	return assoc;
}

/* No session has an owner any more. */
void weft_sctp_end_all(struct weft_link *link)
{
	struct weft_association *assoc;

	scoped_guard(mutex, &link->sctp_mutex)
		list_for_each_entry(assoc, &link->associations, node)
			association_evict(assoc);
	wait_var_event(&link->nr_associations, !atomic_read(&link->nr_associations));
}
