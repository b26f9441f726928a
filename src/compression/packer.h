/* Makes the one zstd stream that runs through all compressed records of a file. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define HIGHEST_COMPRESSION_LEVEL 22

struct packer;

struct error *packer_new(unsigned level, struct packer **packer);
/* Appends as much as a reader needs to get all of `input` back. */
struct error *packer_run(struct packer *packer, struct bytes input, struct buffer *out);
void packer_free(struct packer *packer);
