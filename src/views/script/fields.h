/* The fields that script can print. */
#pragma once

#include "views/script/field.h"

/* In the order of printing. The last has no name. */
extern const struct script_field script_fields[];
