/* A diagnosis, and a machine's readiness, for people and as JSON. */
#pragma once

#include "analysis/diagnosis.h"
#include "capture/readiness.h"

/* Without `all_paths`, the paths tried are shown only for files that harm some sample. */
void diagnosis_print(const struct diagnosis *diagnosis, bool all_paths, struct buffer *out);
void diagnosis_print_json(const struct diagnosis *diagnosis, struct buffer *out);

void readiness_print(const struct readiness *readiness, struct buffer *out);
void readiness_print_json(const struct readiness *readiness, struct buffer *out);
