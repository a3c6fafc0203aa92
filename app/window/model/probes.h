/* What the pixels are: it keeps a histogram of the result, and of the input of each step that has a
 * curve; a small picture of each step's masks; and the values under the pointer. It also sets
 * colours from the picture, and has unsettled values found. Emits "result" and "reading" when those
 * change, and "changed" when what it keeps for a step does. */
#pragma once

#include "window/model/photo.h"

#define KL_TYPE_PROBES (kl_probes_get_type())
G_DECLARE_FINAL_TYPE(KlProbes, kl_probes, KL, PROBES, GObject)

/* Borrows all three. */
KlProbes *kl_probes_new(KlDocument *document, KlPreviewPlan *plan, KlPhoto *photo);

/* The last that is known for step @index, or NULL. */
const KlProbe *kl_probes_histogram(KlProbes *self, guint index);
const KlProbe *kl_probes_mask(KlProbes *self, guint index);

/* The histogram of the document's whole result is only kept while it is @wanted. It follows a drag
 * roughly, and becomes finer at rest. NULL while none is known. */
void kl_probes_want_result(KlProbes *self, gboolean wanted);
const KlProbe *kl_probes_result(KlProbes *self);

/* The pointer is at @point of the picture, from 0 to 1; or with NULL, elsewhere. The reading is
 * the last that is known since it came, or NULL. */
void kl_probes_set_pointer(KlProbes *self, const KlPoint *point);
const KlReading *kl_probes_reading(KlProbes *self);

/* Soon, gives the colour or the tones that @use names those at @point of its step's input. */
void kl_probes_pick(KlProbes *self, KlToolUse use, KlPoint point);
