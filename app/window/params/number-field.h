/* A number to type or step through, however small or large. Emits "edited" with no argument when
 * the user changes it. */
#pragma once

#include "base/param.h"

#include <adwaita.h>

typedef struct {
    KlRange valid;
    double scale; /* from the value to the number shown, such as 100 for a percentage */
    /* The rest is about the number shown. */
    double step;
    int decimals;          /* always shown */
    int more_decimals;     /* shown unless they are zeros */
    gboolean wraps;        /* the two ends mean the same, as for an angle */
    const char *zero_text; /* shown for 0, which an empty field then means too; or NULL */
} KlNumberStyle;

#define KL_TYPE_NUMBER_FIELD (kl_number_field_get_type())
G_DECLARE_FINAL_TYPE(KlNumberField, kl_number_field, KL, NUMBER_FIELD, AdwBin)

/* @name is for screen readers. */
KlNumberField *kl_number_field_new(const KlNumberStyle *style, const char *name);

double kl_number_field_get_value(KlNumberField *self);
void kl_number_field_set_value(KlNumberField *self, double value);

/* The valid value nearest to @value that needs no more than the decimals that are always shown. */
double kl_number_field_round(KlNumberField *self, double value);
