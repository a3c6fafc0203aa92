/* The filters that come with Kernlens. */
#pragma once

#include "filter/filter.h"

/* The built-in and the bundled filters, in the order shown. Ends with NULL. */
const KlFilter *const *kl_filters(void);

/* One of those. Fails with KL_ERROR_USAGE, and lists the ids. */
const KlFilter *kl_filter_find(const char *id, GError **error);
