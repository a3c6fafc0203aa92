/* From strokes or a picture to the number that they show, again and again as a pen moves. It
 * belongs to its device's thread. */
#pragma once

#include "digits/writing.h"

/* At most one field is set. */
typedef struct {
    const KlStrokes *strokes;
    const KlWriting *writing;
} KlNumberInput;

typedef struct KlNumberReader KlNumberReader;

/* Borrows @classifier. */
KlNumberReader *kl_number_reader_new(KlClassifier *classifier);
void kl_number_reader_free(KlNumberReader *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlNumberReader, kl_number_reader_free)

/* Reads one input. Strokes that the last call scored are not scored again, so the time to follow a
 * pen does not grow with the number of digits. @cost may be NULL. */
gboolean kl_number_reader_read(KlNumberReader *self, KlNumberInput input, KlNumber *number,
                               KlCost *cost, GError **error);

/* After that, and while its input lasts: makes @place the one that kl_classifier_read_seen() and
 * kl_classifier_read_maps() tell of. It costs nothing if that was the last to be scored. */
gboolean kl_number_reader_focus(KlNumberReader *self, int place, GError **error);
