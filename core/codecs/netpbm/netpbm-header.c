#include "codecs/netpbm/netpbm-header.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MAX_CHANNELS = 16,
};

static gboolean take(KlCursor *file, const char *word)
{
    gsize length = strlen(word);

    if (file->size_bytes < length ||
        g_ascii_strncasecmp((const char *)file->data, word, length) != 0)
        return FALSE;
    kl_cursor_skip(file, length);
    return TRUE;
}

static gboolean is_space(guint8 byte)
{
    return g_ascii_isspace(byte) || byte == '\v';
}

/* From 1 to 7, or else 0. A text editor may have saved a plain file with a mark before it. */
static int take_kind(KlCursor *file)
{
    take(file, BYTE_ORDER_MARK);
    if (file->size_bytes < 3 || !take(file, "P"))
        return 0;

    int kind = (int)kl_cursor_number(file, 1) - '0';

    return kind >= 1 && kind <= 7 && (is_space(*file->data) || *file->data == '#') ? kind : 0;
}

const KlCodec *kl_netpbm_codec_of(const guint8 *data, gsize size_bytes)
{
    static const KlCodec *const by_kind[] = { NULL,          &kl_codec_pbm, &kl_codec_pgm,
                                              &kl_codec_ppm, &kl_codec_pbm, &kl_codec_pgm,
                                              &kl_codec_ppm, &kl_codec_pam };

    return by_kind[take_kind(&(KlCursor){ data, size_bytes })];
}

/* Up to its end, which stays. */
static KlCursor take_line(KlCursor *file)
{
    KlCursor line = { file->data, 0 };

    while (line.size_bytes < file->size_bytes && line.data[line.size_bytes] != '\n' &&
           line.data[line.size_bytes] != '\r')
        line.size_bytes++;
    kl_cursor_skip(file, line.size_bytes);
    return line;
}

static void take_comment(KlCursor *file, KlMetadata *metadata)
{
    KlCursor line = take_line(file);

    if (metadata)
        kl_metadata_add_extra(metadata, line.data, line.size_bytes, KL_KEEP_PRIVATE, NULL);
}

void kl_netpbm_skip_space(KlCursor *file, KlMetadata *metadata)
{
    while (file->size_bytes > 0 && (is_space(*file->data) || *file->data == '#')) {
        if (*file->data == '#')
            take_comment(file, metadata);
        else
            kl_cursor_skip(file, 1);
    }
}

gint64 kl_netpbm_number(KlCursor *file, int max_digits, KlMetadata *metadata)
{
    gint64 value = 0;
    int digits = 0;

    kl_netpbm_skip_space(file, metadata);
    while (digits < max_digits && (gsize)digits < file->size_bytes &&
           g_ascii_isdigit(file->data[digits])) {
        value = MIN(10 * value + (file->data[digits] - '0'), G_MAXINT);
        digits++;
    }
    kl_cursor_skip(file, digits);
    return digits > 0 ? value : -1;
}

gsize kl_netpbm_row_bytes(const KlNetpbmHeader *header)
{
    if (header->is_bitmap)
        return (header->width + 7) / 8;
    return header->width * header->channels * (header->max_value > 255 ? 2 : 1);
}

gboolean kl_netpbm_fail(const KlCursor *file, GError **error)
{
    return file->size_bytes == 0 ? kl_codec_fail_truncated(error)
                                 : kl_codec_fail_invalid("Netpbm", NULL, error);
}

/* What a header says, before it is judged. */
typedef struct {
    gint64 width, height, channels, max_value;
    KlCursor tuple_type;
} Fields;

static gboolean read_pam_fields(KlCursor *file, Fields *fields, KlMetadata *metadata)
{
    for (kl_netpbm_skip_space(file, metadata); !take(file, "ENDHDR");
         kl_netpbm_skip_space(file, metadata)) {
        gint64 *number = take(file, "WIDTH")    ? &fields->width
                         : take(file, "HEIGHT") ? &fields->height
                         : take(file, "DEPTH")  ? &fields->channels
                         : take(file, "MAXVAL") ? &fields->max_value
                                                : NULL;

        if (number) {
            *number = kl_netpbm_number(file, G_MAXINT, metadata);
        } else if (take(file, "TUPLTYPE")) {
            fields->tuple_type = take_line(file);
        } else {
            take_line(file); /* if that is the last, the file is cut short */
            return FALSE;
        }
    }
    return TRUE;
}

/* With no type, the number of channels tells. */
static gboolean read_tuple_type(KlNetpbmHeader *self, KlCursor type, GError **error)
{
    kl_netpbm_skip_space(&type, NULL);
    self->colours = self->channels >= 3 ? 3 : 1;
    self->has_alpha = self->channels == self->colours + 1;
    if (type.size_bytes == 0)
        return TRUE;

    g_autofree char *name =
        g_utf8_make_valid((const char *)type.data, (gssize)MIN(type.size_bytes, 40));

    self->colours =
        take(&type, "RGB") ? 3 : take(&type, "GRAYSCALE") || take(&type, "BLACKANDWHITE");
    self->has_alpha = take(&type, "_ALPHA") || take(&type, "A");
    if (self->colours == 0)
        /* Translators: %s is a word from the file, such as CMYK. */
        return kl_fail(error, KL_ERROR_FILE, _("PAM files of the type “%s” are not supported"),
                       g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_- ", '?'));
    return self->channels >= self->colours + self->has_alpha ||
           kl_codec_fail_invalid("Netpbm", NULL, error);
}

/* One byte of white space ends a header. A program on Windows may have written two, but the second
 * could also be a sample, so it goes only if the samples are whole without it. */
static gboolean end_header(KlCursor *file, const KlNetpbmHeader *self, KlMetadata *metadata)
{
    if (file->size_bytes > 0 && *file->data == '#')
        take_comment(file, metadata);
    if (file->size_bytes == 0 || !is_space(*file->data))
        return FALSE;
    if (file->size_bytes < kl_netpbm_row_bytes(self) * self->height + 2 || !take(file, "\r\n"))
        kl_cursor_skip(file, 1);
    return TRUE;
}

gboolean kl_netpbm_read_header(KlCursor *file, KlNetpbmHeader *header, KlMetadata *metadata,
                               GError **error)
{
    int kind = take_kind(file);
    gboolean is_bitmap = kind == 1 || kind == 4;
    Fields fields = { -1, -1, kind % 3 == 0 ? 3 : 1, 1 };

    if (kind != 7) {
        fields.width = kl_netpbm_number(file, G_MAXINT, metadata);
        fields.height = kl_netpbm_number(file, G_MAXINT, metadata);
        fields.max_value = is_bitmap ? 1 : kl_netpbm_number(file, G_MAXINT, metadata);
    } else if (!read_pam_fields(file, &fields, metadata)) {
        return kl_netpbm_fail(file, error);
    }
    if (MIN(fields.width, fields.height) < 0 || fields.max_value < 1 ||
        fields.max_value > G_MAXUINT16 || fields.channels < 1 || fields.channels > MAX_CHANNELS)
        return kl_netpbm_fail(file, error);
    *header =
        (KlNetpbmHeader){ fields.width,         fields.height,          (guint)fields.max_value,
                          (int)fields.channels, .is_bitmap = is_bitmap, .is_plain = kind <= 3 };
    return kl_image_check_size(header->width, header->height, error) &&
           read_tuple_type(header, fields.tuple_type, error) &&
           (end_header(file, header, metadata) || kl_netpbm_fail(file, error));
}
