/* The input is a list of changes to a JVM's memory and to its description, and of walks between. */
#include "support/fake_jvm.h"

enum change {
	FLIP_MEMORY,
	ADD_TO_MEMORY,
	MOVE_ITEM,
	SWITCH_ITEM,
	SWITCH_SETTING,
	WALK,
	CHANGE_COUNT
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void walk(struct fake_jvm *fake, bool is_return, u64 sample_time, u64 now)
{
	const enum runtime_step step = fake_jvm_walk(fake, is_return, sample_time, now);
	const struct runtime_frame *frame = &fake->frame;

	array_for_each(site, frame->sites, frame->site_count)
		if (!is_site_address(*site))
			abort();
	if (step == RUNTIME_STEPPED
		    ? fake->state.registers[fake->state.abi->program_counter] != FAKE_NATIVE_CALLER
		    : frame->end == STACK_RUNTIME_FAILED && frame->site_count)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct fake_jvm fake;
	struct cursor input = cursor_over((struct bytes){ data, MIN(size, KIB) }, false);
	struct jvm *jvm = &fake.walker.jvm;
	u64 now = NS_PER_SECOND;

	fake_jvm_open(&fake);
	while (cursor_left(&input)) {
		const enum change change = cursor_u8(&input) % CHANGE_COUNT;
		const u16 place = cursor_u16(&input);
		const u8 value = cursor_u8(&input);
		u8 *byte = (u8 *)&fake.memory + place % sizeof(fake.memory);
		struct vm_place *item = &jvm->layout.items[place % VM_ITEM_COUNT];

		if (change == FLIP_MEMORY) {
			*byte ^= value;
		} else if (change == ADD_TO_MEMORY) {
			*byte += value;
		} else if (change == MOVE_ITEM) {
			item->value += (u64)(s8)value << place / 1024;
		} else if (change == SWITCH_ITEM) {
			item->size = item->size ? 0 : (u8)BIT(value % 4);
			item->is_signed = item->size && value & 4;
		} else if (change == SWITCH_SETTING) {
			fake.runtime.arch = value & 1 ? &arch_arm64 : &arch_x86_64;
			jvm->describes_all_code = value & 2;
			jvm->version = value & 4 ? NEWEST_JDK : OLDEST_JDK;
		} else {
			now += NS_PER_SECOND;
			walk(&fake, value & 1, now - place * NS_PER_SECOND / UINT16_MAX, now);
		}
	}
	walk(&fake, false, now + NS_PER_SECOND, now + NS_PER_SECOND);
	fake_jvm_close(&fake);
	return 0;
}
