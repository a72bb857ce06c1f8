/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Start-up frames and what they negotiate (RFC 5044 section 7.1, RFC 5043, RFC 6581). */
#ifndef WEFT_STARTUP_H
#define WEFT_STARTUP_H

#include <linux/types.h>
#include <linux/weft/rnic.h>

#define WEFT_STARTUP_HEADER_LEN	20
#define WEFT_STARTUP_MAX_LEN	(WEFT_STARTUP_HEADER_LEN + 512)
/* The most private data that iw_cm can carry. */
#define WEFT_PRIVATE_DATA_MAX	255
/* An IRD or ORD that is left to the consumers. */
#define WEFT_NOT_NEGOTIATED	0x3fff

struct weft_mpa_settings {
	u8 crc;
	u8 markers;
	u8 revision;
	u8 peer_to_peer;
	u8 transport;			/* enum weft_transport_kind */
};

/* What this end brings to a connection. */
struct weft_offer {
	struct weft_mpa_settings settings;
	u8 ird;
	u8 ord;
};

/* An MPA Request or Reply, or the session control chunk that stands for one. */
struct weft_startup {
	bool reply;
	bool markers;
	bool crc;
	bool reject;
	u8 revision;
	bool enhanced;
	/* These four are on the wire only in an enhanced frame. */
	bool peer_to_peer;
	u8 rtr;				/* a set of enum weft_rtr */
	u16 ird;
	u16 ord;
	u16 private_len;
	const u8 *private_data;
};

int weft_startup_parse(const u8 *data, u32 len, bool reply, struct weft_startup *frame);
u32 weft_startup_build(const struct weft_startup *frame, u8 *data);
int weft_control_parse(const u8 *data, u32 len, bool reply, struct weft_startup *frame);
u32 weft_control_build(const struct weft_startup *frame, u8 *data);

void weft_startup_request(const struct weft_offer *offer, struct weft_startup *request);
void weft_startup_answer(const struct weft_offer *offer, const struct weft_startup *request,
			 struct weft_startup *reply, struct weft_mpa_terms *terms);
void weft_startup_conclude(const struct weft_offer *offer, const struct weft_startup *reply,
			   struct weft_mpa_terms *terms);

#endif
