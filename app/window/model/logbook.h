/* What each script in the picture told of its last run: a frame that takes a filter's result from
 * the cache tells nothing of it. Emits "changed". */
#pragma once

#include "window/model/photo.h"

#define KL_TYPE_LOGBOOK (kl_logbook_get_type())
G_DECLARE_FINAL_TYPE(KlLogbook, kl_logbook, KL, LOGBOOK, GObject)

KlLogbook *kl_logbook_new(KlPhoto *photo);

/* The kernels and the remarks of any version of @filter, which may be NULL; or NULL. */
const KlJournal *kl_logbook_find(KlLogbook *self, const KlFilter *filter);
const KlRemarks *kl_logbook_remarks(KlLogbook *self, const KlFilter *filter);

/* Of the tensor that was shown last, if it has this @name; or NULL. */
const KlTensorFacts *kl_logbook_tensor(KlLogbook *self, const char *name);
