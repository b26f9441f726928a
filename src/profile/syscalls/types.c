#include "profile/syscalls/types.h"

#include "base/names.h"
#include "base/text.h"
#include "profile/syscalls/signatures.h"

/* A program can try any number. Beyond so many types, the unknown ones share one. */
#define MOST_TYPES 4096
#define SHARED_NUMBER UINT32_MAX
#define UNKNOWN_SIGNATURE "? *arg0 *arg1 *arg2 *arg3 *arg4 *arg5"
#define WHOLE UINT32_MAX
#define OF_ABI(member) .of_abi = offsetof(struct abi_numbers, member)

/* These lists are the same everywhere, or are not in the kernel's headers for programs. */
static const char modes[] = "0x1ff:IRWXUGO 0x1c0:IRWXU 0x124:IRUGO 0x92:IWUGO 0x49:IXUGO "
			    "0x100:IRUSR 0x80:IWUSR 0x40:IXUSR 0x20:IRGRP 0x10:IWGRP 0x8:IXGRP "
			    "0x4:IROTH 0x2:IWOTH 0x1:IXOTH 0x800:ISUID 0x400:ISGID 0x200:ISVTX";
static const char families[] = "0:UNSPEC LOCAL INET 10:INET6 15:KEY NETLINK PACKET 29:CAN TIPC "
			       "BLUETOOTH 38:ALG 40:VSOCK 44:XDP";
static const char message_flags[] =
	"0x1:OOB 0x2:PEEK 0x4:DONTROUTE 0x8:CTRUNC 0x20:TRUNC 0x40:DONTWAIT 0x80:EOR 0x100:WAITALL "
	"0x800:CONFIRM 0x2000:ERRQUEUE 0x4000:NOSIGNAL 0x8000:MORE 0x10000:WAITFORONE "
	"0x4000000:ZEROCOPY 0x20000000:FASTOPEN 0x40000000:CMSG_CLOEXEC";
static const char socket_types[] = "1:STREAM DGRAM RAW RDM SEQPACKET DCCP 10:PACKET";
static const char swapped_socket_types[] = "1:DGRAM STREAM RAW RDM SEQPACKET DCCP 10:PACKET";

/* `of_abi` names the choices if there is a mask and no `choices`, and otherwise the flags. */
static const struct signature_kind {
	const char *name;
	u8 form, size; /* 0 for a register's */
	u32 choice_mask;
	const char *choices, *flags;
	size_t of_abi;
} argument_kinds[] = {
	{ "", ARGUMENT_UNSIGNED },
	{ "*", ARGUMENT_HEX },
	{ "long", ARGUMENT_SIGNED },
	{ "int", ARGUMENT_SIGNED, 4 },
	{ "u32", ARGUMENT_UNSIGNED, 4 },
	{ "x32", ARGUMENT_HEX, 4 },
	{ "s64", ARGUMENT_SIGNED, 8 },
	{ "path", ARGUMENT_PATH },
	{ "fd", ARGUMENT_DESCRIPTOR, 4 },
	{ "at", ARGUMENT_FOLDER, 4 },
	{ "open", ARGUMENT_CONSTANTS, 4, 3, "0:RDONLY WRONLY RDWR", OF_ABI(open_flags) },
	{ "status", ARGUMENT_CONSTANTS, 4, OF_ABI(open_flags) },
	{ "socket", ARGUMENT_CONSTANTS, 4, 0xf, socket_types, OF_ABI(open_flags) },
	{ "clone", ARGUMENT_CONSTANTS, 4, OF_ABI(clone_flags) },
	{ "atflags", ARGUMENT_CONSTANTS, 4, OF_ABI(at_flags) },
	{ "prot", ARGUMENT_CONSTANTS, 4, OF_ABI(protections) },
	{ "map", ARGUMENT_CONSTANTS, 4, OF_ABI(map_flags) },
	{ "remap", ARGUMENT_CONSTANTS, 4, OF_ABI(remap_flags) },
	{ "random", ARGUMENT_CONSTANTS, 4, OF_ABI(random_flags) },
	{ "wait", ARGUMENT_CONSTANTS, 4, OF_ABI(wait_flags) },
	{ "signal", ARGUMENT_CONSTANTS, 4, WHOLE, OF_ABI(signals) },
	{ "how", ARGUMENT_CONSTANTS, 4, WHOLE, OF_ABI(mask_changes) },
	{ "fcntl", ARGUMENT_CONSTANTS, 4, WHOLE, OF_ABI(fcntl_commands) },
	{ "whence", ARGUMENT_CONSTANTS, 4, WHOLE, OF_ABI(seek_origins) },
	{ "advice", ARGUMENT_CONSTANTS, 4, WHOLE, OF_ABI(advice) },
	{ "resource", ARGUMENT_CONSTANTS, 4, WHOLE, OF_ABI(resources) },
	{ "clock", ARGUMENT_CONSTANTS, 4, WHOLE, OF_ABI(clocks) },
	{ "prctl", ARGUMENT_CONSTANTS, 4, WHOLE, OF_ABI(prctl_options) },
	{ "futex", ARGUMENT_CONSTANTS, 4, 0x7f, .flags = "0x80:PRIVATE_FLAG 0x100:CLOCK_REALTIME",
	  OF_ABI(futex_operations) },
	{ "family", ARGUMENT_CONSTANTS, 4, WHOLE, families },
	{ "epoll", ARGUMENT_CONSTANTS, 4, WHOLE, "1:ADD DEL MOD" },
	{ "mode", ARGUMENT_CONSTANTS, 2, .flags = modes },
	{ "message", ARGUMENT_CONSTANTS, 4, .flags = message_flags },
	{ "access", ARGUMENT_CONSTANTS, 4, .flags = "4:R 2:W 1:X" },
	{ "unlink", ARGUMENT_CONSTANTS, 4, .flags = "0x200:REMOVEDIR" },
	{ "flock", ARGUMENT_CONSTANTS, 4, .flags = "1:SH 2:EX 8:UN 4:NB" },
	{ "msync", ARGUMENT_CONSTANTS, 4, .flags = "1:ASYNC 2:INVALIDATE 4:SYNC" },
};

