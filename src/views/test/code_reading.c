/* The checks that afar reads, at each sampled address, the bytes that objdump shows there. */
#include <sys/stat.h>

#include "disasm/objdump.h"
#include "disasm/object_code.h"
#include "symbols/elf_symbols.h"
#include "sys/proc.h"
#include "views/test/checks.h"
#include "views/test/hex_dump.h"

#define COMPARED_BYTES 16
/* Addresses farther apart than this get a run of objdump each. */
#define WIDEST_GAP (256 * KIB)

struct place {
	const struct dso *dso;
	u64 offset, run_time_address;
	struct object_code code;
	const struct elf_section *section;
};

struct reading_check {
	const struct check_subject *subject;
	struct verdict *verdict;
	unsigned dso_kinds; /* a bit for each */
	struct map seen;    /* by location */
	VEC(struct place) places;

	size_t compared, files, left_out;
	char *first_obstacle;
};

static struct error *gather(void *context, struct batch *batch)
{
	struct reading_check *check = context;

	for (size_t i = 0; i < batch->count; i++) {
		const struct frame *ip = &batch->samples[i].ip;
		const struct location *location = ip->location;

		if (!location->dso || !(check->dso_kinds & BIT(location->dso->kind)) ||
		    map_get(&check->seen, location->id))
			continue;
		map_put(&check->seen, location->id, check);
		vec_push(&check->places,
			 (struct place){ location->dso, location->offset, ip->address });
	}
	return NULL;
}

/* afar's own workload seldom enters a module, so the start of each stands in for samples. */
static void add_loaded_modules(struct reading_check *check)
{
	vec_for_each(dso, &check->subject->profile->dsos.all)
		if ((*dso)->kind == DSO_KERNEL_MODULE)
			vec_push(&check->places, (struct place){ *dso, (*dso)->start });
}

static int compare_places(const void *left_place, const void *right_place)
{
	const struct place *left = left_place, *right = right_place;

	return strcmp(left->dso->path, right->dso->path)
		       ?: memcmp(&left->dso->build_id, &right->dso->build_id,
				 sizeof(struct build_id))
		       ?: COMPARE(left->offset, right->offset);
}

static void leave_out(struct reading_check *check, size_t count, struct error *error)
{
	check->left_out += count;
	if (!check->first_obstacle)
		check->first_obstacle = xstrdup(error->message);
	warnings_add_error(&check->verdict->details, error);
}

static void add_hex(struct buffer *text, struct bytes bytes)
{
	for (size_t i = 0; i < MIN(bytes.size, COMPARED_BYTES); i++)
		buffer_printf(text, "%02x", bytes.data[i]);
	buffer_string(text, bytes.size ? "" : "nothing");
}

/* Takes over `error`. The first is the reason. */
static void fail(struct reading_check *check, struct error *error)
{
	if (check->verdict->outcome != OUTCOME_FAILED)
		verdict_set(check->verdict, OUTCOME_FAILED, "%s", error->message);
	warnings_add_error(&check->verdict->details, error);
}

static void compare_bytes(struct reading_check *check, const struct place *place,
			  const char *witness, struct bytes theirs)
{
	const struct elf_section *section = place->section;
	struct bytes ours = place->code.bytes;
	CLEANUP(buffer_free) struct buffer text = { 0 };

	ours.size = (size_t)MIN(MIN(ours.size, COMPARED_BYTES),
				section->address + section->size - place->code.address);
	if (theirs.size >= ours.size && !memcmp(ours.data, theirs.data, ours.size))
		return;
	add_hex(&text, ours);
	buffer_printf(&text, ", and %s has ", witness);
	add_hex(&text, theirs);
	fail(check, error_new("%s: at %#" PRIx64 " afar reads %s", place->code.binary->image->path,
			      place->code.address, buffer_text(&text)));
}

/* objdump is asked for the address that afar worked out, so that needs witnesses of its own. */
static void check_address(struct reading_check *check, const struct place *place)
{
	const struct own_run *run = check->subject->run;
	const struct elf_file *image = place->code.binary->image;
	u8 memory[COMPARED_BYTES];
	u64 address;

	if (!dso_is_in_kernel(place->dso)) {
		compare_bytes(
			check, place, "the mapped file",
			elf_file_range(image, place->offset,
				       MIN(COMPARED_BYTES, image->bytes.size - place->offset)));
		if (run &&
		    proc_read_memory(run->tid, place->run_time_address, memory, sizeof(memory)))
			compare_bytes(check, place, "memory",
				      (struct bytes){ memory, sizeof(memory) });
	} else if (place->dso->kind == DSO_KERNEL_MODULE) {
		const struct symbol *symbol = symbolizer_symbol(
			profile_symbolizer(check->subject->profile, place->dso), place->offset);

		if (symbol &&
		    binary_function_address(place->code.binary, symbol->name,
					    place->offset - symbol->start, &address) &&
		    address != place->code.address)
			fail(check,
			     error_new("%s: afar reads %s at %#" PRIx64
				       ", and its symbol leads to %#" PRIx64,
				       image->path, symbol->name, place->code.address, address));
	}
}

static struct error *read_place(struct reading_check *check, struct place *place)
{
	TRY(object_code_read(check->subject->profile, place->dso, place->offset, &place->code));

	const struct elf_file *image = place->code.binary->image;

