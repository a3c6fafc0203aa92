#include "window/model/probes.h"

#include "builtins/builtins.h"
#include "window/model/object.h"

#include <math.h>

/* In 8-bit levels, to either side of a tone that is picked. */
#define PICKED_TONES 20

typedef struct {
    KlRecipe *recipe; /* what it was asked for; NULL if it is outdated */
    gboolean is_known;
    KlProbe probe;
} Finding;

typedef struct {
    KlProbeQuestion what;
    KlToolUse use; /* only a colour's has a kind */
    KlKey filter;
} Question;

struct _KlProbes {
    GObject parent;
    KlDocument *document;
    KlPreviewPlan *plan;
    KlPhoto *photo;

    GArray *findings; /* for each step, its histogram and its mask */
    Question pick;    /* that waits, if it has a kind */
    Question asked;
    gboolean is_asking;
    guint idle;
};

G_DEFINE_FINAL_TYPE(KlProbes, kl_probes, G_TYPE_OBJECT)

static Finding *finding_at(KlProbes *self, guint step, KlProbeKind kind)
{
    guint index = 2 * step + (kind == KL_PROBE_MASK);

    if (index >= self->findings->len)
        g_array_set_size(self->findings, index + 1);
    return &g_array_index(self->findings, Finding, index);
}

static const KlProbe *if_known(const Finding *finding)
{
    return finding->is_known ? &finding->probe : NULL;
}

const KlProbe *kl_probes_histogram(KlProbes *self, guint index)
{
    return if_known(finding_at(self, index, KL_PROBE_HISTOGRAM));
}

const KlProbe *kl_probes_mask(KlProbes *self, guint index)
{
    return if_known(finding_at(self, index, KL_PROBE_MASK));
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

static void ask(KlProbes *self, const KlRecipe *recipe, Question question)
{
    self->asked = question;
    self->is_asking = TRUE;
    kl_photo_probe(self->photo, recipe, question.what);
}

/* A step's own sliders make no difference to its masks, so any filter can stand for its own. */
static void refresh(KlProbes *self, guint index, KlProbeKind kind)
{
    g_autoptr(KlRecipe) recipe = steps_before(self, index);
    Finding *finding = finding_at(self, index, kind);
    KlStep masked = kl_step_new(&kl_filter_grayscale);

    masked.masks = kl_recipe_step(kl_document_recipe(self->document), index)->masks;
    if (kind == KL_PROBE_MASK)
        kl_recipe_append(recipe, &masked);
    if (self->is_asking || (finding->recipe && kl_recipe_equal(finding->recipe, recipe)))
        return;
    g_clear_pointer(&finding->recipe, g_array_unref);
    finding->recipe = g_array_ref(recipe);
    ask(self, recipe, (Question){ { kind }, .use.step = index });
}

static void ask_next(void *data)
{
    KlProbes *self = data;
    const KlRecipe *recipe = kl_document_recipe(self->document);

    self->idle = 0;
    if (self->pick.use.kind && !self->is_asking) {
        g_autoptr(KlRecipe) before = steps_before(self, self->pick.use.step);

        ask(self, before, self->pick);
        self->pick = (Question){ 0 };
    }
    for (guint i = 0; i < recipe->len && !self->is_asking; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        if (kl_filter_takes(step->filter, KL_PARAM_CURVE))
            refresh(self, i, KL_PROBE_HISTOGRAM);
        if (step->masks && step->enabled && !kl_preview_plan_failure(self->plan, step))
            refresh(self, i, KL_PROBE_MASK);
    }
}

static void ask_soon(KlProbes *self)
{
    if (!self->idle)
        self->idle = g_idle_add_once(ask_next, self);
}

void kl_probes_pick(KlProbes *self, KlToolUse use, KlPoint point)
{
    const KlStep *subject = kl_tool_find_subject(use, kl_document_recipe(self->document));

    self->pick = (Question){ { KL_PROBE_COLOUR, point }, use, kl_filter_key(subject->filter) };
    ask_soon(self);
}

/* In 8 bits, like a colour from the dialog. */
static void set_picked(KlProbes *self, const double colour[3])
{
    KlToolUse use = self->asked.use;
    const KlStep *subject = kl_tool_find_subject(use, kl_document_recipe(self->document));

    if (!subject || kl_filter_key(subject->filter) != self->asked.filter)
        return;

    KlStep step = *subject;
    double tone = round(255 * (0.2126 * colour[0] + 0.7152 * colour[1] + 0.0722 * colour[2]));

    if (use.param == KL_PICK_TONES) {
        *kl_step_value(&step, 0) = fmax(tone - PICKED_TONES, 0);
        *kl_step_value(&step, 1) = fmin(tone + PICKED_TONES, 255);
    }
    for (int c = 0; c < 3 && use.param != KL_PICK_TONES; c++)
        kl_step_value(&step, use.param)[c] = round(colour[c] * 255) / 255;
    kl_tool_set_subject(use, self->document, &step, 0);
}

static void on_probed(KlProbes *self, const KlProbe *probe)
{
    self->is_asking = FALSE;
    ask_soon(self);
    if (probe && self->asked.use.kind) {
        set_picked(self, probe->colour);
    } else if (probe) {
        Finding *finding = finding_at(self, self->asked.use.step, self->asked.what.kind);

        finding->probe = *probe;
        finding->is_known = TRUE;
        g_signal_emit_by_name(self, "changed");
    }
}

static void on_opened(KlProbes *self)
{
    g_array_set_size(self->findings, 0);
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

static void clear_finding(void *finding)
{
    g_clear_pointer(&((Finding *)finding)->recipe, g_array_unref);
}

static void kl_probes_finalize(GObject *object)
{
    g_clear_handle_id(&KL_PROBES(object)->idle, g_source_remove);
    g_array_unref(KL_PROBES(object)->findings);
    G_OBJECT_CLASS(kl_probes_parent_class)->finalize(object);
}

static void kl_probes_class_init(KlProbesClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_probes_finalize;
    kl_signal_new(KL_TYPE_PROBES, "changed", G_TYPE_NONE);
}

static void kl_probes_init(KlProbes *self)
{
    self->findings = g_array_new(FALSE, TRUE, sizeof(Finding));
    g_array_set_clear_func(self->findings, clear_finding);
}
