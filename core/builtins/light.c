#include "builtins/light.h"

#include "builtins/srgb.h"

#include <string.h>

/* For opaque bytes, looking the curve up is quicker than any polynomial, and exact. */
typedef struct {
    guint64 light[3][256]; /* pixels with just one colour; the first are opaque */
    guint8 stored[G_MAXUINT16 + 1];
} Tables;

static void *make_tables(void *unused)
{
    static Tables self;
    int begun = 0;

    for (int level = 0; level < 256; level++) {
        int end = (int)MIN(ceil(kl_srgb_to_linear((level + 0.5) / 255) * G_MAXUINT16), 1 << 16);

        for (int c = 0; c < 3; c++) {
            guint16 pixel[4] = { [3] = c == 0 ? G_MAXUINT16 : 0 };

            pixel[c] = (guint16)lround(kl_srgb_to_linear(level / 255.0) * G_MAXUINT16);
            memcpy(&self.light[c][level], pixel, sizeof pixel);
        }
        memset(self.stored + begun, level, end - begun);
        begun = end;
    }
    return &self;
}

static const Tables *get_tables(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, make_tables, NULL);
}

static void load_bytes(guint64 *restrict light, const guint8 *restrict src, int count)
{
    const Tables *tables = get_tables();

#pragma GCC unroll 4
    for (int x = 0; x < count; x++, src += 4)
        light[x] = tables->light[0][src[0]] | tables->light[1][src[1]] | tables->light[2][src[2]];
}

static void store_bytes(guint32 *restrict dst, const guint16 *restrict light, int count)
{
    const guint8 *stored = get_tables()->stored;

#pragma GCC unroll 4
    for (int x = 0; x < count; x++, light += 4)
        dst[x] = GUINT32_TO_LE(stored[light[0]] | stored[light[1]] << 8 | stored[light[2]] << 16 |
                               0xffU << 24);
}

void kl_light_load(const KlJob *job, void *light, KlFormat format, const void *src, int count)
{
    if (format == KL_FORMAT_OPAQUE16)
        load_bytes(light, src, count);
    else
        kl_job_row_ops(job)->light->load(light, src, job->src->pixels.format, count);
}

void kl_light_store(const KlJob *job, void *dst, const void *light, KlFormat format, int count)
{
    if (format == KL_FORMAT_OPAQUE16)
        store_bytes(dst, light, count);
    else
        kl_job_row_ops(job)->light->store(dst, job->dst->pixels.format, light, count);
}
