#include "jobs/bench.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "jobs/bench-scraps.h"
#include "jobs/recorder.h"
#include "jobs/rehearsal.h"
#include "render/bands.h"

#include <math.h>

/* Wide enough to cross a join between a GPU's work-groups, and tall enough for their rows. */
enum {
    PATCH_WIDTH = 136,
    PATCH_HEIGHT = 18,
    MAX_JOINS = 3,
    BUDGETED_COPIES = 7,
    /* Of the cutting that is checked where patches would be no quicker than the whole. */
    CUTTING_WIDTH = 200,
    CUTTING_HEIGHT = 100,
};

typedef struct {
    KlDevice *device;
    KlImage *image;
    const KlRecipe *recipe;
    KlGraph *graph;
    KlProgress progress;
    const KlBenchOptions *options;
} Bench;

static gboolean render(const Bench *bench, KlDevice *device, KlImage *image, const KlPixels *out,
                       GError **error)
{
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);

    kl_pipeline_set_watch(pipeline, bench->options->watch);
    return kl_pipeline_render(pipeline, bench->recipe, out, &bench->progress, NULL, error);
}

/* Gives @journal the kernels of the first of the @runs, each with its median time in them all. */
static void find_median_kernels(KlJournal *journal, const GPtrArray *runs)
{
    g_autofree double *times_ms = g_new(double, runs->len);

    kl_journal_empty(journal);
    kl_journal_complete(journal, runs->pdata[0]);
    for (guint k = 0; k < journal->kernels->len; k++) {
        KlKernelTime *time = kl_journal_kernel(journal, k);

        for (guint i = 0; i < runs->len; i++)
            times_ms[i] =
                kl_journal_enter_kernel(runs->pdata[i], time->filter, time->kernel)->elapsed_ms;
        time->elapsed_ms = kl_median(times_ms, (int)runs->len);
    }
}

/* The first run only warms up. Each has a new pipeline, unless the source is to stay @resident. */
static gboolean time_runs(const Bench *bench, gboolean resident, const KlPixels *out,
                          KlCost *median, GError **error)
{
    const KlBenchOptions *options = bench->options;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)kl_journal_free);
    g_autofree KlCost *costs = g_new(KlCost, options->runs + 1);
    g_autoptr(KlPipeline) pipeline = NULL;
    double left_ms = options->budget_ms > 0 ? options->budget_ms : INFINITY;
    KlRecorder recorder;

    kl_recorder_init(&recorder, options->watch, options->wishes);
    for (int i = 0; i <= options->runs && left_ms > 0; i++) {
        if (!resident)
            g_clear_pointer(&pipeline, kl_pipeline_free);
        if (!pipeline)
            pipeline = kl_pipeline_new(bench->device, bench->image);
        if (i > 0)
            g_ptr_array_add(runs, recorder.journal = kl_journal_new());
        kl_pipeline_set_watch(pipeline, &recorder.watch);
        if (!kl_pipeline_render(pipeline, bench->recipe, out, &bench->progress, &costs[i], error))
            return FALSE;
        left_ms -= i > 0 ? kl_cost_total_ms(&costs[i]) : 0;
    }
    *median = kl_cost_median(costs + 1, (int)runs->len);
    if (options->journal)
        find_median_kernels(options->journal, runs);
    return TRUE;
}

static gboolean time_copies(const Bench *bench, double *median_ms, GError **error)
{
    const KlBenchOptions *options = bench->options;
    int runs = options->budget_ms > 0 ? MIN(options->runs, BUDGETED_COPIES) : options->runs;
    const KlPixels *pixels = &bench->image->pixels;
    const KlDeviceLimits *limits = &kl_device_info(bench->device)->limits;
    /* An image that the device can only take in tiles is timed on one of them. */
    gsize most_bytes = MIN(limits->max_buffer_bytes, limits->budget_bytes / 2);
    int parts = kl_device_cl(bench->device)
                    ? (int)((kl_pixels_size_bytes(pixels) - 1) / most_bytes + 1)
                    : 1;
    KlRect rect = kl_rect_band(pixels->rect, 0, MIN(parts, pixels->rect.height));
    g_autofree double *times_ms = g_new(double, runs + 1);
    g_autoptr(KlBuffer) src = kl_buffer_upload(bench->device, pixels, rect, error);
    g_autoptr(KlBuffer) dst =
        src ? kl_buffer_new(bench->device, rect, pixels->format, error) : NULL;

    if (!dst)
        return FALSE;
    for (int i = 0; i <= runs; i++) {
        double start_ms = kl_now_ms();

        if (!kl_buffer_copy(dst, src, error) || !kl_device_finish(bench->device, error))
            return FALSE;
        times_ms[i] = kl_now_ms() - start_ms;
    }
    *median_ms = kl_median(times_ms + 1, runs) * pixels->rect.height / rect.height;
    return TRUE;
}

/* A GPU is slow to start its first kernel after a transfer. So its filters are also timed as its
 * copy is: again and again, on a source that stays there. */
static gboolean time_against_copy(const Bench *bench, const KlPixels *out, KlBenchResult *result,
                                  GError **error)
{
    KlPixels unread = { NULL, out->rect, out->format };
    KlCost resident = result->cost;

    if (kl_device_info(bench->device)->is_gpu && !kl_graph_is_empty(bench->graph) &&
        !time_runs(bench, TRUE, &unread, &resident, error))
        return FALSE;
    result->resident_ms = resident.compute_ms;
    return time_copies(bench, &result->copy_ms, error);
}

