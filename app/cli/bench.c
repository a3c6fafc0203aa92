#include "jobs/bench.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/bench-kernels.h"
#include "cli/cli.h"
#include "cli/guard.h"
#include "cli/remarks.h"
#include "codecs/codec.h"
#include "engine/client/drag-bench.h"
#include "image/generate.h"
#include "jobs/processor.h"
#include "jobs/rehearsal.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <math.h>
#include <unistd.h>

enum {
    DEFAULT_RUNS = 9,
    MAX_RUNS = 100000,
    MAX_VIEW_SIDE = 16384,
    MAX_GROUP_SIDE = 4096,
};

typedef struct {
    KlImage *image;
    KlRecipe *recipe;
    int runs;
    KlSize view;          /* zero without --view */
    KlSharedMemory *file; /* the image as a helper can open it, for --view */
    JsonBuilder *json;    /* NULL to print a table */
    GString *details;     /* what follows that */
    GArray *groups;       /* of KlSize, or NULL */
} Session;

static void session_clear(Session *self)
{
    g_clear_pointer(&self->image, kl_image_unref);
    g_clear_pointer(&self->recipe, g_array_unref);
    g_clear_pointer(&self->file, kl_shared_memory_unref);
    g_clear_object(&self->json);
    g_clear_pointer(&self->groups, g_array_unref);
    g_string_free(self->details, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static gboolean parse_size(const char *option, const char *text, int max, KlSize *size,
                           GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    guint64 width = 0;
    guint64 height = 0;

    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[0]), 10, 1, max, &width, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 1, max, &height, NULL))
        return kl_fail(error, KL_ERROR_USAGE,
                       _("%s cannot be “%s”. Write it like 1920x1080, with sides from 1 to %d"),
                       option, text, max);
    *size = (KlSize){ (int)width, (int)height };
    return TRUE;
}

static gboolean choose_groups(Session *session, gboolean usual, char **sizes, GError **error)
{
    if (!usual && !sizes)
        return TRUE;
    session->groups = g_array_new(FALSE, FALSE, sizeof(KlSize));
    g_array_append_vals(session->groups, kl_usual_groups, usual ? KL_N_USUAL_GROUPS : 0);
    for (KlSize size; sizes && *sizes; sizes++) {
        if (!parse_size("--group", *sizes, MAX_GROUP_SIDE, &size, error))
            return FALSE;
        g_array_append_val(session->groups, size);
    }
    return TRUE;
}

static KlSharedMemory *share_file(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = kl_file_read(path, G_MAXSSIZE, error);

    kl_file_prefix_error(error, path);
    return bytes ? kl_shared_memory_new_sealed(bytes, error) : NULL;
}

static KlSharedMemory *share_as_bmp(KlImage *image, GError **error)
{
    int fd = kl_shared_memory_create_fd(error);

    if (fd < 0)
        return NULL;

    FILE *stream = fdopen(fd, "wb");
    KlSharedMemory *file = NULL;

    g_autoptr(KlRows) rows = kl_rows_of_image(image);

    if (kl_rows_encode(rows, &kl_codec_bmp, stream, (KlEncodeOptions){ 0 }, NULL, NULL, error))
        file = kl_shared_memory_map(fd, FALSE, error);
    fclose(stream);
    return file;
}

static gboolean load_image(Session *session, char **inputs, const char *size_text, GError **error)
{
    KlSize size;

    if (g_strv_length(inputs) != (size_text ? 0 : 1))
        return kl_fail(error, KL_ERROR_USAGE, _("Name one image, or give --size, but not both"));
    if (size_text && !parse_size("--size", size_text, KL_IMAGE_MAX_SIDE, &size, error))
        return FALSE;
    session->image =
        size_text ? kl_generate_test_pattern(size, error) : kl_image_load(inputs[0], error);
    if (!session->image || session->view.width == 0)
        return session->image != NULL;
    session->file = size_text ? share_as_bmp(session->image, error) : share_file(inputs[0], error);
    return session->file != NULL;
}

