/* An IDX file is a magic number, the size of each dimension, and the values. The numbers of the
 * header have 32 bits and are big-endian. */
#include "digits/idx-file.h"

#include "base/error.h"
#include "base/file.h"
#include "digits/data-file.h"

#include <glib/gi18n-lib.h>

#define MAX_FILE_BYTES ((gsize)256 << 20)

enum {
    /* Unsigned bytes, and the number of dimensions. */
    IMAGES_MAGIC = 0x0803,
    LABELS_MAGIC = 0x0801,
    IMAGES_HEADER_BYTES = 16,
    LABELS_HEADER_BYTES = 8,
};

static guint32 header_number(const guint8 *data, int index)
{
    guint32 number = 0;

    memcpy(&number, data + index * sizeof number, sizeof number);
    return GUINT32_FROM_BE(number);
}

static gboolean check_size(gsize size_bytes, guint64 expected_bytes, GError **error)
{
    if (size_bytes < expected_bytes)
        return kl_fail(error, KL_ERROR_FILE, _("The file is shorter than its header says"));
    if (size_bytes > expected_bytes)
        return kl_fail(error, KL_ERROR_FILE, _("The file is longer than its header says"));
    return TRUE;
}

static gboolean parse_images(KlIdxFile *self, GError **error)
{
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(self->image_bytes, &size_bytes);

    if (size_bytes < IMAGES_HEADER_BYTES || header_number(data, 0) != IMAGES_MAGIC)
        return kl_fail(error, KL_ERROR_FILE, _("Not an IDX file of 8-bit images"));

    guint64 count = header_number(data, 1);
    guint32 height = header_number(data, 2);
    guint32 width = header_number(data, 3);

    if (width != KL_DIGIT_SIDE || height != KL_DIGIT_SIDE)
        return kl_fail(error, KL_ERROR_FILE, _("The images are %u × %u pixels, not 28 × 28"), width,
                       height);
    if (count == 0)
        return kl_fail(error, KL_ERROR_FILE, _("There are no images"));
    if (!check_size(size_bytes, IMAGES_HEADER_BYTES + count * KL_DIGIT_PIXELS, error))
        return FALSE;
    self->count = (int)count;
    self->images = (const KlDigitLevels *)(data + IMAGES_HEADER_BYTES);
    return TRUE;
}

static gboolean parse_labels(KlIdxFile *self, GError **error)
{
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(self->label_bytes, &size_bytes);

    if (size_bytes < LABELS_HEADER_BYTES || header_number(data, 0) != LABELS_MAGIC)
        return kl_fail(error, KL_ERROR_FILE, _("Not an IDX file of labels"));
    if (header_number(data, 1) != (guint32)self->count)
        return kl_fail(error, KL_ERROR_FILE,
                       _("The number of labels is %u, but the number of images is %d"),
                       header_number(data, 1), self->count);
    if (!check_size(size_bytes, LABELS_HEADER_BYTES + self->count, error))
        return FALSE;
    self->labels = data + LABELS_HEADER_BYTES;
    for (int i = 0; i < self->count; i++)
        if (self->labels[i] > 9)
            return kl_fail(error, KL_ERROR_FILE, _("Label %d is %d, not a digit"), i + 1,
                           self->labels[i]);
    return TRUE;
}

KlIdxFile *kl_idx_file_load(const char *images_path, const char *labels_path, GError **error)
{
    g_autoptr(KlIdxFile) self = g_new0(KlIdxFile, 1);

    self->image_bytes = kl_data_file_read(images_path, MAX_FILE_BYTES, error);
    if (!self->image_bytes)
        return NULL;
    if (!parse_images(self, error)) {
        kl_file_prefix_error(error, images_path);
        return NULL;
    }
    self->label_bytes = kl_data_file_read(labels_path, MAX_FILE_BYTES, error);
    if (!self->label_bytes)
        return NULL;
    if (!parse_labels(self, error)) {
        kl_file_prefix_error(error, labels_path);
        return NULL;
    }
    return g_steal_pointer(&self);
}

void kl_idx_file_free(KlIdxFile *self)
{
    g_clear_pointer(&self->image_bytes, g_bytes_unref);
    g_clear_pointer(&self->label_bytes, g_bytes_unref);
    g_free(self);
}
