#include "cmd/script_python.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/names.h"
#include "base/text.h"
#include "cli/installed_scripts.h"
#include "views/python/perf_script.h"
#include "views/python/starter.h"

#define INTERPRETER "python3"
#define GENERATED_SCRIPT "perf-script.py"
#define LENGTH_SIZE 8

/* The modules of python/perf_scripts/ travel inside afar, so nothing has to be installed. */
#define MODULES(F) F(perf_trace_context) F(Core) F(Util) F(runner)
#define EMBED(name)                                                                                \
	__asm__(".pushsection .rodata\n" #name "_source: .incbin \"" PERF_SCRIPT_MODULES "/" #name \
		".py\"\n.byte 0\n.popsection");                                                    \
	extern const char name##_source[] __attribute__((visibility("hidden")));
MODULES(EMBED)

/* It imports nothing from the working folder, and takes the modules from the first message. */
static const char bootstrap[] =
	"import sys; sys.path[:] = filter(None, sys.path); import pickle, types\n"
	"link = open(int(sys.argv[1]), 'rb')\n"
	"for name, text in pickle.loads(link.read(int.from_bytes(link.read(8), "
	"'little'))).items():\n"
	"    module = sys.modules[name] = types.ModuleType(name)\n"
	"    exec(compile(text, '<afar>/' + name, 'exec'), vars(module))\n"
	"sys.modules.pop('runner').main(link, sys.argv[2:])";

struct python_link {
	struct profile *profile;
	int fd;
	bool is_broken; /* the script has ended by itself */
};

static const char *file_of(const struct python_script *script)
{
	bool has_language =
		starts_with(script->path, "python:") || starts_with(script->path, "py:");

	return has_language ? strchr(script->path, ':') + 1 : script->path;
}

struct error *python_script_check(const struct python_script *script)
{
	const char *file = file_of(script);

	if (file == script->path && !ends_with(file, ".py"))
		return error_new("-s: afar runs only Python scripts; name FILE.py or python:FILE");
	return access(file, R_OK) ? error_system("-s: %s", file) : NULL;
}

struct error *python_script_take_name(struct python_script *script,
				      struct reading_settings *reading)
{
	string_list *words = &script->arguments;
	size_t kept = 0;

	if (script->path || !words->count || !is_among(words->items[0], NAMES("report", "record")))
		return NULL;
	if (!strcmp(words->items[0], "record"))
		return error_new("'script record' is a command of perf that afar does not have; "
				 "give the script's events to 'afar record'");
	if (words->count < 2)
		return error_new("'script report' needs the name of a script; -l lists them");
	TRY(installed_script_find(words->items[1], &script->found_path));
	script->path = script->found_path;
	for (size_t i = 2; i < words->count; i++) {
		if (is_among(words->items[i], NAMES("-i", "--input")) && i + 1 < words->count)
			TRY(parse_only_input_option((void *)&reading->input, words->items[++i]));
		else if (strcmp(words->items[i], "--"))
			words->items[kept++] = words->items[i];
	}
	words->count = kept;
	return NULL;
}

struct error *python_scripts_list(void)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	TRY(installed_scripts_list(&text));
	return terminal_write(&text);
}

struct error *python_script_generate(const char *language, const struct profile *profile)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (!is_among(language, NAMES("python", "Python", "py")))
		return error_new("-g: afar writes only python, and not '%s'", language);

	/* One that is there may hold the user's work. */
	CLEANUP(close_variable)
	int fd = open(GENERATED_SCRIPT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_system("cannot create " GENERATED_SCRIPT);
	starter_script_write(profile, &text);
	TRY(write_all(fd, text.data, text.size, GENERATED_SCRIPT));
	terminal_say("wrote " GENERATED_SCRIPT);
	return NULL;
}

/* A message is its length and one pickled value. */
static struct pickle begin_message(struct buffer *out)
{
	buffer_repeat(out, 0, LENGTH_SIZE);
	return pickle_begin(out);
}

static void end_message(struct pickle *pickle)
{
	pickle_end(pickle);
	store_u64(pickle->out->data, pickle->out->size - LENGTH_SIZE, false);
}

