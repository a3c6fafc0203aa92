#include "digits/painter.h"

#include "digits/draw.h"

#define PROGRAM "digits"

enum {
    STROKE_TASKS = KL_DIGIT_PIXELS / 4, /* as in kernels/digits/strokes.cl */
    /* A launch ends with the drawing that reaches this many segments, which keeps it short. */
    LAUNCH_SEGMENTS = 1 << 16,
    FIRST_CAPACITY_BYTES = 1 << 16,
};

struct KlPainter {
    KlCl *cl;
    cl_mem source; /* what the next kernel reads; kept, since allocating is slow on a GPU */
    gsize capacity_bytes;
};

/* Where the segments of one drawing are. A launch's source is one of these for each drawing, then
 * all the segments, so that one transfer sends both. */
typedef union {
    struct {
        int first, count;
    } span;
    KlSegment segment;
} Entry;

KlPainter *kl_painter_new(KlCl *cl, GError **error)
{
    if (!kl_cl_prepare(cl, PROGRAM, KL_FORMAT_OPAQUE8, error))
        return NULL;

    KlPainter *self = g_new0(KlPainter, 1);

    self->cl = cl;
    return self;
}

void kl_painter_free(KlPainter *self)
{
    g_clear_pointer(&self->source, clReleaseMemObject);
    g_free(self);
}

static gboolean upload(KlPainter *self, const void *data, gsize size_bytes, GError **error)
{
    if (!self->source || size_bytes > self->capacity_bytes) {
        g_clear_pointer(&self->source, clReleaseMemObject);
        self->capacity_bytes = MAX(2 * size_bytes, FIRST_CAPACITY_BYTES);
        self->source = kl_cl_alloc(self->cl, self->capacity_bytes, error);
    }
    return self->source && kl_cl_write_bytes(self->cl, self->source, 0, size_bytes, data, error);
}

static gboolean launch_strokes(KlPainter *self, const KlStrokes *const *drawings, int count,
                               int segment_count, KlPaintTarget target, GError **error)
{
    g_autofree Entry *entries = g_new0(Entry, count + segment_count);
    KlLaunch launch = { .program = PROGRAM, .kernel = "draw_strokes" };
    int limit = kl_cl_group_limit(self->cl, &launch, error);
    int next = count;

    if (!limit)
        return FALSE;
    launch.group = (KlSize){ MIN(limit, STROKE_TASKS), 1 };
    launch.items = (KlSize){ launch.group.width * count, 1 };
    for (int i = 0; i < count; i++) {
        entries[i].span.first = next;
        entries[i].span.count = drawings[i]->count;
        kl_strokes_fit(drawings[i], (KlSegment *)&entries[next]);
        next += drawings[i]->count;
    }
    return upload(self, entries, next * sizeof *entries, error) &&
           kl_cl_run(self->cl, &launch, error, KL_ARG(self->source), KL_ARG(target.memory),
                     KL_ARG(target.index), KL_ARG(target.scale), KL_ARG(target.offset));
}

gboolean kl_painter_draw_strokes(KlPainter *self, const KlStrokes *const *drawings, int count,
                                 KlPaintTarget target, GError **error)
{
    for (int done = 0; done < count;) {
        int taken = 0, segment_count = 0;

        while (done + taken < count && segment_count < LAUNCH_SEGMENTS)
            segment_count += drawings[done + taken++]->count;
        if (!launch_strokes(self, drawings + done, taken, segment_count, target, error))
            return FALSE;
        done += taken;
        target.index += taken;
    }
    return TRUE;
}

gboolean kl_painter_draw_ink(KlPainter *self, const KlInk *ink, KlPaintTarget target,
                             GError **error)
{
    if (!ink) {
        const KlStrokes *blank = &(KlStrokes){ 0 };

        return kl_painter_draw_strokes(self, &blank, 1, target, error);
    }

    const KlPlane *coverage = ink->coverage;
    KlSize size = { coverage->width, coverage->height };
    KlLaunch launch = { .program = PROGRAM,
                        .kernel = "draw_ink",
                        .items = { KL_DIGIT_SIDE, KL_DIGIT_SIDE } };

    return upload(self, coverage->values, kl_plane_count(coverage) * sizeof(float), error) &&
           kl_cl_run(self->cl, &launch, error, KL_ARG(self->source), KL_ARG(size),
                     KL_ARG(ink->left), KL_ARG(ink->top), KL_ARG(ink->step), KL_ARG(target.memory),
                     KL_ARG(target.index), KL_ARG(target.scale), KL_ARG(target.offset));
}

gboolean kl_painter_draw_levels(KlPainter *self, const KlDigitLevels *levels, int count,
                                KlPaintTarget target, GError **error)
{
    int quads = count * (KL_DIGIT_PIXELS / 4);
    KlLaunch launch = {
        .program = PROGRAM, .kernel = "draw_levels", .items = { quads, 1 }, .is_flat = TRUE
    };

    return upload(self, levels, count * sizeof *levels, error) &&
           kl_cl_run(self->cl, &launch, error, KL_ARG(self->source), KL_ARG(quads),
                     KL_ARG(target.memory), KL_ARG(target.index), KL_ARG(target.scale),
                     KL_ARG(target.offset));
}