/* Whichever computes faster, as in the window, where the picture stays on the device. */
static gboolean resolve_auto(const Session *session, KlBackend *backend, GError **error)
{
    KlEstimate estimates[2];

    *backend = (KlBackend){ KL_BACKEND_CPU };
    if (!kl_cl_has_gpu())
        return TRUE;
    for (int on_gpu = 0; on_gpu <= 1; on_gpu++) {
        g_autoptr(KlDevice) device =
            kl_device_new((KlBackend){ on_gpu ? KL_BACKEND_OPENCL : KL_BACKEND_CPU }, NULL, error);

        if (!device ||
            !kl_rehearse(device, session->image, session->recipe, FALSE, &estimates[on_gpu], error))
            return FALSE;
    }
    if (kl_choose_gpu(estimates[0], estimates[1], FALSE))
        backend->kind = KL_BACKEND_OPENCL;
    return TRUE;
}

/* Those named; or else each of the CPU and the OpenCL devices that can run the recipe. */
static GArray *choose_backends(const Session *session, char **names, GError **error)
{
    const KlFilter *needy = kl_recipe_opencl_filter(session->recipe);
    g_autoptr(GArray) backends = g_array_new(FALSE, FALSE, sizeof(KlBackend));
    KlBackend backend = { KL_BACKEND_CPU };

    if (!names) {
        if (!needy)
            g_array_append_val(backends, backend);
        else if (!kl_filter_check_opencl(needy, error))
            return NULL;
        for (guint i = 0; i < kl_cl_devices()->len; i++)
            g_array_append_vals(backends, &(KlBackend){ KL_BACKEND_OPENCL, (int)i }, 1);
    }
    for (; names && *names; names++) {
        if (!kl_backend_parse(*names, &backend, error))
            return NULL;
        if (backend.kind == KL_BACKEND_AUTO && needy && !kl_filter_check_opencl(needy, error))
            return NULL;
        if (backend.kind == KL_BACKEND_AUTO && needy)
            backend.kind = KL_BACKEND_OPENCL;
        if (backend.kind == KL_BACKEND_AUTO && !resolve_auto(session, &backend, error))
            return NULL;
        g_array_append_val(backends, backend);
    }
    return g_steal_pointer(&backends);
}

typedef struct {
    const char *key;
    const char *heading; /* untranslated */
} Column;

/* The last two are only there with --view. */
static const Column columns[] = {
    { "upload_ms", N_("upload") },        { "compute_ms", N_("compute") },
    { "download_ms", N_("download") },    { "total_ms", N_("total") },
    { "resident_ms", N_("resident") },    { "copy_ms", N_("copy") },
    { "max_difference", N_("max diff") }, { "drag_ms", N_("drag") },
    { "settle_ms", N_("settle") },
};

static guint count_columns(const Session *session)
{
    return G_N_ELEMENTS(columns) - (session->file ? 0 : 2);
}

/* How wide @text is in a terminal. printf() would count its bytes. */
static int count_cells(const char *text)
{
    int cells = 0;

    for (const char *c = text; *c; c = g_utf8_next_char(c))
        cells += 1 + g_unichar_iswide(g_utf8_get_char(c));
    return cells;
}

/* A column grows to fit its heading. */
static int column_cells(const char *heading)
{
    return MAX(9, count_cells(heading));
}

static int padding_cells(const char *heading)
{
    return column_cells(heading) - count_cells(heading);
}

