#include "window/digits/findings.h"

#include "window/model/object.h"

#include <glib/gi18n.h>

struct _KlFindings {
    GObject parent;
    KlNumber number;
    int shown;
    KlDigitLevels seen;
    KlHeat *heat;
    int chosen_place, chosen_digit;
};

G_DEFINE_FINAL_TYPE(KlFindings, kl_findings, G_TYPE_OBJECT)

static guint changed_signal, place_wanted_signal;

void kl_findings_set(KlFindings *self, const KlRecognition *recognition)
{
    if (!recognition || memcmp(&self->seen, recognition->seen, sizeof self->seen) != 0)
        g_clear_pointer(&self->heat, g_free);
    self->number.count = 0;
    if (recognition) {
        self->number = recognition->number;
        self->shown = recognition->shown;
        memcpy(&self->seen, recognition->seen, sizeof self->seen);
    }
    g_signal_emit(self, changed_signal, 0);
}

const KlNumber *kl_findings_get_number(KlFindings *self)
{
    return &self->number;
}

const KlDigitPlace *kl_findings_get_place(KlFindings *self)
{
    return self->number.count > 0 ? &self->number.places[self->shown] : NULL;
}

const KlDigitLevels *kl_findings_get_seen(KlFindings *self)
{
    return self->number.count > 0 ? &self->seen : NULL;
}

void kl_findings_choose_place(KlFindings *self, int place)
{
    if (place < 0 || place >= self->number.count)
        return;
    self->chosen_place = place;
    self->chosen_digit = KL_NO_DIGIT;
    g_signal_emit(self, place_wanted_signal, 0);
}

void kl_findings_step_place(KlFindings *self, int direction)
{
    int from = self->chosen_place == KL_NEWEST_PLACE ? self->shown : self->chosen_place;

    kl_findings_choose_place(self, from + direction);
}

int kl_findings_get_wanted_place(KlFindings *self)
{
    return self->chosen_place;
}

int kl_findings_get_digit(KlFindings *self)
{
    const KlDigitPlace *place = kl_findings_get_place(self);
    int best = 0;

    if (!place)
        return KL_NO_DIGIT;
    for (int d = 1; d < KL_N_DIGITS; d++) {
        if (place->prediction.scores[d] > place->prediction.scores[best])
            best = d;
    }
    return self->chosen_digit == KL_NO_DIGIT ? best : self->chosen_digit;
}

void kl_findings_choose_digit(KlFindings *self, int digit)
{
    self->chosen_digit = digit;
    g_signal_emit(self, changed_signal, 0);
}

void kl_findings_forget_choices(KlFindings *self)
{
    self->chosen_place = KL_NEWEST_PLACE;
    self->chosen_digit = KL_NO_DIGIT;
}

void kl_findings_set_heat(KlFindings *self, const KlHeat *heat)
{
    g_free(self->heat);
    self->heat = g_memdup2(heat, sizeof *heat);
    g_signal_emit(self, changed_signal, 0);
}

const float *kl_findings_get_heat(KlFindings *self)
{
    int digit = kl_findings_get_digit(self);

    return self->heat && digit != KL_NO_DIGIT ? self->heat->values[digit] : NULL;
}

char *kl_findings_describe(KlFindings *self)
{
    if (self->number.count == 0)
        return g_strdup(_("No prediction"));

    g_autofree char *text = kl_number_text(&self->number);
    g_autoptr(GString) places = g_string_new(NULL);

    for (int i = 0; !text && i < self->number.count; i++) {
        int digit = self->number.places[i].prediction.digit;

        g_string_append(places, i > 0 ? ", " : "");
        if (digit == KL_NO_DIGIT)
            g_string_append(places, _("Not a digit"));
        else
            g_string_append_printf(places, "%d", digit);
    }
    return g_strdup_printf(_("Prediction: %s"), text ? text : places->str);
}

static void kl_findings_finalize(GObject *object)
{
    g_free(KL_FINDINGS(object)->heat);
    G_OBJECT_CLASS(kl_findings_parent_class)->finalize(object);
}

static void kl_findings_class_init(KlFindingsClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_findings_finalize;
    changed_signal = kl_signal_new(KL_TYPE_FINDINGS, "changed", G_TYPE_NONE);
    place_wanted_signal = kl_signal_new(KL_TYPE_FINDINGS, "place-wanted", G_TYPE_NONE);
}

static void kl_findings_init(KlFindings *self)
{
    kl_findings_forget_choices(self);
}
