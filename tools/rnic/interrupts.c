// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* MSI-X, through the client's eventfds. However often it is raised, an entry fires once a pass. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "function.h"

static int eventfds[NR_MSIX_ENTRIES] = { [0 ... NR_MSIX_ENTRIES - 1] = -1 };
static bool pending[NR_MSIX_ENTRIES];
static bool any_due;

/* Takes over @fd, which is -1 for none. */
void interrupt_assign(u32 entry, int fd)
{
	if (eventfds[entry] >= 0)
		close(eventfds[entry]);
	if (fd >= 0)
		fcntl(fd, F_SETFL, O_NONBLOCK);
	eventfds[entry] = fd;
	any_due = true;
}

void interrupts_unassign(void)
{
	for (u32 entry = 0; entry < NR_MSIX_ENTRIES; entry++)
		interrupt_assign(entry, -1);
}

void interrupt_raise(u32 entry)
{
	pending[entry] = true;
	any_due = true;
}

void weng_env_raise(struct weng *eng, u32 vector)
{
	interrupt_raise(WEFT_MSIX_FIRST_VECTOR + vector);
}

void interrupts_forget(void)
{
	memset(pending, 0, sizeof(pending));
}

/* An entry stays pending until it has an eventfd. */
void interrupts_deliver(void)
{
	if (!any_due)
		return;
	any_due = false;
	for (u32 entry = 0; entry < NR_MSIX_ENTRIES; entry++) {
		if (pending[entry] && eventfds[entry] >= 0) {
			eventfd_write(eventfds[entry], 1);
			pending[entry] = false;
		}
	}
}
