/* bench-server BACKEND WIDTH HEIGHT FD: our side of compare.py. It stays alive for a whole run, so
 * that a device starts once and our runs can take turns with the peers'.
 *
 * It prints the device's kind and name. Then each line of input is a command with its arguments,
 * separated by tabs, and gets one line of numbers in reply. Pixels and scores go to the shared
 * memory FD. A failure ends the program. */
#include "base/clock.h"
#include "base/error.h"
#include "base/mapping.h"
#include "base/parallel.h"
#include "codecs/codec.h"
#include "digits/classifier.h"
#include "digits/idx-file.h"
#include "engine/client/drag-bench.h"
#include "image/generate.h"
#include "jobs/export.h"
#include "nn/plan.h"
#include "nn/tensor-file.h"
#include "recipe/arguments.h"
#include "render/bands.h"
#include "render/graph.h"

#include <math.h>
#include <string.h>

enum {
    N_FORMATS = KL_FORMAT_ALPHA16 + 1
};

typedef struct {
    KlBackend backend;
    KlSize size;
    KlDevice *device;
    KlSharedMemory *shared;
    KlImage *images[N_FORMATS];
    KlBuffer *sources[N_FORMATS];
    KlBuffer *copy, *result;
    KlDragBench *drag;
    const KlFilter *filter; /* the last one that was named */
} Server;