	for (size_t i = 0; i < image->section_count; i++) {
		place->section = &image->sections[i];
		if (place->section->flags & SHF_ALLOC && place->section->type != SHT_NOBITS &&
		    place->code.address - place->section->address < place->section->size)
			return NULL;
	}
	return error_new("%s: has code outside any section, which objdump does not show",
			 image->path);
}

/* Drops those that cannot be read. */
static void read_places(struct reading_check *check)
{
	size_t kept = 0;

	vec_sort(&check->places, compare_places);
	vec_for_each(place, &check->places) {
		struct error *error = read_place(check, place);

		if (error) {
			leave_out(check, 1, error);
			continue;
		}
		check_address(check, place);
		check->places.items[kept++] = *place;
	}
	check->places.count = kept;
}

/* Else it was unpacked, or taken from memory or from an archive. */
static bool is_plain_file(const struct elf_file *image)
{
	struct stat status;

	return image->path[0] != '-' && !stat(image->path, &status) &&
	       (u64)status.st_size == image->bytes.size;
}

/* The places are in one section, in rising order. */
static struct error *dump_places(const struct reading_check *check, const struct place *first,
				 const struct place *last, struct hex_dump *dump)
{
	CLEANUP(buffer_free) struct buffer output = { 0 }, messages = { 0 };
	CLEANUP(scratch_file_remove) struct scratch_file copy = { 0 };
	const struct elf_file *image = first->code.binary->image;
	AUTO_FREE char *start = xasprintf("--start-address=%#" PRIx64, first->code.address);
	AUTO_FREE char *stop =
		xasprintf("--stop-address=%#" PRIx64, last->code.address + COMPARED_BYTES);
	AUTO_FREE char *section = xasprintf("--section=%s", first->section->name);
	bool is_module = image->type == ET_REL;

	if (!is_plain_file(image))
		TRY(scratch_file_write(&copy, image->bytes));

	/* The addresses of a module's sections are afar's own, so objdump shows each whole. */
	const char *words[] = { "-s", section, copy.path ?: image->path, start, stop };
	struct objdump_request request = { check->subject->objdump,
					   first->code.arch,
					   image->big_endian,
					   { words, ARRAY_SIZE(words) - (is_module ? 2 : 0) } };

	TRY(objdump_run(&request, &output, &messages));
	hex_dump_parse(dump, buffer_bytes(&output));
	if (is_module)
		dump->address = first->section->address;
	return NULL;
}

static void compare_with_objdump(struct reading_check *check)
{
	const struct place *all = check->places.items;
	const struct binary *counted = NULL;

	for (size_t first = 0, end; first < check->places.count; first = end) {
		struct hex_dump dump = { 0 };

		for (end = first + 1;
		     end < check->places.count && all[end].section == all[first].section &&
		     all[end].code.address - all[end - 1].code.address < WIDEST_GAP;)
			end++;

		struct error *error = dump_places(check, &all[first], &all[end - 1], &dump);

		if (error && check->subject->objdump) {
			fail(check, error);
		} else if (error) {
			free(check->first_obstacle); /* this one stands in the way of all files */
			check->first_obstacle = NULL;
			leave_out(check, end - first, error);
		} else {
			for (size_t i = first; i < end; i++)
				compare_bytes(check, &all[i], "objdump",
					      hex_dump_at(&dump, all[i].code.address));
			check->compared += end - first;
			check->files += all[first].code.binary != counted;
			counted = all[first].code.binary;
		}
		buffer_free(&dump.bytes);
	}
}

static void conclude(const struct reading_check *check)
{
	struct verdict *verdict = check->verdict;

	if (verdict->outcome == OUTCOME_FAILED)
		return;
	if (!check->compared) {
		verdict_set(verdict, OUTCOME_SKIPPED, "%s",
			    check->first_obstacle ?: "no sample fell there");
		return;
	}
	verdict_set(verdict, OUTCOME_PASSED, "%zu address%s in %zu file%s", check->compared,
		    check->compared == 1 ? "" : "es", check->files, check->files == 1 ? "" : "s");
	if (check->left_out)
		verdict_set(verdict, OUTCOME_PASSED, "%s; %zu more could not be read",
			    verdict->reason, check->left_out);
}

static void check_code(const struct check_subject *subject, unsigned dso_kinds,
		       struct verdict *verdict)
{
	struct reading_check check = { subject, verdict, dso_kinds };
	struct pass pass = { .work = gather, .sequential = true, .context = &check };

	if (!verdict_from_error(verdict, OUTCOME_FAILED, profile_run(subject->profile, &pass))) {
		if (subject->run && dso_kinds & BIT(DSO_KERNEL_MODULE))
			add_loaded_modules(&check);
		read_places(&check);
		compare_with_objdump(&check);
		conclude(&check);
	}
	map_free(&check.seen);
	vec_free(&check.places);
	free(check.first_obstacle);
}

void check_user_code(const struct check_subject *subject, struct verdict *verdict)
{
	check_code(subject, BIT(DSO_FILE) | BIT(DSO_VDSO), verdict);
}

void check_kernel_code(const struct check_subject *subject, struct verdict *verdict)
{
	check_code(subject, BIT(DSO_KERNEL), verdict);
}

void check_module_code(const struct check_subject *subject, struct verdict *verdict)
{
	check_code(subject, BIT(DSO_KERNEL_MODULE), verdict);
}