static struct error *send_message(struct python_link *link, struct buffer *message)
{
	for (size_t at = 0; at < message->size;) {
		ssize_t sent = send(link->fd, message->data + at, message->size - at, MSG_NOSIGNAL);

		if (sent < 0 && errno != EINTR) {
			link->is_broken = errno == EPIPE || errno == ECONNRESET;
			return error_system("cannot write to " INTERPRETER);
		}
		at += (size_t)MAX(sent, 0);
	}
	message->size = 0;
	return NULL;
}

static struct error *send_introduction(struct python_link *link)
{
	CLEANUP(buffer_free) struct buffer message = { 0 };
	struct pickle pickle = begin_message(&message);

	pickle_open(&pickle);
#define ADD_MODULE(name)             \
	pickle_name(&pickle, #name); \
	pickle_bytes(&pickle, bytes_of(name##_source));
	MODULES(ADD_MODULE)
	pickle_close(&pickle, PICKLE_DICTIONARY);
	end_message(&pickle);
	TRY(send_message(link, &message));

	pickle = begin_message(&message);
	perf_script_describe(link->profile, &pickle);
	end_message(&pickle);
	return send_message(link, &message);
}

static struct error *pickle_batch(void *context, struct batch *batch)
{
	const struct python_link *link = context;
	struct pickle pickle = begin_message(&batch->text);

	perf_script_calls(link->profile, batch, &pickle);
	end_message(&pickle);
	return NULL;
}

static struct error *send_batch(void *link, struct batch *batch)
{
	return send_message(link, &batch->text);
}

static struct error *feed(const struct python_script *script, struct profile *profile, int fd)
{
	struct python_link link = { profile, fd };
	const struct pass pass = {
		.needs = NEED_STACKS | NEED_SYMBOLS | NEED_LINES | NEED_RECORDS |
			 (script->no_inline ? 0 : NEED_INLINES),
		.max_stack = script->max_stack,
		.work = pickle_batch,
		.finish = send_batch,
		.context = &link,
	};
	struct error *error = send_introduction(&link) ?: profile_run(profile, &pass);

	shutdown(fd, SHUT_WR);
	if (!link.is_broken)
		return error;
	error_free(error);
	return NULL;
}

static struct error *start_python(const struct python_script *script, int fd, pid_t *pid)
{
	CLEANUP(close_variable) int inherited = dup(fd);
	AUTO_FREE char *number = xasprintf("%d", inherited);
	const char *const first[] = { INTERPRETER, "-c", bootstrap, number, file_of(script) };
	AUTO_FREE string_list words = { 0 };

	if (inherited < 0)
		return error_system("dup");
	for (size_t i = 0; i < ARRAY_SIZE(first); i++)
		vec_push(&words, first[i]);
	vec_for_each(argument, &script->arguments)
		vec_push(&words, *argument);
	vec_push(&words, NULL);

	int code = posix_spawnp(pid, INTERPRETER, NULL, NULL, (char *const *)words.items, environ);

	errno = code;
	return code ? error_system("-s needs " INTERPRETER " on PATH") : NULL;
}

static struct error *wait_for_python(pid_t pid, int *status)
{
	int outcome;

	while (waitpid(pid, &outcome, 0) < 0)
		if (errno != EINTR)
			return error_system("cannot wait for " INTERPRETER);
	if (WIFSIGNALED(outcome) && WTERMSIG(outcome) != SIGPIPE)
		return error_new(INTERPRETER " was killed: %s", strsignal(WTERMSIG(outcome)));
	*status = WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 0;
	return NULL;
}

struct error *python_script_run(const struct python_script *script, struct profile *profile,
				int *status)
{
	int ends[2];
	pid_t pid = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system("socketpair");

	CLEANUP(close_variable) int own = ends[0];

	signal(SIGCHLD, SIG_DFL);

	struct error *error = start_python(script, ends[1], &pid);

	close(ends[1]);
	if (error)
		return error;
	/* Ctrl-C is the script's, which then runs trace_end(). */
	signal(SIGINT, SIG_IGN);
	error = feed(script, profile, own);

	return error_first(error, wait_for_python(pid, status));
}
