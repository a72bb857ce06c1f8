// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Makes two hosts and their connections, with everything that can vary chosen at random. */
#include "model.h"

void fill_randomly(u8 *data, u32 len)
{
	for (u32 i = 0, bits = 0; i < len; i++, bits >>= 8) {
		if (i % 4 == 0)
			bits = get_random_u32();
		data[i] = bits;
	}
}

u8 *area_at(const struct area *area, u32 offset)
{
	return area->real + area->page_order[offset / PAGE_LEN] * PAGE_LEN + offset % PAGE_LEN;
}

void area_compare(const struct area *area)
{
	for (u32 offset = 0; offset < AREA_LEN; offset += PAGE_LEN)
		must(!memcmp(area_at(area, offset), area->model + offset, PAGE_LEN));
}

static void area_init(struct area *area, struct host *host, u8 access)
{
	area->real = host_alloc(host, AREA_LEN);
	area->extents = host_alloc(host, AREA_PAGES * sizeof(*area->extents));
	area->base = one_in(4) ? -(u64)AREA_LEN - 8 : any_u64() >> below(60) >> 4 << 3;
	fill_randomly(area->model, AREA_LEN);

	for (u32 page = 0; page < AREA_PAGES; page++) {
		u32 other = below(page + 1);

		area->page_order[page] = area->page_order[other];
		area->page_order[other] = page;
	}
	for (u32 page = 0; page < AREA_PAGES; page++) {
		u8 *real = area_at(area, page * PAGE_LEN);

		memcpy(real, area->model + page * PAGE_LEN, PAGE_LEN);
		area->extents[page] = host_extent(host, real, PAGE_LEN);
	}
	area->stag = host_create_region(host, HOST_PD, access, area->base, AREA_LEN, area->extents,
					AREA_PAGES);
}

static void receives_init(struct receives *receives, struct host *host, u32 pd)
{
	const u32 size = DEPTH * RECEIVE_SLOT;
	struct weft_extent *extent = host_alloc(host, sizeof(*extent));

	receives->buffers = host_alloc(host, size);
	*extent = host_extent(host, receives->buffers, size);
	receives->stag = host_create_region(host, pd, WEFT_ACCESS_LOCAL_WRITE, 0, size, extent, 1);
}

/* The CQs are just large enough, and the event rings too small. */
static void side_init(struct side *side)
{
	bool one_cq = one_in(2);

	side->host = host_create(1 << below(2));
	for (u32 i = 0; i < ARRAY_SIZE(side->cqs); i++) {
		side->cqs[i] = i && one_cq ? side->cqs[0] :
			       host_create_cq(side->host, (1 + one_cq) * LINKS * DEPTH,
					      below(HOST_VECTORS));
		host_arm(side->cqs[i], false);
	}
	side->srq = host_create_srq(side->host, DEPTH, HOST_PD + 1);
	receives_init(&side->shared, side->host, HOST_PD + 1);
}

static void key_init(struct key *key, struct end *end, enum weft_region_kind kind)
{
	key->kind = kind;
	key->stag = host_create_key(end->side->host, HOST_PD, kind, AREA_PAGES);
}

static void end_init(struct end *end, u32 first_index)
{
	struct side *side = end->side;
	struct host_qp_config config = {
		.send_cq = side->cqs[0],
		.recv_cq = side->cqs[1],
		.pd = HOST_PD,
		.depth = DEPTH,
	};

	config.srq = one_in(2) ? side->srq : NULL;
	config.max_sge = 1 + below(WEFT_MAX_SGE);
	config.privileged = !one_in(4);
	end->qp = host_create_qp(side->host, &config);
	host_warp_queues(end->qp, first_index);
	end->posted = first_index;
	end->completed = first_index;
	end->arrived = first_index;

	area_init(&end->local, side->host, HOST_LOCAL);
	area_init(&end->exposed, side->host, HOST_ANY_ACCESS);
	for (u32 i = 0; i < KEYS; i++)
		key_init(&end->keys[i], end, WEFT_REGION_FAST + i);
	key_init(&end->sink_key, end, WEFT_REGION_FAST);
	receives_init(&end->own, side->host, HOST_PD);
	end->receives = config.srq ? &side->shared : &end->own;
}

static void link_connect(struct link *link)
{
	u8 rtr = 1 << below(4) >> 1;
	/* A Send RTR is known by its place at the stream's start. */
	u32 position = rtr == WEFT_RTR_SEND ? 0 : -4 * below(20000), msn = -below(40);
	u16 ssn = -below(2000);
	struct weft_mpa_terms terms[2] = { {}, { .flags = WEFT_MPA_RESPONDER } };

	link->sctp = one_in(2);
	link->crc = !link->sctp && !one_in(4);
	for (u32 i = 0; i < 2; i++) {
		struct codec *codec = &link->ends[i].out.codec;

		*codec = (struct codec) { position, !link->sctp && one_in(2), link->crc };
		terms[i].flags |= link->crc * WEFT_MPA_CRC | codec->markers * WEFT_MPA_TX_MARKERS;
		terms[!i].flags |= codec->markers * WEFT_MPA_RX_MARKERS;
		terms[i].rtr = rtr;
		terms[i].ord = 1 + any_size(WEFT_MAX_READS - 1);
		terms[!i].ird = terms[i].ord;
	}
	for (u32 i = 0; i < 2; i++) {
		host_warp_stream(link->ends[i].qp, position, msn);
		must_equal(weng_qp_attach(&link->ends[i].qp->core, &terms[i]), 0);
		if (link->sctp)
			host_open_session(link->ends[i].qp, &terms[i], ssn);
		link->ends[i].qp->woken = true;
	}
	/* In MPA's client-server mode, it is the initiator's consumer that must speak first. */
	if (!rtr && !link->sctp)
		post_empty_write(&link->ends[0], 0);
}

struct world *world_create(void)
{
	struct world *world = calloc(1, sizeof(*world));
	u32 first_index = -below(100);

	must(world);
	for (u32 s = 0; s < 2; s++) {
		side_init(&world->sides[s]);
		for (u32 l = 0; l < LINKS; l++) {
			struct end *end = &world->links[l].ends[s];

			world->sides[s].ends[l] = end;
			end->side = &world->sides[s];
			end->link = &world->links[l];
			end->peer = &world->links[l].ends[!s];
			end_init(end, first_index);
		}
	}
	for (u32 l = 0; l < LINKS; l++)
		link_connect(&world->links[l]);
	return world;
}

static void drop_inbox(struct end *end)
{
	while (end->inbox) {
		struct message *message = end->inbox;

		end->inbox = message->next;
		free(message);
	}
}

void world_destroy(struct world *world)
{
	for (u32 s = 0; s < 2; s++) {
		for (u32 l = 0; l < LINKS; l++)
			drop_inbox(world->sides[s].ends[l]);
		host_destroy(world->sides[s].host);
	}
	free(world);
}
