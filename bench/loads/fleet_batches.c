/*
 * An hour of a made-up fleet, as a folder store with one batch for each host. A host runs one of
 * the services, whose stacks follow Zipf's law. Standard input has the offsets of functions.
 *   usage: fleet_batches FOLDER BUILD_ID HOSTS ROWS_PER_MINUTE
 */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "fleet/folder_store.h"
#include "perfdata/abi.h"
#include "unwind/request.h"

#define SERVICES 20
#define STACKS 10000
#define DEEPEST 32
#define PERIOD (NS_PER_SECOND / 19)

struct made_stack {
	u32 depth, offsets[DEEPEST]; /* outermost first */
};

static struct made_stack stacks[STACKS];
static VEC(u32) functions;

/* Each branches off an earlier one, as the calls of a program do. */
static void make_stacks(void)
{
	for (int i = 0; i < STACKS; i++) {
		struct made_stack *stack = &stacks[i];

		*stack = i ? stacks[lrand48() % i] : (struct made_stack){ 0 };

		const u32 cut = 1 + (u32)lrand48() % 4, added = 1 + (u32)lrand48() % 7;

		stack->depth -= MIN(stack->depth, cut);
		for (u32 end = MIN(DEEPEST, MAX(stack->depth, 8) + added); stack->depth + 1 < end;)
			stack->offsets[stack->depth++] =
				functions.items[lrand48() % functions.count];
		stack->offsets[stack->depth++] = functions.items[lrand48() % functions.count] + 4;
	}
}

static u32 add_stack(struct fleet_sums *sums, const struct made_stack *made, u32 file, u32 comm)
{
	u32 entry[sizeof(struct fleet_stack) / sizeof(u32) + DEEPEST];
	struct fleet_stack *stack = (void *)entry;

	*stack = (struct fleet_stack){ comm, TRAIT_HAS_PROGRAM, CPU_MODE_USER, STACK_ROOT_REACHED };
	for (u32 i = 0; i < made->depth; i++) {
		const struct fleet_frame frame = { file, made->offsets[made->depth - 1 - i] };

		stack->frames[i] = sums_add(sums, ENTRY_FRAME, &frame, sizeof(frame));
	}
	return sums_add(sums, ENTRY_STACK, stack, sizeof(*stack) + made->depth * sizeof(u32));
}

static void add_host(struct fleet_sums *sums, const char *build_id, int host, size_t rows)
{
	AUTO_FREE char *name = xasprintf("host=host-%d", host);
	AUTO_FREE char *program = xasprintf("program=service-%d", host % SERVICES);
	const char *labels[] = { name, program,
				 host / SERVICES % 2 ? "firmware=2.4" : "firmware=2.3" };
	const u32 comm = sums_add_text(sums, strchr(program, '=') + 1);
	const struct fleet_file file = { CODE_FILE, comm, sums_add_text(sums, build_id) };
	const u32 file_id = sums_add(sums, ENTRY_FILE, &file, sizeof(file));
	const struct fleet_series event = { sums_add_text(sums, "cpu-clock"), EVENT_SOFTWARE,
					    .traits = SERIES_HAS_STACKS };
	const u32 series =
		sums_add_series(sums, &event, &(string_list){ labels, ARRAY_SIZE(labels) });
	AUTO_FREE u32 *ids = xcalloc(STACKS, sizeof(*ids));

	for (u32 minute = 0; minute < 60; minute++) {
		while (sums->weights.count < (minute + 1) * rows) {
			const int rank = (int)pow(STACKS + 1, drand48()) - 1;

			ids[rank] = ids[rank] ?: 1 + add_stack(sums, &stacks[rank], file_id, comm);
			sums_add_row(sums,
				     (struct fleet_row){ 60 * minute + host % 60, series,
							 ids[rank] - 1 },
				     (struct weight){ PERIOD, 1 });
		}
	}
}

int main(int argc, char **argv)
{
	const u32 start = (u32)time(NULL) - SECONDS_PER_HOUR;

	for (u32 offset; scanf("%" SCNx32, &offset) == 1;)
		vec_push(&functions, offset);
	if (argc != 5 || !functions.count || folder_store_init(argv[1]))
		return 2;
	for (int service = 0; service < SERVICES; service++) {
		make_stacks();
		for (int host = service; host < atoi(argv[3]); host += SERVICES) {
			CLEANUP(sums_free) struct fleet_sums sums = { 0 };
			CLEANUP(buffer_free) struct buffer bytes = { 0 };
			const struct batch_identity identity = { (u64)host };

			add_host(&sums, argv[2], host, (size_t)atoi(argv[4]));
			batch_write(&sums, identity, start, &bytes);
			if (folder_store_put(argv[1], identity, buffer_bytes(&bytes)))
				return 1;
		}
	}
	return 0;
}
