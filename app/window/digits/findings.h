/* The model of the Digits page: what was read, and which of it the user looks at. Emits "changed"
 * for any of that, and "place-wanted" when the scores must be asked for again. */
#pragma once

#include "engine/client/recognizer.h"

#define KL_TYPE_FINDINGS (kl_findings_get_type())
G_DECLARE_FINAL_TYPE(KlFindings, kl_findings, KL, FINDINGS, GObject)

/* With no @recognition, it is a blank. */
void kl_findings_set(KlFindings *self, const KlRecognition *recognition);
const KlNumber *kl_findings_get_number(KlFindings *self);

/* The place that the bars and the pictures are of, and the network's input there. Both are NULL for
 * a blank. */
const KlDigitPlace *kl_findings_get_place(KlFindings *self);
const KlDigitLevels *kl_findings_get_seen(KlFindings *self);

/* It is shown once it has been scored. One that does not exist is ignored. */
void kl_findings_choose_place(KlFindings *self, int place);

/* Chooses the place before the last chosen or shown, for a @direction of -1, or the one after. */
void kl_findings_step_place(KlFindings *self, int direction);

/* The place to ask for: the chosen one, or KL_NEWEST_PLACE. */
int kl_findings_get_wanted_place(KlFindings *self);

/* The digit that the heat map is about: the chosen one, or that with the best score; for a blank,
 * KL_NO_DIGIT. */
int kl_findings_get_digit(KlFindings *self);
void kl_findings_choose_digit(KlFindings *self, int digit);

/* For another drawing. */
void kl_findings_forget_choices(KlFindings *self);

/* Copies @heat, which may be NULL. It lasts until the network sees something else. */
void kl_findings_set_heat(KlFindings *self, const KlHeat *heat);

/* The KL_DIGIT_PIXELS values of that digit, or NULL. */
const float *kl_findings_get_heat(KlFindings *self);

/* Such as "Prediction: 17", for screen readers. Free with g_free(). */
char *kl_findings_describe(KlFindings *self);
