#include "disasm/objdump.h"

#include <errno.h>

#include "sys/program.h"

static struct error *run_one(const char *program, const struct objdump_request *request,
			     struct buffer *output, struct buffer *messages)
{
	AUTO_FREE string_list words = { 0 };

	vec_push(&words, program);
	vec_for_each(argument, &request->arguments)
		vec_push(&words, *argument);
	vec_push(&words, NULL);
	output->size = messages->size = 0;

	return program_run(words.items, output, messages);
}

struct error *objdump_run(const struct objdump_request *request, struct buffer *output,
			  struct buffer *messages)
{
	const char *programs[] = { request->arch->objdump[request->big_endian], "objdump",
				   "llvm-objdump" };
	AUTO_FREE char *refusal = NULL;

	if (request->program)
		return run_one(request->program, request, output, messages);
	for (size_t i = !programs[0]; i < ARRAY_SIZE(programs); i++) {
		struct error *error = run_one(programs[i], request, output, messages);

		if (!error)
			return NULL;
		if (error->system_code != ENOENT && !refusal)
			refusal = xasprintf(" (%s)", error->message);
		error_free(error);
	}

	struct error *error = error_new(
		"no objdump for %s was found%s; install binutils-multiarch, or give --objdump",
		request->arch->name, refusal ?: "");

	error->system_code = refusal ? 0 : ENOENT;
	return error;
}
