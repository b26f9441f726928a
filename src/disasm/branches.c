#include "disasm/branches.h"

#include <fnmatch.h>

#include "base/text.h"

#define ARM_CONDITION "?(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al)?(.n|.w)"
#define HINT "?([+-])"

/* Patterns as for fnmatch() with FNM_EXTMATCH. The first rule that fits counts. */
struct branch_rule {
	const char *mnemonic, *operands; /* NULL for any operands */
	enum branch_kind kind;
	bool is_direct;
};

static const struct branch_rule x86_rules[] = {
	{ "call?([wlq])", NULL, BRANCH_KIND_CALL, true },
	{ "@(j*|loop*|xbegin*)", NULL, BRANCH_KIND_JUMP, true },
	{ "?(i|l|sys)ret*", NULL, BRANCH_KIND_RETURN },
	{ 0 },
};

static const struct branch_rule arm_rules[] = {
	{ "@(b|cbz|cbnz)" ARM_CONDITION, NULL, BRANCH_KIND_JUMP, true },
	{ "bl?(x)" ARM_CONDITION, NULL, BRANCH_KIND_CALL, true },
	{ "bx*", "lr", BRANCH_KIND_RETURN },
	{ "@(pop|ldm)*", "*pc}*", BRANCH_KIND_RETURN },
	{ "@(ldr|mov)*", "pc, @(lr|\\[sp\\]*)", BRANCH_KIND_RETURN },
	{ "@(bx|tbb|tbh)*", NULL, BRANCH_KIND_JUMP },
	{ "@(ldr|mov|add)*", "pc,*", BRANCH_KIND_JUMP },
	{ 0 },
};

static const struct branch_rule arm64_rules[] = {
	{ "@(b|b.*|bc.*|[ct]b?(n)z)", NULL, BRANCH_KIND_JUMP, true },
	{ "bl", NULL, BRANCH_KIND_CALL, true },
	{ "blr*", NULL, BRANCH_KIND_CALL },
	{ "br?(a*)", NULL, BRANCH_KIND_JUMP },
	{ "?(e)ret*", NULL, BRANCH_KIND_RETURN },
	{ 0 },
};

static const struct branch_rule powerpc_rules[] = {
	{ "@(bcd*|bperm*|br*)", NULL, BRANCH_KIND_NONE },
	{ "b*@(lr|ctr|tar)l" HINT, NULL, BRANCH_KIND_CALL },
	{ "b*lr" HINT, NULL, BRANCH_KIND_RETURN },
	{ "b*@(ctr|tar)" HINT, NULL, BRANCH_KIND_JUMP },
	{ "bnl?(a)" HINT, NULL, BRANCH_KIND_JUMP, true }, /* "not less" */
	{ "b*l?(a)" HINT, NULL, BRANCH_KIND_CALL, true },
	{ "b*", NULL, BRANCH_KIND_JUMP, true },
	{ 0 },
};

static const struct branch_rule s390_rules[] = {
	{ "@(j?(g)nop|bp?(r)p)", NULL, BRANCH_KIND_NONE },
	{ "@(brc?(l)|bc?(r))", "@(0,*|*%r0)", BRANCH_KIND_NONE },
	{ "@(bras|jas)?(l)", NULL, BRANCH_KIND_CALL, true },
	{ "ba[sl]?(r)", NULL, BRANCH_KIND_CALL },
	{ "@(j*|br[cx]*|c?(l)?(g)[ri]j*)", NULL, BRANCH_KIND_JUMP, true },
	{ "b*r", "*%r14", BRANCH_KIND_RETURN },
	{ "b*", "*%r0", BRANCH_KIND_NONE },
	{ "b*", NULL, BRANCH_KIND_JUMP },
	{ 0 },
};

static const struct branch_rule riscv_rules[] = {
	{ "?([sm])ret", NULL, BRANCH_KIND_RETURN },
	{ "?(c.)jr", "@(ra|x1)", BRANCH_KIND_RETURN },
	{ "jalr", "@(zero|x0),?( )0\\(@(ra|x1)\\)", BRANCH_KIND_RETURN },
	{ "jalr", "@(zero|x0),*", BRANCH_KIND_JUMP },
	{ "?(c.)jr", NULL, BRANCH_KIND_JUMP },
	{ "?(c.)jalr", NULL, BRANCH_KIND_CALL },
	{ "jal", "@(zero|x0),*", BRANCH_KIND_JUMP, true },
	{ "jal", NULL, BRANCH_KIND_CALL, true },
	{ "?(c.)@(j|b@(eq|ne|lt|le|gt|ge)?([uz]))", NULL, BRANCH_KIND_JUMP, true },
	{ 0 },
};

static const struct family {
	u16 machine;
	const char
		*initials; /* of its branches, which spares the other instructions the patterns */
	const struct branch_rule *rules;
} families[] = {
	{ EM_X86_64, "cijlrsx", x86_rules }, { EM_386, "cijlrsx", x86_rules },
	{ EM_ARM, "abclmpt", arm_rules },    { EM_AARCH64, "bcert", arm64_rules },
	{ EM_PPC64, "b", powerpc_rules },    { EM_PPC, "b", powerpc_rules },
	{ EM_S390, "bcj", s390_rules },      { EM_RISCV, "bcjmrs", riscv_rules },
};

static bool fits(const char *pattern, const char *text)
{
	return !pattern || !fnmatch(pattern, text, FNM_EXTMATCH);
}

static const struct branch_rule *find_rule(const struct arch *arch, const struct decoded *line)
{
	const char *blank = strrchr(line->mnemonic, ' ');
	const char *mnemonic = blank ? blank + 1 : line->mnemonic;

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		const struct family *family = &families[i];

		if (family->machine != arch->elf_machine || !strchr(family->initials, *mnemonic))
			continue;
		for (const struct branch_rule *rule = family->rules; rule->mnemonic; rule++)
			if (fits(rule->mnemonic, mnemonic) && fits(rule->operands, line->operands))
				return rule;
	}
	return NULL;
}

struct decoded_branch branch_of(const struct arch *arch, const struct decoded *line)
{
	const struct branch_rule *rule = line->is_data ? NULL : find_rule(arch, line);
	struct decoded_branch branch = { rule ? rule->kind : BRANCH_KIND_NONE };

	if (!rule || !rule->is_direct)
		return branch;

	const char *comma = strrchr(line->operands, ',');
	const char *operand = comma ? comma + 1 + strspn(comma + 1, " ") : line->operands;

	if (text_to_u64(operand + (*operand == '#'), &branch.target))
		branch.target_operand = operand;
	if (arch->word_size == 4)
		branch.target = (u32)branch.target;
	return branch;
}
