#include "cli/classify-report.h"

#include "cli/cli.h"

#include <glib/gi18n.h>

static const KlClassifyItem *item_at(const KlClassifyReport *self, guint index)
{
    return &g_array_index(self->inputs->items, KlClassifyItem, index);
}

/* An image of an IDX file is one digit, whatever the model thinks of it. */
static void read_item(const KlClassifyReport *self, guint index, KlNumber *number)
{
    const KlClassifyItem *item = item_at(self, index);
    const KlPrediction *predictions = self->predictions + item->first_candidate;

    number->count = predictions->digit != KL_NO_DIGIT;
    number->newest = 0;
    number->places[0] = (KlDigitPlace){ *predictions, { 0, 0, KL_DIGIT_SIDE, KL_DIGIT_SIDE } };
    if (item->writing)
        kl_writing_read(item->writing, predictions, number, NULL);
}

/* Returns how many inputs have a label. */
static int count_right(const KlClassifyReport *self, int *right)
{
    int labelled = 0;

    *right = 0;
    for (guint i = 0; i < self->inputs->items->len; i++) {
        const char *label = item_at(self, i)->label;
        KlNumber number;

        if (!label)
            continue;
        read_item(self, i, &number);

        g_autofree char *text = kl_number_text(&number);

        labelled++;
        *right += g_strcmp0(label, text) == 0;
    }
    return labelled;
}

static void add_answer(JsonBuilder *json, int digit, const float *scores)
{
    if (digit == KL_NO_DIGIT)
        json_builder_add_null_value(json_builder_set_member_name(json, "digit"));
    else
        kl_json_add_int(json, "digit", digit);
    json_builder_begin_array(json_builder_set_member_name(json, "scores"));
    for (int d = 0; d < KL_N_DIGITS; d++)
        json_builder_add_double_value(json, scores[d]);
    json_builder_end_array(json);
}

static void add_place(JsonBuilder *json, const KlDigitPlace *place)
{
    json_builder_begin_object(json);
    add_answer(json, place->prediction.digit, place->prediction.scores);
    json_builder_begin_array(json_builder_set_member_name(json, "box"));
    json_builder_add_double_value(json, place->box.x);
    json_builder_add_double_value(json, place->box.y);
    json_builder_add_double_value(json, place->box.width);
    json_builder_add_double_value(json, place->box.height);
    json_builder_end_object(json_builder_end_array(json));
}

static void add_result(JsonBuilder *json, const KlNumber *number, const char *name)
{
    const KlPrediction *newest = &number->places[number->newest].prediction;
    g_autofree char *text = kl_number_text(number);

    json_builder_begin_object(json);
    if (name)
        kl_json_add_string(json, "file", name);
    add_answer(json, number->count == 1 ? newest->digit : KL_NO_DIGIT, newest->scores);
    if (text)
        kl_json_add_string(json, "text", text);
    else
        json_builder_add_null_value(json_builder_set_member_name(json, "text"));
    json_builder_begin_array(json_builder_set_member_name(json, "digits"));
    for (int i = 0; i < number->count; i++)
        add_place(json, &number->places[i]);
    json_builder_end_object(json_builder_end_array(json));
}

void kl_classify_report_print_json(const KlClassifyReport *self)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());
    int right = 0;
    int labelled = count_right(self, &right);

    json_builder_begin_array(json_builder_set_member_name(json, "results"));
    for (guint i = 0; i < self->inputs->items->len; i++) {
        KlNumber number;

        read_item(self, i, &number);
        add_result(json, &number, item_at(self, i)->name);
    }
    json_builder_end_array(json);
    if (labelled > 0)
        kl_json_add_number(json, "accuracy", (double)right / labelled);
    kl_json_add_number(json, "median_us", self->median_us);
    kl_json_add_number(json, "batch_ms", self->batch_ms);
    kl_json_add_string(json, "backend", self->backend);
    kl_cli_print_json(json_builder_end_object(json));
}

/* Such as "17 (99.8%)", with the product of the digits' scores; or "1?4", around what is none. */
static char *describe(const KlNumber *number)
{
    char text[KL_MAX_PLACES + 1] = "";
    double chance = 1;
    int digits = 0;

    for (int i = 0; i < number->count; i++) {
        const KlPrediction *prediction = &number->places[i].prediction;

        text[i] = kl_digit_symbol(prediction->digit);
        if (prediction->digit == KL_NO_DIGIT)
            continue;
        chance *= prediction->scores[prediction->digit];
        digits++;
    }
    if (digits == 0)
        return g_strdup(number->count == 0 ? _("blank") : _("not a digit"));
    if (digits < number->count)
        return g_strdup_printf(_("not a number (%s)"), text);
    return g_strdup_printf("%s (%.1f%%)", text, 100 * chance);
}

void kl_classify_report_print(const KlClassifyReport *self)
{
    int right = 0;
    int labelled = count_right(self, &right);

    for (guint i = 0; i < self->inputs->items->len; i++) {
        KlNumber number;

        read_item(self, i, &number);

        g_autofree char *ordinal = g_strdup_printf("%u", i + 1);
        g_autofree char *answer = describe(&number);

        g_print("%s: %s\n", item_at(self, i)->name ? item_at(self, i)->name : ordinal, answer);
    }
    if (labelled > 0)
        g_print(_("Accuracy: %.2f%% (%d of %d)\n"), 100.0 * right / labelled, right, labelled);
}
