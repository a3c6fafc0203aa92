/* Each thread takes one file all the way, and then the next. Files are admitted in order, so a huge
 * one is not overtaken for ever while it waits for memory.
 *
 * This uses POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see. */
#include "jobs/batch.h"

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "jobs/clashes.h"

#include <pthread.h>
#include <unistd.h>

/* The share of a file's progress that comes before its encoding. */
#define FILTER_SHARE 0.5
#define MAX_BUDGET_BYTES 3e9

typedef struct Run Run;

typedef struct {
    Run *run;
    int index;
    GBytes *contents;
    gsize need_bytes;
    GError *error;
    KlEncodeOptions options;
    KlParts left_out;
    char *fallback;
    double fraction; /* this and the next are under the run's lock */
    gboolean finished;
} File;

struct Run {
    const KlBatch *batch;
    File *files;
    int count;
    gsize budget_bytes;

    pthread_mutex_t door; /* held by the thread that is admitting a file */
    int next;

    pthread_mutex_t turn; /* to use the processor */
    KlProcessor *processor;
    int unfiltered; /* atomic */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t room, news;
    gboolean has_news;
    gsize used_bytes;
    int in_hand, most_in_hand;
};

/* The source, and beside it either the result or what a decoder needs: to turn an image upright, or
 * for the coefficients of a progressive JPEG. */
static gsize need_bytes(const KlRecipe *recipe, GBytes *contents)
{
    KlPixels source = kl_image_measure(contents);
    gsize source_bytes = kl_pixels_size_bytes(&source);
    g_autoptr(KlGraph) graph = source_bytes ? kl_graph_new(recipe, &source, NULL, NULL) : NULL;
    KlPixels result = graph ? kl_node_shape(graph->result) : (KlPixels){ 0 };

    return g_bytes_get_size(contents) + source_bytes +
           MAX(source_bytes * 3 / 2, kl_pixels_size_bytes(&result));
}

static void read_file(const KlBatch *batch, File *file)
{
    const char *input = batch->inputs[file->index];
    const char *output = batch->outputs[file->index];

    file->options = batch->options;
    file->options.replaces_source = kl_paths_are_one_file(input, output);
    if (!g_cancellable_set_error_if_cancelled(batch->cancel, &file->error))
        file->contents = kl_file_read(input, G_MAXSSIZE, &file->error);
    kl_file_prefix_error(&file->error, input);
    if (file->contents && !kl_new_file_check(output, batch->make_folders, &file->error)) {
        kl_file_prefix_error(&file->error, output);
        g_clear_pointer(&file->contents, g_bytes_unref);
    }
}

/* Reads the next file, and waits until there is room for its pixels. NULL if none is left. */
static File *admit(Run *self)
{
    if (self->next == self->count)
        return NULL;

    File *file = &self->files[self->next++];

    read_file(self->batch, file);
    if (file->contents)
        file->need_bytes = need_bytes(self->batch->recipe, file->contents);
    pthread_mutex_lock(&self->lock);
    while (self->in_hand > 0 && self->used_bytes + file->need_bytes > self->budget_bytes)
        pthread_cond_wait(&self->room, &self->lock);
    self->used_bytes += file->need_bytes;
    self->in_hand++;
    self->most_in_hand = MAX(self->most_in_hand, self->in_hand);
    pthread_mutex_unlock(&self->lock);
    return file;
}

static void note_progress(double fraction, void *data)
{
    File *file = data;
    Run *self = file->run;

    pthread_mutex_lock(&self->lock);
    file->fraction = MAX(file->fraction, fraction);
    self->has_news = TRUE;
    pthread_cond_signal(&self->news);
    pthread_mutex_unlock(&self->lock);
}

/* A filter may take minutes, so what can be known before it is checked first. */
static gboolean check_result(const Run *self, File *file, const KlImage *image)
{
    g_autoptr(KlGraph) graph =
        kl_graph_new(self->batch->recipe, &image->pixels, NULL, &file->error);

    if (!graph) {
        kl_file_prefix_error(&file->error, self->batch->inputs[file->index]);
        return FALSE;
    }
    return kl_graph_is_empty(graph) ||
           kl_image_check_save(image, graph->result->plan.size, self->batch->outputs[file->index],
                               file->options, &file->error);
}

