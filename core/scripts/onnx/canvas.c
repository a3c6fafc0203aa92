#include "scripts/onnx/canvas.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    MAX_PADDING = 4096,
    /* Tiles that are taken on trust overlap by up to this on each side, and start where a window of
     * attention does. */
    TRUSTED_MARGIN = 16,
    ATTENTION_WINDOW = 8,
};

/* The pixels that it takes to make up for @elements of an output. */
static int pixels_for(const KlOutputOutline *output, int direction, int elements)
{
    return elements > 0 ? (int)ceil(elements / kl_ratio_value(output->scale[direction])) : 0;
}

static int inset_of(const KlOutputOutline *output, int direction)
{
    return pixels_for(output, direction, output->trim[direction] / 2);
}

/* At both ends together. */
static int border_of(const KlOutputOutline *output, int direction)
{
    int trim = output->trim[direction];

    return inset_of(output, direction) + pixels_for(output, direction, trim - trim / 2);
}

KlSize kl_canvas_fit(const KlLayoutOutline *layout, const KlOutputOutline *output, KlSize image,
                     int longest_side)
{
    double scale = MIN(1, (double)longest_side / MAX(image.width, image.height));

    if (layout->fixed[KL_ACROSS])
        return (KlSize){ MAX(1, layout->fixed[KL_ACROSS] - border_of(output, KL_ACROSS)),
                         MAX(1, layout->fixed[KL_DOWN] - border_of(output, KL_DOWN)) };
    return (KlSize){ MAX(1, (int)lround(image.width * scale)),
                     MAX(1, (int)lround(image.height * scale)) };
}

static int round_down(int value, int multiple)
{
    return value / multiple * multiple;
}

/* Lays the picture out on a canvas that is padded to a @multiple, and sets the size to try. */
static void lay_out(KlCanvasAxis *axis, const KlOutputOutline *output, int direction, int multiple,
                    gboolean in_tiles, int *trial)
{
    int needed = axis->picture + border_of(output, direction);
    int probe = output->probe[direction];

    axis->inset = inset_of(output, direction);
    axis->alignment = output->alignment[direction];
    if (in_tiles && output->tiling == KL_TILES_ON_TRUST) {
        axis->fixed_tile = output->trusted_tile[direction];
        axis->margin = MIN(TRUSTED_MARGIN, axis->fixed_tile / 5);
        axis->alignment = axis->fixed_tile >= 4 * ATTENTION_WINDOW ? ATTENTION_WINDOW : 1;
    }
    if (axis->fixed_tile) {
        int beyond = in_tiles ? MAX(needed - axis->fixed_tile, 0) : 0;

        axis->length = axis->fixed_tile + kl_round_up(beyond, axis->alignment);
        *trial = axis->fixed_tile;
        return;
    }
    axis->length = kl_round_up(needed, multiple == 1 ? 1 : multiple / 2 * axis->alignment);
    *trial =
        in_tiles && axis->length > probe ? probe + axis->length % axis->alignment : axis->length;
}

/* Completes @axis from the @reach at the length @trial. FALSE if the canvas does not serve. */
static gboolean settle(KlCanvasAxis *axis, const KlOutputOutline *output, int direction,
                       const KlReach *reach, int trial)
{
    const KlTrack *track = &reach->tracks[direction];
    int elements = reach->shape.dims[output->picture.axes[direction]];
    int cropped = output->trim[direction] / 2;

    axis->scale = output->scale[direction].numerator ? kl_ratio_value(output->scale[direction])
                                                     : (double)elements / trial;
    axis->shift = axis->inset * axis->scale - cropped;
    if (output->tiling != KL_TILES_NEVER && output->tiling != KL_TILES_ON_TRUST) {
        if (!reach->bounded || !kl_ratio_equal(track->scale, output->scale[direction]) ||
            track->alignment != axis->alignment)
            return FALSE;
        axis->margin = kl_outline_margin(output, reach, direction, trial);
        if (output->tiling == KL_TILES_ROUGHLY)
            axis->margin = MIN(axis->margin, trial / 4);
    }
    return axis->fixed_tile || elements + (axis->length - trial) * axis->scale >=
                                   MAX(1, floor(axis->picture * axis->scale + axis->shift));
}

