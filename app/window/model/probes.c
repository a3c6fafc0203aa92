#include "window/model/probes.h"

#include "window/model/object.h"

#include <math.h>

typedef struct {
    KlRecipe *before; /* what it was asked for; NULL if it is outdated */
    gboolean is_known;
    KlProbe probe;
} Histogram;

typedef struct {
    KlToolUse use; /* of no kind, for a histogram */
    KlKey filter;
    KlPoint point;
} Question;

struct _KlProbes {
    GObject parent;
    KlDocument *document;
    KlPreviewPlan *plan;
    KlPhoto *photo;

    GArray *histograms; /* by the index of the step */
    Question pick;      /* that waits, if it has a kind */
    Question asked;
    gboolean is_asking;
    guint idle;
};

G_DEFINE_FINAL_TYPE(KlProbes, kl_probes, G_TYPE_OBJECT)

static Histogram *histogram_at(KlProbes *self, guint index)
{
    if (index >= self->histograms->len)
        g_array_set_size(self->histograms, index + 1);
    return &g_array_index(self->histograms, Histogram, index);
}

const KlProbe *kl_probes_histogram(KlProbes *self, guint index)
{
    return histogram_at(self, index)->is_known ? &histogram_at(self, index)->probe : NULL;
}

static KlRecipe *steps_before(KlProbes *self, guint index)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    KlRecipe *before = kl_recipe_new();

    for (guint i = 0; i < MIN(index, recipe->len); i++) {
        if (!kl_preview_plan_failure(self->plan, kl_recipe_step(recipe, i)))
            kl_recipe_append(before, kl_recipe_step(recipe, i));
    }
    return before;
}

static void ask(KlProbes *self, Question question)
{
    g_autoptr(KlRecipe) before = steps_before(self, question.use.step);

    self->asked = question;
    self->is_asking = TRUE;
    kl_photo_probe(self->photo, before, question.use.kind ? &question.point : NULL);
}

static void ask_next(void *data)
{
    KlProbes *self = data;
    const KlRecipe *recipe = kl_document_recipe(self->document);

    self->idle = 0;
    if (self->pick.use.kind && !self->is_asking) {
        ask(self, self->pick);
        self->pick = (Question){ 0 };
    }
    for (guint i = 0; i < recipe->len && !self->is_asking; i++) {
        if (!kl_filter_takes(kl_recipe_step(recipe, i)->filter, KL_PARAM_CURVE))
            continue;

        g_autoptr(KlRecipe) before = steps_before(self, i);
        Histogram *histogram = histogram_at(self, i);

        if (histogram->before && kl_recipe_equal(histogram->before, before))
            continue;
        g_clear_pointer(&histogram->before, g_array_unref);
        histogram->before = g_steal_pointer(&before);
        ask(self, (Question){ .use.step = i });
    }
}

static void ask_soon(KlProbes *self)
{
    if (!self->idle)
        self->idle = g_idle_add_once(ask_next, self);
}

void kl_probes_pick(KlProbes *self, KlToolUse use, KlPoint point)
{
    const KlStep *step = kl_recipe_step(kl_document_recipe(self->document), use.step);

    self->pick = (Question){ use, kl_filter_key(step->filter), point };
    ask_soon(self);
}

/* In 8 bits, like a colour from the dialog. */
static void set_colour(KlProbes *self, const KlProbe *probe)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    KlToolUse use = self->asked.use;

    if (use.step >= recipe->len ||
        kl_filter_key(kl_recipe_step(recipe, use.step)->filter) != self->asked.filter)
        return;

    KlStep step = *kl_recipe_step(recipe, use.step);

    for (int c = 0; c < 3; c++)
        kl_step_value(&step, use.param)[c] = round(probe->colour[c] * 255) / 255;
    kl_document_set_step(self->document, use.step, &step, 0);
}

static void on_probed(KlProbes *self, const KlProbe *probe)
{
    self->is_asking = FALSE;
    ask_soon(self);
    if (probe && self->asked.use.kind) {
        set_colour(self, probe);
    } else if (probe) {
        histogram_at(self, self->asked.use.step)->probe = *probe;
        histogram_at(self, self->asked.use.step)->is_known = TRUE;
        g_signal_emit_by_name(self, "changed");
    }
}

static void on_opened(KlProbes *self)
{
    g_array_set_size(self->histograms, 0);
    g_signal_emit_by_name(self, "changed");
    ask_soon(self);
}

KlProbes *kl_probes_new(KlDocument *document, KlPreviewPlan *plan, KlPhoto *photo)
{
    KlProbes *self = g_object_new(KL_TYPE_PROBES, NULL);

    self->document = document;
    self->plan = plan;
    self->photo = photo;
    kl_follow(plan, "changed", ask_soon, self);
    kl_follow(photo, "opened", on_opened, self);
    kl_follow(photo, "probed", on_probed, self);
    return self;
}

static void clear_histogram(void *histogram)
{
    g_clear_pointer(&((Histogram *)histogram)->before, g_array_unref);
}

static void kl_probes_finalize(GObject *object)
{
    g_clear_handle_id(&KL_PROBES(object)->idle, g_source_remove);
    g_array_unref(KL_PROBES(object)->histograms);
    G_OBJECT_CLASS(kl_probes_parent_class)->finalize(object);
}

static void kl_probes_class_init(KlProbesClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_probes_finalize;
    kl_signal_new(KL_TYPE_PROBES, "changed", G_TYPE_NONE);
}

static void kl_probes_init(KlProbes *self)
{
    self->histograms = g_array_new(FALSE, TRUE, sizeof(Histogram));
    g_array_set_clear_func(self->histograms, clear_histogram);
}