static const struct {
	enum syscall_role role;
	const char *names, *descriptor_kind;
} roles[] = {
	{ ROLE_RETURNS_ADDRESS, "brk,mmap,mmap2,mremap,shmat" },
	{ ROLE_NEVER_RETURNS, "exit,exit_group" },
	{ ROLE_EXECUTES, "execve,execveat" },
	{ ROLE_RESTORES, "rt_sigreturn,sigreturn,swapcontext,syscall" },
	{ ROLE_OPENS, "open,openat,openat2,creat" },
	{ ROLE_MAKES_DESCRIPTOR, "socket,accept,accept4", "socket" },
	{ ROLE_MAKES_DESCRIPTOR, "epoll_create,epoll_create1", "anon_inode:[eventpoll]" },
	{ ROLE_MAKES_DESCRIPTOR, "eventfd,eventfd2", "anon_inode:[eventfd]" },
	{ ROLE_MAKES_DESCRIPTOR, "timerfd_create", "anon_inode:[timerfd]" },
	{ ROLE_MAKES_DESCRIPTOR, "signalfd,signalfd4", "anon_inode:[signalfd]" },
	{ ROLE_MAKES_DESCRIPTOR, "inotify_init,inotify_init1", "anon_inode:inotify" },
	{ ROLE_MAKES_DESCRIPTOR, "pidfd_open", "anon_inode:[pidfd]" },
	{ ROLE_MAKES_DESCRIPTOR, "io_uring_setup", "anon_inode:[io_uring]" },
	{ ROLE_MAKES_DESCRIPTOR, "memfd_create", "memfd" },
	{ ROLE_DUPLICATES, "dup,dup2,dup3" },
	{ ROLE_CONTROLS, "fcntl,fcntl64" },
	{ ROLE_CLOSES, "close" },
	{ ROLE_CLOSES_RANGE, "close_range" },
	{ ROLE_CLONES, "clone" },
	{ ROLE_UNSHARES, "unshare" },
};

/* Whether it is among the names, with commas between them, that `text` starts with. */
static bool starts_with_name(const char *text, const char *name)
{
	for (size_t length;; text += length + 1) {
		length = strcspn(text, ", ");
		if (length == strlen(name) && !memcmp(text, name, length))
			return true;
		if (text[length] != ',')
			return false;
	}
}

static const char *find_signature(const char *const *signatures, const char *name)
{
	for (; signatures && *signatures; signatures++)
		if (starts_with_name(*signatures, name))
			return *signatures;
	return NULL;
}

static const constant_list *constants_of(struct syscall_types *types, const char *list)
{
	constant_list *constants = map_get(&types->constants, (uintptr_t)list);

	if (constants)
		return constants;
	constants = ARENA_NEW(&types->arena, constant_list);
	map_put(&types->constants, (uintptr_t)list, constants);
	for (struct named_number number = { 0 }; list && named_number_next(&list, &number);)
		vec_push(constants, number);
	return constants;
}

const char *constant_name(const constant_list *constants, u64 value)
{
	vec_for_each(constant, constants)
		if (constant->value == value)
			return constant->name;
	return NULL;
}

