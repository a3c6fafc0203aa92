/* Filters that follow each other and have formulas can run as one kernel, with no image between
 * them. That has to be compiled first, so it is only done where it pays. */
#pragma once

#include "filter/filter.h"

typedef struct {
    const KlFilter *filter;
    const KlMfgProgram *formula; /* of its plan */
} KlFusedPart;

/* The filter that does what the @count @parts do, from the format of @job to @format; or NULL, if
 * they had better run one by one. Its values are those of their formulas in turn. The job's device
 * owns it, until the next call. A job that is @live never waits for the compiler. */
const KlFilter *kl_fusion_get(const KlJob *job, const KlFusedPart *parts, int count,
                              KlFormat format, gboolean live);
