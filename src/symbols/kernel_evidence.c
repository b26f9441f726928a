#include "symbols/kernel_evidence.h"

#include "symbols/kernel_symbolizer.h"

size_t kernel_kallsyms_attempts(struct symbolizer *symbolizer,
				struct kallsyms_attempt attempts[MAX_KALLSYMS_PATHS])
{
	const struct kernel_symbolizer *kernel = (const struct kernel_symbolizer *)symbolizer;
	size_t count = 0;

	array_for_each(source, kernel->sources, kernel->source_count) {
		if (once_is_done(&source->read))
			attempts[count++] = (struct kallsyms_attempt){
				source->place.kind, source->place.path, source->text.bytes,
				source->refusal ? source->refusal->message : NULL
			};
	}
	return count;
}

void kernel_seek_kallsyms(struct symbolizer *symbolizer)
{
	enum kallsyms_kind kind = KALLSYMS_GIVEN;

	while (!kernel_kallsyms((struct kernel_symbolizer *)symbolizer, kind) &&
	       kind != KALLSYMS_SYSROOT)
		kind++;
}

const char *kernel_vmlinux_refusal(struct symbolizer *symbolizer)
{
	const struct error *refusal =
		((const struct kernel_symbolizer *)symbolizer)->vmlinux_refusal;

	return refusal ? refusal->message : NULL;
}
