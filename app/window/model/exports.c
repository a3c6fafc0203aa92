#include "window/model/exports.h"

#include "engine/client/export.h"
#include "jobs/clashes.h"
#include "window/model/object.h"

#include <glib/gi18n.h>

typedef struct {
    KlExport *single;
    char *path; /* NULL for a copy */
    KlBatchExport *batch;
    gboolean stopping;
    KlRecipe *recipe; /* if the open image is going to a file */
    GStrv inputs;     /* the paths of the photos that are */
    char *folder;
} Job;

struct _KlExports {
    GObject parent;
    KlDocument *document;
    KlPhoto *photo;
    KlKeeper *keeper;
    Job job;
    gboolean running;
    char *task;
    double progress;
};

G_DEFINE_FINAL_TYPE(KlExports, kl_exports, G_TYPE_OBJECT)

static guint ended_signal, notice_signal;

gboolean kl_exports_is_running(KlExports *self)
{
    return self->running;
}

gboolean kl_exports_is_writing(KlExports *self)
{
    return self->job.path || self->job.batch;
}

static void job_clear(Job *job)
{
    g_clear_pointer(&job->single, kl_export_free);
    g_clear_pointer(&job->path, g_free);
    g_clear_pointer(&job->batch, kl_batch_export_free);
    g_clear_pointer(&job->recipe, g_array_unref);
    g_strfreev(job->inputs);
    g_free(job->folder);
}

static void take_task(KlExports *self, char *task)
{
    g_free(self->task);
    self->task = task;
    g_object_notify(G_OBJECT(self), "task");
}

static void set_progress(double fraction, void *data)
{
    KL_EXPORTS(data)->progress = fraction;
    g_object_notify(data, "progress");
}

static void begin(KlExports *self, char *task)
{
    take_task(self, task);
    set_progress(0, self);
    self->running = TRUE;
    g_object_notify(G_OBJECT(self), "running");
}

/* @outcome points into the job, and whoever hears of it may close the window, and so free @self. */
static void end(KlExports *self, KlExportOutcome *outcome)
{
    Job job = self->job;

    if (outcome->succeeded && job.recipe)
        kl_document_mark_exported(self->document, job.recipe);
    for (char **input = job.inputs; outcome->succeeded && input && *input; input++) {
        g_autoptr(GFile) file = g_file_new_for_path(*input);

        kl_keeper_set_exported(self->keeper, file, TRUE);
    }
    outcome->folder = job.folder;
    self->job = (Job){ 0 };
    self->running = FALSE;
    g_object_notify(G_OBJECT(self), "running");
    g_signal_emit(self, ended_signal, 0, outcome);
    job_clear(&job);
}

void kl_exports_cancel(KlExports *self)
{
    if (self->job.batch && !self->job.stopping) {
        self->job.stopping = TRUE;
        kl_batch_export_stop(self->job.batch);
        take_task(self, g_strdup(_("Stopping…")));
    } else {
        end(self, &(KlExportOutcome){ 0 });
    }
}

static const char *photo_path(KlExports *self)
{
    GFile *file = kl_photo_state(self->photo)->origin.file;

    return file ? g_file_peek_path(file) : NULL;
}

/* ---- The photo ---- */

static void on_exported(GBytes *png, const KlParts *left_out, const GError *error, void *data)
{
    KlExports *self = data;

    end(self, &(KlExportOutcome){ !error, error, NULL, self->job.path, png, left_out });
}

static void on_fell_back(const char *notice, void *data)
{
    g_signal_emit(data, notice_signal, 0, notice);
}

