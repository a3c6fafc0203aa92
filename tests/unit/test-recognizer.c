/* The client of the helper that reads digits, against the real helper process. */
#include "engine-support.h"
#include "engine/client/recognizer.h"

static const KlBackend cpu = { KL_BACKEND_CPU };

/* All that a recognizer has reported. */
typedef struct {
    KlRecognition last; /* without what it points to */
    KlDigitLevels seen;
    int recognitions, heat_maps, opens, notices, refused_models;
} Reader;

static void on_failed(const GError *error, void *data)
{
    g_assert_no_error(error);
}

static void on_notice(const char *text, void *data)
{
    ((Reader *)data)->notices++;
}

static void on_recognized(const KlRecognition *recognition, void *data)
{
    const KlLayerMaps *first = &recognition->layers[0];
    const KlDigitPlace *place = &recognition->number.places[0];
    float total = 0;

    for (int d = 0; d < KL_N_DIGITS; d++)
        total += place->prediction.scores[d];
    g_assert_cmpfloat_with_epsilon(total, 1, 1e-3);
    g_assert_cmpint(place->prediction.digit, ==, 1);
    /* The picture is shown at half its size. */
    g_assert_cmpfloat_with_epsilon(place->box.x + place->box.width / 2, 512, 8);
    g_assert_cmpfloat_with_epsilon(place->box.height, 200, 12);
    g_assert_cmpint(recognition->seen[0], ==, 0);
    g_assert_cmpint(recognition->seen[KL_DIGIT_PIXELS / 2 + KL_DIGIT_SIDE / 2], >, 128);
    g_assert_cmpint(recognition->n_layers, >, 0);
    g_assert_nonnull(
        memchr(first->values, 255, kl_rect_pixels(kl_rect_of(first->size)) * first->channels));
    ((Reader *)data)->recognitions++;
}

static void on_model_loaded(const GError *error, void *data)
{
    g_assert_nonnull(error);
    ((Reader *)data)->refused_models++;
}

static void on_picture_opened(KlSharedMemory *picture, KlSize size, GBytes *pixels,
                              const GError *error, void *data)
{
    g_assert_no_error(error);
    g_assert_cmpuint(g_bytes_get_size(pixels), ==, kl_rect_pixels(kl_rect_of(size)) * 4);
    ((Reader *)data)->opens++;
}

static KlSharedMemory *share_picture_of_one(void)
{
    g_autoptr(KlImage) image = kl_image_new(2048, 600, KL_FORMAT_OPAQUE8, NULL);
    guint32 *pixels = (void *)image->pixels.data;

    for (int i = 0; i < 2048 * 600; i++) {
        gboolean inked = ABS(i % 2048 - 1024) < 25 && ABS(i / 2048 - 300) < 200;

        pixels[i] = GUINT32_TO_LE(inked ? 0xff000000 : 0xffffffff);
    }
    return test_share_image(image);
}

/* A file that is no model leaves the last one in use, also in the helper after a crash. */
static void test_picture_outlives_faults(void)
{
    static const KlRecognizerCallbacks callbacks = { on_recognized, on_failed, on_model_loaded,
                                                     on_picture_opened, on_notice };
    Reader reader = { 0 };
    g_autoptr(KlRecognizer) recognizer = kl_recognizer_new(cpu, &callbacks, &reader);
    g_autoptr(KlSharedMemory) picture = share_picture_of_one();
    g_autoptr(KlStrokes) strokes = kl_strokes_new();

    kl_recognizer_set_model(recognizer, &(KlModelSource){ picture });
    kl_recognizer_request(recognizer,
                          &(KlRecognitionRequest){ strokes, picture, .with_maps = TRUE });
    WAIT_UNTIL(reader.recognitions == 1);
    g_assert_cmpint(reader.refused_models, ==, 1);
    g_assert_null(kl_recognizer_model(recognizer)->file);

    test_kill_helpers();
    WAIT_UNTIL(reader.recognitions == 2 && reader.notices == 1);
    g_assert_cmpint(reader.opens, ==, 2);
    g_clear_pointer(&recognizer, kl_recognizer_free);
    test_wait_for_helpers(0);
}

static void on_read(const KlRecognition *recognition, void *data)
{
    Reader *reader = data;

    reader->last = *recognition;
    memcpy(&reader->seen, recognition->seen, sizeof reader->seen);
    reader->recognitions++;
}

/* It must be that of the last recognition, which is of the 7. */
static void on_explained(const KlHeat *heat, void *data)
{
    Reader *reader = data;
    float total = 0;

    for (int p = 0; p < KL_DIGIT_PIXELS; p++) {
        if (reader->seen.values[p] == 255)
            g_assert_cmpfloat(heat->values[7][p], !=, 0);
        total += heat->values[7][p];
    }
    g_assert_cmpfloat(total, >, 0);
    reader->heat_maps++;
}

static void test_number_and_heat(const void *data)
{
    static const KlRecognizerCallbacks callbacks = { on_read, on_failed,
                                                     .explained = on_explained };
    static const KlStrokePoint points[] = {
        { 0, 0, TRUE }, { 70, 0 }, { 25, 100 }, { 130, 0, TRUE }, { 130, 100 }
    };
    Reader reader = { 0 };
    g_autoptr(KlRecognizer) recognizer = kl_recognizer_new(cpu, &callbacks, &reader);
    g_autoptr(KlStrokes) strokes = kl_strokes_new();

    for (guint i = 0; i < G_N_ELEMENTS(points); i++)
        kl_strokes_add(strokes, points[i].x, points[i].y, points[i].starts_stroke);
    kl_recognizer_request(recognizer,
                          &(KlRecognitionRequest){ strokes, .place = 2, .with_heat = TRUE });
    WAIT_UNTIL(reader.recognitions == 1);

    g_autofree char *text = kl_number_text(&reader.last.number);

    g_assert_cmpstr(text, ==, "71");
    g_assert_cmpint(reader.last.shown, ==, 1); /* the newest, as there is no third */

    /* The map of the 1 is now due. Whether it has begun or not, it gives way. */
    if (data) {
        g_usleep(200 * G_TIME_SPAN_MILLISECOND);
        g_main_context_iteration(NULL, FALSE);
    }
    kl_recognizer_request(recognizer,
                          &(KlRecognitionRequest){ strokes, .place = 0, .with_heat = TRUE });
    WAIT_UNTIL(reader.heat_maps == 1);
    g_assert_cmpint(reader.recognitions, ==, 2);
    g_assert_cmpint(reader.last.shown, ==, 0);

    test_kill_helpers();
    WAIT_UNTIL(reader.heat_maps == 2);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/recognizer/picture-outlives-faults", test_picture_outlives_faults);
    g_test_add_data_func("/recognizer/due-heat-gives-way", NULL, test_number_and_heat);
    g_test_add_data_func("/recognizer/begun-heat-gives-way", "rest", test_number_and_heat);
    return g_test_run();
}
