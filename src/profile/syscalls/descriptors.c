#include "profile/syscalls/descriptors.h"

#define MOST_DESCRIPTORS 65536
#define LONGEST_NAME 4096
#define STANDARD_STREAMS 3

/* The same on all architectures. */
#define FCNTL_DUPFD 0
#define FCNTL_SETFD 2
#define FCNTL_DUPFD_CLOEXEC 1030
#define RANGE_UNSHARE 2
#define CLONE_SHARES_FILES 0x400
#define CLONE_MAKES_THREAD 0x10000

struct open_descriptor {
	bool survives_exec;
	char name[];
};

const char *descriptors_name(const struct descriptor_table *descriptors, s32 fd)
{
	const struct open_descriptor *found = map_get(&descriptors->by_number, (u32)fd);

	return found ? found->name : NULL;
}

void descriptors_set(struct descriptor_table *descriptors, s32 fd, const char *name,
		     bool survives_exec)
{
	struct map *all = &descriptors->by_number;
	size_t size = name ? strlen(name) + 1 : 0;

	if (map_get(all, (u32)fd))
		free(map_remove(all, (u32)fd));
	if (!size || size > LONGEST_NAME || descriptors->are_untracked ||
	    all->count >= MOST_DESCRIPTORS)
		return;

	struct open_descriptor *descriptor = xmalloc(sizeof(*descriptor) + size);

	descriptor->survives_exec = survives_exec;
	memcpy(descriptor->name, name, size);
	map_put(all, (u32)fd, descriptor);
}

static void close_between(struct descriptor_table *descriptors, u32 first, u32 last)
{
	AUTO_FREE VEC(u32) closed = { 0 };

	map_for_each(slot, &descriptors->by_number)
		if (slot->key >= first && slot->key <= last)
			vec_push(&closed, (u32)slot->key);
	vec_for_each(fd, &closed)
		descriptors_set(descriptors, (s32)*fd, NULL, false);
}

static void give_up(struct descriptor_table *descriptors)
{
	descriptors_clear(descriptors);
	descriptors->are_untracked = true;
}

/* That of the call's first argument with named bits, or `otherwise`. */
static u64 flags_of(const struct syscall *call, u64 otherwise)
{
	array_for_each(argument, call->type->arguments, call->type->argument_count)
		if (argument->form == ARGUMENT_CONSTANTS && argument->size == 4)
			return syscall_argument_value(call->type, argument, call->registers);
	return otherwise;
}

void descriptors_follow_entry(struct descriptor_table *descriptors, const struct syscall *call)
{
	const u64 *registers = call->registers;
	enum syscall_role role = call->type->role;

	if (role == ROLE_CLOSES)
		descriptors_set(descriptors, (s32)registers[0], NULL, false);
	if (role == ROLE_CLOSES_RANGE)
		close_between(descriptors, (u32)registers[0], (u32)registers[1]);
	if ((role == ROLE_CLOSES_RANGE && registers[2] & RANGE_UNSHARE) ||
	    ((role == ROLE_CLONES || role == ROLE_UNSHARES) &&
	     (flags_of(call, 0) & (CLONE_SHARES_FILES | CLONE_MAKES_THREAD)) == CLONE_SHARES_FILES))
		give_up(descriptors);
}

static void follow_open(struct descriptor_table *descriptors, const struct syscall *call)
{
	const struct syscall_type *type = call->type;
	bool has_folder = type->arguments[0].form == ARGUMENT_FOLDER;
	const char *path = syscall_text(call, has_folder);
	u64 flags = flags_of(call, type->close_on_exec);
	CLEANUP(buffer_free) struct buffer name = { 0 };

	if (path && *path != '/' && has_folder && (s32)call->registers[0] != CURRENT_FOLDER)
		buffer_printf(&name, "%s/", syscall_text(call, 0) ?: "?");
	buffer_string(&name, path ?: "");
	if ((flags & type->unnamed_file) == type->unnamed_file)
		buffer_string(&name, "/(unnamed)");
	descriptors_set(descriptors, (s32)call->result, path ? buffer_text(&name) : NULL,
			!(flags & type->close_on_exec));
}

static void follow_fcntl(struct descriptor_table *descriptors, const struct syscall *call)
{
	u32 command = (u32)call->registers[1];

	if (command == FCNTL_DUPFD || command == FCNTL_DUPFD_CLOEXEC)
		descriptors_set(descriptors, (s32)call->result, syscall_text(call, 0),
				command == FCNTL_DUPFD);
	else if (command == FCNTL_SETFD)
		descriptors_set(descriptors, (s32)call->registers[0], syscall_text(call, 0),
				!(call->registers[2] & 1));
}

void descriptors_follow_return(struct descriptor_table *descriptors, const struct syscall *call)
{
	const struct syscall_type *type = call->type;

	if (call->result < 0)
		return;
	if (type->role == ROLE_OPENS)
		follow_open(descriptors, call);
	else if (type->role == ROLE_MAKES_DESCRIPTOR)
		descriptors_set(descriptors, (s32)call->result, type->descriptor_kind, false);
	else if (type->role == ROLE_DUPLICATES)
		descriptors_set(descriptors, (s32)call->result, syscall_text(call, 0),
				!(flags_of(call, 0) & type->close_on_exec));
	else if (type->role == ROLE_CONTROLS)
		follow_fcntl(descriptors, call);
}

/* An ioctl can mark a descriptor to be closed too, so only the standard streams are trusted. */
void descriptors_follow_exec(struct descriptor_table *descriptors)
{
	close_between(descriptors, STANDARD_STREAMS, UINT32_MAX);
	for (s32 fd = 0; fd < STANDARD_STREAMS; fd++) {
		const struct open_descriptor *stream = map_get(&descriptors->by_number, (u32)fd);

		if (stream && !stream->survives_exec)
			descriptors_set(descriptors, fd, NULL, false);
	}
	descriptors->are_untracked = false;
}

void descriptors_copy(struct descriptor_table *copy, const struct descriptor_table *descriptors)
{
	copy->are_untracked = descriptors->are_untracked;
	map_for_each(slot, &descriptors->by_number) {
		const struct open_descriptor *descriptor = slot->value;

		descriptors_set(copy, (s32)slot->key, descriptor->name, descriptor->survives_exec);
	}
}

void descriptors_clear(struct descriptor_table *descriptors)
{
	map_for_each(slot, &descriptors->by_number)
		free(slot->value);
	map_free(&descriptors->by_number);
}
