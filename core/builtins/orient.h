/* Where rotate and flip move things, for those who must follow. */
#pragma once

#include "filter/filter.h"
#include "image/orientation.h"

/* All FALSE for any other @filter. */
KlOrientation kl_filter_orientation(const KlFilter *filter, const double *values);
