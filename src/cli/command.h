/* Commands and their option tables, which give the parser, --help, man pages and completion. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum option_kind {
	OPTION_END,
	OPTION_FLAG,     /* bool. --no-NAME clears it; a NAME of "no-X" is cleared by --X */
	OPTION_CHOICE,   /* enum choice: a flag whose absence can be told from --no-NAME */
	OPTION_COUNT,    /* unsigned, raised by each use */
	OPTION_STRING,   /* const char * */
	OPTION_LIST,     /* string_list, one item for each use */
	OPTION_UNSIGNED, /* unsigned */
	OPTION_U64,
	OPTION_DOUBLE,
	OPTION_CALL,    /* `call` gets the field and the value, or NULL if there is none */
	OPTION_GROUP,   /* the options of `group`, whose offsets start at this field */
	OPTION_MISSING, /* perf has it and afar does not: using it is an error that says so */
};

enum choice {
	CHOICE_DEFAULT,
	CHOICE_YES,
	CHOICE_NO
};

/* A table ends with a zeroed entry. As in perf, a long name may be cut to a unique prefix. */
struct option {
	enum option_kind kind;
	char letter; /* or 0. A command's own option wins over a group's with the same letter */
	const char *name;  /* or NULL */
	size_t offset;     /* of the field in the command's settings */
	const char *value; /* its name in help, such as "FILE"; NULL if it takes none */
	const char *help;
	/* The value is `--name=V`, `-xV`, or the next word unless that starts with a dash. */
	bool value_is_optional;
	/* Likewise optional, but never the next word, which may be a command. */
	bool value_is_attached;
	struct error *(*call)(void *field, const char *value);
	const struct option *group;
};

struct command {
	const char *name;
	const char *title;   /* of a subcommand, as it is typed: "sched map". Else NULL */
	bool is_program;     /* afar itself */
	const char *summary; /* one line */
	const char *usage;   /* what follows the name: "[OPTIONS] [--] COMMAND..." */
	const struct option *options;
	/* The first word that is not an option ends them, as when it starts a program. */
	bool options_come_first;
	/* argv[0] is the command. `status` starts as 0; an error is printed and makes it 1. */
	struct error *(*run)(int argc, char **argv, int *status);
	const struct command *const *subcommands; /* for help; ends with NULL. May be NULL */
	const char *const *missing_subcommands;   /* that only perf has; likewise */
};

/* An option of a command, wherever in its groups it was declared. */
struct listed_option {
	const struct option *option;
	size_t offset; /* from the start of the command's settings */
	char letter;   /* 0 and NULL where another option has taken them */
	const char *name;
};

typedef VEC(struct listed_option) option_list;

/* The command's own options, then those of its groups. The caller frees the list. */
option_list options_list(const struct command *command);
/* NULL if the list has none. */
const struct listed_option *option_by_letter(const option_list *list, char letter);
const struct listed_option *option_by_name(const option_list *list, const char *name);
