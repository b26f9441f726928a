#include "views/web/web_page.h"

#include "base/text.h"
#include "compression/compress.h"
#include "text/xml.h"

/* RFC 4648. Nothing in it means anything to HTML, whatever the names in the data. */
static void add_base64(struct buffer *out, const void *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const u8 *bytes = data;

	for (size_t at = 0; at < size; at += 3) {
		size_t count = MIN(size - at, 3);
		u32 group = 0;

		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (i < count ? bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			buffer_char(out, i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
	}
}

static const char *file_text(const char *name)
{
	const struct web_file *file = web_files;

	while (strcmp(file->name, name))
		file++;
	return file->text;
}

/* With each script in a data: URL, they import each other as they are, and need no bundler. */
static void add_import_map(struct buffer *out)
{
	const char *separator = "";

	buffer_string(out, "{\"imports\":{");
	for (const struct web_file *file = web_files; file->name; file++) {
		if (!ends_with(file->name, ".js"))
			continue;
		buffer_printf(out, "%s\n\"afar/%s\":\"data:text/javascript;base64,", separator,
			      file->name);
		add_base64(out, file->text, strlen(file->text));
		buffer_char(out, '"');
		separator = ",";
	}
	buffer_string(out, "}}");
}

static void add_data(struct buffer *out, const struct buffer *json)
{
	CLEANUP(buffer_free) struct buffer packed = { 0 };

	compress_gzip(json, &packed);
	add_base64(out, packed.data, packed.size);
}

void web_page_assemble(const char *title, const struct buffer *json, struct buffer *out)
{
	const char *rest = file_text("page.html");

	for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
		buffer_add(out, rest, (size_t)(slot - rest));
		if (starts_with(slot, "{{title}}"))
			buffer_xml(out, title, strlen(title));
		else if (starts_with(slot, "{{style}}"))
			buffer_string(out, file_text("style.css"));
		else if (starts_with(slot, "{{modules}}"))
			add_import_map(out);
		else
			add_data(out, json);
	}
	buffer_string(out, rest);
}
