#include "digits/marks.h"

/* Gives the mark that pixel @seed belongs to the next index. @stack has room for every pixel. */
static KlMark flood(KlMarks *self, const KlPlane *plane, float threshold, int seed, int *stack)
{
    int width = plane->width;
    KlMark mark = { .bounds = { seed % width, seed / width, 1, 1 } };
    int waiting = 0;

    stack[waiting++] = seed;
    self->owners[seed] = self->count;
    while (waiting > 0) {
        int at = stack[--waiting];
        KlRect pixel = { at % width, at / width, 1, 1 };
        float value = plane->values[at];

        mark.bounds = kl_rect_union(mark.bounds, pixel);
        mark.mass += value;
        mark.mass_squared += value * value;
        mark.peak = MAX(mark.peak, value);
        for (int y = pixel.y - 1; y <= pixel.y + 1; y++) {
            for (int x = pixel.x - 1; x <= pixel.x + 1; x++) {
                int next = y * width + x;

                if (kl_plane_at(plane, x, y) > threshold && self->owners[next] == KL_NO_MARK) {
                    self->owners[next] = self->count;
                    stack[waiting++] = next;
                }
            }
        }
    }
    return mark;
}

KlMarks *kl_marks_find(const KlPlane *plane, float threshold)
{
    int count = kl_plane_count(plane);
    KlMarks *self = g_new0(KlMarks, 1);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(KlMark));
    g_autofree int *stack = g_new(int, count);

    self->owners = g_new(int, count);
    for (int i = 0; i < count; i++)
        self->owners[i] = KL_NO_MARK;
    for (int i = 0; i < count; i++) {
        if (plane->values[i] <= threshold || self->owners[i] != KL_NO_MARK)
            continue;

        KlMark mark = flood(self, plane, threshold, i, stack);

        g_array_append_val(all, mark);
        self->count++;
        if (mark.mass > self->heaviest.mass)
            self->heaviest = mark;
    }
    self->all = (KlMark *)g_array_free(all, FALSE);
    return self;
}

void kl_marks_free(KlMarks *self)
{
    g_free(self->all);
    g_free(self->owners);
    g_free(self);
}

int kl_marks_count(const KlPlane *plane, float threshold)
{
    g_autoptr(KlMarks) self = kl_marks_find(plane, threshold);
    int count = 0;

    for (int i = 0; i < self->count; i++)
        count += self->all[i].mass >= KL_SPECK_SHARE * self->heaviest.mass;
    return count;
}
