/* Each thread takes one file all the way, and then the next. Files are admitted in order, so a huge
 * one is not overtaken for ever while it waits for memory.
 *
 * This uses POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see. */
#include "jobs/batch.h"

#include "base/error.h"
#include "base/file.h"
#include "base/mapping.h"
#include "base/parallel.h"
#include "jobs/clashes.h"
#include "jobs/export.h"

#include <pthread.h>
#include <unistd.h>

#define MAX_BUDGET_BYTES 3e9

typedef struct Run Run;

typedef struct {
    Run *run;
    int index;
    KlReader *reader;
    gsize need_bytes;
    GError *error;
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

    KlProcessor *processor;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t room, news;
    gboolean has_news;
    gsize used_bytes;
    int in_hand, most_in_hand;
};

static const KlRecipe *recipe_of(const KlBatch *batch, const File *file)
{
    return batch->recipes ? batch->recipes->pdata[file->index] : batch->recipe;
}

/* Some formats' libraries take many times the picture's memory. */
static gsize coding_bytes(const KlBatch *batch, const File *file, KlRect source, KlRect result)
{
    const KlImage *header = kl_reader_header(file->reader);
    const KlCodec *output = batch->codec ? batch->codec
                                         : kl_codec_for_export(header, batch->outputs[file->index],
                                                               batch->options, NULL);

    return kl_rect_pixels(source) * header->metadata.codec->read_bytes_per_pixel +
           kl_rect_pixels(result) * (output ? output->write_bytes_per_pixel : 0);
}

/* At worst, it cannot go in strips. Then it takes the source, and beside it either the result or
 * what a decoder needs: to turn an image upright, or for the coefficients of a progressive JPEG.
 * A filter that reads anywhere may have both its ends whole. */
static gsize need_bytes(const KlBatch *batch, const File *file)
{
    KlPixels source = kl_reader_shape(file->reader);
    gsize source_bytes = kl_pixels_size_bytes(&source);
    g_autoptr(KlGraph) graph = kl_graph_new(recipe_of(batch, file), &source,
                                            &(KlGraphOptions){ NULL, batch->depth_bits }, NULL);
    KlPixels result = graph ? kl_node_shape(graph->result) : (KlPixels){ 0 };
    const KlNode *whole = graph ? kl_graph_find_reader_of_all(graph) : NULL;
    KlPixels between = whole ? kl_node_shape(whole) : (KlPixels){ 0 };

    gsize filtering_bytes =
        MAX(source_bytes + MAX(source_bytes * 3 / 2, kl_pixels_size_bytes(&result)),
            2 * kl_pixels_size_bytes(&between));

    return MAX(filtering_bytes, coding_bytes(batch, file, source.rect, result.rect));
}

static void read_header(const KlBatch *batch, File *file)
{
    const char *input = batch->inputs[file->index];
    g_autoptr(GBytes) contents = g_cancellable_set_error_if_cancelled(batch->cancel, &file->error)
                                     ? NULL
                                     : kl_mapping_open(input, &file->error);

    file->reader = contents ? kl_reader_new(contents, &file->error) : NULL;
    if (file->reader)
        file->need_bytes = g_bytes_get_size(contents) + need_bytes(batch, file);
    kl_file_prefix_error(&file->error, input);
}

/* Opens the next file, and waits until there is room for its pixels. NULL if none is left. */
static File *admit(Run *self)
{
    if (self->next == self->count)
        return NULL;

    File *file = &self->files[self->next++];

    read_header(self->batch, file);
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

static void convert(Run *self, File *file)
{
    const KlBatch *batch = self->batch;
    KlExportJob job = {
        g_steal_pointer(&file->reader),
        .input = batch->inputs[file->index],
        .recipe = recipe_of(batch, file),
        .depth_bits = batch->depth_bits,
        .later_images = self->count - 1 - file->index,
        .path = batch->outputs[file->index],
        .stream = batch->stream,
        .codec = batch->codec,
        .make_folders = batch->make_folders,
        .overwrites = TRUE,
        .options = batch->options,
        .progress = &(KlProgress){ batch->cancel, note_progress, file, 0, 1 },
    };

    job.options.replaces_source = !job.stream && kl_paths_are_one_file(job.input, job.path);
    kl_export_run(&job, self->processor, &file->left_out, &file->error);
    file->fallback = kl_processor_take_notice(self->processor);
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
        if (file->reader)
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
        .processor = processor,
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
