#include "cli/installed_scripts.h"

#include <dirent.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define WRAPPER_ENDING "-report"
#define LARGEST_WRAPPER MIB
#define USAGE_WIDTH 36

/* The caller frees it. */
static struct error *find_folder(char **folder)
{
	const char *given = getenv("PERF_EXEC_PATH");
	const char *usual = access("/usr/libexec/perf-core/scripts/python", F_OK)
				    ? "/usr/lib/perf-core"
				    : "/usr/libexec/perf-core";

	*folder = xasprintf("%s/scripts/python", is_known(given) ? given : usual);
	if (!access(*folder, F_OK))
		return NULL;
	return error_new("%s is not there: these scripts come with perf, or from PERF_EXEC_PATH; "
			 "'afar export' writes flame graphs and folded stacks without them",
			 *folder);
}

struct error *installed_script_find(const char *name, char **path)
{
	AUTO_FREE char *folder = NULL;

	TRY(find_folder(&folder));
	*path = xasprintf("%s/%s.py", folder, name);
	if (!strchr(name, '/') && !access(*path, R_OK))
		return NULL;
	return error_new("there is no script '%s' in %s; -l lists them", name, folder);
}

/* The shell wrapper with which perf runs a script describes it in comments. */
static void add_comment(struct bytes wrapper, const char *label, struct buffer *out)
{
	const size_t skipped = strlen(label);
	struct bytes line;

	for (struct lines lines = lines_of(wrapper); lines_next(&lines, &line);)
		if (line.size > skipped && !memcmp(line.data, label, skipped))
			buffer_untrusted(out, (const char *)line.data + skipped,
					 line.size - skipped);
}

static void describe(const char *folder, const char *wrapper_name, struct buffer *out)
{
	AUTO_FREE char *name =
		xstrndup(wrapper_name, strlen(wrapper_name) - strlen(WRAPPER_ENDING));
	AUTO_FREE char *path = xasprintf("%s/%s", folder, wrapper_name);
	CLEANUP(file_release) struct file_content wrapper = { 0 };

	if (!succeeded(file_read_regular(path, LARGEST_WRAPPER, &wrapper)))
		return;
	buffer_string(out, "  ");

	size_t start = out->size;

	buffer_name(out, name, 0);
	add_comment(wrapper.bytes, "# args:", out);
	buffer_pad(out, start, -USAGE_WIDTH);
	add_comment(wrapper.bytes, "# description:", out);
	buffer_char(out, '\n');
}

static int is_wrapper(const struct dirent *entry)
{
	return ends_with(entry->d_name, WRAPPER_ENDING);
}

struct error *installed_scripts_list(struct buffer *out)
{
	AUTO_FREE char *folder = NULL;
	AUTO_FREE struct dirent **entries = NULL;

	TRY(find_folder(&folder));

	AUTO_FREE char *wrappers = xasprintf("%s/bin", folder);
	int count = scandir(wrappers, &entries, is_wrapper, alphasort);

	if (count < 0)
		return error_system("%s", wrappers);
	buffer_string(out, "List of available trace scripts:\n");
	for (int i = 0; i < count; i++) {
		describe(wrappers, entries[i]->d_name, out);
		free(entries[i]);
	}
	return NULL;
}
