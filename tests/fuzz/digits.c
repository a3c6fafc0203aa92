/* The formats of digit data sets, plain and gzipped. */
#include "digits/draw.h"
#include "digits/idx-file.h"
#include "digits/pen-file.h"
#include "digits/writing.h"
#include "fuzz.h"

/* The first byte is the size of the file of labels, which comes next. The rest is the images'. */
void fuzz_idx(GBytes *input)
{
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(input, &size_bytes);

    if (size_bytes == 0 || data[0] >= size_bytes)
        return;

    gsize images_at = 1 + data[0];
    g_autoptr(GBytes) labels = g_bytes_new_from_bytes(input, 1, data[0]);
    g_autoptr(GBytes) images = g_bytes_new_from_bytes(input, images_at, size_bytes - images_at);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlIdxFile) file =
        kl_idx_file_load(fuzz_file(images, 0), fuzz_file(labels, 1), &error);

    if (!fuzz_check(file != NULL, error))
        return;
    g_assert_cmpint(file->count, >, 0);
    g_assert_cmpuint(file->count * sizeof *file->images, <, g_bytes_get_size(file->image_bytes));
    for (int i = 0; i < file->count; i++)
        g_assert_cmpint(file->labels[i], <=, 9);
}

void fuzz_strokes(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlPenFile) file = kl_pen_file_load(fuzz_file(input, 0), &error);
    KlDigitImage image;

    if (!fuzz_check(file != NULL, error))
        return;
    g_assert_cmpuint(file->labels->len, ==, file->drawings->len);
    kl_strokes_draw(file->drawings->pdata[0], &image);
    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        g_assert_true(image.values[p] >= 0 && image.values[p] <= 1);

    g_autoptr(KlWriting) writing = kl_writing_new(file->drawings->pdata[0]);

    if (!writing)
        return;

    g_autofree KlPrediction *predictions = g_new0(KlPrediction, writing->inputs->len);
    KlNumber number;

    kl_writing_read(writing, predictions, &number, NULL);
    g_assert_cmpint(number.newest, <, number.count);
    for (guint i = 0; i < writing->inputs->len; i++)
        g_assert_cmpint(g_array_index(writing->inputs, KlDigitInput, i).strokes->count, >, 0);
}
