#include "symbols/stubs.h"

/* Skips the given bytes if they come next. */
static bool accept(struct cursor *code, const char *bytes, size_t size)
{
	if (cursor_left(code) < size || memcmp(code->at, bytes, size))
		return false;
	cursor_skip(code, size);
	return true;
}

#define ACCEPT(code, bytes) accept(code, bytes, sizeof(bytes) - 1)

/* Skips an instruction of four bytes if its `fixed` bits are those of `pattern`. */
static bool accept_word(struct cursor *code, u32 fixed, u32 pattern, u32 *word)
{
	if (cursor_left(code) < sizeof(u32))
		return false;
	*word = load_u32(code->at, code->big_endian);
	if ((*word & fixed) != pattern)
		return false;
	cursor_skip(code, sizeof(u32));
	return true;
}

static bool accept_exactly(struct cursor *code, u32 instruction)
{
	u32 word;

	return accept_word(code, UINT32_MAX, instruction, &word);
}

static u64 sign_extend(u64 value, unsigned bits)
{
	return ((value & (BIT(bits) - 1)) ^ BIT(bits - 1)) - BIT(bits - 1);
}

static u64 program_counter(const struct stub_site *site, const struct cursor *code)
{
	return site->address + cursor_offset(code);
}

static bool decode_x86(const struct stub_site *site, struct cursor *code, struct stub *stub)
{
	bool is_i386 = site->elf->machine == EM_386;
	bool marked =
		ACCEPT(code, "\xf3\x0f\x1e\xfa") || ACCEPT(code, "\xf3\x0f\x1e\xfb"); /* endbr */

	if (marked && ACCEPT(code, "\x68")) { /* push $relocation */
		stub->binds_lazily = true;
		stub->relocation_offset =
			(u64)cursor_u32(code) * (is_i386 ? 1 : 3 * elf_word_size(site->elf));
		return true;
	}
	/* mold: mov $relocation, %ecx or %r11d */
	if (is_i386 ? ACCEPT(code, "\xb9") : ACCEPT(code, "\x41\xbb"))
		cursor_u32(code);
	ACCEPT(code, "\xf2");                      /* bnd */
	if (is_i386 && ACCEPT(code, "\xff\xa3")) { /* jmp *slot(%ebx) */
		stub->slot = site->got_pointer + cursor_u32(code);
		return true;
	}
	/* jmp *slot, or with retpolines: mov slot, %r11 */
	if (!ACCEPT(code, "\xff\x25") && !ACCEPT(code, "\x4c\x8b\x1d"))
		return false;
	stub->slot = sign_extend(cursor_u32(code), 32);
	if (!is_i386)
		stub->slot += program_counter(site, code);
	return true;
}

static u32 arm_immediate(u32 instruction)
{
	u32 value = instruction & 0xff, rotation = 2 * (instruction >> 8 & 0xf);

	return value >> rotation | value << (32 - rotation) % 32;
}

static bool decode_arm(const struct stub_site *site, struct cursor *code, struct stub *stub)
{
	const unsigned read_ahead = 8;
	u32 word;

	code->big_endian = site->elf->big_endian && !(site->elf->flags & EF_ARM_BE8);
	accept_word(code, 0xffff, 0x4778, &word); /* for Thumb callers: bx pc */

	u64 pc = program_counter(site, code) + read_ahead;

	/* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; the distance */
	if (accept_exactly(code, 0xe59fc004) && accept_exactly(code, 0xe08cc00f) &&
	    accept_exactly(code, 0xe59cf000)) {
		code->big_endian = site->elf->big_endian;
		stub->slot = pc + sizeof(u32) + cursor_u32(code);
		return true;
	}
	if (!accept_word(code, 0xfffff000, 0xe28fc000, &word)) /* add ip, pc, # */
		return false;
	stub->slot = pc + arm_immediate(word);
	for (int i = 0; i < 2 && accept_word(code, 0xfffff000, 0xe28cc000, &word);
	     i++) /* add ip, ip, # */
		stub->slot += arm_immediate(word);
	if (!accept_word(code, 0xfffff000, 0xe5bcf000, &word)) /* ldr pc, [ip, #]! */
		return false;
	stub->slot += word & 0xfff;
	return true;
}