static KlImage *decode_and_filter(Run *self, File *file)
{
    double share = FILTER_SHARE;
    KlProgress progress = { self->batch->cancel, note_progress, file, 0, share };
    g_autoptr(KlImage) image = kl_image_decode(file->contents, &file->error);
    KlImage *result = NULL;

    g_clear_pointer(&file->contents, g_bytes_unref);
    if (image && !check_result(self, file, image))
        return NULL;
    if (image) {
        pthread_mutex_lock(&self->turn);
        result =
            kl_processor_apply(self->processor, image, self->batch->recipe,
                               g_atomic_int_get(&self->unfiltered) - 1, &progress, &file->error);
        file->fallback = kl_processor_take_notice(self->processor);
        pthread_mutex_unlock(&self->turn);
    }
    kl_file_prefix_error(&file->error, self->batch->inputs[file->index]);
    return result;
}

static gboolean make_folder_for(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (g_mkdir_with_parents(folder, 0777) == 0)
        return TRUE;
    kl_file_fail_errno(error);
    kl_file_prefix_error(error, folder);
    return FALSE;
}

static void convert(Run *self, File *file)
{
    const char *output = self->batch->outputs[file->index];
    double share = FILTER_SHARE;
    KlProgress progress = { self->batch->cancel, note_progress, file, share, 1 };
    g_autoptr(KlImage) result = file->contents ? decode_and_filter(self, file) : NULL;

    g_atomic_int_add(&self->unfiltered, -1);
    if (result && (!self->batch->make_folders || make_folder_for(output, &file->error)))
        kl_image_save(result, output, file->options, &progress, &file->left_out, &file->error);
}

static void *work(void *data)
{
    Run *self = data;

    for (;;) {
        pthread_mutex_lock(&self->door);

        File *file = admit(self);

        pthread_mutex_unlock(&self->door);
        if (!file)
            return NULL;
        convert(self, file);

        pthread_mutex_lock(&self->lock);
        file->finished = TRUE;
        self->used_bytes -= file->need_bytes;
        self->in_hand--;
        pthread_cond_signal(&self->room);
        pthread_mutex_unlock(&self->lock);
        note_progress(1, file);
    }
}

/* Reports progress until file @index is finished. */
static void await(Run *self, int index)
{
    const KlBatch *batch = self->batch;
    gboolean finished = FALSE;

    if (batch->progress)
        batch->progress(index, 0, batch->data);
    while (!finished) {
        double ahead = 0;

        pthread_mutex_lock(&self->lock);
        while (!self->has_news && !self->files[index].finished)
            pthread_cond_wait(&self->news, &self->lock);
        self->has_news = FALSE;
        finished = self->files[index].finished;
        for (int i = index; !finished && i < self->count && self->files[i].fraction > 0; i++)
            ahead += self->files[i].fraction;
        pthread_mutex_unlock(&self->lock);
        if (!finished && batch->progress)
            batch->progress(index, ahead, batch->data);
    }
}

static int report_files(Run *self)
{
    int failures = 0;

    for (int i = 0; i < self->count; i++) {
        File *file = &self->files[i];

        await(self, file->index);
        failures += file->error != NULL;
        if (file->fallback && self->batch->fell_back)
            self->batch->fell_back(file->fallback, self->batch->data);
        if (self->batch->finished)
            self->batch->finished(file->index, file->error, &file->left_out, self->batch->data);
        g_clear_error(&file->error);
        g_free(file->fallback);
    }
    return failures;
}

static gsize usual_budget_bytes(void)
{
    double memory_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);

    return (gsize)MIN(memory_bytes / 8, MAX_BUDGET_BYTES);
}

KlBatchOutcome kl_batch_run(const KlBatch *batch, KlProcessor *processor)
{
    int count = (int)g_strv_length((char **)batch->inputs);
    /* One more than the cores, as a thread also waits for the disk. */
    int wanted = MIN(count, batch->threads ? batch->threads : kl_parallel_threads() + 1);
    g_autofree pthread_t *threads = g_new(pthread_t, wanted);
    g_autofree File *files = g_new(File, count);
    Run self = {
        .batch = batch,
        .files = files,
        .count = count,
        .budget_bytes = batch->budget_bytes ? batch->budget_bytes : usual_budget_bytes(),
        .door = PTHREAD_MUTEX_INITIALIZER,
        .turn = PTHREAD_MUTEX_INITIALIZER,
        .processor = processor,
        .unfiltered = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .room = PTHREAD_COND_INITIALIZER,
        .news = PTHREAD_COND_INITIALIZER,
    };
    int started = 0;

    for (int i = 0; i < count; i++)
        files[i] = (File){ &self, i };
    while (started < wanted && pthread_create(&threads[started], NULL, work, &self) == 0)
        started++;
    if (started == 0)
        work(&self);

    int failures = report_files(&self);

    while (started > 0)
        pthread_join(threads[--started], NULL);
    return (KlBatchOutcome){ failures, self.most_in_hand };
}