static gboolean has_channels(const KlOutputOutline *output, KlShape shape)
{
    const KlPictureAxes *picture = &output->picture;

    return shape.rank == picture->rank &&
           (picture->channel_axis < 0 || shape.dims[picture->channel_axis] == picture->channels);
}

/* Padding changes what the model sees at the edges, so there is as little as will do: none, then
 * up to the alignment, then to ever greater multiples of it, for a picture that is too small. */
gboolean kl_canvas_init(KlCanvas *self, const KlOutline *outline, const KlLayoutOutline *layout,
                        const KlOutputOutline *output, KlModel *part, KlSize picture,
                        gboolean in_tiles, GError **error)
{
    int alignment = MAX(output->alignment[KL_ACROSS], output->alignment[KL_DOWN]);
    g_autoptr(GError) refusal = NULL;

    *self = (KlCanvas){ { { picture.width, .fixed_tile = layout->fixed[KL_ACROSS] },
                          { picture.height, .fixed_tile = layout->fixed[KL_DOWN] } } };
    for (int multiple = 1; multiple * alignment <= MAX_PADDING || multiple <= 2; multiple *= 2) {
        int trial[KL_DIRECTIONS];

        for (int d = 0; d < KL_DIRECTIONS; d++)
            lay_out(&self->axes[d], output, d, multiple, in_tiles, &trial[d]);

        g_autoptr(KlReach) reach =
            kl_outline_reach(outline, layout, part, trial, refusal ? NULL : &refusal);
        double pixels = (double)trial[KL_ACROSS] * trial[KL_DOWN];

        if (reach && has_channels(output, reach->shape) &&
            settle(&self->axes[KL_ACROSS], output, KL_ACROSS, reach, trial[KL_ACROSS]) &&
            settle(&self->axes[KL_DOWN], output, KL_DOWN, reach, trial[KL_DOWN])) {
            self->work_per_pixel = reach->work / pixels;
            self->bytes_per_pixel = (double)reach->step_bytes / pixels;
            return TRUE;
        }
    }
    if (!refusal)
        return kl_fail(error, KL_ERROR_FILE, _("The model gives no picture for %d × %d pixels"),
                       picture.width, picture.height);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return FALSE;
}

KlCut kl_canvas_cut(const KlCanvasAxis *axis, int from, int to, int longest, int quantum)
{
    int margins = 2 * axis->margin;
    KlCut cut = { .length = axis->fixed_tile };

    /* Fixed tiles keep their places whatever is asked for, as they may be rough. */
    if (!axis->fixed_tile) {
        int end = MIN(to + axis->inset + axis->margin, axis->length);

        cut.first = round_down(MAX(from + axis->inset - axis->margin, 0), axis->alignment);

        int cores = MAX(end - cut.first - margins, 1);
        int count = kl_ceil_div(cores, MAX(longest - margins, axis->alignment));
        int least = kl_round_up(kl_ceil_div(cores, count), axis->alignment) + margins;

        cut.length = kl_round_up(least, kl_round_up(quantum, axis->alignment));
        cut.length = MIN(cut.length + axis->length % axis->alignment, axis->length);
    }
    cut.stride = MAX(round_down(cut.length - margins, axis->alignment), axis->alignment);
    return cut;
}

int kl_canvas_tile_at(const KlCanvasAxis *axis, KlCut cut, int pixel, int *core_end)
{
    int into = MAX(pixel + axis->inset - axis->margin - cut.first, 0);
    int start = cut.first + round_down(into, cut.stride);
    int last = axis->length - cut.length;

    *core_end = start >= last ? axis->picture : start + axis->margin + cut.stride - axis->inset;
    return MIN(start, last) - axis->inset;
}

int kl_canvas_halo(const KlCanvasAxis *axis)
{
    return axis->fixed_tile ? axis->fixed_tile : axis->margin + axis->alignment;
}
