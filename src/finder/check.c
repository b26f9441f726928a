/* Whether a file is the one that was recorded: by an id, else by what else there is. */
#include <sys/stat.h>
#include <time.h>

#include "base/cursor.h"
#include "base/text.h"
#include "elf/identity.h"
#include "finder/finder.h"
#include "finder/richness.h"
#include "finder/search.h"

#define CRC32_POLYNOMIAL 0xedb88320u
#define CRC32_SLICES 8
#define KERNEL_BANNER "Linux version "

static const struct refusal accepted;

static u32 crc32_of(struct bytes bytes)
{
	u32 table[CRC32_SLICES][256], crc = UINT32_MAX;

	for (u32 byte = 0; byte < 256; byte++) {
		u32 value = byte;

		for (unsigned bit = 1; bit <= 8 * CRC32_SLICES; bit++) {
			value = value >> 1 ^ (value & 1 ? CRC32_POLYNOMIAL : 0);
			if (bit % 8 == 0)
				table[bit / 8 - 1][byte] = value;
		}
	}
	for (; bytes.size >= CRC32_SLICES; bytes.data += CRC32_SLICES, bytes.size -= CRC32_SLICES) {
		u64 word = load_u64(bytes.data, false) ^ crc;

		crc = 0;
#pragma GCC unroll 8
		for (unsigned i = 0; i < CRC32_SLICES; i++)
			crc ^= table[CRC32_SLICES - 1 - i][(u8)(word >> 8 * i)];
	}
	for (size_t i = 0; i < bytes.size; i++)
		crc = crc >> 8 ^ table[0][(u8)(crc ^ bytes.data[i])];
	return ~crc;
}

/* A section that cannot be read counts as absent: it is evidence, and nothing is named from it. */
static struct bytes section_content(const struct elf_file *elf, const char *name)
{
	struct bytes bytes;

	error_free(elf_section_bytes(elf, elf_find_section(elf, name), &bytes));
	return bytes;
}

struct debug_link debug_link_of(const struct elf_file *elf)
{
	struct cursor cursor = cursor_over(section_content(elf, ".gnu_debuglink"), elf->big_endian);
	struct debug_link link = { cursor_string(&cursor) };

	cursor_seek(&cursor, ROUND_UP(cursor_offset(&cursor), sizeof(u32)));
	link.crc = cursor_u32(&cursor);
	return cursor.failed || !*link.name ? (struct debug_link){ 0 } : link;
}

const char *kernel_module_info(const struct elf_file *module, const char *key)
{
	struct cursor cursor = cursor_over(section_content(module, ".modinfo"), false);
	size_t length = strlen(key);

	while (cursor_left(&cursor)) {
		const char *entry = cursor_string(&cursor);

		if (starts_with(entry, key) && entry[length] == '=')
			return entry + length + 1;
	}
	return "";
}

PRINTF_LIKE(2, 3) static struct refusal refuse(struct search *search, const char *format, ...)
{
	AUTO_FREE char *reason = FORMATTED(format);
	const char *remedy = search->query.kind == BINARY_KERNEL
				     ? "give the recorded kernel's --vmlinux or --kallsyms"
				     : "give --debug-dir the build that was recorded, or --symfs a "
				       "copy of the recorded files";

	return (struct refusal){ arena_strdup(&search->arena, reason), remedy };
}

static struct refusal check_machine(struct search *search, const struct elf_file *elf)
{
	const struct origin *origin = search->finder->origin;
	const struct arch *arch = origin->arch;

	if (!arch)
		return accepted;
	if (elf->machine != arch->elf_machine &&
	    !(arch->compat && elf->machine == arch->compat->elf_machine)) {
		const struct arch *own = arch_by_elf_machine(elf->machine, elf->is_64_bit);

		return refuse(search, "is built for %s, but the recording is from %s",
			      own ? own->name : "another architecture", arch->name);
	}
	if (elf->big_endian != origin->big_endian)
		return refuse(search, "has another byte order than the recording");
	return accepted;
}

