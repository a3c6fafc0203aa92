#include "digits/plane.h"

#include <math.h>

enum {
    QUANTILE_STEPS = 4096
};

/* Writes @length values, @stride apart, each from the values of @line within @radius of it. */
typedef void (*LineFilter)(const float *line, int length, int radius, float *out, int stride);

KlPlane *kl_plane_new(int width, int height)
{
    KlPlane *self = g_malloc0(sizeof *self + (gsize)width * height * sizeof(float));

    self->width = width;
    self->height = height;
    return self;
}

KlPlane *kl_plane_crop(const KlPlane *self, KlRect area)
{
    KlPlane *part = kl_plane_new(area.width, area.height);

    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++)
            part->values[y * area.width + x] =
                kl_plane_at(self, CLAMP(area.x + x, 0, self->width - 1),
                            CLAMP(area.y + y, 0, self->height - 1));
    return part;
}

static void running_mean(const float *line, int length, int radius, float *out, int stride)
{
    double sum = 0;
    int first = 0, end = 0;

    for (int i = 0; i < length; i++) {
        for (; end < MIN(i + radius + 1, length); end++)
            sum += line[end];
        for (; first < i - radius; first++)
            sum -= line[first];
        out[i * stride] = sum / (end - first);
    }
}

/* A queue holds the places that may yet be the maximum, in falling order of value. Each place
 * enters and leaves it once, so the radius costs nothing. */
static void running_maximum(const float *line, int length, int radius, float *out, int stride)
{
    g_autofree int *queue = g_new0(int, length);
    int head = 0, tail = 0, end = 0;

    for (int i = 0; i < length; i++) {
        for (; end < MIN(i + radius + 1, length); end++) {
            while (tail > head && line[queue[tail - 1]] <= line[end])
                tail--;
            queue[tail++] = end;
        }
        if (queue[head] < i - radius)
            head++;
        out[i * stride] = line[queue[head]];
    }
}

/* Filters the rows and writes them as columns. Twice over, that covers a square. */
static KlPlane *filter_and_transpose(const KlPlane *self, LineFilter filter, int radius)
{
    KlPlane *result = kl_plane_new(self->height, self->width);

    for (int y = 0; y < self->height; y++)
        filter(&self->values[y * self->width], self->width, radius, &result->values[y],
               self->height);
    return result;
}

static KlPlane *filter_square(const KlPlane *self, LineFilter filter, int radius)
{
    g_autoptr(KlPlane) half_done = filter_and_transpose(self, filter, radius);

    return filter_and_transpose(half_done, filter, radius);
}

KlPlane *kl_plane_blur(const KlPlane *self, int radius)
{
    return filter_square(self, running_mean, radius);
}

void kl_plane_invert(KlPlane *self)
{
    for (int i = 0; i < kl_plane_count(self); i++)
        self->values[i] = 1 - self->values[i];
}

KlPlane *kl_plane_close(const KlPlane *self, int radius)
{
    g_autoptr(KlPlane) highest = filter_square(self, running_maximum, radius);

    /* A minimum is the maximum of the inverse. */
    kl_plane_invert(highest);

    KlPlane *closed = filter_square(highest, running_maximum, radius);

    kl_plane_invert(closed);
    return closed;
}

KlRect kl_plane_bounds(const KlPlane *self, float threshold)
{
    KlRect bounds = { 0 };

    for (int y = 0; y < self->height; y++) {
        for (int x = 0; x < self->width; x++) {
            KlRect pixel = { x, y, 1, 1 };

            if (kl_plane_at(self, x, y) > threshold)
                bounds = bounds.width ? kl_rect_union(bounds, pixel) : pixel;
        }
    }
    return bounds;
}

double kl_plane_sum(const KlPlane *self)
{
    double sum = 0;

    for (int i = 0; i < kl_plane_count(self); i++)
        sum += self->values[i];
    return sum;
}

float kl_plane_quantile(const KlPlane *self, double share)
{
    int counts[QUANTILE_STEPS + 1] = { 0 };
    int remaining = (int)(share * (kl_plane_count(self) - 1));
    int step = 0;

    for (int i = 0; i < kl_plane_count(self); i++)
        counts[(int)(CLAMP(self->values[i], 0, 1) * QUANTILE_STEPS + 0.5f)]++;
    for (; remaining >= counts[step]; step++)
        remaining -= counts[step];
    return (float)step / QUANTILE_STEPS;
}

float kl_plane_slope(const KlPlane *self, int x, int y)
{
    float across = kl_plane_at(self, x + 1, y) - kl_plane_at(self, x - 1, y);
    float down = kl_plane_at(self, x, y + 1) - kl_plane_at(self, x, y - 1);

    return sqrtf(across * across + down * down) / 2;
}
