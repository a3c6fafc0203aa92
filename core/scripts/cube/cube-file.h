/* .cube files: Adobe's form, and Resolve's additions to it. docs/filters.md has the rules. */
#pragma once

#include "scripts/source.h"

#define KL_MAX_CUBE_BYTES (128 << 20)
#define KL_MAX_CUBE_CURVE_SIZE 65536
#define KL_MAX_CUBE_GRID_SIZE 256

/* The one file of such a source: a KlCube and its colours. */
#define KL_CUBE_TABLE_FILE "table"

/* Fails with KL_ERROR_FILE. An error names the line, but not the file. */
KlFilterSource *kl_cube_source_new(const char *path, GBytes *bytes, GError **error);
