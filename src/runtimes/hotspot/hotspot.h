/* The stack source for HotSpot, the JVM of OpenJDK. */
#pragma once

#include "runtimes/stack_source.h"

extern const struct stack_source hotspot_source;
