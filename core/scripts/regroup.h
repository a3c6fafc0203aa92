/* An OpenCL kernel that requires one size of work-group often has that from a #define, which also
 * sizes its local memory. Only a copy of its text can then try another. */
#pragma once

#include "scripts/script.h"

/* @text with the numbers of the #defines that a reqd_work_group_size names changed to give @group,
 * or as many items in one row for a size of N, 1, 1. NULL if none would change. Free with g_free().
 */
char *kl_opencl_text_with_group(const char *text, KlSize group);

/* A new reference: to a filter that is compiled from such a text, or else to @filter itself. */
const KlFilter *kl_filter_with_group(const KlFilter *filter, KlSize group, GError **error);
