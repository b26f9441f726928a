/* --control: another program switches the events on and off, through FIFOs or descriptors. */
#pragma once

#include "events/event_list.h"

#define CONTROL_HELP \
	"Take the commands enable, disable, stop and others from fifo:PATH[,ACK] or fd:N[,ACK]"
#define LONGEST_CONTROL_LINE 255

enum control_request {
	CONTROL_NOTHING, /* or one that needs no more than its acknowledgement */
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_ENABLED_ONE, /* these two were carried out already */
	CONTROL_DISABLED_ONE,
	CONTROL_SNAPSHOT,
	CONTROL_STOP
};

struct control {
	int fd, ack_fd; /* -1 if there is none */
	bool quiet, owes_ack;
};

#define NO_CONTROL ((struct control){ -1, -1 })

/* `text` is the option's value. */
struct error *control_open(struct control *control, const char *text);
void control_close(struct control *control);
/* Reads one command, once `fd` is readable. Call control_acknowledge() when it has taken effect. */
enum control_request control_read(struct control *control, const struct event_list *event_list);
void control_acknowledge(struct control *control);