static void print_start(const Session *session)
{
    KlSize size = kl_image_size(session->image);

    if (session->json) {
        json_builder_begin_object(session->json);
        kl_json_add_int(session->json, "width", size.width);
        kl_json_add_int(session->json, "height", size.height);
        kl_json_add_int(session->json, "runs", session->runs);
        json_builder_begin_array(json_builder_set_member_name(session->json, "results"));
        return;
    }
    g_print(ngettext("%dx%d pixels; times in ms, from %d run\n",
                     "%dx%d pixels; times in ms, from the median of %d runs\n", session->runs),
            size.width, size.height, session->runs);
    g_print("\n%s%*s ", _("backend"), padding_cells(_("backend")), "");
    for (guint i = 0; i < count_columns(session); i++)
        g_print(" %*s%s", padding_cells(_(columns[i].heading)), "", _(columns[i].heading));
    g_print("  %s\n", _("device"));
}

static void print_result(const Session *session, KlBackend backend, const KlDeviceInfo *device,
                         gboolean interpreted, const double *values, const KlKernelReport *kernels)
{
    g_autofree char *name = kl_backend_name(backend);

    if (session->json) {
        g_autofree char *device_name = kl_device_english_name(device);

        json_builder_begin_object(session->json);
        kl_json_add_string(session->json, "backend", name);
        kl_json_add_string(session->json, "device", device_name);
        kl_json_add_string(session->json, "kind", device->is_gpu ? "gpu" : "cpu");
        kl_json_add_boolean(session->json, "interpreted", interpreted);
        for (guint i = 0; i < count_columns(session); i++)
            kl_json_add_number(session->json, columns[i].key, values[i]);
        kl_kernel_report_add_json(kernels, session->json);
        json_builder_end_object(session->json);
        return;
    }
    g_print("%-*s ", column_cells(_("backend")), name);
    for (guint i = 0; i < count_columns(session); i++) {
        int cells = column_cells(_(columns[i].heading));

        if (isnan(values[i]))
            g_print(" %*s", cells, "-");
        else
            g_print(" %*.*f", cells, values[i] < 10 && values[i] != (int)values[i] ? 3 : 1,
                    values[i]);
    }
    g_print("  %s: %s", device->is_gpu ? _("GPU") : _("CPU"), device->name);
    if (interpreted)
        g_print(" (%s)", _("interpreted"));
    g_print("\n");
    kl_kernel_report_append_text(kernels, name, session->details);
}

/* What a kernel prints must not land among the results, so it goes to standard error. */
static gboolean measure_aside(const Session *session, KlDevice *device, KlBackend backend,
                              KlBenchResult *result, KlDragTimes *drag, KlKernelReport *kernels,
                              GError **error)
{
    KlWatch watch = kl_remarks_watch(TRUE);
    KlBenchOptions options = {
        .runs = session->runs,
        .check = TRUE,
        .time_copy = TRUE,
        .watch = &watch,
        .journal = kernels->usual.journal,
        .picture = session->groups ? &kernels->usual.picture : NULL,
    };
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

    fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    gboolean done =
        kl_bench_run(device, session->image, session->recipe, &options, result, error) &&
        (!session->groups ||
         kl_kernel_report_try_groups(kernels, device, session->image, session->recipe,
                                     session->groups, options, error)) &&
        (!session->file || kl_drag_bench_run(session->file, session->recipe, backend, session->view,
                                             session->runs, drag, error));

    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
    return done;
}

static gboolean measure(const Session *session, KlBackend backend, GError **error)
{
    g_autoptr(KlDevice) device = kl_device_new(backend, NULL, error);
    KlBenchResult result;
    KlDragTimes drag = { 0 };
    g_auto(KlKernelReport) kernels = { { kl_journal_new() } };

    if (!device || !measure_aside(session, device, backend, &result, &drag, &kernels, error))
        return FALSE;
    kernels.usual.copy_gb_per_s = kl_copy_gigabytes_per_s(session->image, result.copy_ms);
    print_result(session, backend, kl_device_info(device), result.cost.interpreted,
                 (double[]){ result.cost.upload_ms, result.cost.compute_ms, result.cost.download_ms,
                             kl_cost_total_ms(&result.cost), result.resident_ms, result.copy_ms,
                             result.max_difference, drag.drag_ms, drag.settle_ms },
                 &kernels);
    return TRUE;
}