const char *kernel_release_in(const struct elf_file *elf)
{
	if (elf->type == ET_REL)
		return kernel_module_info(elf, "vermagic");

	struct bytes data = elf_string_table(section_content(elf, ".rodata"));
	const char *banner =
		data.size ? memmem(data.data, data.size, KERNEL_BANNER, strlen(KERNEL_BANNER))
			  : NULL;

	return banner && banner[strlen(KERNEL_BANNER)] != '%' ? banner + strlen(KERNEL_BANNER) : "";
}

static struct refusal check_release(struct search *search, const struct elf_file *elf)
{
	const char *recorded = search->finder->origin->release;

	if (!is_known(recorded))
		return accepted;

	const char *own = kernel_release_in(elf);
	size_t length = strcspn(own, " ");

	if (!length || (length == strlen(recorded) && starts_with(own, recorded)))
		return accepted;
	return refuse(search, "is of kernel %.*s, but the recording is of %s",
		      (int)MIN(length, sizeof(search->finder->host.release)), own, recorded);
}

/* Times compare only on one machine, and one in the future is of a clock that was wrong. */
static bool changed_since_recording(const struct finder *finder, const struct elf_file *elf)
{
	const struct origin *origin = finder->origin;
	const char *member = strstr(elf->path, ZIP_MEMBER_MARK);
	AUTO_FREE char *zip = member ? xstrndup(elf->path, (size_t)(member - elf->path)) : NULL;
	struct stat status;

	return origin->written && is_known(origin->host_name) &&
	       !strcmp(origin->host_name, finder->host.nodename) &&
	       (!stat(elf->path, &status) || (zip && !stat(zip, &status))) &&
	       status.st_mtime > origin->written && status.st_mtime <= time(NULL) + 1;
}

static struct refusal other_build(struct refusal refusal)
{
	refusal.is_other_build = true;
	return refusal;
}

/* Either file may have been stripped of them. */
static bool has_other_functions(const struct elf_file *elf, u8 binding, u16 recorded)
{
	u16 own = recorded ? elf_functions_hash(elf, binding) : 0;

	return own && own != recorded;
}

static struct refusal check_code_id(struct search *search, const struct elf_file *elf)
{
	const struct code_id *id = &search->query.code_id;

	if (elf_layout_hash(elf, id->basis) != id->layout ||
	    (elf_has_code(elf) && elf_content_hash(elf, id->basis) != id->content))
		return other_build(refuse(search, "has other code than the recorded file"));
	if (has_other_functions(elf, STB_GLOBAL, id->globals) ||
	    has_other_functions(elf, STB_LOCAL, id->locals))
		return other_build(refuse(search, "has other functions than the recorded file"));
	return accepted;
}

/* A process can split a mapping, so one that fits is enough. */
static const struct mapped_range *misfit_among(const struct file_evidence *evidence,
					       const struct elf_file *elf)
{
	vec_for_each(mapping, &evidence->mappings)
		if (mapping_fits_file(mapping, elf))
			return NULL;
	return evidence->mappings.items;
}

static struct refusal check_evidence(struct search *search, const struct elf_file *elf)
{
	const struct binary_query *query = &search->query;

	if (!query->gather_evidence || !elf_has_code(elf))
		return accepted;

	const struct file_evidence *evidence =
		query->gather_evidence(query->context, search->recorded_path);
	const struct mapped_range *misfit = evidence ? misfit_among(evidence, elf) : NULL;
	struct call_check calls = evidence ? check_calls(evidence, elf) : (struct call_check){ 0 };

