// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* SCTP sockets: their options, their state, and one chunk in or out. */
#include <linux/sctp.h>
#include <net/ip.h>
#include <net/sctp/sctp.h>

#include "sctp.h"

/* It holds each chunk until all before it are acknowledged, so it bounds a receiver's gaps. */
#define SEND_BUFFER		SZ_1M
#define RECEIVE_BUFFER		SZ_1M
/* SCTP's own defaults suit the Internet: a second's pause for a loss, and minutes to give up. */
#define RTO_INITIAL_MS		1000
#define RTO_MIN_MS		250	/* above the 200 for which peers put off a SACK */
#define RTO_MAX_MS		5000
#define SACK_DELAY_MS		40
#define HEARTBEAT_MS		15000
#define MAX_RETRANSMISSIONS	10

static_assert(SEND_BUFFER / sizeof(struct sk_buff) <= WENG_MAX_IN_FLIGHT);

#define set_option(sock, name, type, ...) \
	sctp_option(sock, name, &(struct type) { __VA_ARGS__ }, sizeof(struct type))

static int sctp_option(struct socket *sock, int name, void *value, u32 size)
{
	return sock->ops->setsockopt(sock, SOL_SCTP, name, KERNEL_SOCKPTR(value), size);
}

/* This loads SCTP if need be. */
int weft_sctp_probe(struct weft_link *link)
{
	struct socket *sock;
	int err = sock_create_kern(&init_net, AF_INET, SOCK_STREAM, IPPROTO_SCTP, &sock);

	if (!err)
		sock_release(sock);
	if (err != -EPROTONOSUPPORT)
		return err;
	ibdev_warn(&link->dev.ibdev, "the kernel has no SCTP; see why \"modprobe sctp\" fails\n");
	return -EAFNOSUPPORT;
}

static int socket_set_timers(struct socket *sock)
{
	return set_option(sock, SCTP_RTOINFO, sctp_rtoinfo, .srto_initial = RTO_INITIAL_MS,
			  .srto_min = RTO_MIN_MS, .srto_max = RTO_MAX_MS) ?:
	       set_option(sock, SCTP_ASSOCINFO, sctp_assocparams,
			  .sasoc_asocmaxrxt = MAX_RETRANSMISSIONS) ?:
	       set_option(sock, SCTP_PEER_ADDR_PARAMS, sctp_paddrparams,
			  .spp_flags = SPP_HB_ENABLE, .spp_hbinterval = HEARTBEAT_MS,
			  .spp_pathmaxrxt = MAX_RETRANSMISSIONS) ?:
	       set_option(sock, SCTP_DELAYED_SACK, sctp_sack_info, .sack_delay = SACK_DELAY_MS);
}

/* Accepted sockets inherit all of this from their listener. */
static int socket_configure(struct socket *sock, u16 nr_streams)
{
	WRITE_ONCE(sock->sk->sk_sndbuf, SEND_BUFFER);
	sock_set_rcvbuf(sock->sk, RECEIVE_BUFFER);
	return set_option(sock, SCTP_ADAPTATION_LAYER, sctp_setadaptation, WENG_ADAPTATION_DDP) ?:
	       set_option(sock, SCTP_INITMSG, sctp_initmsg, .sinit_num_ostreams = nr_streams,
			  .sinit_max_instreams = nr_streams) ?:
	       set_option(sock, SCTP_PR_SUPPORTED, sctp_assoc_value, .assoc_value = 0) ?:
	       set_option(sock, SCTP_EVENT, sctp_event, .se_type = SCTP_ASSOC_CHANGE, .se_on = 1) ?:
	       weft_socket_set_option(sock, SOL_SCTP, SCTP_RECVRCVINFO, 1) ?:
	       weft_socket_set_option(sock, SOL_SCTP, SCTP_NODELAY, 1) ?:
	       socket_set_timers(sock);
}

/* An initiator must not share its port: SCTP would take a second INIT for a restart. */
struct socket *weft_sctp_bind(struct weft_link *link, const struct weft_cmd_open *open,
			      bool listener)
{
	struct socket *sock = weft_socket_create(link, IPPROTO_SCTP, open);
	int err;

	if (IS_ERR(sock))
		return sock;
	if (listener) {
		sock_set_reuseaddr(sock->sk);
		/* A new IPv6 address is tentative for a while. */
		ip_sock_set_freebind(sock->sk);
	}
	err = socket_configure(sock, listener ? WEFT_SCTP_STREAMS : 1) ?:
	      weft_socket_bind(link, sock, &open->local);
	if (err) {
		sock_release(sock);
		return ERR_PTR(err);
	}
	return sock;
}

