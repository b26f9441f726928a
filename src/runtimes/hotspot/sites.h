/* The site that stands for each kind of a JVM's frames. Each is 0 if a name is not known. */
#pragma once

#include "runtimes/hotspot/blob.h"
#include "runtimes/hotspot/methods.h"

u64 interpreted_site(const struct jvm *jvm, const struct java_method *method, u32 bytecode_index);
u64 compiled_site(struct code_blob *blob, struct java_methods *methods, struct jvm *jvm,
		  u64 address, bool is_return);
/* Named as the JVM names the blob. */
u64 stub_site(const struct code_blob *blob, const struct jvm *jvm);
