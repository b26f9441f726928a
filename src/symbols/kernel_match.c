#include "symbols/kernel_match.h"

#include "symbols/elf_symbols.h"

#define LARGEST_KERNEL (256 * MIB)

typedef bool address_finder(const void *table, const char *name, u64 *address);

/* A kallsyms or a vmlinux. */
struct kernel_table {
	address_finder *find;
	const void *table;
};

static bool find_in_kallsyms(const void *table, const char *name, u64 *address)
{
	return kallsyms_address(table, name, address);
}

static bool find_in_vmlinux(const void *table, const char *name, u64 *address)
{
	return binary_symbol_value(table, name, address);
}

static bool has_symbol(struct kernel_table table, const char *name)
{
	u64 address;

	return table.find(table.table, name, &address);
}

/* NULL also for a 32-bit recorder on a 64-bit kernel, which may report the wrong architecture. */
static const struct arch *kernel_arch(const struct recorded_kernel *kernel)
{
	if (!kernel->arch || !kernel->arch->kernel_symbol ||
	    (kernel->arch->word_size == 4 && kernel->reference_address > UINT32_MAX))
		return NULL;
	return kernel->arch;
}

static struct error *check_architecture(const struct recorded_kernel *kernel,
					const struct kallsyms *kallsyms)
{
	struct kernel_table table = { find_in_kallsyms, kallsyms };
	const struct arch *own = kernel_arch(kernel);
	size_t digits = kallsyms->address_digits;

	if (own && has_symbol(table, own->kernel_symbol))
		return NULL;
	for (const struct arch *const *other = architectures; own && *other; other++)
		if ((*other)->kernel_symbol && has_symbol(table, (*other)->kernel_symbol))
			return error_new("is of a kernel for %s, but the recording is from %s",
					 (*other)->name, own->name);
	if (own && (digits == 8 || digits == 16) && digits != 2 * (size_t)kernel->arch->word_size)
		return error_new("has %zu-bit addresses, but the recording is from %s", 4 * digits,
				 own->name);
	return NULL;
}

static struct error *find_slide(const struct recorded_kernel *kernel, struct kernel_table table,
				u64 *slide)
{
	u64 address;

	*slide = 0;
	if (!kernel->reference || !kernel->reference_address)
		return NULL;
	if (!table.find(table.table, kernel->reference, &address))
		return error_new("lacks the symbol %s, which the recorded kernel has",
				 kernel->reference);
	*slide = kernel->reference_address - address;
	return NULL;
}

static struct error *check_slide(const struct recorded_kernel *kernel, u64 slide)
{
	const struct arch *own = kernel_arch(kernel);
	u64 unit = own ? own->kaslr_unit : SMALLEST_PAGE;

	if (unit ? slide % unit == 0 : !slide)
		return NULL;
	return error_new("is of another kernel: it has %s at %#" PRIx64
			 ", from where KASLR cannot move it to the recorded %#" PRIx64,
			 kernel->reference, kernel->reference_address - slide,
			 kernel->reference_address);
}

/*
 * Recorders end the mapping at one of these symbols. If they find none, they stretch it to the next
 * module or to the end of memory, which says nothing.
 */
static struct error *check_size(const struct recorded_kernel *kernel, struct kernel_table table,
				u64 slide)
{
	static const char *const ends[] = { "_etext", "_edata", "_end" };
	u64 size = kernel->end - kernel->reference_address, end = kernel->end - slide, highest = 0;

	if (!kernel->reference_address || !size || size > LARGEST_KERNEL)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		u64 address;

		if (!table.find(table.table, ends[i], &address))
			continue;
		if (address == end)
			return NULL;
		highest = MAX(highest, address);
	}

	bool may_be_stretched =
		end > highest && (end % SMALLEST_PAGE == 0 || (end + 1) % SMALLEST_PAGE == 0);

	if (!highest || may_be_stretched)
		return NULL;
	return error_new("is of another kernel: the recorded one ends %#" PRIx64
			 " bytes after %s, and this one does not",
			 size, kernel->reference);
}

static struct error *match(const struct recorded_kernel *kernel, struct kernel_table table,
			   bool is_same_build, u64 *slide)
{
	TRY(find_slide(kernel, table, slide));
	if (is_same_build)
		return NULL;
	TRY(check_slide(kernel, *slide));
	return check_size(kernel, table, *slide);
}

struct error *match_kallsyms(const struct recorded_kernel *kernel, const struct kallsyms *kallsyms,
			     bool is_same_build, u64 *slide)
{
	struct recorded_kernel narrow = *kernel;

	if (kernel->is_guest && kernel->arch && kernel->arch->compat &&
	    kallsyms->address_digits == 8) {
		narrow.arch = kernel->arch->compat;
		kernel = &narrow;
	}
	if (!is_same_build)
		TRY(check_architecture(kernel, kallsyms));
	return match(kernel, (struct kernel_table){ find_in_kallsyms, kallsyms }, is_same_build,
		     slide);
}

struct error *match_vmlinux(const struct recorded_kernel *kernel, const struct binary *vmlinux,
			    bool is_same_build, u64 *slide)
{
	static const char *const kaslr_symbols[] = { "kaslr_get_random_long", "kaslr_init" };
	struct kernel_table table = { find_in_vmlinux, vmlinux };

	for (size_t i = 0; !kernel->reference_address && i < ARRAY_SIZE(kaslr_symbols); i++)
		if (has_symbol(table, kaslr_symbols[i]))
			return error_new(
				"is loaded at a random address, which the recording does not hold");
	return match(kernel, table, is_same_build, slide);
}