/*
 * If our COOKIE-ACK is lost, the cookie comes again, and now to the accepted socket.
 * Linux 7.3 checks it there under a new key, and so never answers.
 */
int weft_sctp_take_caller(struct socket *listener, struct socket **sock)
{
	int err = kernel_accept(listener, sock, O_NONBLOCK);
	struct sctp_endpoint *ep;

	if (err)
		return err;
	lock_sock((*sock)->sk);
	ep = sctp_sk((*sock)->sk)->ep;
	memcpy(&ep->cookie_auth_key, &sctp_sk(listener->sk)->ep->cookie_auth_key,
	       sizeof(ep->cookie_auth_key));
	release_sock((*sock)->sk);
	return 0;
}

/* SCTP's getsockopt() answers only into a process's memory. */
void weft_sctp_survey(struct socket *sock, struct weft_sctp_survey *survey)
{
	const struct sctp_association *asoc;

	lock_sock(sock->sk);
	asoc = list_first_entry_or_null(&sctp_sk(sock->sk)->ep->asocs, typeof(*asoc), asocs);
	survey->alive = asoc && asoc->state != SCTP_STATE_CLOSED;
	if (survey->alive) {
		survey->established = asoc->state >= SCTP_STATE_ESTABLISHED;
		survey->has_adaptation = asoc->peer.adaptation_ind == WENG_ADAPTATION_DDP;
		survey->nr_streams = min_t(u16, asoc->stream.outcnt, WEFT_SCTP_STREAMS);
		survey->mss = asoc->frag_point;
	}
	release_sock(sock->sk);
}

bool weft_sctp_has_room(const struct socket *sock)
{
	return READ_ONCE(sock->sk->sk_wmem_queued) <= SEND_BUFFER / 2;
}

/* Whether a chunk can be unacknowledged, with @octets_since sent behind it. */
bool weft_sctp_may_hold(const struct socket *sock, u64 octets_since)
{
	return READ_ONCE(sock->sk->sk_wmem_queued) > octets_since;
}

int weft_sctp_send(struct socket *sock, u16 stream, const struct weng_chunk *chunk)
{
	struct {
		struct cmsghdr header;
		struct sctp_sndinfo info;
	} control = {
		.header = { CMSG_LEN(sizeof(control.info)), IPPROTO_SCTP, SCTP_SNDINFO },
		.info.snd_sid = stream,
		.info.snd_flags = SCTP_UNORDERED,
		.info.snd_ppid = (__force u32)cpu_to_be32(chunk->ppid),
	};
	struct msghdr msg = {
		.msg_control = &control,
		.msg_controllen = sizeof(control),
		.msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL,
	};
	struct kvec vec = { (void *)chunk->data, chunk->length };

	return min(kernel_sendmsg(sock, &msg, &vec, 1, chunk->length), 0);
}

/* After a restart, the peer knows nothing of its sessions. */
static int take_notification(const void *data, u32 len)
{
	const struct sctp_assoc_change *change = data;

	if (len >= sizeof(*change) && change->sac_type == SCTP_ASSOC_CHANGE &&
	    change->sac_state == SCTP_RESTART)
		return -ECONNRESET;
	return 0;
}

static u16 ppid_for_ddp(const struct sctp_rcvinfo *info)
{
	u32 ppid = be32_to_cpu((__force __be32)info->rcv_ppid);

	if (ppid != WENG_PPID_SEGMENT && ppid != WENG_PPID_CONTROL)
		return 0;
	return info->rcv_flags & SCTP_UNORDERED ? ppid : 0;
}

/* Reads some of a chunk, and returns how much: 0 for a notification, -EAGAIN at the end. */
int weft_sctp_receive(struct socket *sock, void *data, u32 room, u16 *stream, u16 *ppid,
		      bool *whole)
{
	struct {
		struct cmsghdr header;
		struct sctp_rcvinfo info;
	} control = {};
	struct msghdr msg = { .msg_control = &control, .msg_controllen = sizeof(control) };
	struct kvec vec = { data, room };
	int len = kernel_recvmsg(sock, &msg, &vec, 1, room, MSG_DONTWAIT);

	if (len <= 0)
		return len ?: -EAGAIN;
	if (msg.msg_flags & MSG_NOTIFICATION)
		return take_notification(data, len);
	*stream = control.info.rcv_sid;
	*ppid = ppid_for_ddp(&control.info);
	*whole = msg.msg_flags & MSG_EOR;
	return len;
}
