#include "codecs/netpbm/netpbm-write.h"

#include "base/error.h"
#include "codecs/netpbm/netpbm-header.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

/* As the files number them. */
typedef enum {
    PBM = 4,
    PGM,
    PPM,
    PAM,
} Kind;

static KlNetpbmHeader header_for(const KlEncoding *encoding, Kind kind)
{
    const KlPixels *shape = &encoding->image->pixels;
    int colours = kind == PPM || (kind == PAM && !encoding->grey) ? 3 : 1;

    return (KlNetpbmHeader){ shape->rect.width,
                             shape->rect.height,
                             kl_format_max(shape->format),
                             colours + (encoding->alpha ? 1 : 0),
                             colours,
                             encoding->alpha,
                             kind == PBM };
}

static gboolean write_header(const KlEncoding *encoding, Kind kind, const KlNetpbmHeader *header,
                             GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    KlSize size = kl_image_size(encoding->image);

    g_string_printf(text, "P%d\n", kind);
    for (guint i = 0; i < encoding->extras->len; i++) {
        GBytes *comment = encoding->extras->pdata[i];

        g_string_append_len(text, g_bytes_get_data(comment, NULL),
                            (gssize)g_bytes_get_size(comment));
        g_string_append_c(text, '\n');
    }
    if (kind == PAM)
        g_string_append_printf(
            text, "WIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %u\nTUPLTYPE %s%s\nENDHDR\n", size.width,
            size.height, header->channels, header->max_value,
            header->colours == 1 ? "GRAYSCALE" : "RGB", header->has_alpha ? "_ALPHA" : "");
    else if (kind == PBM)
        g_string_append_printf(text, "%d %d\n", size.width, size.height);
    else
        g_string_append_printf(text, "%d %d\n%u\n", size.width, size.height, header->max_value);
    return kl_encoding_put(encoding, text->str, text->len, error);
}

/* Where there is no place for alpha, on white. */
static void get_pixel(const KlPixels *pixels, int x, int y, gboolean keeps_alpha, int *rgba)
{
    int max = kl_format_max(pixels->format);

    for (int c = 0; c < 4; c++)
        rgba[c] = kl_pixel_channel(kl_pixels_at(pixels, x, y), pixels->format, c);
    for (int c = 0; !keeps_alpha && rgba[3] != max && c < 3; c++)
        rgba[c] = max - (int)kl_codec_rescale(max - rgba[c], max, rgba[3]);
}

/* Returns FALSE if a pixel does not fit. A grey that was converted to sRGB may be a level off. */
static gboolean pack_row(const KlNetpbmHeader *header, const KlPixels *pixels, int y, guint8 *out)
{
    int max = (int)header->max_value;
    int first = header->colours == 1 ? 2 : 0; /* blue is as good as any, and alpha follows it */

    if (header->is_bitmap)
        memset(out, 0, kl_netpbm_row_bytes(header));
    for (int x = 0; x < header->width; x++) {
        int rgba[4];

        get_pixel(pixels, x, y, header->has_alpha, rgba);
        if (header->colours == 1 && MAX(abs(rgba[0] - rgba[2]), abs(rgba[1] - rgba[2])) > max / 255)
            return FALSE;
        if (header->is_bitmap) {
            if (rgba[2] != 0 && rgba[2] != max)
                return FALSE;
            out[x / 8] |= (rgba[2] == 0) << (7 - x % 8);
            continue;
        }
        for (int c = first; c < MIN(first + header->channels, 4); c++) {
            if (max > 255)
                *out++ = rgba[c] >> 8;
            *out++ = rgba[c] & 0xff;
        }
    }
    return TRUE;
}

static gboolean fail_unfit(Kind kind, GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, "%s",
                   kind == PBM
                       ? _("PBM holds only black and white. For this picture, choose PGM or PPM")
                       : _("PGM holds only grays. Choose PPM, or add the grayscale filter"));
}

static gboolean write_file(const KlEncoding *encoding, Kind kind, GError **error)
{
    KlNetpbmHeader header = header_for(encoding, kind);
    int height = (int)header.height;
    int step = kl_rows_usual_step(encoding->image);
    g_autofree guint8 *row = g_malloc(kl_netpbm_row_bytes(&header));

    if (!write_header(encoding, kind, &header, error))
        return FALSE;
    for (int top = 0; top < height; top += step) {
        int bottom = MIN(top + step, height);

        if (!kl_encoding_fetch(encoding, top, bottom, error))
            return FALSE;
        for (int y = top; y < bottom; y++) {
            if (!pack_row(&header, &encoding->feed->at_hand, y, row))
                return fail_unfit(kind, error);
            if (!kl_encoding_put(encoding, row, kl_netpbm_row_bytes(&header), error))
                return FALSE;
        }
        if (!kl_progress_update(encoding->progress, (double)bottom / height, error))
            return FALSE;
    }
    return TRUE;
}

gboolean kl_netpbm_write_pbm(const KlEncoding *encoding, GError **error)
{
    return write_file(encoding, PBM, error);
}

gboolean kl_netpbm_write_pgm(const KlEncoding *encoding, GError **error)
{
    return write_file(encoding, PGM, error);
}

gboolean kl_netpbm_write_ppm(const KlEncoding *encoding, GError **error)
{
    return write_file(encoding, PPM, error);
}

gboolean kl_netpbm_write_pam(const KlEncoding *encoding, GError **error)
{
    return write_file(encoding, PAM, error);
}

gboolean kl_netpbm_write_pnm(const KlEncoding *encoding, GError **error)
{
    const KlImage *image = encoding->image;
    gboolean was_bitmap =
        image->metadata.index_bits == 1 && image->pixels.format == KL_FORMAT_OPAQUE8;
    g_autofree KlPalette *two_greys =
        was_bitmap && encoding->grey ? kl_palette_new_grey(encoding->feed->rows, 1) : NULL;

    return write_file(encoding, two_greys ? PBM : encoding->grey ? PGM : PPM, error);
}
