#include "jobs/inspection.h"

#include "jobs/recorder.h"
#include "scripts/script.h"
#include "scripts/tensors.h"

#include <glib/gi18n-lib.h>

KlImage *kl_inspection_input(KlDevice *device, KlImage *image, const KlRecipe *recipe,
                             const KlWatch *watch, GCancellable *cancel, GError **error)
{
    g_autoptr(KlGraph) graph = kl_graph_new(recipe, &image->pixels, NULL, error);

    if (!graph || kl_graph_is_empty(graph))
        return graph ? kl_image_ref(image) : NULL;

    /* Pixels are not rounded to 8 bits between two filters. */
    g_autoptr(KlGraph) deep =
        kl_graph_new(recipe, &image->pixels, &(KlGraphOptions){ device, .depth_bits = 16 }, error);
    g_autoptr(KlImage) input = deep ? kl_image_new_like(kl_node_shape(deep->result), error) : NULL;
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);

    kl_pipeline_set_watch(pipeline, watch);
    if (!input ||
        !kl_pipeline_render(pipeline, recipe, &input->pixels, &(KlProgress){ cancel }, NULL, error))
        return NULL;
    kl_image_inherit_metadata(input, image);
    return g_steal_pointer(&input);
}

typedef struct {
    KlDevice *device;
    KlImage *input;
    KlPipeline *pipeline;
    KlJournal *journal;
    KlPoint point;
    GCancellable *cancel;
} Inspection;

static void add_pixel(const Inspection *self, const char *name, const KlPixels *pixels, KlSize size)
{
    KlRect place = kl_tensor_element_at(size, self->point);
    KlTensorFacts facts = { .size = size, .lanes = 4, .has_element = TRUE, place.x, place.y };

    g_strlcpy(facts.name, name, sizeof facts.name);
    g_snprintf(facts.type, sizeof facts.type, "RGBA%d", kl_format_depth(pixels->format));
    for (int c = 0; c < 4; c++)
        facts.element[c] =
            kl_pixel_channel(kl_pixels_at(pixels, place.x, place.y), pixels->format, c);
    g_array_append_val(self->journal->tensors, facts);
}

/* With a @name, the pixel itself goes to the journal. */
static gboolean render_pixel(const Inspection *self, const KlStep *step, const char *name,
                             GError **error)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_new();

    kl_recipe_append(recipe, step);

    g_autoptr(KlGraph) graph =
        kl_graph_new(recipe, &self->input->pixels, &(KlGraphOptions){ self->device }, error);

    if (!graph)
        return FALSE;

    const KlFilterPlan *plan = &graph->result->plan;
    guint16 room[4];
    KlPixels pixel = { (guint8 *)room, kl_tensor_element_at(plan->size, self->point),
                       plan->format };

    if (!kl_pipeline_render(self->pipeline, recipe, &pixel, &(KlProgress){ self->cancel }, NULL,
                            error))
        return FALSE;
    if (name)
        add_pixel(self, name, &pixel, plan->size);
    return TRUE;
}

/* It is kept with @filter, so that the next pixel needs no compiling. */
static const KlFilter *filter_showing(const KlFilter *filter, const char *name)
{
    g_autofree char *key = g_strconcat("showing ", name, NULL);
    GData **belongings = kl_script_belongings(filter);

    if (!g_datalist_get_data(belongings, key))
        g_datalist_set_data_full(belongings, key, (void *)kl_script_show_tensor(filter, name),
                                 (GDestroyNotify)kl_filter_unref);
    return g_datalist_get_data(belongings, key);
}

static gboolean has_tensor(const KlJournal *journal, const char *name)
{
    for (guint i = 1; i < journal->tensors->len; i++) {
        const KlTensorFacts *facts = kl_journal_tensor(journal, i);

        if (strncmp(facts->name, name, sizeof facts->name - 1) == 0)
            return TRUE;
    }
    return FALSE;
}

/* A run of OpenCL offers all its buffers. One of MFG has only the tensor that it is compiled for.
 */
static gboolean read_tensors(const Inspection *self, const KlStep *step, GError **error)
{
    for (const char *const *name = kl_script_tensor_names(step->filter); *name; name++) {
        if (has_tensor(self->journal, *name))
            continue;

        KlStep showing = *step;

        showing.filter = filter_showing(step->filter, *name);
        if (showing.filter && !render_pixel(self, &showing, NULL, error))
            return FALSE;
    }
    return TRUE;
}

KlJournal *kl_inspection_run(KlDevice *device, KlImage *input, const KlStep *step, KlPoint point,
                             const KlWatch *watch, GCancellable *cancel, GError **error)
{
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, input);
    g_autoptr(KlJournal) journal = kl_journal_new();
    Inspection self = { device, input, pipeline, journal, point, cancel };
    KlWishes wishes = { .point = &point };
    KlRecorder recorder;

    kl_recorder_init(&recorder, watch, &wishes);
    recorder.journal = journal;
    kl_pipeline_set_watch(pipeline, &recorder.watch);
    add_pixel(&self, _("Input"), &input->pixels, kl_image_size(input));
    if (!read_tensors(&self, step, error) || !render_pixel(&self, step, _("Result"), error))
        return NULL;
    return g_steal_pointer(&journal);
}