static void server_clear(Server *self)
{
    g_clear_pointer(&self->drag, kl_drag_bench_free);
    g_clear_pointer(&self->filter, kl_filter_unref);
    g_clear_pointer(&self->result, kl_buffer_free);
    g_clear_pointer(&self->copy, kl_buffer_free);
    for (int i = 0; i < N_FORMATS; i++) {
        g_clear_pointer(&self->sources[i], kl_buffer_free);
        g_clear_pointer(&self->images[i], kl_image_unref);
    }
    g_clear_pointer(&self->shared, kl_shared_memory_unref);
    g_clear_pointer(&self->device, kl_device_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, server_clear)

static int number(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

/* A filter, and then any masks, each after " --mask=". A file that is named twice in a row stays
 * the same filter, with its code, as under a slider. */
static KlRecipe *recipe_of(Server *self, const char *text, GError **error)
{
    g_auto(GStrv) words = g_regex_split_simple(" (?=--mask=)", text, 0, 0);
    g_autoptr(KlRecipe) opened = kl_recipe_from_arguments(words, NULL, error);

    if (!opened)
        return NULL;

    KlStep step = *kl_recipe_step(opened, 0);
    KlRecipe *recipe = kl_recipe_new();

    if (!self->filter || !g_str_equal(self->filter->id, step.filter->id)) {
        g_clear_pointer(&self->filter, kl_filter_unref);
        self->filter = kl_filter_ref(step.filter);
    }
    step.filter = self->filter;
    kl_recipe_append_in_pixels(recipe, &step, self->size, 1);
    return recipe;
}

static gboolean check_room(const Server *self, gsize size_bytes, GError **error)
{
    return size_bytes <= self->shared->size_bytes ||
           kl_fail(error, KL_ERROR_USAGE, "The shared memory is too small");
}

static gboolean share(const Server *self, const KlBuffer *buffer, GError **error)
{
    KlPixels host = { self->shared->data, buffer->pixels.rect, buffer->pixels.format };

    return check_room(self, kl_pixels_size_bytes(&host), error) &&
           kl_buffer_download(buffer, &host, error);
}

/* ---- Filters ---- */

typedef struct {
    const KlPixels *from, *to;
} Conversion;

static void convert_row(int y, void *data)
{
    const Conversion *conversion = data;
    KlFormat format = conversion->to->format;
    int max = kl_format_max(format);

    for (int x = 0; x < conversion->to->rect.width; x++) {
        const guint8 *in = kl_pixels_at(conversion->from, x, y);
        void *out = kl_pixels_at(conversion->to, x, y);

        for (int c = 0; c < 4; c++)
            kl_pixel_set_channel(out, format, c, in[c] * (max / 255));
        if (!kl_format_is_opaque(format))
            kl_pixel_set_channel(out, format, 3, (int)(kl_hash(x, y) & max));
    }
}

/* The pattern's colours in another format. Alpha, where there is any, is noise. */
static KlImage *convert(const KlImage *pattern, KlFormat format, GError **error)
{
    KlSize size = kl_image_size(pattern);
    KlImage *image = kl_image_new(size.width, size.height, format, error);

    if (image)
        kl_parallel_for(size.height, convert_row,
                        &(Conversion){ &pattern->pixels, &image->pixels });
    return image;
}

/* The pattern in the device's memory, made on first use. The opaque 8-bit one must come first. */
static const KlBuffer *source_in(Server *self, KlFormat format, GError **error)
{
    if (format > KL_FORMAT_ALPHA16) {
        g_set_error(error, KL_ERROR, KL_ERROR_USAGE, "No such format");
        return NULL;
    }
    if (!self->images[format]) {
        KlImage *image = format == KL_FORMAT_OPAQUE8
                             ? kl_generate_test_pattern(self->size, error)
                             : convert(self->images[KL_FORMAT_OPAQUE8], format, error);

        self->images[format] = image;
        if (image)
            self->sources[format] =
                kl_buffer_upload(self->device, &image->pixels, image->pixels.rect, error);
    }
    return self->sources[format];
}

/* source FORMAT: shares the pattern. A format is a number of KlFormat. */
static gboolean share_source(Server *self, char **args, GError **error)
{
    const KlBuffer *source = source_in(self, number(args[0]), error);

    return source && share(self, source, error);
}

/* run FORMAT FILTER RUNS: for each run, the milliseconds from the resident source to the resident
 * result, and then those of a plain copy of the opaque 8-bit source. */
static gboolean run_filter(Server *self, char **args, GError **error)
{
    const KlBuffer *source = source_in(self, number(args[0]), error);
    g_autoptr(KlRecipe) recipe = source ? recipe_of(self, args[1], error) : NULL;

    if (!recipe)
        return FALSE;

    KlJob job = kl_step_job(kl_recipe_step(recipe, 0), kl_rect_size(source->pixels.rect),
                            source->pixels.format);

    g_clear_pointer(&self->result, kl_buffer_free);
    job.device = self->device;
    job.src = source;
    job.dst = self->result = kl_buffer_new(self->device, job.area, kl_job_plan(&job).format, error);
    if (!self->result)
        return FALSE;
    for (int i = 0; i < number(args[2]); i++) {
        double start_ms = kl_now_ms();

        if (!kl_job_run_in_bands(&job, error))
            return FALSE;

        double middle_ms = kl_now_ms();

        if (!kl_buffer_copy(self->copy, self->sources[KL_FORMAT_OPAQUE8], error) ||
            !kl_device_finish(self->device, error))
            return FALSE;
        printf("%f %f ", middle_ms - start_ms, kl_now_ms() - middle_ms);
    }
    return TRUE;
}

/* result: shares what the last run made. */
static gboolean share_result(Server *self, char **args, GError **error)
{
    return self->result ? share(self, self->result, error)
                        : kl_fail(error, KL_ERROR_USAGE, "Nothing has run");
}

/* ---- A Gaussian by hand ---- */

static cl_mem upload_weights(KlCl *cl, int width, GError **error)
{
    int taps = 2 * width + 1;
    g_autofree float *weights = g_new(float, taps);
    float total = 0;

    for (int i = 0; i < taps; i++) {
        float sigmas = 3.0f * (float)(i - width) / (float)width;

        weights[i] = expf(-sigmas * sigmas / 2);
        total += weights[i];
    }
    for (int i = 0; i < taps; i++)
        weights[i] /= total;

    cl_mem memory = kl_cl_alloc(cl, taps * sizeof *weights, error);

    if (memory && !kl_cl_write_bytes(cl, memory, 0, taps * sizeof *weights, weights, error))
        g_clear_pointer(&memory, clReleaseMemObject);
    return memory;
}

static gboolean run_passes(const Server *self, KlClProgram *program, cl_mem rows, cl_mem weights,
                           int width, GError **error)
{
    KlCl *cl = kl_device_cl(self->device);
    KlSize size = self->size;
    KlLaunch along = { .kernel = "rows", .items = size, .built = program };
    KlLaunch down = { .kernel = "columns", .items = size, .built = program };

    return kl_cl_run(cl, &along, error, KL_ARG(self->sources[KL_FORMAT_OPAQUE8]->memory),
                     KL_ARG(rows), KL_ARG(weights), KL_ARG(size.width), KL_ARG(size.height),
                     KL_ARG(width)) &&
           kl_cl_run(cl, &down, error, KL_ARG(rows), KL_ARG(self->result->memory), KL_ARG(weights),
                     KL_ARG(size.width), KL_ARG(size.height), KL_ARG(width)) &&
           kl_cl_finish(cl, error);
}

/* by-hand PATH WIDTH RUNS: the milliseconds of each run of the kernels in gaussian.cl, which PATH
 * names. They leave a result as a filter does. */
static gboolean run_by_hand(Server *self, char **args, GError **error)
{
    KlCl *cl = kl_device_cl(self->device);
    KlRect rect = kl_rect_of(self->size);
    int width = CLAMP(number(args[1]), 1, 1000);
    g_autofree char *text = NULL;

    if (!cl)
        return kl_fail(error, KL_ERROR_USAGE, "The kernels by hand need OpenCL");
    g_clear_pointer(&self->result, kl_buffer_free);
    self->result = kl_buffer_new(self->device, rect, KL_FORMAT_OPAQUE8, error);

    /* The copy wipes out any earlier result that the memory still holds. */
    if (!self->result || !kl_buffer_copy(self->result, self->sources[KL_FORMAT_OPAQUE8], error) ||
        !g_file_get_contents(args[0], &text, NULL, error))
        return FALSE;

    KlClProgram *program = kl_cl_build(cl, text, "", error);
    cl_mem rows = program ? kl_cl_alloc(cl, kl_rect_pixels(rect) * sizeof(cl_float4), error) : NULL;
    cl_mem weights = rows ? upload_weights(cl, width, error) : NULL;
    gboolean done = weights != NULL;

    for (int i = 0; done && i < number(args[2]); i++) {
        double start_ms = kl_now_ms();

        done = run_passes(self, program, rows, weights, width, error);
        printf("%f ", kl_now_ms() - start_ms);
    }
    g_clear_pointer(&weights, clReleaseMemObject);
    g_clear_pointer(&rows, clReleaseMemObject);
    return done;
}

/* ---- The slider ---- */

/* open PATH: saves the pattern there, and opens it in a helper as the window would. */
static gboolean open_preview(Server *self, char **args, GError **error)
{
    g_autoptr(KlRows) rows = kl_rows_of_image(self->images[KL_FORMAT_OPAQUE8]);

    if (!kl_rows_save(rows, kl_codec_for_path(args[0], NULL), args[0], (KlEncodeOptions){ 0 }, NULL,
                      NULL, error))
        return FALSE;

    g_autoptr(GMappedFile) mapped = g_mapped_file_new(args[0], FALSE, error);
    g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    g_autoptr(KlSharedMemory) file = bytes ? kl_shared_memory_new_sealed(bytes, error) : NULL;

    g_clear_pointer(&self->drag, kl_drag_bench_free);
    if (file)
        self->drag = kl_drag_bench_new(file, self->backend);
    return file != NULL;
}

/* slide FILTER: the milliseconds to the first 1080p frame, and to the exact one. */
static gboolean slide(Server *self, char **args, GError **error)
{
    if (!self->drag)
        return kl_fail(error, KL_ERROR_USAGE, "Nothing is open");

    g_autoptr(KlRecipe) recipe = recipe_of(self, args[0], error);
    KlView view = { { 1920, 1080 }, KL_ZOOM_FIT };
    KlDragTimes times;

    if (!recipe || !kl_drag_bench_move(self->drag, recipe, &view, &times, error))
        return FALSE;
    printf("%f %f", times.drag_ms, times.settle_ms);
    return TRUE;
}

/* ---- An export's bar ---- */

static void print_progress(double fraction, void *start_ms)
{
    printf("%f %f ", kl_now_ms() - *(double *)start_ms, fraction);
}

/* export INPUT OUTPUT FILTER: the milliseconds and the fraction of each report, and of the end. */
static gboolean export(Server *self, char **args, GError **error)
{
    g_autoptr(KlRecipe) recipe = recipe_of(self, args[2], error);
    g_autoptr(GBytes) file = recipe ? kl_mapping_open(args[0], error) : NULL;
    g_autoptr(KlProcessor) processor = file ? kl_processor_new(self->backend, error) : NULL;
    double start_ms = kl_now_ms();
    KlProgress progress = { NULL, print_progress, &start_ms, 0, 1 };
    KlExportJob job = { .file = file, .recipe = recipe, .path = args[1], .progress = &progress };

    return processor && kl_export_run(&job, processor, &(KlParts){ 0 }, error) &&
           kl_progress_update(&progress, 1, error);
}

/* ---- Digits ---- */

/* classify MODEL IMAGES LABELS COUNT RUNS: the milliseconds of each run, from the first COUNT
 * images on the host to their scores there. It shares the scores, as floats. */
static gboolean classify(Server *self, char **args, GError **error)
{
    g_autoptr(KlModel) model = kl_model_load(args[0], error);
    g_autoptr(KlIdxFile) file = model ? kl_idx_file_load(args[1], args[2], error) : NULL;
    g_autoptr(KlClassifier) classifier =
        file ? kl_classifier_new(model, KL_RANGE_UNIT, self->device, error) : NULL;

    if (!classifier)
        return FALSE;

    int count = CLAMP(number(args[3]), 1, file->count);
    g_autofree KlDigitInput *inputs = g_new0(KlDigitInput, count);
    g_autofree KlPrediction *predictions = g_new0(KlPrediction, count);
    float(*scores)[KL_N_DIGITS] = self->shared->data;

    if (!check_room(self, count * sizeof *scores, error))
        return FALSE;
    for (int i = 0; i < count; i++)
        inputs[i].levels = &file->images[i];
    for (int i = 0; i < number(args[4]); i++) {
        double start_ms = kl_now_ms();

        if (!kl_classifier_run(classifier, inputs, count, predictions, NULL, error))
            return FALSE;
        printf("%f ", kl_now_ms() - start_ms);
    }
    for (int i = 0; i < count; i++)
        memcpy(scores[i], predictions[i].scores, sizeof *scores);
    return TRUE;
}

/* ---- Image networks ---- */

/* infer MODEL INPUT OUTPUT RUNS: the milliseconds of each run, from a tensor on the host to the
 * result there. INPUT and OUTPUT are files. */
static gboolean infer(Server *self, char **args, GError **error)
{
    g_autoptr(KlModel) model = kl_model_load(args[0], error);
    g_autoptr(KlTensor) input = model ? kl_tensor_load(args[1], error) : NULL;
    g_autoptr(KlPlan) plan =
        input ? kl_plan_new(model, self->device, &(KlPlanInput){ input->shape }, NULL, error)
              : NULL;
    const KlTensor *result = plan ? kl_plan_output(plan, 0) : NULL;
    g_autoptr(KlTensor) output =
        plan ? kl_tensor_new(NULL, result->type, result->shape, error) : NULL;

    for (int i = 0; output && i < number(args[3]); i++) {
        double start_ms = kl_now_ms();

        if (!kl_tensor_write(kl_plan_input(plan, 0), input->data, kl_shape_elements(input->shape),
                             error) ||
            !kl_plan_run(plan, error) ||
            !kl_tensor_read(result, output->data, kl_shape_elements(output->shape), error))
            return FALSE;
        printf("%f ", kl_now_ms() - start_ms);
    }
    return output && kl_tensor_save(output, "result", args[2], error);
}

/* ---- The conversation ---- */

static const struct {
    const char *name;
    guint n_args;
    gboolean (*run)(Server *self, char **args, GError **error);
} commands[] = {
    { "source", 1, share_source }, { "run", 3, run_filter },      { "result", 0, share_result },
    { "open", 1, open_preview },   { "slide", 1, slide },         { "classify", 5, classify },
    { "infer", 4, infer },         { "by-hand", 3, run_by_hand }, { "export", 3, export },
};

static gboolean obey(Server *self, const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit(line, "\t", -1);

    for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_strv_length(words) == commands[i].n_args + 1 &&
            g_str_equal(words[0], commands[i].name))
            return commands[i].run(self, words + 1, error);
    }
    return kl_fail(error, KL_ERROR_USAGE, "No such command: %s", line);
}

