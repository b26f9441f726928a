/* A recording's list of sites, and CPython's line tables. */
#include "runtimes/cpython/line_table.h"
#include "symbols/recorded_sites.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void try_sites(struct bytes content)
{
	struct attachments attachments = { 0 };
	struct cursor first = cursor_over(content, false);

	vec_push(&attachments.all,
		 (struct attachment){ ATTACHMENT_RUNTIME_SITES, .name = "", .content = content });

	struct recorded_sites *sites = recorded_sites_new(&attachments, NULL);

	if (recorded_sites_update(sites) && !recorded_sites_find(sites, cursor_u64(&first)))
		abort();
	recorded_sites_free(sites);
	vec_free(&attachments.all);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct bytes bytes = { data, size };

	try_sites(bytes);
	for (u32 minor = 10; minor <= 11; minor++)
		if (python_line_at(minor, bytes, INT32_MAX - (s32)size, (s32)size) > INT32_MAX)
			abort();
	return 0;
}