static int measure_all(const Session *session, const GArray *backends)
{
    int status = KL_EXIT_OK;

    print_start(session);
    for (guint i = 0; i < backends->len; i++) {
        g_autoptr(GError) error = NULL;

        if (!measure(session, g_array_index(backends, KlBackend, i), &error))
            status = kl_cli_fail(error);
    }
    if (session->json)
        kl_cli_print_json(json_builder_end_object(json_builder_end_array(session->json)));
    else
        g_print("%s", session->details->str);
    return status;
}

static int run(char ***argv)
{
    g_auto(Session) session = { .runs = DEFAULT_RUNS, .details = g_string_new(NULL) };
    g_autofree char *size = NULL;
    g_autofree char *view = NULL;
    g_autofree char *recipe_path = NULL;
    g_auto(GStrv) filters = NULL;
    g_auto(GStrv) backend_names = NULL;
    g_auto(GStrv) groups = NULL;
    gboolean usual_groups = FALSE;
    gboolean json = FALSE;
    gboolean allow_native = FALSE;
    const GOptionEntry entries[] = {
        { "size", 0, 0, G_OPTION_ARG_STRING, &size, N_("Use a generated image of this size"),
          "WxH" },
        KL_OPTION_RECIPE(&recipe_path),
        KL_OPTION_ALLOW_NATIVE(&allow_native),
        { "backend", 'b', 0, G_OPTION_ARG_STRING_ARRAY, &backend_names,
          N_("Time this backend; may be repeated (default: cpu and each OpenCL device)"),
          N_("BACKEND") },
        { "view", 0, 0, G_OPTION_ARG_STRING, &view,
          N_("Also time a slider’s move in a view of this size"), "WxH" },
        { "groups", 0, 0, G_OPTION_ARG_NONE, &usual_groups,
          N_("Also time the kernels with work-groups from 2x2 to 32x32"), NULL },
        { "group", 0, 0, G_OPTION_ARG_STRING_ARRAY, &groups,
          N_("Also time the kernels with this work-group; may be repeated"), "WxH" },
        { "runs", 0, 0, G_OPTION_ARG_INT, &session.runs, N_("How many runs to time (default 9)"),
          "N" },
        KL_OPTION_JSON(&json),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;

    if (!kl_cli_parse_with_filters(&kl_command_bench, entries, argv, &filters, &error) ||
        (view && !parse_size("--view", view, MAX_VIEW_SIDE, &session.view, &error)) ||
        !choose_groups(&session, usual_groups, groups, &error))
        return kl_cli_fail(error);
    if (session.runs < 1 || session.runs > MAX_RUNS) {
        g_set_error(&error, KL_ERROR, KL_ERROR_USAGE, _("--runs must be from 1 to %d"), MAX_RUNS);
        return kl_cli_fail(error);
    }
    if (!kl_guard_fork(&error))
        return kl_cli_fail(error);
    session.recipe = kl_cli_load_recipe(recipe_path, filters, allow_native, &error);
    session.json = json ? json_builder_new() : NULL;
    if (!session.recipe || !load_image(&session, *argv + 1, size, &error))
        return kl_cli_fail(error);
    kl_cli_settle(session.recipe, session.image, NULL);

    g_autoptr(GArray) backends = choose_backends(&session, backend_names, &error);

    if (!backends)
        return kl_cli_fail(error);
    return measure_all(&session, backends);
}

const KlCommand kl_command_bench = {
    .name = "bench",
    .arguments = N_("(INPUT | --size WxH)"),
    .summary = N_("Time filters on the CPU and on each OpenCL device"),
    .examples = "  kernlens-cli bench --size 6000x4000 -f box-blur:width=25\n"
                "  kernlens-cli bench photo.jpg -f gaussian-blur --backend cpu --view 1920x1080\n",
    .run = run,
};
