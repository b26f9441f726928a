#include "disasm/objdump.h"

#include <errno.h>

#include "sys/program.h"

static const char *cross_objdump(const struct objdump_request *request)
{
	static const struct {
		const struct arch *arch;
		bool big_endian;
		const char *program;
	} programs[] = {
		{ &arch_x86_64, false, "x86_64-linux-gnu-objdump" },
		{ &arch_i386, false, "i686-linux-gnu-objdump" },
		{ &arch_arm, false, "arm-linux-gnueabihf-objdump" },
		{ &arch_arm64, false, "aarch64-linux-gnu-objdump" },
		{ &arch_ppc64, false, "powerpc64le-linux-gnu-objdump" },
		{ &arch_ppc64, true, "powerpc64-linux-gnu-objdump" },
		{ &arch_ppc, true, "powerpc-linux-gnu-objdump" },
		{ &arch_s390x, true, "s390x-linux-gnu-objdump" },
		{ &arch_riscv64, false, "riscv64-linux-gnu-objdump" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		if (programs[i].arch == request->arch &&
		    programs[i].big_endian == request->big_endian)
			return programs[i].program;
	return NULL;
}

static struct error *run_one(const char *program, const struct objdump_request *request,
			     struct buffer *output, struct buffer *messages)
{
	string_list words = { 0 };

	vec_push(&words, program);
	vec_for_each(argument, &request->arguments)
		vec_push(&words, *argument);
	vec_push(&words, NULL);
	output->size = messages->size = 0;

	struct error *error = program_run(words.items, output, messages);

	vec_free(&words);
	return error;
}

struct error *objdump_run(const struct objdump_request *request, struct buffer *output,
			  struct buffer *messages)
{
	const char *programs[] = { cross_objdump(request), "objdump", "llvm-objdump" };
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
