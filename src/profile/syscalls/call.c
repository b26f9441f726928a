#include "profile/syscalls/call.h"

#define FIRST_KERNEL_ERROR 512

/* Programs never get these, but the tracepoint comes before the kernel acts on them. */
static const char *const kernel_errors[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
					     "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };

const char *syscall_text(const struct syscall *call, unsigned argument)
{
	for (size_t at = 0; at < call->texts.size;) {
		const char *text = (const char *)call->texts.data + at + 1;

		if (call->texts.data[at] == argument)
			return text;
		at += strlen(text) + 2;
	}
	return NULL;
}

static void print_hex(u64 value, struct buffer *out)
{
	if (value)
		buffer_add(out, "0x", 2);
	buffer_hex(out, value, 0);
}

static void print_constants(const struct syscall_argument *argument, u32 value, struct buffer *out)
{
	size_t start = out->size;

	if (argument->choice_mask) {
		const char *name = constant_name(argument->choices, value & argument->choice_mask);

		if (name)
			buffer_string(out, name);
		else
			buffer_signed(out, (s32)(value & argument->choice_mask), 0);
		value &= ~argument->choice_mask;
	}
	for (size_t i = 0; value && i < argument->flags->count; i++) {
		const struct named_number *flag = &argument->flags->items[i];

		if (flag->value & ~value)
			continue;
		if (out->size > start)
			buffer_char(out, '|');
		buffer_string(out, flag->name);
		value &= ~flag->value;
	}
	if (value && out->size > start)
		buffer_char(out, '|');
	if (value)
		print_hex(value, out);
}

/* A backslash goes before the character that would end the text, and before itself. */
static void print_enclosed(char opening, const char *text, char closing, struct buffer *out)
{
	const char special[] = { closing, '\\', 0 };

	buffer_char(out, opening);
	for (;; text++) {
		size_t length = strcspn(text, special);

		buffer_untrusted(out, text, length);
		text += length;
		if (!*text)
			break;
		buffer_char(out, '\\');
		buffer_char(out, *text);
	}
	buffer_char(out, closing);
}

static void print_value(const struct syscall_argument *argument, u64 value, const char *text,
			struct buffer *out)
{
	if (argument->form == ARGUMENT_CONSTANTS) {
		print_constants(argument, (u32)value, out);
	} else if (argument->form == ARGUMENT_UNSIGNED) {
		buffer_unsigned(out, value, 0);
	} else if (argument->form == ARGUMENT_PATH && text) {
		print_enclosed('"', text, '"', out);
	} else if (argument->form == ARGUMENT_HEX || argument->form == ARGUMENT_PATH) {
		print_hex(value, out);
	} else if (argument->form == ARGUMENT_FOLDER && (s64)value == CURRENT_FOLDER) {
		buffer_string(out, "CWD");
	} else {
		buffer_signed(out, (s64)value, 0);
		if (text)
			print_enclosed('<', text, '>', out);
	}
}

void syscall_print(const struct syscall *call, struct buffer *out)
{
	const struct syscall_type *type = call->type;
	bool is_first = true;
	u64 value = 0;

	buffer_string(out, type->name);
	buffer_char(out, '(');
	for (unsigned i = 0; i < type->argument_count; i++) {
		const struct syscall_argument *argument = &type->arguments[i];
		bool has_meaning = (!argument->needs_bits || value & argument->needs_bits) &&
				   !(value & argument->needs_no_bits);

		value = syscall_argument_value(type, argument, call->registers);
		if (!has_meaning || (!value && !argument->shows_zero))
			continue;
		if (!is_first)
			buffer_add(out, ", ", 2);
		is_first = false;
		buffer_add(out, argument->label, argument->label_size);
		print_value(argument, value, syscall_text(call, i), out);
	}
	buffer_char(out, ')');
}

static const char *error_name(const struct syscall_type *type, u32 error)
{
	return error - FIRST_KERNEL_ERROR < ARRAY_SIZE(kernel_errors)
		       ? kernel_errors[error - FIRST_KERNEL_ERROR]
		       : constant_name(type->errors, error);
}

void syscall_print_error(const struct syscall_type *type, u32 error, struct buffer *out)
{
	const char *name = error_name(type, error);

	if (name)
		buffer_string(out, name);
	else
		buffer_printf(out, "errno %" PRIu32, error);
}

/* This machine may have another number for the same error. */
static const char *error_description(u32 error, const char *name)
{
	if (!strcmp(name, strerrorname_np((int)error) ?: ""))
		return strerrordesc_np((int)error);
	for (int own = 1; error < FIRST_KERNEL_ERROR && own < FIRST_KERNEL_ERROR; own++)
		if (!strcmp(name, strerrorname_np(own) ?: ""))
			return strerrordesc_np(own);
	return NULL;
}

static void print_failure(const struct syscall_type *type, u32 error, struct buffer *out)
{
	const char *name = error_name(type, error);
	const char *description = name ? error_description(error, name) : NULL;

	buffer_string(out, "-1 ");
	syscall_print_error(type, error, out);
	if (!description)
		return;
	buffer_string(out, " (");
	buffer_string(out, description);
	buffer_char(out, ')');
}

void syscall_print_result(const struct syscall *call, struct buffer *out)
{
	const struct syscall_type *type = call->type;

	if (syscall_has_failed(call))
		print_failure(type, (u32)-call->result, out);
	else if (type->role != ROLE_RETURNS_ADDRESS)
		buffer_signed(out, call->result, 0);
	else
		print_hex(type->abi->register_size == 4 ? (u32)call->result : (u64)call->result,
			  out);
}
