#include "tui/errands.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define MAGIC_SIZE 8

static void add_item(struct buffer *items, const char *text, const char *name)
{
	buffer_string(items, text);
	buffer_name(items, name, 0);
	buffer_char(items, '\n');
}

struct script_filter {
	const char *option, *value; /* NULL for all samples */
};

/* False if the user chose nothing. */
static bool choose_samples(struct window *window, struct script_subject subject,
			   struct arena *arena, struct script_filter *filter)
{
	CLEANUP(buffer_free) struct buffer items = { 0 };
	struct script_filter filters[3] = { 0 }, *next = filters;

	if (subject.function) {
		add_item(&items, "The samples in ", subject.function);
		*next++ = (struct script_filter){ "--symbols", subject.function };
	}
	if (subject.task || subject.comm) {
		add_item(&items, "The samples of thread ",
			 subject.task ? subject.task->name : subject.comm);
		*next = subject.task
				? (struct script_filter){ "--tid", arena_printf(arena, "%d",
										subject.task->tid) }
				: (struct script_filter){ "--comms", subject.comm };
	}
	add_item(&items, "All samples", "");

	int chosen = dialog_menu(window, "Run script on", buffer_text(&items));

	if (chosen >= 0)
		*filter = filters[chosen];
	return chosen >= 0;
}

/* On the command line, a comma or "file://" in a name would be taken for the syntax of a list. */
static struct error *pass_through_file(struct script_filter filter, int file, struct arena *arena,
				       string_list *words)
{
	if (!filter.option)
		return NULL;
	if (file < 0)
		return error_system("memfd_create");
	vec_push(words, arena_printf(arena, "%s=file:///proc/self/fd/%d", filter.option, file));
	return write_all(file, filter.value, strlen(filter.value), "the script's filter");
}

/* Adds the words for what the user chose. False if that was nothing. */
static bool choose_script(struct window *window, struct arena *arena, string_list *words)
{
	static const char *const fields[] = { NULL, "--fields=+srccode", "--fields=+insn" };
	CLEANUP(buffer_free) struct buffer name = { 0 };
	int chosen = dialog_menu(window, "Run script",
				 "Show each sample\n"
				 "Show each with its source line\n"
				 "Show each with its instruction's bytes\n"
				 "Give them to a Python script\n");

	if (chosen < (int)ARRAY_SIZE(fields)) {
		if (chosen > 0)
			vec_push(words, fields[chosen]);
		return chosen >= 0;
	}
	if (!dialog_ask(window, "FILE.py, or the name of one of perf's", &name) || !name.size)
		return false;
	vec_push(words, ends_with(buffer_text(&name), ".py") ? "--script" : "report");
	vec_push(words, arena_strdup(arena, buffer_text(&name)));
	return true;
}

/* Ctrl-C ends only the other program. */
static struct error *run_afar(const char *const *words)
{
	struct sigaction before;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	errno = posix_spawn(&pid, "/proc/self/exe", NULL, NULL, (char *const *)words, environ);
	if (errno)
		return error_system("cannot start afar script");
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = SIG_IGN }, &before);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	sigaction(SIGINT, &before, NULL);
	return NULL;
}

/* The browser would hide a short output, or an error, at once. */
static struct error *wait_for_enter(void)
{
	static const char prompt[] = "Press Enter to go back to the report\n";
	CLEANUP(close_variable) int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
	char key = 0;

	TRY(write_all(terminal, prompt, strlen(prompt), "/dev/tty"));
	while (key != '\n' && read(terminal, &key, 1) == 1)
		continue;
	return NULL;
}

void errand_run_script(struct session *session, struct script_subject subject)
{
	const string_list *options = session->source->script_options;
	struct window *window = &session->window;
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };
	struct script_filter filter;

	if (!options) {
		window_say(window, "Scripts need a recording in a file");
		return;
	}
	vec_push(&words, "afar");
	vec_push(&words, "script");
	vec_for_each(option, options)
		vec_push(&words, *option);
	if (!choose_samples(window, subject, &arena, &filter))
		return;

	CLEANUP(close_variable) int file = memfd_create("filter", 0);
	struct error *error = pass_through_file(filter, file, &arena, &words);

	if (error || !choose_script(window, &arena, &words)) {
		window_say_error(window, error);
		return;
	}
	vec_push(&words, NULL);
	screen_close(window->screen);
	window->screen = NULL;
	error = run_afar(words.items) ?: wait_for_enter();
	session->error = screen_open(session->source->colour, &window->screen);
	window_say_error(window, error);
}

static int is_recording(const struct dirent *entry)
{
	char magic[MAGIC_SIZE];
	struct stat status;

	if (stat(entry->d_name, &status) || !S_ISREG(status.st_mode))
		return false;

	CLEANUP(close_variable) int fd = open(entry->d_name, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read(fd, magic, MAGIC_SIZE) == MAGIC_SIZE &&
	       (!memcmp(magic, "PERFILE2", MAGIC_SIZE) || !memcmp(magic, "2ELIFREP", MAGIC_SIZE));
}

void errand_switch_recording(struct session *session)
{
	char **next = session->source->next_recording;
	CLEANUP(buffer_free) struct buffer items = { 0 };
	AUTO_FREE struct dirent **entries = NULL;
	int count = next ? scandir(".", &entries, is_recording, alphasort) : 0;

	if (count <= 0) {
		window_say(&session->window, next ? "The working folder has no recordings"
						  : "Only report can switch to a recording");
		return;
	}
	for (int i = 0; i < count; i++)
		add_item(&items, "", entries[i]->d_name);

	int chosen = dialog_menu(&session->window, "Switch to", buffer_text(&items));

	if (chosen >= 0) {
		*next = xasprintf("./%s", entries[chosen]->d_name);
		session->window.is_closing = true;
	}
	for (int i = 0; i < count; i++)
		free(entries[i]);
}
