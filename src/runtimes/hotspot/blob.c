#include "runtimes/hotspot/blob.h"

#include "base/sort.h"
#include "runtimes/process_memory.h"

#define LARGEST_BLOB_HEADER 512

struct address_range {
	u64 start, end;
};

/* Older JVMs hold addresses where newer ones hold offsets from the blob's start. */
static u64 address_in_blob(const struct code_blob *blob, const struct jvm *jvm, struct bytes header,
			   enum vm_item item)
{
	u64 value = vm_field(&jvm->layout, header, item);

	return jvm->layout.items[item].size == sizeof(u64) ? value : blob->identity.start + value;
}

bool code_blob_read_header(struct code_blob *blob, const struct jvm *jvm, u64 start,
			   struct buffer *header)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 length = jvm_read(jvm, start, VM_BLOB_LENGTH);
	const u64 size = MIN(vm_value(layout, VM_NMETHOD_SIZE), LARGEST_BLOB_HEADER);

	if (length > UINT32_MAX ||
	    !process_read_bytes(jvm->process, start, MIN(length, size), header))
		return false;

	const struct bytes bytes = buffer_bytes(header);

	blob->identity = (struct blob_identity){ start, start + length,
						 vm_field(layout, bytes, VM_BLOB_NAME) };
	if (!process_read_string(jvm->process, blob->identity.name, blob->name, sizeof(blob->name)))
		return false;
	blob->kind = !strcmp(blob->name, "nmethod")          ? BLOB_METHOD
		     : !strcmp(blob->name, "native nmethod") ? BLOB_NATIVE_METHOD
							     : BLOB_STUBS;
	if (blob->kind != BLOB_STUBS) {
		blob->identity.method = vm_field(layout, bytes, VM_NMETHOD_METHOD);
		blob->identity.compile_id = vm_field(layout, bytes, VM_NMETHOD_COMPILE_ID);
	}
	return true;
}

bool code_blob_may_keep(struct code_blob *blob, struct jvm *jvm, u64 size)
{
	if (!jvm_may_keep(jvm, size))
		return false;
	blob->kept_bytes += size;
	return true;
}

static bool read_range(struct code_blob *blob, struct jvm *jvm, struct address_range range,
		       struct buffer *bytes)
{
	const u64 size = range.end - range.start;

	return !size || (size <= LARGEST_PROCESS_READ && code_blob_may_keep(blob, jvm, size) &&
			 process_read_bytes(jvm->process, range.start, size, bytes));
}

static bool read_points(struct code_blob *blob, struct jvm *jvm, struct address_range range)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 size = vm_value(layout, VM_POINT_SIZE);
	CLEANUP(buffer_free) struct buffer all = { 0 };

	if (size < sizeof(struct debug_point) || !read_range(blob, jvm, range, &all))
		return false;
	for (size_t at = 0; size <= all.size - at; at += size) {
		struct bytes entry = { (const u8 *)all.data + at, size };
		struct debug_point point = { (u32)vm_field(layout, entry, VM_POINT_OFFSET),
					     (u32)vm_field(layout, entry, VM_POINT_SCOPE) };

		/* The first and the last entries only mark the ends. */
		if (!point.scope || point.offset > blob->code.size)
			continue;
		if (blob->points.count && point.offset < vec_last(&blob->points).offset)
			return false;
		vec_push(&blob->points, point);
	}
	return true;
}

/* JDK 23 moved the points and scopes out of the blob, and JDK 25 the metadata too. */
static bool read_debug_information(struct code_blob *blob, struct jvm *jvm, struct bytes header)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 start = blob->identity.start;
	const u64 metadata_offset = vm_field(layout, header, VM_NMETHOD_METADATA);
	const u64 points_offset = vm_field(layout, header, VM_NMETHOD_POINTS);
	struct address_range metadata, scopes, points;

	if (vm_has(layout, VM_NMETHOD_IMMUTABLE_DATA)) {
		u64 data = vm_field(layout, header, VM_NMETHOD_IMMUTABLE_DATA);

		scopes.start = data + vm_field(layout, header, VM_NMETHOD_SCOPES);
		scopes.end = data + vm_field(layout, header, VM_NMETHOD_IMMUTABLE_SIZE);
		points = (struct address_range){ data + points_offset, scopes.start };
		metadata.start = start + vm_field(layout, header, VM_BLOB_DATA) + metadata_offset;
		metadata.end = blob->identity.end;
	} else {
		points.start = start + points_offset;
		points.end = start + vm_field(layout, header, VM_NMETHOD_DEPENDENCIES);
		scopes.start = address_in_blob(blob, jvm, header, VM_NMETHOD_SCOPES);
		scopes.end = points.start;
		metadata = (struct address_range){ start + metadata_offset, scopes.start };
	}
	if (!vm_has(layout, VM_NMETHOD_METADATA)) {
		u64 data = vm_field(layout, header, VM_BLOB_MUTABLE_DATA);

		metadata.start = data + vm_field(layout, header, VM_BLOB_RELOCATION_SIZE);
		metadata.end = data + vm_field(layout, header, VM_BLOB_MUTABLE_SIZE);
	}
	return read_points(blob, jvm, points) && read_range(blob, jvm, scopes, &blob->scopes) &&
	       read_range(blob, jvm, metadata, &blob->metadata);
}

