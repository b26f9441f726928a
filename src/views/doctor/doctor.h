/* A diagnosis, and a machine's preflight checks, for people and as JSON. */
#pragma once

#include "views/doctor/diagnosis.h"
#include "views/doctor/preflight.h"

/* Without `all_paths`, the paths tried are shown only for files that harm some sample. */
void diagnosis_print(const struct diagnosis *diagnosis, bool all_paths, struct buffer *out);
void diagnosis_print_json(const struct diagnosis *diagnosis, struct buffer *out);

void preflight_print(const struct preflight *preflight, struct buffer *out);
void preflight_print_json(const struct preflight *preflight, struct buffer *out);
