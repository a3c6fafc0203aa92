/* Loading a picture's file for a filter that draws it at some size. It is loaded at up to twice
 * that size, so that a drag seldom decodes it again, and a pixel never needs more than a few of its
 * own. */
#pragma once

#include "builtins/backends.h"
#include "image/image.h"

/* A file that is wrong gets a size all the same, and fails when it is decoded. */
KlSize kl_picture_measure(const KlData *file);

/* The value for a plan's loader: @file, and the size to load it at if it is @shown so large. */
KlValue kl_picture_fitted(KlData *file, KlPoint shown);

/* The plan of a loader whose first value is that. */
void kl_picture_plan_loading(const KlJob *job, KlFilterPlan *plan);

/* In 16 bits, with its own profile. An error names the file. */
KlImage *kl_picture_load(KlValue fitted, GError **error);

/* From all of @from to a new image. */
KlImage *kl_filter_run_on_host(const KlFilter *filter, const KlValue *values, const KlImage *from,
                               GError **error);
