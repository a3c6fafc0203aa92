/* One benchmark of a recipe, kernel by kernel, to be set against another: of the same with other
 * work-groups, or of another version of its filter. */
#pragma once

#include "jobs/bench.h"

/* The work-groups that are tried unless the user names others. */
#define KL_N_USUAL_GROUPS 9

extern const KlSize kl_usual_groups[KL_N_USUAL_GROUPS];

typedef struct {
    KlJournal *journal;
    double compute_ms;
    double copy_gb_per_s;
    KlImage *picture;
} KlLap;

void kl_lap_clear(KlLap *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlLap, kl_lap_clear)

/* With @group for each kernel that can take it, if need be by way of scripts/regroup.h; or with
 * zeros, as usual. Only the runs, the budget, the cancellable and the watch of @options count. */
gboolean kl_lap_run(KlDevice *device, KlImage *image, const KlRecipe *recipe, KlSize group,
                    KlBenchOptions options, KlLap *lap, GError **error);

/* Whether the kernel had the @group that was wished for, or as many items in a row. */
static inline gboolean kl_kernel_took_group(const KlKernelTime *time, KlSize group)
{
    return kl_size_equal(time->launch.group, group) ||
           kl_size_equal(time->launch.group, (KlSize){ group.width * group.height, 1 });
}

/* Whether they are of one kernel, if only in different copies of its filter. */
static inline gboolean kl_kernel_times_are_alike(const KlKernelTime *a, const KlKernelTime *b)
{
    return g_str_equal(a->filter->id, b->filter->id) && g_str_equal(a->kernel, b->kernel);
}

/* What a plain copy of @image moves, if it takes @copy_ms. */
static inline double kl_copy_gigabytes_per_s(const KlImage *image, double copy_ms)
{
    return kl_gigabytes_per_s(2.0 * (double)kl_pixels_size_bytes(&image->pixels), copy_ms);
}

#define KL_DIFFERENCE_MAP_SIDE 512

/* The largest difference between two pictures of one depth, in levels of 8 bits; INFINITY if their
 * sizes differ. Unless it is that or zero, an optional @map gets a small picture of it, in
 * KL_FORMAT_DISPLAY: white where it is largest, and black only where there is none. */
double kl_pictures_compare(const KlImage *a, const KlImage *b, KlImage **map);
