#include "builtins/cube.h"

#include <math.h>

static void plan_loading(const KlJob *job, KlFilterPlan *plan)
{
    plan->size =
        (KlSize){ (int)(g_bytes_get_size(job->values[0].data->bytes) / sizeof(KlFloat4)), 1 };
    plan->format = KL_FORMAT_FLOAT;
    plan->reads_all = TRUE;
}

static gboolean load(const KlJob *job, GError **error)
{
    return kl_job_fill(job, g_bytes_get_data(job->values[0].data->bytes, NULL), error);
}

static const KlFilter loader = {
    .id = "load-cube",
    KL_PARAMS({ .id = "table" }),
    .plan = plan_loading,
    .run = load,
};

void kl_cube_plan(KlData *table, KlFilterPlan *plan)
{
    plan->loader = &loader;
    plan->loaded = (KlValue){ .data = table };
    plan->cost = 2 * KL_USUAL_COST;
}

/* Returns the entry before @value of channel @c, and leaves in it the way to the next. */
static int locate(const KlCubeDomain *domain, int size, int c, double *value)
{
    double place = CLAMP((*value - domain->low[c]) * domain->scale[c], 0, size - 1);
    int before = MIN((int)place, size - 2);

    *value = place - before;
    return before;
}

static void through_curves(const KlCube *cube, double rgb[3])
{
    const KlFloat4 *entries = (const KlFloat4 *)(cube + 1);

    for (int c = 0; c < 3; c++) {
        int before = locate(&cube->curves, cube->curve_size, c, &rgb[c]);

        rgb[c] = entries[before][c] * (1 - rgb[c]) + entries[before + 1][c] * rgb[c];
    }
}

/* A cell is six tetrahedra about its gray diagonal. The one that holds the colour has the corners
 * on a walk across the cell that takes the axes in the order of how far the colour is along them.
 */
static void through_grid(const KlCube *cube, double rgb[3])
{
    const KlFloat4 *corner = (const KlFloat4 *)(cube + 1) + cube->curve_size;
    int size = cube->grid_size;
    int strides[] = { 1, size, size * size };
    double way[] = { rgb[0], rgb[1], rgb[2] };

    for (int c = 0; c < 3; c++)
        corner += locate(&cube->grid, size, c, &way[c]) * strides[c];
    for (int c = 0; c < 3; c++)
        rgb[c] = (*corner)[c];
    for (int step = 0; step < 3; step++) {
        int axis = way[0] >= fmax(way[1], way[2]) ? 0 : way[1] >= way[2] ? 1 : 2;

        for (int c = 0; c < 3; c++)
            rgb[c] += way[axis] * ((double)corner[strides[axis]][c] - (*corner)[c]);
        corner += strides[axis];
        way[axis] = -1;
    }
}

static void run_reference(const KlJob *job)
{
    const KlCube *cube = (const void *)job->others[0]->pixels.data;
    KlFormat format = job->src->pixels.format;
    double max = kl_format_max(format);

    kl_pixels_copy(&job->dst->pixels, &job->src->pixels, job->area);
    for (int y = job->area.y; y < kl_rect_bottom(job->area); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            void *pixel = kl_pixels_at(&job->dst->pixels, x, y);
            double rgb[3];

            for (int c = 0; c < 3; c++)
                rgb[c] = kl_pixel_channel(pixel, format, c) / max;
            if (cube->curve_size)
                through_curves(cube, rgb);
            if (cube->grid_size)
                through_grid(cube, rgb);
            for (int c = 0; c < 3; c++)
                kl_pixel_set_channel(pixel, format, c, (int)lround(CLAMP(rgb[c], 0, 1) * max));
        }
    }
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, 0, KL_TILE_FUNC(job, kl_cube_tile), NULL);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_library_launch(job, "colors.cl", "cube");

    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job),
                     KL_ARG(job->others[0]->memory));
}

gboolean kl_cube_run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}
