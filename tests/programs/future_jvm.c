/* Describes itself as HotSpot 99 does, and spins in generated code. For x86-64. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

struct field {
	const char *owner, *name, *type;
	int32_t is_static;
	uint64_t offset;
	const void *address;
};

static const int version = 99;
static const struct field fields[] = {
	{ "Abstract_VM_Version", "_vm_major_version", "int", 1, 0, &version },
	{ NULL },
};

const struct field *gHotSpotVMStructs = fields;
uint64_t gHotSpotVMStructEntryArrayStride = sizeof(struct field);
uint64_t gHotSpotVMStructEntryTypeNameOffset = offsetof(struct field, owner);
uint64_t gHotSpotVMStructEntryFieldNameOffset = offsetof(struct field, name);
uint64_t gHotSpotVMStructEntryTypeStringOffset = offsetof(struct field, type);
uint64_t gHotSpotVMStructEntryIsStaticOffset = offsetof(struct field, is_static);
uint64_t gHotSpotVMStructEntryOffsetOffset = offsetof(struct field, offset);
uint64_t gHotSpotVMStructEntryAddressOffset = offsetof(struct field, address);

int main(void)
{
	static const char spin[] = "\xeb\xfe"; /* 1: jmp 1b */
	void *code = mmap(NULL, sizeof(spin), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, spin, sizeof(spin));
	((void (*)(void))code)();
}
