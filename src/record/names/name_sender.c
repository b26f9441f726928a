#include "record/names/name_sender.h"

#include "base/built_with.h"
#include "runtimes/runtimes.h"
#include "sys/clock.h"

#define LARGEST_JIT_REST (128 * KIB)
#define FILE_INTERVAL (250 * NS_PER_MILLISECOND)
/* An exec from before a look at the JIT files takes so many rounds to arrive. */
#define ROUNDS_BETWEEN_LOOKS 2

void name_sender_promise(enum name_route route, const struct live_kernel *kernel,
			 struct encoder *attachments)
{
	u64 kinds = 0;

	if (route != NAMES_TO_FILE && live_kernel_has_symbols(kernel))
		kinds |= BIT(ATTACHMENT_KERNEL_SYMBOLS);
	if (route == NAMES_TO_PIPE)
		kinds |= BIT(ATTACHMENT_JIT_MAP) | BIT(ATTACHMENT_JIT_DUMP);
	if (kinds)
		encode_attachment(attachments, &(struct attachment){ ATTACHMENT_PROMISE, kinds });
}

static void send_kernel_symbols(struct name_sender *sender)
{
	if (!live_kernel_has_new_hits(sender->kernel))
		return;

	CLEANUP(encoder_free) struct encoder attachments = HOST_ENCODER;

	live_kernel_attach_new(sender->kernel, &attachments);
	writer_add_supplement(sender->writer, encoder_bytes(&attachments));
}

static void send_sites(struct name_sender *sender)
{
	if (!BUILT_WITH(runtimes) || !sender->runtimes)
		return;

	CLEANUP(encoder_free) struct encoder attachments = HOST_ENCODER;

	runtimes_attach(sender->runtimes, false, &attachments);
	writer_add_supplement(sender->writer, encoder_bytes(&attachments));
}

void name_sender_precede_sample(struct name_sender *sender, bool has_stack_copy)
{
	if (sender->route != NAMES_TO_FILE) {
		send_kernel_symbols(sender);
		send_sites(sender);
	}
	/* A stack copy can lead through the vdso, which no sample need be in. */
	if (sender->route == NAMES_TO_PIPE)
		mapped_files_send_new(sender->files, sender->writer, has_stack_copy);
}

/*
 * What a JIT file holds at one look is sent at the next. Readers hold records back for one round,
 * so a pipe whose rounds end only with a look has each name ahead of its use.
 */
bool name_sender_end_round(struct name_sender *sender, u64 round)
{
	const bool is_file = sender->route == NAMES_TO_FILE;

	send_sites(sender);
	if (sender->route == NAMES_TO_THIS_MACHINE)
		return true;
	jit_files_send_restarts(sender->jit, sender->writer);
	/* Those of a busy process are marked between samples. */
	mapped_files_send_new(sender->files, sender->writer, false);

	u64 now = monotonic_now();

	/* A file's next round may be far off. */
	if (is_file && now - sender->last_time >= FILE_INTERVAL)
		send_kernel_symbols(sender);
	if (round - sender->last_round < ROUNDS_BETWEEN_LOOKS ||
	    (is_file && now - sender->last_time < FILE_INTERVAL))
		return is_file || !jit_files_have_hits(sender->jit);
	sender->last_time = now;
	sender->last_round = round;
	jit_files_send_new(sender->jit, sender->writer);
	return true;
}

/* The last section is built in memory, so what is large goes ahead of it in parts. */
static void send_large_jit_files(struct name_sender *sender)
{
	if (jit_files_size_due(sender->jit, UINT64_MAX) <= LARGEST_JIT_REST)
		return;
	jit_files_send_restarts(sender->jit, sender->writer);
	/* Each call sends what the one before has seen. */
	jit_files_send_new(sender->jit, sender->writer);
	jit_files_send_new(sender->jit, sender->writer);
}

void name_sender_finish(struct name_sender *sender, bool keeps_all_files, struct encoder *build_ids,
			struct encoder *attachments)
{
	CLEANUP(encoder_free) struct encoder index = HOST_ENCODER, rest = HOST_ENCODER;

	live_kernel_list_build_ids(sender->kernel, keeps_all_files, build_ids);
	send_large_jit_files(sender);
	if (sender->route != NAMES_TO_FILE) {
		jit_files_send_restarts(sender->jit, sender->writer);
		jit_files_finish(sender->jit, NULL, &rest);
		writer_add_supplement(sender->writer, encoder_bytes(&rest));
	} else {
		live_kernel_attach(sender->kernel, attachments);
		jit_files_finish(sender->jit, &index, attachments);
		mapped_files_attach_vdsos(sender->files, attachments);
		if (BUILT_WITH(runtimes) && sender->runtimes)
			runtimes_attach(sender->runtimes, true, attachments);
	}
	mapped_files_finish(sender->files, keeps_all_files, sender->writer, build_ids, &index);
	if (index.out.size)
		encode_attachment(attachments,
				  &(struct attachment){ ATTACHMENT_SUPPLEMENT_INDEX,
							.content = encoder_bytes(&index) });
}
