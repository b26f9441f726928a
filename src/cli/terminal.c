#include "cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/pager.h"

#define ERASE_LINE "\r\033[K"
#define DEFAULT_COLUMNS 80

/* The one mutable global: a process has one terminal, and signal handlers must reach it. */
static struct {
	pthread_mutex_t lock;
	bool pager_forbidden;
	bool pager_wanted; /* it starts at the first write, so that progress shows until then */
	struct pager pager;
	struct buffer held_messages; /* until the pager has ended */
	struct warnings *parting_warnings;
	struct output_check *output_checks;
	bool has_written;
	bool output_may_be_seen; /* on the screen, perhaps through another program */
	bool line_is_open;       /* standard output last wrote something other than a newline */
	atomic_bool status_is_drawn;
} terminal = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* A failure of standard error has nowhere to be told. Safe in a signal handler. */
static void write_to_stderr(const char *text, size_t size)
{
	for (ssize_t written; size && (written = write(STDERR_FILENO, text, size)) > 0;) {
		text += written;
		size -= (size_t)written;
	}
}

static void erase_status(void)
{
	if (terminal.status_is_drawn)
		write_to_stderr(ERASE_LINE, strlen(ERASE_LINE));
	terminal.status_is_drawn = false;
}

/* The pager outlives a Ctrl-C. If afar did not wait, it and the shell would share the keyboard. */
static void tidy_up_and_die(int number)
{
	erase_status();
	pager_cut_off(&terminal.pager);
	signal(number, SIG_DFL);
	raise(number);
}

/* Unlike SIG_IGN, a handler is not passed on to the programs that afar starts. */
static void let_write_fail(int number UNUSED)
{
}

/* Leaves alone a signal that is ignored, or that the command handles itself. */
static void handle_if_default(int number, void (*handler)(int))
{
	struct sigaction action;

	if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_DFL)
		sigaction(number, &(struct sigaction){ .sa_handler = handler }, NULL);
}

static void tidy_up_on_signals(void)
{
	handle_if_default(SIGINT, tidy_up_and_die);
	handle_if_default(SIGTERM, tidy_up_and_die);
	handle_if_default(SIGQUIT, tidy_up_and_die);
}

static bool is_capable_terminal(int fd)
{
	const char *kind = getenv("TERM");

	return isatty(fd) && !(kind && !strcmp(kind, "dumb"));
}

bool terminal_wants_colour(void)
{
	const char *refusal = getenv("NO_COLOR");

	return is_capable_terminal(STDOUT_FILENO) && !(refusal && *refusal);
}

bool terminal_can_redraw(void)
{
	return is_capable_terminal(STDOUT_FILENO);
}

bool terminal_can_show_status(void)
{
	return is_capable_terminal(STDERR_FILENO);
}

void terminal_forbid_pager(void)
{
	terminal.pager_forbidden = true;
}

void terminal_start_pager(void)
{
	terminal.pager_wanted =
		!terminal.pager_forbidden && !terminal.pager.pid && isatty(STDOUT_FILENO);
}

void terminal_set_parting_warnings(struct warnings *warnings)
{
	terminal.parting_warnings = warnings;
}

/* With the lock held. */
static void say_held_messages(void)
{
	if (terminal.pager.pid || !terminal.held_messages.size)
		return;
	erase_status();
	if (terminal.line_is_open && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO)) {
		write_to_stderr("\n", 1);
		terminal.line_is_open = false;
	}
	write_to_stderr(terminal.held_messages.data, terminal.held_messages.size);
	buffer_free(&terminal.held_messages);
}

void terminal_end_pager(void)
{
	GUARD(&terminal.lock);
	terminal.pager_wanted = false;
	pager_finish(&terminal.pager);
	say_held_messages();
}

void terminal_say(const char *format, ...)
{
	AUTO_FREE char *message = FORMATTED(format);

	GUARD(&terminal.lock);
	buffer_string(&terminal.held_messages, "afar: ");
	buffer_name(&terminal.held_messages, message, 0);
	buffer_char(&terminal.held_messages, '\n');
	say_held_messages();
}

void terminal_say_warnings(struct warnings *warnings)
{
	AUTO_FREE string_list lines = warnings_take(warnings);

	vec_for_each(line, &lines)
		terminal_say("%s", *line);
}

static void say_error(struct error *error)
{
	if (error)
		terminal_say("%s", error->message);
	error_free(error);
}

static bool stdout_may_be_seen(void)
{
	struct stat status;

	return isatty(STDOUT_FILENO) || (!fstat(STDOUT_FILENO, &status) &&
					 (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

/* Gives the descriptor to write `text` to. */
static int prepare_to_write(const struct buffer *text)
{
	struct error *pager_error = NULL;

	pthread_mutex_lock(&terminal.lock);
	if (!terminal.has_written) {
		terminal.has_written = true;
		terminal.output_may_be_seen = stdout_may_be_seen();
		handle_if_default(SIGPIPE, let_write_fail);
	}
	if (terminal.output_may_be_seen)
		erase_status();
	if (terminal.pager_wanted) {
		terminal.pager_wanted = false;
		tidy_up_on_signals();
		pager_error = pager_start(&terminal.pager);
	}

	int fd = terminal.pager.pid ? terminal.pager.input : STDOUT_FILENO;

	pthread_mutex_unlock(&terminal.lock);
	say_error(pager_error);
	GUARD(&terminal.lock);
	terminal.line_is_open = fd == STDOUT_FILENO && text->data[text->size - 1] != '\n';
	return fd;
}

/* Whoever was reading has seen enough, which is no failure. */
static _Noreturn void end_early(void)
{
	if (terminal.pager.pid && terminal.parting_warnings)
		terminal_say_warnings(terminal.parting_warnings);
	_exit(terminal_finish(NULL, EXIT_SUCCESS));
}

void terminal_add_output_check(struct output_check *check)
{
	check->next = terminal.output_checks;
	terminal.output_checks = check;
}

void terminal_remove_output_check(const struct output_check *check)
{
	struct output_check **link = &terminal.output_checks;

	while (*link && *link != check)
		link = &(*link)->next;
	if (*link)
		*link = check->next;
}

struct error *terminal_write(struct buffer *text)
{
	if (!text->size)
		return NULL;
	for (const struct output_check *check = terminal.output_checks; check; check = check->next)
		TRY(check->run(check->context));

	struct error *error =
		write_all(prepare_to_write(text), text->data, text->size, "standard output");

	text->size = 0;
	if (error && error->system_code == EPIPE)
		end_early();
	return error;
}

/* A job in the background must not draw over the shell's prompt. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/* A line that wrapped could not be erased, so it is cut to the terminal's width. */
static void draw_status(const char *line)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct winsize size = { 0 };
	bool width_is_known = !ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col;
	size_t end = strlen(ERASE_LINE) + (width_is_known ? size.ws_col : DEFAULT_COLUMNS) - 1;

	buffer_string(&text, ERASE_LINE);
	buffer_name(&text, line, 0);
	tidy_up_on_signals();
	terminal.status_is_drawn = true;
	write_to_stderr(text.data, MIN(text.size, end));
}

void terminal_show_status(const char *line)
{
	GUARD(&terminal.lock);
	if (!line)
		erase_status();
	else if (!terminal.output_may_be_seen && !is_in_background())
		draw_status(line);
}

int terminal_finish(struct error *error, int status)
{
	if (error && !status)
		status = EXIT_FAILURE;
	terminal_show_status(NULL);
	say_error(error);
	terminal_end_pager();
	return status;
}