	if (!evidence && query->as_loaded.size && !mapping_fits_file(&query->as_loaded, elf))
		misfit = &query->as_loaded;
	if (misfit)
		return other_build(refuse(search,
					  "is another build, since none of its segments fits the "
					  "recorded mapping of %" PRIu64 " KiB at offset %#" PRIx64,
					  misfit->size / KIB, misfit->offset));
	if (calls.refutes)
		return other_build(refuse(search,
					  "is another build, since %" PRIu32 " of %" PRIu32
					  " recorded return addresses follow no call in it",
					  calls.without_call, calls.judged));
	return accepted;
}

/* Why the file that is at the recorded path on this machine is not to be trusted, or NULL. */
static const char *doubt_about_path(const struct search *search, const struct elf_file *elf)
{
	if (search->was_deleted)
		return "replaced the recorded file, which was deleted and has no recorded build id";
	if (search->query.code_id.basis == CODE_ID_MISSED)
		return "cannot be checked, as the recorded file was gone or changed before the "
		       "recorder could read it";
	if (recorded_elsewhere(search->finder))
		return "cannot be checked, as the recording is from another machine and has no "
		       "build id for it";
	if (changed_since_recording(search->finder, elf))
		return "was changed after the recording, which has no build id for it";
	return NULL;
}

/* The first file, when the recording has no id for it. */
static struct refusal check_without_build_id(struct search *search, const struct elf_file *elf)
{
	const struct finder *finder = search->finder;
	struct refusal refusal = check_machine(search, elf);

	/* What an archive holds was checked when it was packed. */
	if (refusal.reason || search->query.kind == BINARY_VDSO ||
	    finder_is_archived(finder, elf->path))
		return refusal;
	if (search->query.kind != BINARY_USER)
		return check_release(search, elf);

	const char *doubt = is_known(finder->paths->symfs) ? NULL : doubt_about_path(search, elf);

	if (doubt)
		return (struct refusal){ doubt, "give --symfs a copy of the recorded files, or "
						"--symfs / if they are the same" };
	return check_evidence(search, elf);
}

static const struct elf_section *text_header(const struct elf_file *elf)
{
	for (size_t i = 0; i < elf->section_count; i++)
		if (!strcmp(elf->sections[i].name, ".text"))
			return &elf->sections[i];
	return NULL;
}

/* A debug file, when it or the file that was taken has no build id. */
static struct refusal check_against_taken(const struct elf_file *taken, const struct elf_file *elf)
{
	const char *remedy = "install the debug file of the same build";
	struct debug_link link = debug_link_of(taken);
	const struct elf_section *text = text_header(taken), *own_text = text_header(elf);
	bool same;

	if (link.name)
		return crc32_of(elf->bytes) == link.crc
			       ? accepted
			       : (struct refusal){
					 "does not have the checksum that the debug link gives",
					 remedy
				 };
	same = !taken->build_id.size && !elf->build_id.size && taken->machine == elf->machine &&
	       text && own_text && text->address == own_text->address &&
	       text->size == own_text->size;
	return same ? accepted : (struct refusal){ "describes another build", remedy };
}

struct refusal check_candidate(struct search *search, const struct elf_file *elf)
{
	const struct binary *binary = &search->binary;
	const struct elf_file *taken = binary->image ? binary->image : binary->debug;

	if (build_id_equal(&search->wanted, &elf->build_id))
		return accepted;
	if (search->wanted.size && elf->build_id.size)
		return other_build(refuse(search, "has build id %s, not the recorded %s",
					  build_id_format(&elf->build_id).hex,
					  build_id_format(&search->wanted).hex));
	if (code_id_has_hashes(&search->query.code_id)) {
		struct refusal refusal = check_code_id(search, elf);

		/* A debug link's checksum says more of a file without code than its layout does. */
		if (refusal.reason || elf_has_code(elf) || !binary->image)
			return refusal;
	}
	if (taken)
		return check_against_taken(taken, elf);
	if (search->wanted.size)
		return refuse(search, "has no build id, but the recorded file has %s",
			      build_id_format(&search->wanted).hex);
	return check_without_build_id(search, elf);
}
