#include "remote/desk/bootstrap.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "remote/desk/board_build.h"
#include "remote/desk/shell_words.h"
#include "sys/clock.h"

#define READY_MARK "afar:send"
#define LONGEST_ANSWER (16 * MIB)
#define LARGEST_BUILD (256 * MIB)
#define SEND_INTERVAL (2 * NS_PER_MILLISECOND)

/*
 * The link must stay open, so no end of input can stop cat. A limit on the file's size does: the
 * program is padded to that limit, and one byte more is sent. It is all one line, which the shell
 * has read before the program follows, and which ends the shell, so that it runs none of that.
 */
#define LOADER                                                                                    \
	"trap 'rm -f \"$afar_file\" 2>/dev/null' EXIT; trap 'exit 1' HUP PIPE TERM;"              \
	"(umask 077; set -C; : >\"$afar_file\") && chmod 700 \"$afar_file\" || exit;"             \
	"exec 3>\"$afar_file\"; echo; echo afar':send';"                                          \
	"(trap '' XFSZ; ulimit -f %" PRIu64 "; cat >&3) 2>/dev/null;"                             \
	"read -r afar_key afar_size </proc/self/fdinfo/3; exec 3>&-;"                             \
	"if [ \"$afar_size\" = %" PRIu64 " ]; then \"$afar_file\" --serve;"                       \
	"else echo \"$afar_file: only $afar_size bytes were written; if its folder is full, set " \
	"TMPDIR there\" >&2; fi; exit\n"

struct shell_talk {
	struct bootstrap *bootstrap;
	struct link *link;
	struct held_signals *signals;
};

/* The offset of a whole line that starts with `mark`, in what has come; else -1. */
static ssize_t find_line(const struct inbox *inbox, const char *mark)
{
	const char *text = inbox->bytes.data, *found = NULL;
	size_t size = inbox->bytes.size;

	if (size > inbox->taken)
		found = memmem(text + inbox->taken, size - inbox->taken, mark, strlen(mark));
	return found && memchr(found, '\n', size - (size_t)(found - text)) ? found - text : -1;
}

/*
 * Sends `text`, and waits for a line with `mark`. `before` gets what came ahead of the mark, and
 * `rest` what follows it in the line. The link's closing is an error with EPIPE.
 */
static struct error *exchange(struct shell_talk *talk, struct bytes text, const char *mark,
			      struct bytes *before, const char **rest)
{
	struct link *link = talk->link;
	struct inbox *inbox = &link->inbox;
	ssize_t at;

	while ((at = find_line(inbox, mark)) < 0) {
		ssize_t sent = text.size ? send(link->to_board, text.data, text.size,
						MSG_NOSIGNAL | MSG_DONTWAIT)
					 : 0;

		if (sent > 0)
			text = (struct bytes){ text.data + sent, text.size - (size_t)sent };
		else if (sent && errno != EAGAIN)
			text.size = 0;
		if (link->is_closed || inbox->bytes.size > LONGEST_ANSWER) {
			errno = EPIPE;
			return error_system("the link has closed");
		}

		int event = link_wait(link, talk->signals, -1,
				      text.size ? monotonic_now() + SEND_INTERVAL : NO_DEADLINE);

		if (signal_asks_to_stop(event)) {
			talk->bootstrap->stop_signal = event;
			return error_new("interrupted");
		}
	}

	const char *start = inbox->bytes.data + at + strlen(mark);
	const char *end = memchr(start, '\n', inbox->bytes.size - (size_t)at - strlen(mark));

	if (before)
		*before = (struct bytes){ (const u8 *)inbox->bytes.data + inbox->taken,
					  (size_t)at - inbox->taken };
	if (rest)
		*rest = arena_text(&talk->bootstrap->arena, start, (size_t)(end - start));
	inbox->taken = (size_t)(end + 1 - inbox->bytes.data);
	return NULL;
}

static struct error *if_closed(struct error *error, const char *explanation)
{
	if (!error || error->system_code != EPIPE)
		return error;
	error_free(error);
	return error_new("%s", explanation);
}

static struct error *take_survey(struct shell_talk *talk)
{
	struct bytes answer = { 0 };

	TRY(if_closed(exchange(talk, bytes_of(survey_script), SURVEY_START, NULL, NULL)
			      ?: exchange(talk, (struct bytes){ 0 }, SURVEY_END, &answer, NULL),
		      "no shell answered. The command must reach the board, run its last argument "
		      "in a shell there, and pass standard input on"));
	return survey_parse(answer, &talk->bootstrap->arena, &talk->bootstrap->survey);
}

static struct error *send_build(struct shell_talk *talk, const char *path_there,
				const char **version)
{
	struct bootstrap *bootstrap = talk->bootstrap;
	const struct survey *survey = &bootstrap->survey;
	CLEANUP(file_release) struct file_content program = { 0 };
	CLEANUP(buffer_free) struct buffer script = { 0 }, padded = { 0 };

	TRY(file_read_regular(bootstrap->build, LARGEST_BUILD, &program));

	u64 blocks = program.bytes.size / survey->block_size + 1,
	    size = blocks * survey->block_size;

	buffer_add(&padded, program.bytes.data, program.bytes.size);
	buffer_repeat(&padded, FILLER, (size_t)size + 1 - padded.size);
	buffer_string(&script, "afar_file=");
	shell_word_quote(&script, path_there);
	buffer_printf(&script, ";" LOADER, blocks, size);
	TRY(if_closed(exchange(talk, buffer_bytes(&script), READY_MARK, NULL, NULL),
		      arena_printf(&bootstrap->arena, "cannot make a program in %s there",
				   survey->folder)));
	return if_closed(exchange(talk, buffer_bytes(&padded), GREETING_START, NULL, version),
			 arena_printf(&bootstrap->arena,
				      "%s did not start there; if it is old or for another "
				      "processor, build it again with `%s` or the board's compiler",
				      bootstrap->build,
				      board_build_command(survey, &bootstrap->arena)));
}

struct error *bootstrap_agent(struct bootstrap *bootstrap, struct link *link,
			      struct held_signals *signals, struct warnings *warnings)
{
	struct shell_talk talk = { bootstrap, link, signals };
	const struct survey *survey = &bootstrap->survey;
	const char *version = "", *own_version = &GREETING[strlen(GREETING_START)];

	TRY(take_survey(&talk));
	TRY(board_build_find(survey, &bootstrap->arena, &bootstrap->build));
	if (!survey->is_in_memory)
		warnings_add(warnings,
			     "%s: no folder in memory takes a program from this user, so afar "
			     "started from %s",
			     link->name, survey->folder);

	const char *path = arena_printf(&bootstrap->arena, "%s/.afar-%x-%" PRIx64, survey->folder,
					(unsigned)getpid(), clock_now(CLOCK_REALTIME));

	TRY(send_build(&talk, path, &version));
	if (strcmp(version, own_version))
		return error_new("%s is of version %s, and this afar of %s; run `%s`",
				 bootstrap->build, version, own_version,
				 board_build_command(survey, &bootstrap->arena));
	link_send(link, (struct message){ MESSAGE_BEGIN, 0, link->timeout, bytes_of(path) });
	return link_start_heartbeat(link);
}
