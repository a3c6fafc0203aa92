#include "codecs/strips.h"

#include "base/parallel.h"

/* Cores wait for each other at the end of a round, and cancelling waits for that too. */
enum {
    STRIPS_PER_THREAD = 4,
    ENOUGH_STRIPS = 16,
};

typedef struct {
    KlStrip strip;
    GError *error;
} Slot;

typedef struct {
    const KlEncoding *encoding;
    const KlStripEncoder *encoder;
    int first;
    Slot *slots;
} Round;

static void compress_strip(int index, void *data)
{
    const Round *round = data;
    Slot *slot = &round->slots[index];
    KlRect image = round->encoding->image->pixels.rect;
    int rows = round->encoder->rows;
    int top = (round->first + index) * rows;

    *slot = (Slot){ .strip = {
                        .index = round->first + index,
                        .rect = kl_rect_intersect((KlRect){ 0, top, image.width, rows }, image),
                        .is_last = top + rows >= image.height,
                    } };
    round->encoder->compress(round->encoding, &slot->strip, &slot->error);
}

static gboolean write_strip(const Round *round, const KlStrip *strip, GError **error)
{
    const KlEncoding *encoding = round->encoding;
    double fraction = (double)kl_rect_bottom(strip->rect) / encoding->image->pixels.rect.height;

    return round->encoder->write(encoding, strip, round->encoder->data, error) &&
           kl_progress_update(encoding->progress, fraction, error);
}

static gboolean run_round(Round *round, int count, GError **error)
{
    int height = round->encoding->image->pixels.rect.height;
    int rows = round->encoder->rows;
    gboolean written = TRUE;

    /* A strip may be told as its difference from the row above. */
    if (!kl_encoding_fetch(round->encoding, MAX(round->first * rows - 1, 0),
                           (int)MIN((gint64)(round->first + count) * rows, height), error))
        return FALSE;
    kl_parallel_for(count, compress_strip, round);
    for (Slot *slot = round->slots; slot < round->slots + count; slot++) {
        if (written && slot->error) {
            g_propagate_error(error, g_steal_pointer(&slot->error));
            written = FALSE;
        }
        written = written && write_strip(round, &slot->strip, error);
        g_clear_error(&slot->error);
        g_free(slot->strip.bytes);
    }
    return written;
}

gboolean kl_strips_encode(const KlEncoding *encoding, const KlStripEncoder *encoder, GError **error)
{
    int count = kl_ceil_div(encoding->image->pixels.rect.height, encoder->rows);
    int threads = kl_parallel_threads();
    int per_round = MAX(threads, MIN(threads * STRIPS_PER_THREAD, ENOUGH_STRIPS));
    g_autofree Slot *slots = g_new(Slot, per_round);

    if (!kl_progress_update(encoding->progress, 0, error))
        return FALSE;
    for (Round round = { encoding, encoder, 0, slots }; round.first < count;
         round.first += per_round) {
        if (!run_round(&round, MIN(per_round, count - round.first), error))
            return FALSE;
    }
    return TRUE;
}
