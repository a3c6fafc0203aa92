#include "window/model/probes.h"

#include "builtins/builtins.h"
#include "recipe/geometry.h"
#include "window/model/object.h"

#include <math.h>

/* In 8-bit levels, to either side of a tone that is picked. */
#define PICKED_TONES 20

/* A fine histogram waits until the document has been still for so long. */
#define CALM_MS 150

/* For a question's step. */
#define OF_RESULT G_MAXUINT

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
    KlStep unsettled; /* that is being asked about, if it has a filter */
    gboolean is_asking;
    guint idle, calm_timer;

    KlRecipe *latest; /* of the result; NULL for a new image */
    gboolean wants_result;
    Finding result;

    gboolean has_pointer, reading_due, has_reading;
    KlPoint pointer;
    KlReading reading;
};

G_DEFINE_FINAL_TYPE(KlProbes, kl_probes, G_TYPE_OBJECT)

static Finding *finding_at(KlProbes *self, guint step, KlProbeKind kind)
{
    if (step == OF_RESULT)
        return &self->result;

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

const KlProbe *kl_probes_result(KlProbes *self)
{
    return if_known(&self->result);
}

const KlReading *kl_probes_reading(KlProbes *self)
{
    return self->has_reading ? &self->reading : NULL;
}

/* ---- Asking ---- */

static void outdate(void *finding)
{
    g_clear_pointer(&((Finding *)finding)->recipe, g_array_unref);
}

static KlRecipe *steps_before(KlProbes *self, guint index)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    KlRecipe *before = kl_recipe_new();

    for (guint i = 0; i < MIN(index, recipe->len); i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        if (!kl_preview_plan_failure(self->plan, step) && kl_step_is_settled(step))
            kl_recipe_append(before, step);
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

    if (kind == KL_PROBE_MASK) {
        masked.masks = kl_recipe_step(kl_document_recipe(self->document), index)->masks;
        kl_recipe_append(recipe, &masked);
    }
    if (self->is_asking || (finding->recipe && kl_recipe_equal(finding->recipe, recipe)))
        return;
    outdate(finding);
    finding->recipe = g_array_ref(recipe);
    ask(self, recipe, (Question){ { kind }, .use.step = index });
}

/* Of what the picture shows; but a mask's tint is no part of that. */
static void ask_for_reading(KlProbes *self)
{
    g_autoptr(KlRecipe) made = steps_before(self, OF_RESULT);
    g_autoptr(KlRecipe) shown = kl_preview_plan_recipe(self->plan);
    g_autoptr(KlRecipe) made_geometry = kl_recipe_geometry(made);
    g_autoptr(KlRecipe) shown_geometry = kl_recipe_geometry(shown);
    gboolean shows_result =
        !kl_preview_plan_tensor(self->plan) && kl_recipe_equal(made_geometry, shown_geometry);

    self->reading_due = FALSE;
    ask(self, shows_result ? made : shown, (Question){ { KL_PROBE_PIXEL, self->pointer } });
}

/* For @step, which is the document's step @index or one of its masks. */
static void ask_for_settings(KlProbes *self, guint index, const KlStep *step)
{
    if (self->is_asking || !step->unsettled)
        return;

    g_autoptr(KlRecipe) recipe = steps_before(self, index);
    KlStep alone = *step;
    KlProbeKind kind = step->is_mask ? KL_PROBE_MASK_SETTINGS : KL_PROBE_SETTINGS;

    alone.is_mask = FALSE;
    alone.masks = NULL;
    kl_recipe_append(recipe, &alone);
    self->unsettled = kl_step_hold(step);
    ask(self, recipe, (Question){ { kind, .unsettled = step->unsettled } });
}

static void ask_for_any_settings(KlProbes *self, const KlRecipe *recipe)
{
    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        ask_for_settings(self, i, step);
        for (guint m = 0; m < kl_step_count_masks(step); m++)
            ask_for_settings(self, i, kl_recipe_step(step->masks, m));
    }
}

static void ask_next(void *data)
{
    KlProbes *self = data;
    const KlRecipe *recipe = kl_document_recipe(self->document);

    self->idle = 0;
    if (kl_photo_state(self->photo)->shape.rect.width > 0)
        ask_for_any_settings(self, recipe);
    if (self->pick.use.kind && !self->is_asking) {
        g_autoptr(KlRecipe) before = steps_before(self, self->pick.use.step);

        ask(self, before, self->pick);
        self->pick = (Question){ 0 };
    }
    if (self->wants_result && !self->calm_timer)
        refresh(self, OF_RESULT, KL_PROBE_HISTOGRAM);
    for (guint i = 0; i < recipe->len && !self->is_asking; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        if (kl_filter_takes(step->filter, KL_PARAM_CURVE) && !self->calm_timer)
            refresh(self, i, KL_PROBE_HISTOGRAM);
        if (step->masks && step->enabled && kl_step_is_settled(step) &&
            !kl_preview_plan_failure(self->plan, step))
            refresh(self, i, KL_PROBE_MASK);
    }
    if (self->reading_due && !self->is_asking)
        ask_for_reading(self);
}

static void ask_soon(KlProbes *self)
{
    if (!self->idle)
        self->idle = g_idle_add_once(ask_next, self);
}

static void on_calm(void *data)
{
    KL_PROBES(data)->calm_timer = 0;
    ask_soon(data);
}

