#include "disasm/object_code.h"

static const char *remedy_for(const struct dso *dso)
{
	switch (dso->kind) {
	case DSO_KERNEL:
		return "give --vmlinux the recorded kernel's vmlinux, or record with --kcore";
	case DSO_JIT:
		return "have the runtime write a jitdump file";
	case DSO_VDSO:
		return "bring it along with 'afar archive'";
	default:
		return "give --symfs a copy of the recorded machine's files";
	}
}

static struct error *explain_missing_file(const struct dso *dso, const struct binary *binary)
{
	if (dso->is_runtime)
		return error_new("%s: its functions have lines, but no machine code; see "
				 "'afar report -s sym,srcline'",
				 dso->path);
	if (dso->has_given_names)
		return error_new("%s: a store keeps the names of its functions, and not their code",
				 dso->path);
	if (dso->kind == DSO_ANONYMOUS || dso->kind == DSO_KERNEL_SYMBOL)
		return error_new("%s: no file holds its code", dso->path);
	if (binary && binary->complaint)
		return error_new("%s", binary->complaint);
	if (binary && binary->debug)
		return error_new("%s: only its debug file was found, which holds no code; %s",
				 dso->path, remedy_for(dso));
	return error_new("%s: no file with its code was found; %s", dso->path, remedy_for(dso));
}

/* A kernel module has no segments. */
static struct error *read_from_section(const struct elf_file *image, struct object_code *code)
{
	for (size_t i = 0; i < image->section_count; i++) {
		const struct elf_section *section = &image->sections[i];
		u64 skipped = code->address - section->address;
		struct bytes all;

		if (!(section->flags & SHF_ALLOC) || skipped >= section->size)
			continue;
		TRY(elf_section_bytes(image, section, &all));
		if (skipped < all.size) {
			code->bytes =
				(struct bytes){ all.data + skipped, all.size - (size_t)skipped };
			code->section = section;
			break;
		}
	}
	return NULL;
}

static struct error *read_jitted(const struct dso *dso, const struct jitdump *dump,
				 const struct arch *recorded, u64 offset, struct object_code *code)
{
	const struct jit_function *function = jitdump_function_at(dump, offset);

	if (!function || !recorded)
		return error_new("%s: the code at some sampled addresses is not known", dso->path);

	u64 skipped = offset - function->offset;
	bool is_compat = recorded->compat && recorded->compat->elf_machine == dump->elf_machine;

	code->bytes =
		(struct bytes){ function->code + skipped, (size_t)(function->size - skipped) };
	code->address = function->address + skipped;
	code->arch = is_compat ? recorded->compat : recorded;
	code->big_endian = dump->big_endian;
	code->big_endian_code = arch_has_big_endian_code(code->arch, code->big_endian,
							 code->arch->little_endian_code_flag);
	return NULL;
}

static bool find_copied_function(struct cursor in, u64 address, struct bytes *rest)
{
	while (cursor_left(&in)) {
		u64 skipped = address - cursor_u64(&in);
		struct bytes function = cursor_bytes(&in, cursor_u32(&in));

		if (!in.failed && skipped < function.size) {
			*rest = (struct bytes){ function.data + skipped,
						function.size - (size_t)skipped };
			return true;
		}
	}
	return false;
}

/* From what `record --kcore` kept. An offset in the kernel's image is its run-time address. */
static bool read_copied_kernel(struct profile *profile, const struct dso *dso, u64 offset,
			       struct object_code *code)
{
	const struct attachments *attachments = &profile->recording->attachments;
	const struct build_id id = dsos_build_id(&profile->dsos, dso);
	const struct arch *arch = profile->origin.arch;
	const bool is_image = dso->kind == DSO_KERNEL, big_endian = attachments->big_endian;

	if (!arch || !dso_is_in_kernel(dso) || dso_is_in_guest(dso))
		return false;
	vec_for_each(copy, &attachments->all) {
		u64 address = is_image ? offset : copy->key + offset;
		struct bytes bytes;

		if (copy->kind != ATTACHMENT_KERNEL_CODE || strcmp(copy->name, dso->path) != 0 ||
		    !build_id_equal(&copy->build_id, &id) ||
		    !find_copied_function(cursor_over(copy->content, big_endian), address, &bytes))
			continue;
		*code = (struct object_code){
			bytes, address, arch, big_endian,
			arch_has_big_endian_code(arch, big_endian, arch->little_endian_code_flag)
		};
		return true;
	}
	return false;
}

struct error *object_code_read(struct profile *profile, const struct dso *dso, u64 offset,
			       struct object_code *code)
{
	struct symbolizer *symbolizer = profile_symbolizer(profile, dso);
	const struct binary *binary = symbolizer ? symbolizer_binary(symbolizer) : NULL;
	const struct elf_file *image = binary ? binary->image : NULL;

	*code = (struct object_code){ .binary = binary };
	if (dso->is_jitdump)
		return read_jitted(dso, symbolizer_jitdump(symbolizer), profile->origin.arch,
				   offset, code);
	if (!image)
		return read_copied_kernel(profile, dso, offset, code)
			       ? NULL
			       : explain_missing_file(dso, binary);
	if (!symbolizer_elf_address(symbolizer, offset, &code->address))
		return error_new("%s: cannot be matched with the addresses in the recording",
				 image->path);
	code->arch = arch_by_elf_machine(image->machine, image->is_64_bit);
	if (!code->arch)
		return error_new("%s: is for an unknown machine (%u)", image->path, image->machine);
	code->big_endian = image->big_endian;
	code->big_endian_code =
		arch_has_big_endian_code(code->arch, code->big_endian, image->flags);
	if (image->type == ET_REL)
		TRY(read_from_section(image, code));
	else
		code->bytes = elf_bytes_at(image, code->address);
	if (!code->bytes.size)
		return error_new("%s: holds no code at some sampled addresses; %s", image->path,
				 remedy_for(dso));
	return NULL;
}
