/* What the steps get: it keeps a histogram of the input of each step that has a curve, and a small
 * picture of each step's masks; and it sets colours from the picture. Emits "changed" when one of
 * those that it keeps does. */
#pragma once

#include "window/model/photo.h"

#define KL_TYPE_PROBES (kl_probes_get_type())
G_DECLARE_FINAL_TYPE(KlProbes, kl_probes, KL, PROBES, GObject)

/* Borrows all three. */
KlProbes *kl_probes_new(KlDocument *document, KlPreviewPlan *plan, KlPhoto *photo);

/* The last that is known for step @index, or NULL. */
const KlProbe *kl_probes_histogram(KlProbes *self, guint index);
const KlProbe *kl_probes_mask(KlProbes *self, guint index);

/* Soon, gives the colour or the tones that @use names those at @point of its step's input. */
void kl_probes_pick(KlProbes *self, KlToolUse use, KlPoint point);