/* A fine histogram that is outdated would only get in the way of a drag's frames. */
static void withdraw_histogram(KlProbes *self)
{
    if (!self->is_asking || self->asked.what.kind != KL_PROBE_HISTOGRAM)
        return;
    outdate(finding_at(self, self->asked.use.step, KL_PROBE_HISTOGRAM));
    kl_photo_withdraw_probe(self->photo);
}

static void on_plan_changed(KlProbes *self)
{
    g_autoptr(KlRecipe) recipe = steps_before(self, OF_RESULT);

    self->reading_due = self->has_pointer;
    ask_soon(self);
    if (self->latest && kl_recipe_equal(recipe, self->latest))
        return;
    withdraw_histogram(self);
    outdate(&self->result); /* even if an undo comes back to it, as a glimpse may replace it */
    if (self->wants_result)
        kl_photo_glimpse(self->photo, recipe);
    g_clear_pointer(&self->latest, g_array_unref);
    self->latest = g_steal_pointer(&recipe);
    g_clear_handle_id(&self->calm_timer, g_source_remove);
    self->calm_timer = g_timeout_add_once(CALM_MS, on_calm, self);
}

void kl_probes_want_result(KlProbes *self, gboolean wanted)
{
    self->wants_result = wanted;
    ask_soon(self);
}

void kl_probes_set_pointer(KlProbes *self, const KlPoint *point)
{
    if (point &&
        !(self->has_pointer && point->x == self->pointer.x && point->y == self->pointer.y)) {
        self->pointer = *point;
        self->has_pointer = self->reading_due = TRUE;
        ask_soon(self);
    } else if (!point && self->has_pointer) {
        self->has_pointer = self->reading_due = self->has_reading = FALSE;
        g_signal_emit_by_name(self, "reading");
    }
}

void kl_probes_pick(KlProbes *self, KlToolUse use, KlPoint point)
{
    const KlStep *subject = kl_tool_find_subject(use, kl_document_recipe(self->document));

    self->pick = (Question){ { KL_PROBE_COLOUR, point }, use, kl_filter_key(subject->filter) };
    ask_soon(self);
}

/* ---- Answers ---- */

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

static void keep(KlProbes *self, Finding *finding, const KlProbe *probe)
{
    finding->probe = *probe;
    finding->is_known = TRUE;
    g_signal_emit_by_name(self, finding == &self->result ? "result" : "changed");
}

/* With no @probe, the defaults stay, and the picture says what is wrong. */
static void settle(KlProbes *self, const KlProbe *probe)
{
    g_auto(KlStep) step = self->unsettled;

    self->unsettled = (KlStep){ 0 };
    kl_document_settle(self->document, &step, probe ? probe->settings : step.values);
}

static void on_probed(KlProbes *self, const KlProbe *probe)
{
    KlProbeKind kind = self->asked.what.kind;

    self->is_asking = FALSE;
    ask_soon(self);
    if (self->unsettled.filter) {
        settle(self, probe);
    } else if (kind == KL_PROBE_PIXEL) {
        self->has_reading = probe && self->has_pointer;
        if (probe)
            self->reading = probe->reading;
        g_signal_emit_by_name(self, "reading");
    } else if (probe && kind == KL_PROBE_COLOUR) {
        set_picked(self, probe->colour);
    } else if (probe) {
        keep(self, finding_at(self, self->asked.use.step, kind), probe);
    }
}

static void on_glimpsed(KlProbes *self, const KlProbe *probe)
{
    keep(self, &self->result, probe);
}

static void on_opened(KlProbes *self)
{
    g_array_set_size(self->findings, 0);
    g_clear_pointer(&self->latest, g_array_unref);
    self->result.is_known = FALSE;
    g_signal_emit_by_name(self, "changed");
    g_signal_emit_by_name(self, "result");
    on_plan_changed(self);
}

/* A probe that has failed with the last backend may work with this one. */
static void on_status_changed(KlProbes *self)
{
    if (kl_photo_state(self->photo)->status == KL_PHOTO_SWITCHING) {
        outdate(&self->result);
        ask_soon(self);
    }
}

KlProbes *kl_probes_new(KlDocument *document, KlPreviewPlan *plan, KlPhoto *photo)
{
    KlProbes *self = g_object_new(KL_TYPE_PROBES, NULL);

    self->document = document;
    self->plan = plan;
    self->photo = photo;
    kl_follow(plan, "changed", on_plan_changed, self);
    kl_follow(photo, "opened", on_opened, self);
    kl_follow(photo, "probed", on_probed, self);
    kl_follow(photo, "glimpsed", on_glimpsed, self);
    kl_follow(photo, "notify::status", on_status_changed, self);
    return self;
}

static void kl_probes_finalize(GObject *object)
{
    KlProbes *self = KL_PROBES(object);

    g_clear_handle_id(&self->idle, g_source_remove);
    g_clear_handle_id(&self->calm_timer, g_source_remove);
    g_array_unref(self->findings);
    kl_step_release(&self->unsettled);
    g_clear_pointer(&self->latest, g_array_unref);
    outdate(&self->result);
    G_OBJECT_CLASS(kl_probes_parent_class)->finalize(object);
}

static void kl_probes_class_init(KlProbesClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_probes_finalize;
    kl_signal_new(KL_TYPE_PROBES, "changed", G_TYPE_NONE);
    kl_signal_new(KL_TYPE_PROBES, "result", G_TYPE_NONE);
    kl_signal_new(KL_TYPE_PROBES, "reading", G_TYPE_NONE);
}

static void kl_probes_init(KlProbes *self)
{
    self->findings = g_array_new(FALSE, TRUE, sizeof(Finding));
    g_array_set_clear_func(self->findings, outdate);
}