/* Adds the patch around (@x, @y), moved to lie inside the result. */
static void add_patch(GArray *patches, KlSize size, int x, int y)
{
    KlRect patch = { 0, 0, MIN(PATCH_WIDTH, size.width), MIN(PATCH_HEIGHT, size.height) };

    patch.x = CLAMP(x - patch.width / 2, 0, size.width - patch.width);
    patch.y = CLAMP(y - patch.height / 2, 0, size.height - patch.height);
    g_array_append_val(patches, patch);
}

/* Some of the joins between bands of so many @rows, where they cross the first join between strips.
 */
static void add_joins(GArray *patches, KlSize size, int rows)
{
    int bands = kl_ceil_div(size.height, rows);

    for (int i = 1; i < bands; i += kl_ceil_div(bands, MAX_JOINS))
        add_patch(patches, size, KL_STRIP_WIDTH, i * rows);
}

/* The corners, the centre (where tiles meet), and the joins of threads and of launches. */
static GArray *choose_patches(const Bench *bench)
{
    GArray *patches = g_array_new(FALSE, FALSE, sizeof(KlRect));
    const KlGraph *graph = bench->graph;
    KlSize size = graph->result->plan.size;

    for (int corner = 0; corner < 4; corner++)
        add_patch(patches, size, corner % 2 * size.width, corner / 2 * size.height);
    add_patch(patches, size, size.width / 2, size.height / 2);
    if (!kl_device_cl(bench->device))
        add_joins(patches, size, kl_ceil_div(size.height, kl_parallel_threads()));
    if (!kl_graph_is_empty(graph)) {
        KlJob last = kl_graph_job(graph, graph->result, kl_rect_of(size));

        add_joins(patches, size, kl_job_band_rows(&last));
    }
    return patches;
}

static gboolean compare(const Bench *bench, KlImage *image, const KlPixels *out, KlRect patch,
                        double *levels, GError **error)
{
    g_autoptr(KlDevice) reference = kl_device_new((KlBackend){ KL_BACKEND_REFERENCE }, NULL, NULL);
    g_autoptr(KlImage) expected = kl_image_new(patch.width, patch.height, out->format, error);

    if (!expected)
        return FALSE;
    expected->pixels.rect = patch;
    if (!render(bench, reference, image, &expected->pixels, error))
        return FALSE;
    *levels = fmax(*levels, kl_pixels_difference(&expected->pixels, out, patch) * 255 /
                                kl_format_max(out->format));
    return TRUE;
}

/* Whether even one pixel of the result takes a whole earlier node, tensor or overview. */
static gboolean patches_are_dear(const KlGraph *graph)
{
    for (guint i = 1; i < graph->nodes->len; i++) {
        const KlNode *node = graph->nodes->pdata[i];

        if (node->plan.overview.width > 0 ||
            (node->plan.reads_all && !node->is_constant &&
             (kl_node_input(node, 0)->index > 0 || *kl_script_tensor_names(node->step.filter))))
            return TRUE;
    }
    return FALSE;
}

/* Runs both on a piece from the middle of the image, as if that were all of it. */
static gboolean check_cutting(const Bench *bench, double *levels, GError **error)
{
    g_autoptr(KlImage) cutting = kl_pixels_cut_middle(
        &bench->image->pixels, (KlSize){ CUTTING_WIDTH, CUTTING_HEIGHT }, error);

    if (!cutting)
        return FALSE;

    g_autoptr(KlGraph) graph = kl_graph_new(bench->recipe, &cutting->pixels, NULL, error);
    g_autoptr(KlImage) out = graph ? kl_image_new_like(kl_node_shape(graph->result), error) : NULL;

    return out && render(bench, bench->device, cutting, &out->pixels, error) &&
           compare(bench, cutting, &out->pixels, out->pixels.rect, levels, error);
}

static gboolean check(const Bench *bench, const KlPixels *out, double *levels, GError **error)
{
    if (kl_recipe_opencl_filter(bench->recipe)) {
        *levels = NAN;
        return TRUE;
    }
    if (patches_are_dear(bench->graph))
        return check_cutting(bench, levels, error);

    g_autoptr(GArray) patches = choose_patches(bench);

    for (guint i = 0; i < patches->len; i++) {
        if (!compare(bench, bench->image, out, g_array_index(patches, KlRect, i), levels, error))
            return FALSE;
    }
    return TRUE;
}

gboolean kl_bench_run(KlDevice *device, KlImage *image, const KlRecipe *recipe,
                      const KlBenchOptions *options, KlBenchResult *result, GError **error)
{
    g_autoptr(KlGraph) graph =
        kl_graph_new(recipe, &image->pixels, &(KlGraphOptions){ device }, error);
    Bench bench = { device, image, recipe, graph, { .cancel = options->cancel }, options };

    *result = (KlBenchResult){ 0 };
    if (!graph || !kl_recipe_check_backend(recipe, kl_device_info(device)->backend, error))
        return FALSE;
    if (options->short_reference && kl_device_info(device)->backend.kind == KL_BACKEND_REFERENCE)
        return kl_bench_scraps(graph, image, recipe, options, result, error);

    g_autoptr(KlImage) out = kl_image_new_like(kl_node_shape(graph->result), error);

    if (!out || !time_runs(&bench, FALSE, &out->pixels, &result->cost, error))
        return FALSE;
    result->resident_ms = result->cost.compute_ms;
    if (options->picture)
        *options->picture = kl_image_ref(out);
    return (!options->time_copy || time_against_copy(&bench, &out->pixels, result, error)) &&
           (!options->check || check(&bench, &out->pixels, &result->max_difference, error));
}
