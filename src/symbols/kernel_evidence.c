#include "symbols/kernel_evidence.h"

#include "symbols/kernel_namer.h"

size_t kernel_kallsyms_attempts(struct namer *namer,
				struct kallsyms_attempt attempts[MAX_KALLSYMS_PLACES])
{
	const struct kernel_namer *kernel = (const struct kernel_namer *)namer;
	size_t count = 0;

	for (size_t i = 0; i < kernel->source_count; i++) {
		const struct kallsyms_source *source = &kernel->sources[i];

		if (once_is_done(&source->read))
			attempts[count++] = (struct kallsyms_attempt){
				source->place.kind, source->place.path, source->text.bytes,
				source->refusal ? source->refusal->message : NULL
			};
	}
	return count;
}

void kernel_seek_kallsyms(struct namer *namer)
{
	enum kallsyms_kind kind = KALLSYMS_GIVEN;

	while (!kernel_kallsyms((struct kernel_namer *)namer, kind) && kind != KALLSYMS_SYSROOT)
		kind++;
}

const char *kernel_vmlinux_refusal(struct namer *namer)
{
	const struct error *refusal = ((const struct kernel_namer *)namer)->vmlinux_refusal;

	return refusal ? refusal->message : NULL;
}
