/* Heat maps, of a model so plain that they can be worked out by hand. */
#include "digits/heat.h"
#include "nn-support.h"

#include <math.h>

enum {
    LEFT_DOT = 14 * KL_DIGIT_SIDE + 6,
    RIGHT_DOT = 14 * KL_DIGIT_SIDE + 20,
};

/* Each pixel of ink on the left adds 10 to the logit of 3, and each on the right 2 to that of 8. */
static KlClassifier *plain_classifier(KlDevice *device, const char *batch)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    g_string_printf(text, "in x [%s,784]; floats w [", batch);
    for (int i = 0; i < KL_DIGIT_PIXELS * KL_N_DIGITS; i++) {
        gboolean is_left = i / KL_N_DIGITS % KL_DIGIT_SIDE < KL_DIGIT_SIDE / 2;
        int digit = i % KL_N_DIGITS;

        g_string_append_printf(text, "%s%d", i > 0 ? "," : "",
                               is_left ? 10 * (digit == 3) : 2 * (digit == 8));
    }
    g_string_append(text, "] [784,10]; y = MatMul x w; out y");

    g_autoptr(KlModel) model = test_model(text->str);
    KlClassifier *classifier = kl_classifier_new(model, KL_RANGE_UNIT, device, &error);

    g_assert_no_error(error);
    return classifier;
}

/* Of four pixels. */
static void add_dot(KlDigitLevels *image, int corner)
{
    memset(&image->values[corner], 255, 2);
    memset(&image->values[corner + KL_DIGIT_SIDE], 255, 2);
}

static KlHeat *measure(KlClassifier *classifier, const KlDigitLevels *image, int batch)
{
    g_autoptr(GError) error = NULL;
    KlHeat *heat = g_new(KlHeat, 1);

    kl_heat_measure(classifier, image, batch, heat, NULL, &error);
    g_assert_no_error(error);
    return heat;
}

/* The logits are 40 and 8, so the score of 3 is 1 to a float, with the right dot or without. */
static void test_two_dots(const TestBackend *backend, const void *data)
{
    static const int batches[] = { 1, 2, KL_HEAT_MAX_IMAGES };
    g_autoptr(KlClassifier) classifier = plain_classifier(test_device(backend), data);
    KlDigitLevels image = { 0 };

    add_dot(&image, LEFT_DOT);
    add_dot(&image, RIGHT_DOT);
    for (guint i = 0; i < G_N_ELEMENTS(batches); i++) {
        g_autofree KlHeat *heat = measure(classifier, &image, batches[i]);

        g_assert_cmpfloat_with_epsilon(heat->values[3][LEFT_DOT], 40, 1e-3);
        g_assert_cmpfloat_with_epsilon(heat->values[3][RIGHT_DOT], log(9 / (exp(8) + 8)), 1e-3);
        g_assert_cmpfloat_with_epsilon(heat->values[8][LEFT_DOT], log(9) - 40, 1e-3);
        g_assert_cmpfloat_with_epsilon(heat->values[8][RIGHT_DOT], 8, 1e-3);
        g_assert_cmpfloat(heat->values[3][(LEFT_DOT + RIGHT_DOT) / 2], ==, 0);
    }
}

/* A lone dot leaves a blank, where no digit is likelier than another. A page full of ink takes the
 * most images, and has scores of 0. */
static void test_least_and_most_ink(void)
{
    g_autoptr(KlClassifier) classifier = plain_classifier(test_reference(), "?");
    KlDigitLevels image = { 0 };

    add_dot(&image, RIGHT_DOT);

    g_autofree KlHeat *of_dot = measure(classifier, &image, 4);

    g_assert_cmpfloat_with_epsilon(of_dot->values[8][RIGHT_DOT], 8, 1e-3);
    memset(&image, 255, sizeof image);

    g_autofree KlHeat *of_page = measure(classifier, &image, 4);

    for (int d = 0; d < KL_N_DIGITS; d++) {
        for (int p = 0; p < KL_DIGIT_PIXELS; p++)
            g_assert_true(isfinite(of_page->values[d][p]));
    }
}

static void test_cancel(void)
{
    g_autoptr(KlClassifier) classifier = plain_classifier(test_reference(), "?");
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    g_autofree KlHeat *heat = g_new(KlHeat, 1);

    g_cancellable_cancel(cancel);
    g_assert_false(kl_heat_measure(classifier, &(KlDigitLevels){ 0 }, 4, heat, cancel, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("two-dots", "free-batch", TRUE, test_two_dots, "?");
    test_add_for_backends("two-dots", "fixed-batch", TRUE, test_two_dots, "3");
    g_test_add_func("/least-and-most-ink", test_least_and_most_ink);
    g_test_add_func("/cancel", test_cancel);
    return g_test_run();
}
