#include "profile/syscalls/paths.h"

#include "base/text.h"

#define MOST_PATHS 8
#define UNREADABLE "(fault)"

struct path_source path_source_of(const struct trace_format *format)
{
	struct path_source source = { format, number_field_named(format, "__syscall_nr") };
	bool is_probe = starts_with(format->name, "vfs_getname");

	array_for_each(field, format->fields, format->field_count) {
		size_t length = strlen(field->name);
		bool is_copy = source.number.type.size && length > strlen("___val") &&
			       starts_with(field->name, "__") && ends_with(field->name, "_val");

		if (source.count == ARRAY_SIZE(source.paths) ||
		    !(is_probe ? !strcmp(field->name, "pathname") : is_copy))
			continue;

		AUTO_FREE char *pointer =
			is_probe ? xstrdup("pointer")
				 : xstrndup(field->name + 2, length - strlen("___val"));

		source.paths[source.count].text = field;
		source.paths[source.count++].pointer = number_field_named(format, pointer);
	}
	return source;
}

void told_paths_add(told_path_list *told, const struct path_source *source, struct bytes raw)
{
	s64 number = source->number.type.size ? (s64)number_field_read(&source->number, raw) : -1;

	if (told->count && vec_last(told).number != number)
		told_paths_clear(told);
	for (unsigned i = 0; i < source->count && told->count < MOST_PATHS; i++) {
		struct bytes text = trace_field_bytes(source->format, source->paths[i].text, raw);

		vec_push(told,
			 (struct told_path){
				 number_field_read(&source->paths[i].pointer, raw), number,
				 xstrndup(text.size ? (const char *)text.data : "", text.size) });
	}
}

/* Two probes can see the same one. */
static bool is_one_from_probes(const told_path_list *told)
{
	vec_for_each(path, told)
		if (path->number >= 0 || strcmp(path->text, told->items[0].text))
			return false;
	return told->count;
}

static bool is_only_path(const struct syscall_type *type, const struct syscall_argument *argument)
{
	array_for_each(other, type->arguments, type->argument_count)
		if (other != argument && other->form == ARGUMENT_PATH)
			return false;
	return true;
}

/* The order in which the kernel fetches two paths is its compiler's choice, so pointers tell. */
const char *told_paths_find(const told_path_list *told, const struct syscall *call,
			    const struct syscall_argument *argument)
{
	u64 pointer = syscall_argument_value(call->type, argument, call->registers);
	const char *found = NULL;

	vec_for_each(path, told)
		if (path->pointer == pointer &&
		    (path->number < 0 || path->number == call->type->number))
			found = path->text;
	if (!found && is_one_from_probes(told) && is_only_path(call->type, argument))
		found = told->items[0].text;
	if (!found || !pointer)
		return NULL;
	/* That is how a path looks that the kernel could not read. */
	return (!*found || !strcmp(found, UNREADABLE)) && syscall_has_failed(call) ? NULL : found;
}

void told_paths_clear(told_path_list *told)
{
	vec_for_each(path, told)
		free(path->text);
	told->count = 0;
}
