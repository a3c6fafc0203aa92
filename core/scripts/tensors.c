#include "scripts/tensors.h"

#include "base/memory.h"
#include "scripts/script.h"

#include <math.h>

gboolean kl_job_wants_tensor(const KlJob *job, const char *name)
{
    const char *shown = kl_script_shown_tensor(job->filter);

    return shown && (kl_job_wished_point(job) || g_str_equal(shown, name));
}

KlRect kl_tensor_element_at(KlSize size, KlPoint point)
{
    return (KlRect){ (int)CLAMP(point.x * size.width, 0, size.width - 1),
                     (int)CLAMP(point.y * size.height, 0, size.height - 1), 1, 1 };
}

static void read_element(const KlTensorReader *tensor, KlPoint point, KlTensorFacts *facts)
{
    KlRect place = kl_tensor_element_at(tensor->size, point);

    facts->has_element = TRUE;
    facts->x = place.x;
    facts->y = place.y;
    for (int lane = 0; lane < facts->lanes; lane++)
        facts->element[lane] = tensor->read(tensor, place.x, place.y, lane);
}

static void find_range(const KlTensorReader *tensor, KlTensorFacts *facts)
{
    KlRange range = { INFINITY, -INFINITY };

    for (int y = 0; y < tensor->size.height; y++) {
        for (int x = 0; x < tensor->size.width; x++) {
            for (int lane = 0; lane < MIN(tensor->lanes, 3); lane++) {
                double value = tensor->read(tensor, x, y, lane);

                if (isfinite(value))
                    range = (KlRange){ MIN(range.min, value), MAX(range.max, value) };
                else
                    facts->n_not_finite++;
            }
        }
    }
    facts->range = range.min <= range.max ? range : (KlRange){ 0, 0 };
}

static void plot(const KlTensorReader *tensor, KlTensorFacts *facts)
{
    facts->n_plotted = MIN(tensor->size.width, KL_PLOTTED_VALUES);
    for (int x = 0; x < tensor->size.width; x++) {
        float *plotted = &facts->plot[(gint64)x * facts->n_plotted / tensor->size.width];
        float value = (float)tensor->read(tensor, x, 0, 0);

        if (isfinite(value) && fabsf(value) > fabsf(*plotted))
            *plotted = value;
    }
}

gboolean kl_job_offer_tensor(const KlJob *job, const KlTensorReader *tensor, GError **error)
{
    const KlPoint *point = kl_job_wished_point(job);
    KlTensorFacts facts = {
        .size = tensor->size,
        .is_flat = tensor->is_flat,
        .lanes = MIN(tensor->lanes, KL_MAX_TENSOR_LANES),
        .is_float = tensor->is_float,
        .is_colour = tensor->full_level > 0 && tensor->lanes >= 3 && !tensor->is_flat,
    };

    g_strlcpy(facts.name, tensor->name, sizeof facts.name);
    g_strlcpy(facts.type, tensor->type, sizeof facts.type);
    if (point && !tensor->is_flat)
        read_element(tensor, *point, &facts);
    else
        find_range(tensor, &facts);
    if (tensor->is_flat)
        plot(tensor, &facts);
    kl_job_tell(job, &(KlNews){ KL_NEWS_TENSOR, .tensor = &facts });
    return point || kl_tensor_paint(job, tensor, &facts, error);
}

/* ---- A buffer on an OpenCL device ---- */

typedef struct {
    const KlOfferedBuffer *buffer;
    const guint8 *bytes;
} Copy;

static int step_of(const KlOfferedBuffer *buffer)
{
    return buffer->is_planar ? 1 : MAX(buffer->step, buffer->lanes);
}

static double from_half(guint16 bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);

    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static double read_number(const KlOfferedBuffer *buffer, const void *number)
{
    switch (buffer->number_bytes) {
    case 1:
        return buffer->is_signed ? *(const gint8 *)number : *(const guint8 *)number;
    case 2:
        if (buffer->is_float)
            return from_half(*(const guint16 *)number);
        return buffer->is_signed ? *(const gint16 *)number : *(const guint16 *)number;
    case 4:
        if (buffer->is_float)
            return *(const float *)number;
        return buffer->is_signed ? *(const gint32 *)number : (double)*(const guint32 *)number;
    default:
        if (buffer->is_float)
            return *(const double *)number;
        return buffer->is_signed ? (double)*(const gint64 *)number
                                 : (double)*(const guint64 *)number;
    }
}

static double read_copy(const KlTensorReader *tensor, int x, int y, int lane)
{
    const Copy *copy = tensor->data;
    const KlOfferedBuffer *buffer = copy->buffer;
    gsize lane_step = buffer->is_planar ? kl_rect_pixels(kl_rect_of(tensor->size)) : 1;
    gsize index = ((gsize)y * tensor->size.width + x) * step_of(buffer) + lane * lane_step;

    return read_number(buffer, copy->bytes + index * buffer->number_bytes);
}

gboolean kl_job_offer_buffer(const KlJob *job, const KlOfferedBuffer *buffer, GError **error)
{
    gint64 elements = kl_rect_pixels(kl_rect_of(buffer->size));

    if (!kl_job_wants_tensor(job, buffer->name) || elements == 0)
        return TRUE;

    /* Kernels index a picture's worth of elements by pixel, whatever their grid. */
    KlSize size = elements == kl_rect_pixels(kl_rect_of(job->input)) && buffer->size.height == 1
                      ? job->input
                      : buffer->size;
    gsize size_bytes = (gsize)elements * MAX(buffer->step, buffer->lanes) * buffer->number_bytes;
    gboolean has_levels = !buffer->is_float && !buffer->is_signed && buffer->number_bytes <= 2;
    guint8 *bytes = kl_memory_new(size_bytes, error);
    KlTensorReader tensor = {
        .name = buffer->name,
        .type = buffer->type,
        .size = size,
        .is_flat = size.height == 1,
        .is_float = buffer->is_float,
        .blue_first = buffer->blue_first,
        .lanes = buffer->lanes,
        .full_level = has_levels ? (1 << 8 * buffer->number_bytes) - 1 : 0,
        .read = read_copy,
        .data = &(Copy){ buffer, bytes },
    };
    gboolean done = bytes &&
                    kl_cl_read_bytes(kl_device_cl(job->device), buffer->memory,
                                     buffer->offset_bytes, size_bytes, bytes, error) &&
                    kl_job_offer_tensor(job, &tensor, error);

    g_aligned_free(bytes);
    return done;
}
