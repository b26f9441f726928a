#include "finder/served_check.h"

#include <ctype.h>
#include <strings.h>

#include "base/file.h"
#include "elf/elf.h"
#include "finder/md5.h"

static bool is_web_page(struct bytes text)
{
	static const char *const starts[] = { "<!doctype html", "<html" };

	for (; text.size && isspace(*text.data); text.size--)
		text.data++;
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		size_t length = strlen(starts[i]);

		if (text.size >= length && !strncasecmp((const char *)text.data, starts[i], length))
			return true;
	}
	return false;
}

static struct error *check_source(const struct served_request *request, const char *path)
{
	CLEANUP(file_release) struct file_content content = { 0 };

	TRY(file_map(path, &content));
	if (request->md5 ? memcmp(md5_of(content.bytes).bytes, request->md5, MD5_SIZE)
			 : !content.bytes.size || is_web_page(content.bytes))
		return error_new("is not the source that was compiled");
	return NULL;
}

static struct error *check_binary(const struct served_request *request, const char *path,
				  struct buffer *dwarf_id)
{
	struct build_id wanted = build_id_from(request->id);
	struct elf_file *elf;
	struct error *error = NULL;

	error_free(elf_open(path, &elf));
	if (!elf)
		return error_new("is not a whole ELF file");
	if (!elf->build_id.size)
		error = error_new("has no build id");
	else if (!build_id_equal(&elf->build_id, &wanted))
		error = error_new("has build id %s", build_id_format(&elf->build_id).hex);
	else if (elf_find_section(elf, ".debug_info"))
		buffer_add(dwarf_id, elf->whole_build_id.data, elf->whole_build_id.size);
	elf_close(elf);
	return error;
}

struct error *served_file_check(const struct served_request *request, const char *path,
				struct buffer *dwarf_id)
{
	return request->kind == SERVED_SOURCE ? check_source(request, path)
					      : check_binary(request, path, dwarf_id);
}
