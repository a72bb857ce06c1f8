/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_LINUX_LIST_H
#define _TOOLS_LINUX_LIST_H

#include <linux/compiler.h>

struct list_head {
	struct list_head *next;
	struct list_head *prev;
};

#define LIST_HEAD_INIT(name)	{ &(name), &(name) }
#define LIST_HEAD(name)		struct list_head name = LIST_HEAD_INIT(name)

static inline void list_join(struct list_head *first, struct list_head *second)
{
	first->next = second;
	second->prev = first;
}

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	list_join(head, head);
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	list_join(head->prev, node);
	list_join(node, head);
}

static inline void list_del_init(struct list_head *node)
{
	list_join(node->prev, node->next);
	INIT_LIST_HEAD(node);
}

static inline void list_move_tail(struct list_head *node, struct list_head *head)
{
	list_del_init(node);
	list_add_tail(node, head);
}

#define list_first_entry(head, type, member)	container_of((head)->next, type, member)

/* NULL at the end of the list, since the head lies in no entry. */
#define list_entry_after(node, head, type, member) \
	((node)->next == (head) ? NULL : list_first_entry(node, type, member))

#define list_for_each_entry_safe(entry, later, head, member)				\
	for (entry = list_entry_after(head, head, typeof(*entry), member);		\
	     entry && (later = list_entry_after(&entry->member, head, typeof(*entry),	\
						member), true);				\
	     entry = later)

#endif
