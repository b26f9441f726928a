/* From a JVM's Method objects to names, files and lines. */
#pragma once

#include "base/map.h"
#include "runtimes/hotspot/jvm.h"

struct java_method {
	struct sighting sighting;
	const char *name;       /* such as "java.util.HashMap.get" */
	const char *file;       /* such as "java/util/HashMap.java"; "" if the class has none */
	u64 const_method, pool; /* the addresses of its ConstMethod and ConstantPool */
	u64 pool_cache;         /* which each of its interpreted frames points at */
	u64 bytecode;           /* its address */
	u32 bytecode_size;      /* 0 for a native method */
	u16 name_index;
	bool is_lasting;   /* its class is never unloaded */
	bool is_confirmed; /* by a second look. The first may be at what an unloaded class has left.
			    */
	struct bytes line_table;
};

/* A zeroed one is empty. */
struct java_methods {
	struct map by_address;
	struct arena arena;
};

void java_methods_free(struct java_methods *methods);

/* The method that was at `address` when the sample was taken. NULL if that is not known. */
const struct java_method *java_methods_find(struct java_methods *methods, struct jvm *jvm,
					    u64 address);

#define ANY_BYTECODE UINT32_MAX

/* 0 if unknown. For ANY_BYTECODE, it is known if the whole method is on one line. */
u32 java_method_line(const struct java_method *method, const struct jvm *jvm, u32 bytecode_index);
