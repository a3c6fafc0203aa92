/* Users' filters: MFG, plain OpenCL, packages and colour tables. */
#include "fuzz.h"
#include "render/pipeline.h"
#include "scripts/cube/cube-file.h"
#include "scripts/mfg/mfg-to-cl.h"
#include "scripts/opencl/cl-script.h"
#include "scripts/opencl/readings.h"
#include "scripts/package.h"
#include "scripts/regroup.h"

enum {
    PATIENCE_US = 20000, /* a program may well loop for hours */
};

/* A BMP file of 1 x 1 pixels. */
static const char picture[] = "BM\x1e\0\0\0\0\0\0\0\x1a\0\0\0\x0c\0\0\0\1\0\1\0\1\0\x18\0abc";

/* What the window does with a parameter: shows it, and saves its value. */
static void check_param(const KlParam *param)
{
    g_autofree char *valid = kl_param_describe_valid(param);
    g_autofree char *text = kl_param_format(param, kl_param_initial(param));
    g_autoptr(GError) error = NULL;
    KlValue again;

    fuzz_check_text(param->label);
    fuzz_check_text(valid);
    kl_param_parse(param, text, &again, &error);
    g_assert_no_error(error);
    for (int i = 0; i < kl_param_count_values(param); i++)
        g_assert_cmpfloat(again.numbers[i], ==, param->initial[i]);
}

static void check_diagnostics(const KlDiagnostics *diagnostics, const KlFilterSource *source)
{
    g_autofree char *text = g_utf8_make_valid(source->text, -1);
    g_autofree char *report = kl_diagnostics_format(diagnostics, source->path, text);

    fuzz_check_text(report);
}

static const KlFilter *compile(KlFilterSource *source)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();

    source->packaged = TRUE;

    const KlFilter *filter = kl_script_compile(source, diagnostics);

    g_assert_true((filter == NULL) == (kl_diagnostics_first_error(diagnostics) != NULL));
    check_diagnostics(diagnostics, source);
    if (!filter)
        return NULL;

    g_autofree char *opencl = kl_script_to_opencl(filter);
    g_autofree char *report = kl_script_explain(filter);

    fuzz_check_text(opencl);
    if (report)
        fuzz_check_text(report);
    fuzz_check_text(filter->title);
    fuzz_check_text(filter->summary);
    for (int i = 0; i < filter->n_params; i++)
        check_param(&filter->params[i]);

    g_auto(KlStep) start = kl_step_new_with(filter, filter->start, KL_USUAL_PHOTO);

    g_assert_cmpfloat(start.opacity, ==, 1);
    return filter;
}

typedef struct {
    GAsyncQueue *finished;
    GCancellable *cancel;
} Alarm;

static void *cancel_if_late(void *data)
{
    Alarm *alarm = data;

    if (!g_async_queue_timeout_pop(alarm->finished, PATIENCE_US))
        g_cancellable_cancel(alarm->cancel);
    return NULL;
}

static void run(const KlFilter *filter, KlFormat format)
{
    g_autoptr(KlImage) image = kl_image_new(5, 3, format, NULL);
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    KlStep step = kl_step_new(filter);
    Alarm alarm = { finished, cancel };

    for (gsize i = 0; i < kl_pixels_size_bytes(&image->pixels); i++)
        image->pixels.data[i] = i * 37;
    kl_recipe_append(recipe, &step);

    GThread *thread = g_thread_new("alarm", cancel_if_late, &alarm);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(fuzz_device(), image);
    g_autoptr(KlImage) result = kl_image_new_like(image->pixels, NULL);
    gboolean done = kl_pipeline_render(pipeline, recipe, &result->pixels, &(KlProgress){ cancel },
                                       NULL, &error);

    g_async_queue_push(finished, &alarm);
    g_thread_join(thread);
    fuzz_check(done, error);
}

/* A program, and after a NUL its strings.json. What compiles is run, and made a .cl filter. */
void fuzz_mfg(GBytes *input)
{
    GBytes *strings = NULL;
    g_autofree char *text = fuzz_text(input, &strings);
    g_autoptr(KlFilterSource) source = kl_filter_source_new("fuzz.mfg", text);

    g_hash_table_insert(source->files, g_strdup("strings.json"), strings);
    g_hash_table_insert(source->files, g_strdup("tile.png"),
                        g_bytes_new_static(picture, sizeof picture));

    g_autoptr(KlFilterRef) filter = compile(source);

    if (!filter)
        return;
    run(filter, strlen(text) % 4 ? KL_FORMAT_ALPHA8 : KL_FORMAT_ALPHA16);

    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) converted = kl_mfg_to_cl(filter, &error);

    fuzz_check(converted != NULL, error);
}

/* A program, and after a NUL what a driver might say of it. No driver is loaded. */
void fuzz_opencl(GBytes *input)
{
    g_autoptr(GBytes) rest = NULL;
    g_autofree char *text = fuzz_text(input, &rest);
    g_autofree char *log = fuzz_text(rest, NULL);
    g_autoptr(KlFilterSource) source = kl_filter_source_new("fuzz.cl", text);
    g_autoptr(KlFilterRef) filter = compile(source);
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();

    if (!filter)
        return;
    g_free(kl_opencl_text_with_group(source->text, (KlSize){ 4, 4 }));
    for (int i = 0; i < ((const KlClScript *)filter)->n_chains; i++)
        g_array_unref(kl_cl_filter_readings(filter, i));

    KlStep step = kl_step_new(filter);
    KlJob job = { .filter = filter, .values = step.values, .input = { 9, 9 } };

    job.area = kl_rect_of(job.input);
    g_assert_cmpint(kl_job_plan(&job).region.width, >=, job.area.width);
    kl_cl_log_to_diagnostics(log, source->text, diagnostics);
    g_assert_nonnull(kl_diagnostics_first_error(diagnostics));
    check_diagnostics(diagnostics, source);
}

void fuzz_package(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GHashTable) files = kl_package_unpack(input, &error);
    const char *script = files ? kl_package_find_script(files, &error) : NULL;

    if (!fuzz_check(script != NULL, error))
        return;

    g_autofree char *text = fuzz_text(g_hash_table_lookup(files, script), NULL);
    g_autoptr(KlFilterSource) source = kl_filter_source_new("fuzz.mar", text);

    g_hash_table_unref(source->files);
    source->files = g_steal_pointer(&files);

    g_autoptr(KlFilterRef) filter = compile(source);

    if (filter)
        run(filter, KL_FORMAT_ALPHA8);
}

void fuzz_cube(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) source = kl_cube_source_new("fuzz.cube", input, &error);

    if (!fuzz_check(source != NULL, error))
        return;

    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, NULL);

    run(filter, g_bytes_get_size(input) % 2 ? KL_FORMAT_ALPHA8 : KL_FORMAT_ALPHA16);
}