static gboolean start(Server *self, char **args, GError **error)
{
    if (g_strv_length(args) != 4)
        return kl_fail(error, KL_ERROR_USAGE, "Usage: bench-server BACKEND WIDTH HEIGHT FD");
    if (!kl_backend_parse(args[0], &self->backend, error))
        return FALSE;
    if (self->backend.kind == KL_BACKEND_AUTO)
        return kl_fail(error, KL_ERROR_USAGE, "Name a backend other than auto");
    self->size = (KlSize){ number(args[1]), number(args[2]) };
    self->shared = kl_shared_memory_map(number(args[3]), TRUE, error);
    self->device = self->shared ? kl_device_new(self->backend, NULL, error) : NULL;
    if (!self->device || !source_in(self, KL_FORMAT_OPAQUE8, error))
        return FALSE;
    self->copy = kl_buffer_new(self->device, kl_rect_of(self->size), KL_FORMAT_OPAQUE8, error);
    return self->copy != NULL;
}

static gboolean serve(char **args, GError **error)
{
    g_auto(Server) self = { 0 };
    g_autofree char *line = NULL;
    size_t room = 0;

    if (!start(&self, args, error))
        return FALSE;

    const KlDeviceInfo *info = kl_device_info(self.device);

    printf("%s\t%s", info->is_gpu ? "gpu" : "cpu", info->name);
    while (putchar('\n') != EOF && fflush(stdout) == 0 && getline(&line, &room, stdin) > 0) {
        if (!obey(&self, g_strchomp(line), error))
            return FALSE;
    }
    return TRUE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (serve(argv + 1, &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
