#include "cli/control.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "remote/served.h"
#include "sys/perf_event.h"

/* With its NUL: programs written for perf read five bytes. */
static const char acknowledgement[] = "ack\n";

/* Open for writing too, a FIFO neither waits for its other end nor ends with it. */
static struct error *open_fifo(const char *path, int *fd)
{
	struct stat status;

	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	if (*fd < 0 || fstat(*fd, &status))
		return error_system("%s", path);
	return S_ISFIFO(status.st_mode) ? NULL
					: error_new("%s: not a FIFO; make one with mkfifo", path);
}

static struct error *copy_descriptor(const char *text, int *fd)
{
	u64 number;

	if (!text_to_u64(text, &number) || number > INT32_MAX)
		return error_new("'%s' is not the number of a descriptor", text);
	*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? error_system("descriptor %s", text) : NULL;
}

struct error *control_open(struct control *control, const char *text)
{
	const bool is_fifo = starts_with(text, "fifo:");
	typeof(open_fifo) *open_one = is_fifo ? open_fifo : copy_descriptor;

	if (!is_fifo && !starts_with(text, "fd:"))
		return error_new("--control: '%s' is neither fifo:PATH[,ACK] nor fd:N[,ACK]", text);
	if (!is_fifo && is_served())
		return error_new("--control: the desk's descriptors do not reach a board; give "
				 "fifo:PATH, of a FIFO there");

	AUTO_FREE char *first = xstrdup(strchr(text, ':') + 1);
	char *second = first;

	strsep(&second, ",");
	return error_wrap(open_one(first, &control->fd)
				  ?: second && *second ? open_one(second, &control->ack_fd)
						       : NULL,
			  "--control");
}

void control_close(struct control *control)
{
	close_variable(&control->fd);
	close_variable(&control->ack_fd);
	*control = NO_CONTROL;
}

static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ fd, events }, 1, 0) > 0;
}

/* As in perf, a command also ends with a NUL, or where the input pauses. */
static void read_line(struct control *control, char line[LONGEST_CONTROL_LINE + 1])
{
	size_t size = 0;

	for (char next; is_ready(control->fd, POLLIN) && size < LONGEST_CONTROL_LINE;) {
		if (read(control->fd, &next, 1) != 1) {
			close(control->fd);
			control->fd = -1;
			break;
		}
		if (!next || next == '\n')
			break;
		line[size++] = next;
	}
	while (size && strchr(" \t\r", line[size - 1]))
		size--;
	line[size] = 0;
}

static bool switch_event(const struct event_list *event_list, const char *name, bool enabled)
{
	bool is_known = false;

	vec_for_each(event, &event_list->events) {
		/* Opening may have added a modifier to the name. */
		if (strcmp(event->merged_name ?: "", name) &&
		    !(starts_with(event->name, name) &&
		      (!event->name[strlen(name)] || !strcmp(event->name + strlen(name), ":u"))))
			continue;
		is_known = true;
		vec_for_each(counter, &event->counters)
			perf_event_set_enabled(counter->fd, enabled);
	}
	return is_known;
}

static enum control_request switch_events(const struct control *control,
					  const struct event_list *event_list, const char *name,
					  bool enabled)
{
	if (name && !switch_event(event_list, name, enabled)) {
		terminal_say("--control: there is no event '%s'; 'evlist' lists them", name);
		return CONTROL_NOTHING;
	}
	if (!control->quiet)
		terminal_say("%s %s", name ?: "events", enabled ? "enabled" : "disabled");
	if (name)
		return enabled ? CONTROL_ENABLED_ONE : CONTROL_DISABLED_ONE;
	return enabled ? CONTROL_ENABLE : CONTROL_DISABLE;
}

static void list_events(const struct event_list *event_list, bool with_details)
{
	vec_for_each(event, &event_list->events) {
		if (with_details)
			terminal_say("%s: type %u, config %#" PRIx64 ", %s %" PRIu64 ", leader %s",
				     event->name, event->attr.type, event->attr.config,
				     event->attr.flags & ATTR_FREQ ? "frequency" : "period",
				     event->attr.sample_period,
				     event_list->events.items[event->leader].name);
		else
			terminal_say("%s", event->name);
	}
}

enum control_request control_read(struct control *control, const struct event_list *event_list)
{
	char line[LONGEST_CONTROL_LINE + 1], *argument = line;

	read_line(control, line);
	strsep(&argument, " ");
	control->owes_ack = *line;
	if (!strcmp(line, "enable") || !strcmp(line, "disable"))
		return switch_events(control, event_list, argument, *line == 'e');
	if (!strcmp(line, "snapshot"))
		return CONTROL_SNAPSHOT;
	if (!strcmp(line, "stop"))
		return CONTROL_STOP;
	if (!strcmp(line, "evlist"))
		list_events(event_list, argument);
	else if (*line && strcmp(line, "ping"))
		terminal_say(
			"--control: '%s' is not enable, disable, snapshot, stop, ping or evlist",
			line);
	return CONTROL_NOTHING;
}

/* A controller that reads none of them must not hold up the measuring. */
void control_acknowledge(struct control *control)
{
	if (control->owes_ack && control->ack_fd >= 0 && is_ready(control->ack_fd, POLLOUT))
		error_free(write_all(control->ack_fd, acknowledgement, sizeof(acknowledgement),
				     "--control"));
	control->owes_ack = false;
}
