/*
 * BUILT_WITH(feature) is a constant, so a call behind it need not be linked. The full build has
 * every feature, and a board's has those that FEATURES names in mk/features.mk.
 */
#pragma once

#ifdef AFAR_BOARD
#include <board_features.h>
#define BUILT_WITH(feature) WITH_##feature
#define IS_BOARD_BUILD 1
#else
#define BUILT_WITH(feature) 1
#define IS_BOARD_BUILD 0
#endif
