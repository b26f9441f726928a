/* How each architecture's kvm:kvm_exit tells why a guest stopped. */
#pragma once

#include "base/types.h"

struct kvm_exit_layout {
	/* Together they decide the reason, and they tell the layouts apart. The second may be
	 * absent. */
	const char *fields[2];
	/* The reason's name within what the kernel's format prints; no bytes if it is not there. */
	struct bytes (*reason_in)(const char *printed);
	const char *const *idle_reasons; /* the guest waits for an interrupt; ends with NULL */
};

/* Ends with a zeroed one. */
extern const struct kvm_exit_layout kvm_exit_layouts[];
