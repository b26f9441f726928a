#include "perfdata/packer.h"

static struct error *refusal(void)
{
	return error_new("the board build has no libzstd, so it cannot compress; for smaller "
			 "recordings of stacks, use --call-graph unwind");
}

struct error *packer_new(unsigned level UNUSED, struct packer **packer UNUSED)
{
	return refusal();
}

struct error *packer_run(struct packer *packer UNUSED, struct bytes input UNUSED,
			 struct buffer *out UNUSED)
{
	return refusal();
}

void packer_free(struct packer *packer UNUSED)
{
}
