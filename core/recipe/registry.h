/* The filters that come with Kernlens. */
#pragma once

#include "filter/filter.h"

/* The built-in and the bundled filters, in the order shown. Ends with NULL. */
const KlFilter *const *kl_filters(void);

/* One of those. Fails with KL_ERROR_USAGE, and lists the ids. */
const KlFilter *kl_filter_find(const char *id, GError **error);

/* The kinds of mask, in the order shown. Ends with NULL. */
const KlFilter *const *kl_masks(void);

/* One of those, or NULL. */
const KlFilter *kl_mask_find(const char *id);

/* The filter of data/filters that has exactly this @id, whether or not it is in a list. */
const KlFilter *kl_filter_bundled(const char *id);