void kl_exports_start(KlExports *self, const char *path, KlEncodeOptions options, int long_side)
{
    static const KlExportCallbacks callbacks = { set_progress, on_exported, on_fell_back };
    const KlPreview *preview = kl_photo_preview(self->photo);
    g_autoptr(GError) error = NULL;
    g_autofree char *name = path ? g_filename_display_basename(path) : NULL;
    const KlRecipe *stack = kl_document_recipe(self->document);
    g_autoptr(KlRecipe) recipe =
        kl_recipe_shrunk_to(stack, long_side, kl_document_image_size(self->document));
    KlExportRequest request = { kl_preview_source(preview), recipe, kl_preview_backend(preview),
                                path, options };

    request.options.replaces_source =
        path && photo_path(self) && kl_paths_are_one_file(photo_path(self), path);
    if (path) {
        kl_keeper_confirm(self->keeper);
        self->job = (Job){ .path = g_strdup(path),
                           .recipe = kl_recipe_copy(stack),
                           .inputs = g_strdupv((char *[]){ (char *)photo_path(self), NULL }),
                           .folder = g_path_get_dirname(path) };
    }
    self->job.single = kl_export_start(&request, &callbacks, self, &error);
    if (!self->job.single)
        on_exported(NULL, NULL, error, self);
    else if (path)
        begin(self, g_strdup_printf(_("Exporting “%s”"), name));
    else
        begin(self, g_strdup(_("Copying the result")));
}

/* ---- Several files ---- */

static void on_batch_progress(const KlBatchReport *report, void *data)
{
    KlExports *self = data;
    int current = MIN(report->written + (int)report->failures->len + 1, report->total);

    if (!self->job.stopping)
        /* Translators: as in "Exporting photo 3 of 12". */
        take_task(self, g_strdup_printf(_("Exporting photo %d of %d"), current, report->total));
    set_progress(report->fraction, self);
}

static void on_batch_done(const KlBatchReport *report, const GError *error, void *data)
{
    end(data, &(KlExportOutcome){ report->written == report->total, error, report });
}

void kl_exports_start_batch(KlExports *self, KlBatchRequest *request, int long_side)
{
    static const KlBatchCallbacks callbacks = { on_batch_progress, on_batch_done };
    const char *open = photo_path(self);
    g_autoptr(GPtrArray) recipes = kl_recipe_list_new();

    for (guint i = 0; i < request->recipes->len; i++)
        g_ptr_array_add(recipes,
                        kl_recipe_shrunk_to(request->recipes->pdata[i], long_side, (KlSize){ 0 }));
    request->recipes = recipes;
    request->backend = kl_preview_backend(kl_photo_preview(self->photo));
    if (open && g_strv_contains((const char *const *)request->inputs, open)) {
        kl_keeper_confirm(self->keeper);
        self->job.recipe = kl_recipe_copy(kl_document_recipe(self->document));
    }
    self->job.inputs = g_strdupv((char **)request->inputs);
    self->job.folder = g_path_get_dirname(request->outputs[0]);
    self->job.batch = kl_batch_export_start(request, &callbacks, self);
    begin(self, g_strdup(_("Starting the export")));
}

/* ---- The object ---- */

/* A running export is of the last image. */
static void on_opened(KlExports *self)
{
    g_clear_pointer(&self->job.recipe, g_array_unref);
}

KlExports *kl_exports_new(KlDocument *document, KlPhoto *photo, KlKeeper *keeper)
{
    KlExports *self = g_object_new(KL_TYPE_EXPORTS, NULL);

    self->document = document;
    self->photo = photo;
    self->keeper = keeper;
    kl_follow(photo, "opened", on_opened, self);
    return self;
}

static void kl_exports_finalize(GObject *object)
{
    job_clear(&KL_EXPORTS(object)->job);
    g_free(KL_EXPORTS(object)->task);
    G_OBJECT_CLASS(kl_exports_parent_class)->finalize(object);
}

static void kl_exports_class_init(KlExportsClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_exports_finalize;
    kl_property_new(class, "running", G_TYPE_BOOLEAN, offsetof(KlExports, running));
    kl_property_new(class, "task", G_TYPE_STRING, offsetof(KlExports, task));
    kl_property_new(class, "progress", G_TYPE_DOUBLE, offsetof(KlExports, progress));
    ended_signal = kl_signal_new(KL_TYPE_EXPORTS, "ended", G_TYPE_POINTER);
    notice_signal = kl_signal_new(KL_TYPE_EXPORTS, "notice", G_TYPE_STRING);
}

static void kl_exports_init(KlExports *self)
{
}