bool code_blob_read_body(struct code_blob *blob, struct jvm *jvm, struct bytes header)
{
	const struct vm_layout *layout = &jvm->layout;
	const struct address_range code = { address_in_blob(blob, jvm, header, VM_BLOB_CODE),
					    address_in_blob(blob, jvm, header, VM_BLOB_DATA) };
	const u64 frame_words = vm_field(layout, header, VM_BLOB_FRAME_WORDS);
	const s64 prologue_size = (s64)vm_field(layout, header, VM_BLOB_FRAME_COMPLETE);

	if (code.start < blob->identity.start || code.end > blob->identity.end ||
	    !code_blob_may_keep(blob, jvm, sizeof(*blob)) ||
	    !read_range(blob, jvm, code, &blob->code))
		return false;
	blob->code_start = code.start;
	blob->frame_size =
		frame_words <= LARGEST_FRAME / sizeof(u64) ? (u32)(frame_words * sizeof(u64)) : 0;
	blob->frame_complete = code.start + (u64)MAX(prologue_size, 0);
	blob->stubs_start = code.end;
	if (blob->kind != BLOB_METHOD)
		return true;
	blob->stubs_start = address_in_blob(blob, jvm, header, VM_NMETHOD_STUBS);
	blob->deopt_handlers[0] = address_in_blob(blob, jvm, header, VM_NMETHOD_DEOPT_HANDLER);
	blob->deopt_handlers[1] =
		address_in_blob(blob, jvm, header, VM_NMETHOD_HANDLE_DEOPT_HANDLER);
	blob->original_pc_offset = (u32)vm_field(layout, header, VM_NMETHOD_ORIGINAL_PC);
	return read_debug_information(blob, jvm, header);
}

void code_blob_reread_stubs(struct code_blob *blob, const struct jvm *jvm)
{
	/* Only blobs that hold many stubs have no frame size. A failed read leaves the old copy. */
	if (blob->kind == BLOB_STUBS && !blob->frame_size && blob->code.size)
		process_read(jvm->process, blob->code_start, blob->code.data, blob->code.size);
}

void code_blob_free(struct code_blob *blob, struct jvm *jvm)
{
	jvm_release(jvm, blob->kept_bytes);
	buffer_free(&blob->code);
	map_free(&blob->sites);
	vec_free(&blob->points);
	buffer_free(&blob->scopes);
	buffer_free(&blob->metadata);
	buffer_free(&blob->flow);
	free(blob);
}

struct instruction code_blob_decode(const struct code_blob *blob, const struct jvm *jvm,
				    u64 address)
{
	struct instruction instruction = { 0 };

	if (!code_blob_has_code_at(blob, address))
		return (struct instruction){ .size = 1, .flow = FLOW_UNKNOWN };

	const size_t offset = address - blob->code_start;
	const struct code_position position = {
		{ (const u8 *)blob->code.data + offset, blob->code.size - offset }, offset, address
	};

	jvm->process->runtime->arch->abi->decode(&position, &instruction);
	instruction.size = MAX(instruction.size, 1);
	return instruction;
}

bool code_blob_has_call_before(const struct code_blob *blob, const struct jvm *jvm, u64 address)
{
	const u64 offset = address - blob->code_start;
	const size_t size = MIN(offset, CALL_WINDOW);
	u8 window[CALL_WINDOW] = { 0 };

	if (!offset || offset > blob->code.size)
		return false;
	memcpy(window + CALL_WINDOW - size, blob->code.data + offset - size, size);
	return jvm->process->runtime->arch->abi->calls_before(window, false, false);
}

const struct debug_point *code_blob_next_point(const struct code_blob *blob, u64 address)
{
	const u64 offset = address - blob->code_start;
	size_t before = COUNT_LEADING(i, blob->points.count, blob->points.items[i].offset < offset);

	return before < blob->points.count ? &blob->points.items[before] : NULL;
}

const struct debug_point *code_blob_point_at(const struct code_blob *blob, u64 address)
{
	const struct debug_point *point = code_blob_next_point(blob, address);

	return point && blob->code_start + point->offset == address ? point : NULL;
}