static bool decode_arm64(const struct stub_site *site, struct cursor *code, struct stub *stub)
{
	u32 page, load;

	code->big_endian = false;
	accept_exactly(code, 0xd503245f); /* bti c */

	u64 pc = program_counter(site, code);

	if (!accept_word(code, 0x9f00001f, 0x90000010, &page) || /* adrp x16, # */
	    !accept_word(code, 0xffc003ff, 0xf9400211, &load))   /* ldr x17, [x16, #] */
		return false;

	u64 pages = sign_extend((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);

	stub->slot = ((pc >> 12) + pages) << 12 | (load >> 10 & 0xfff) * sizeof(u64);
	return true;
}

static bool decode_riscv(const struct stub_site *site, struct cursor *code, struct stub *stub)
{
	u32 upper, load;

	if (!accept_word(code, 0xfff, 0xe17, &upper) ||  /* auipc t3, # */
	    !accept_word(code, 0xfefff, 0xe2e03, &load)) /* ld or lw t3, #(t3) */
		return false;
	stub->slot =
		site->address + sign_extend(upper & 0xfffff000, 32) + sign_extend(load >> 20, 12);
	return true;
}

static bool decode_s390x(const struct stub_site *site, struct cursor *code, struct stub *stub)
{
	/* larl or lgrl %r1, slot */
	if (!ACCEPT(code, "\xc0\x10") && !ACCEPT(code, "\xc4\x18"))
		return false;
	stub->slot = site->address + 2 * sign_extend(cursor_u32(code), 32);
	return true;
}

static bool decode_ppc64_load(const struct stub_site *site, struct cursor *code, u64 *slot)
{
	u32 upper = 0, lower;
	u64 pc = program_counter(site, code);

	if (accept_word(code, 0xfffc0000, 0x04100000, &upper)) { /* pld r12, slot@pcrel */
		if (!accept_word(code, 0xffff0000, 0xe5800000, &lower))
			return false;
		*slot = pc + sign_extend((u64)upper << 16 | (lower & 0xffff), 34);
		return true;
	}
	*slot = site->got_pointer;
	if (accept_word(code, 0xffff0000, 0x3d820000, &upper) || /* addis r12, r2, # */
	    accept_word(code, 0xffff0000, 0x3d620000, &upper))   /* addis r11, r2, # */
		*slot += sign_extend(upper, 16) << 16;
	if (!accept_word(code, 0xffe00003, 0xe9800000, &lower)) /* ld r12, #(that, or r2) */
		return false;
	*slot += sign_extend(lower, 16);
	return true;
}

static bool decode_ppc64(const struct stub_site *site, struct cursor *code, struct stub *stub)
{
	const unsigned most_before_branch = 4; /* the first ABI loads the rest of a descriptor */
	u32 word;

	accept_word(code, 0xffff0000, 0xf8410000, &word); /* std r2, #(r1) */
	accept_exactly(code, 0x60000000);                 /* nop */
	if (!decode_ppc64_load(site, code, &stub->slot) ||
	    !accept_exactly(code, 0x7d8903a6)) /* mtctr r12 */
		return false;
	for (unsigned i = 0; i <= most_before_branch; i++) {
		word = cursor_u32(code);
		if ((word & 0xfc0007fe) == 0x4c000420) /* bctr; with the link bit it is a call */
			return !(word & 1);
	}
	return false;
}

const struct stub_kind *stub_kind_of(const struct elf_file *elf)
{
	static const struct stub_kind kinds[] = {
		{ EM_X86_64, R_X86_64_IRELATIVE, 8, decode_x86 },
		{ EM_386, R_386_IRELATIVE, 8, decode_x86 },
		{ EM_ARM, R_ARM_IRELATIVE, 4, decode_arm },
		{ EM_AARCH64, R_AARCH64_IRELATIVE, 4, decode_arm64 },
		{ EM_RISCV, R_RISCV_IRELATIVE, 16, decode_riscv },
		{ EM_S390, R_390_IRELATIVE, 16, decode_s390x },
		{ EM_PPC64, R_PPC64_IRELATIVE, 4, decode_ppc64 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].machine == elf->machine)
			return &kinds[i];
	return NULL;
}
