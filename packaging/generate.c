/* Run by the build.   usage: generate FOLDER */
#include "generate.h"

#include <stdio.h>

#include "base/folder.h"

option_list working_options(const struct command *command)
{
	option_list options = options_list(command);
	size_t kept = 0;

	vec_for_each(listed, &options) {
		if (listed->option->kind != OPTION_MISSING && (listed->letter || listed->name))
			options.items[kept++] = *listed;
	}
	options.count = kept;
	return options;
}

static struct error *save(const char *folder, const char *name, struct buffer *text)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	struct bytes content = { (const u8 *)text->data, text->size };

	text->size = 0;
	return file_replace(path, content, 0644);
}

static struct error *generate(const char *folder)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	for_each_subcommand(each, program_command()) {
		AUTO_FREE char *name = xasprintf("man1/afar-%s.1", (*each)->name);

		manual_page(*each, &text);
		TRY(save(folder, name, &text));
	}
	manual_page(program_command(), &text);
	TRY(save(folder, "man1/afar.1", &text));
	bash_completion(&text);
	TRY(save(folder, "afar", &text));
	zsh_completion(&text);
	return save(folder, "_afar", &text);
}

int main(int argc, char **argv)
{
	struct error *error = argc == 2 ? generate(argv[1]) : error_new("usage: generate FOLDER");

	if (!error)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", error->message);
	error_free(error);
	return EXIT_FAILURE;
}