static void take_constants(struct syscall_types *types, const struct syscall_abi *abi,
			   const struct signature_kind *kind, struct syscall_argument *argument)
{
	const char *choices = kind->choices, *flags = kind->flags;

	if (kind->of_abi)
		*(kind->choice_mask && !choices ? &choices : &flags) =
			*(const char *const *)((const char *)abi->numbers + kind->of_abi);
	if (choices == socket_types && abi->swaps_socket_types)
		choices = swapped_socket_types;
	argument->choice_mask = kind->choice_mask;
	argument->choices = constants_of(types, choices);
	argument->flags = constants_of(types, flags);
}

static const struct signature_kind *kind_named(const char *name)
{
	array_for_each(kind, argument_kinds, ARRAY_SIZE(argument_kinds))
		if (!strcmp(kind->name, name))
			return kind;
	return argument_kinds;
}

static void add_argument(struct syscall_types *types, struct syscall_type *type, const char *word,
			 const char **kind_before, u8 *place)
{
	const struct syscall_abi *abi = type->abi;
	const char *label = word + (*word == '*'), *colon = strchrnul(label, ':');
	const struct signature_kind *kind = kind_named(*word == '*' ? "*" : colon + !!*colon);
	u8 size = kind->size ?: abi->register_size, count = size > abi->register_size ? 2 : 1;

	*place += count == 2 && abi->aligns_pairs && *place % 2;
	if (*place + count > SYSCALL_ARGUMENTS) {
		*place = SYSCALL_ARGUMENTS;
		return;
	}

	struct syscall_argument *argument = &type->arguments[type->argument_count++];
	bool is_descriptor = kind->form == ARGUMENT_DESCRIPTOR || kind->form == ARGUMENT_FOLDER;

	*argument = (struct syscall_argument){ arena_printf(&types->arena,
							    "%.*s: ", (int)(colon - label), label),
					       (u8)(colon - label + 2),
					       kind->form,
					       *place,
					       size,
					       .shows_zero = is_descriptor || kind->choice_mask };
	take_constants(types, abi, kind, argument);
	if (!strcmp(*kind_before, "open"))
		argument->needs_bits = named_number_value(abi->numbers->open_flags, "CREAT") |
				       (type->unnamed_file &
					~named_number_value(abi->numbers->open_flags, "DIRECTORY"));
	if (!strcmp(*kind_before, "map"))
		argument->needs_no_bits = named_number_value(abi->numbers->map_flags, "ANONYMOUS");
	type->has_paths |= kind->form == ARGUMENT_PATH;
	type->has_descriptors |= is_descriptor;
	*kind_before = kind->name;
	*place += count;
}

static void describe(struct syscall_types *types, struct syscall_type *type)
{
	const char *signature = find_signature(type->abi->signatures, type->name)
					?: find_signature(syscall_signatures, type->name);
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };
	const char *kind_before = "";
	u8 place = 0;

	type->errors = constants_of(types, type->abi->numbers->errors);
	type->close_on_exec = named_number_value(type->abi->numbers->open_flags, "CLOEXEC");
	type->unnamed_file = named_number_value(type->abi->numbers->open_flags, "TMPFILE");
	text_split(signature ?: UNKNOWN_SIGNATURE, ' ', &arena, &words);
	for (size_t i = 1; i < words.count; i++)
		add_argument(types, type, words.items[i], &kind_before, &place);
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (starts_with_name(roles[i].names, type->name)) {
			type->role = (u8)roles[i].role;
			type->descriptor_kind = roles[i].descriptor_kind;
		}
	}
}

const struct syscall_type *syscall_type_of(struct syscall_types *types, bool is_32_bit_task,
					   u32 number)
{
	struct syscall_type *type = map_get(&types->by_number, (u64)is_32_bit_task << 32 | number);

	if (likely(type))
		return type;

	const struct syscall_abi *abi = syscall_abi_of(types->kernel, is_32_bit_task, number);
	const char *name = constant_name(constants_of(types, abi->numbers->calls), number);

	if (!name && types->count >= MOST_TYPES) {
		number = SHARED_NUMBER;
		type = map_get(&types->by_number, (u64)is_32_bit_task << 32 | number);
		if (type)
			return type;
	}
	type = ARENA_NEW(&types->arena, struct syscall_type);
	*type = (struct syscall_type){
		name ?: arena_printf(&types->arena, "syscall_%" PRId32, (s32)number),
		types->count++, number, abi, .big_endian = types->big_endian
	};
	describe(types, type);
	map_put(&types->by_number, (u64)is_32_bit_task << 32 | number, type);
	return type;
}

void syscall_types_free(struct syscall_types *types)
{
	map_for_each(slot, &types->constants)
		free(((constant_list *)slot->value)->items);
	map_free(&types->constants);
	map_free(&types->by_number);
	arena_free(&types->arena);
}
