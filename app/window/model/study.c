#include "window/model/study.h"

#include "window/model/object.h"

enum {
    /* So that the pauses of a drag start nothing. */
    REST_MS = 200,
    NO_FINDING = -1,
};

struct _KlStudy {
    GObject parent;
    KlDocument *document;
    KlWorkbench *workbench;
    KlPreviewPlan *plan;
    KlPhoto *photo;

    KlStudyState state;
    KlRecipe *before; /* what gives the subject its input */
    KlStep pinned;
    gboolean is_current[KL_N_FINDINGS];

    /* Of the last frame that settled. */
    KlRecipe *shown;
    char *backend;

    KlLab *lab; /* NULL while there is no topic */
    int asked;  /* a KlFinding, or NO_FINDING */
    guint timer;
};

G_DEFINE_FINAL_TYPE(KlStudy, kl_study, G_TYPE_OBJECT)

static guint changed_signal;

static void advance(KlStudy *self);

const KlStudyState *kl_study_state(KlStudy *self)
{
    return &self->state;
}

/* ---- Asking ---- */

static gboolean is_wanted(const KlStudy *self, KlFinding finding)
{
    switch (self->state.topic) {
    case KL_TOPIC_VALUES:
        return finding == KL_FINDING_VALUES && self->state.has_point;
    case KL_TOPIC_KERNELS:
        return finding == KL_FINDING_LAP;
    case KL_TOPIC_GROUPS:
        return finding >= KL_FINDING_FIRST_GROUP;
    case KL_TOPIC_RACE:
        return self->pinned.filter &&
               (finding == KL_FINDING_LAP || finding == KL_FINDING_PINNED_LAP);
    default:
        return FALSE;
    }
}

static int find_due(const KlStudy *self)
{
    for (int i = 0; self->state.subject.filter && i < KL_N_FINDINGS; i++) {
        if (is_wanted(self, i) && !self->is_current[i])
            return i;
    }
    return NO_FINDING;
}

static KlStep pinned_step(const KlStudy *self)
{
    const KlFilter *subject = self->state.subject.filter;
    KlStep step = kl_step_with_filter(&self->state.subject, self->pinned.filter);

    for (int i = 0; i < step.filter->n_params; i++) {
        gboolean is_shared = FALSE;

        for (int j = 0; j < subject->n_params; j++)
            is_shared |= g_str_equal(subject->params[j].id, step.filter->params[i].id) &&
                         subject->params[j].type == step.filter->params[i].type;
        if (!is_shared)
            step.values[i] = self->pinned.values[i];
    }
    return step;
}

/* That of the picture. But only OpenCL has work-groups, and a race is on one device. */
static const char *backend_for(const KlStudy *self, KlFinding finding)
{
    gboolean needs_opencl = finding >= KL_FINDING_FIRST_GROUP ||
                            kl_filter_is_native(self->state.subject.filter) ||
                            (self->state.topic == KL_TOPIC_RACE && self->pinned.filter &&
                             kl_filter_is_native(self->pinned.filter));

    return needs_opencl && !g_str_has_prefix(self->backend, "opencl") ? "opencl" : self->backend;
}

static void on_answered(KlLabAnswer answer, void *data)
{
    KlStudy *self = data;

    kl_lab_answer_clear(&self->state.findings[self->asked]);
    self->state.findings[self->asked] = answer;
    self->is_current[self->asked] = TRUE;
    self->asked = NO_FINDING;
    advance(self);
}

static void ask(KlStudy *self, KlFinding finding)
{
    KlStep subject = finding == KL_FINDING_PINNED_LAP ? pinned_step(self) : self->state.subject;
    KlLabQuestion question = {
        .before = self->before,
        .subject = &subject,
        .backend = backend_for(self, finding),
        .inspects = finding == KL_FINDING_VALUES,
        .point = self->state.point,
        .yardstick = &self->state.subject,
    };

    if (finding >= KL_FINDING_FIRST_GROUP)
        question.group = kl_usual_groups[finding - KL_FINDING_FIRST_GROUP];
    if (!self->lab)
        self->lab = kl_lab_new(kl_preview_source(kl_photo_preview(self->photo)), on_answered, self);
    self->asked = finding;
    kl_lab_ask(self->lab, &question);
}

static void withdraw(KlStudy *self)
{
    if (self->lab)
        kl_lab_withdraw(self->lab);
    self->asked = NO_FINDING;
}

/* Measuring beside a frame would spoil the times of both. */
static gboolean is_at_rest(const KlStudy *self)
{
    g_autoptr(KlRecipe) wanted = kl_preview_plan_recipe(self->plan);

    return !self->timer && self->shown && kl_recipe_equal(self->shown, wanted);
}

static void advance(KlStudy *self)
{
    int due = find_due(self);

    if (due != self->asked)
        withdraw(self);
    if (due != self->asked && is_at_rest(self))
        ask(self, due);
    if (self->state.topic == KL_TOPIC_NONE)
        g_clear_pointer(&self->lab, kl_lab_free);
    self->state.is_busy = due != NO_FINDING;
    g_signal_emit(self, changed_signal, 0);
}

/* ---- Changes ---- */

static void outdate(KlStudy *self, int first, int last)
{
    for (int i = first; i <= last; i++)
        self->is_current[i] = FALSE;
    if (self->asked >= first && self->asked <= last)
        withdraw(self);
}

static void forget(KlStudy *self, int first, int last)
{
    outdate(self, first, last);
    for (int i = first; i <= last; i++)
        kl_lab_answer_clear(&self->state.findings[i]);
}

/* Either may have no filter. */
static void keep_step(KlStep *kept, const KlStep *step)
{
    KlStep old = *kept;

    *kept = step->filter ? kl_step_hold(step) : *step;
    kl_step_release(&old);
}

static void on_rested(void *data)
{
    KL_STUDY(data)->timer = 0;
    advance(data);
}

/* Old findings stay until they are replaced, except where they would be mixed with new ones. */
static void start_afresh(KlStudy *self)
{
    outdate(self, 0, KL_N_FINDINGS - 1);
    forget(self, KL_FINDING_FIRST_GROUP, KL_N_FINDINGS - 1);
    g_clear_handle_id(&self->timer, g_source_remove);
    if (self->state.topic != KL_TOPIC_NONE)
        self->timer = g_timeout_add_once(REST_MS, on_rested, self);
}

/* The use of @filter in @step by itself, with no masks and no mixing. */
static KlStep plain_step(const KlStep *step, const KlFilter *filter)
{
    KlStep plain = kl_step_new(filter);

    for (guint i = 0; step->filter != filter; i++) {
        if (kl_recipe_step(step->masks, i)->filter == filter)
            step = kl_recipe_step(step->masks, i);
    }
    memcpy(plain.values, step->values, sizeof plain.values);
    return plain;
}

/* A step that is off may be held, and one that has failed would do so again. */
static KlStep find_subject(KlStudy *self, KlRecipe *before)
{
    KlEditSession *edited = kl_workbench_get_edited(self->workbench);
    const KlFilter *filter = edited ? kl_edit_session_state(edited)->filter : NULL;
    const KlRecipe *recipe = kl_document_recipe(self->document);

    for (guint i = 0; filter && i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        if (!step->enabled || kl_preview_plan_failure(self->plan, step))
            continue;
        if (kl_step_uses(step, filter)) {
            self->state.index = i;
            return plain_step(step, filter);
        }
        kl_recipe_append(before, step);
    }
    return (KlStep){ 0 };
}

static void on_plan_changed(KlStudy *self)
{
    KlStudyState *state = &self->state;
    g_autoptr(KlRecipe) before = kl_recipe_new();
    KlStep subject = find_subject(self, before);
    gboolean has_both = subject.filter && state->subject.filter;

    if (!subject.filter && !state->subject.filter)
        return;
    if (!has_both || !g_str_equal(subject.filter->id, state->subject.filter->id))
        forget(self, 0, KL_N_FINDINGS - 1);
    if (!has_both || !kl_step_equal(&subject, &state->subject) ||
        !kl_recipe_equal(before, self->before))
        start_afresh(self);
    keep_step(&state->subject, &subject);
    if (subject.filter)
        state->size = kl_document_input_size(self->document, state->index + 1);
    g_array_unref(self->before);
    self->before = g_steal_pointer(&before);
    advance(self);
}

static void on_frame(KlStudy *self, const KlFrame *frame)
{
    if (!frame->settled)
        return;
    g_clear_pointer(&self->shown, g_array_unref);
    self->shown = kl_recipe_copy(frame->recipe);
    if (g_strcmp0(self->backend, frame->device.backend) != 0) {
        g_free(self->backend);
        self->backend = g_strdup(frame->device.backend);
        start_afresh(self);
    }
    if (self->state.topic != KL_TOPIC_NONE)
        advance(self);
}

static void on_opened(KlStudy *self)
{
    forget(self, 0, KL_N_FINDINGS - 1);
    g_clear_pointer(&self->lab, kl_lab_free);
    g_clear_pointer(&self->shown, g_array_unref);
    on_plan_changed(self);
}

static void on_edited(KlStudy *self)
{
    if (!kl_workbench_get_edited(self->workbench))
        kl_study_set_topic(self, KL_TOPIC_NONE);
}

void kl_study_set_topic(KlStudy *self, KlTopic topic)
{
    if (topic == self->state.topic)
        return;
    /* A race may be on another device, and its laps should follow each other. */
    if (topic == KL_TOPIC_RACE || self->state.topic == KL_TOPIC_RACE)
        forget(self, KL_FINDING_LAP, KL_FINDING_PINNED_LAP);
    self->state.topic = topic;
    advance(self);
}

void kl_study_set_point(KlStudy *self, KlPoint point)
{
    self->state.has_point = TRUE;
    self->state.point = point;
    outdate(self, KL_FINDING_VALUES, KL_FINDING_VALUES);
    kl_study_set_topic(self, KL_TOPIC_VALUES);
    advance(self);
}

static void set_pinned(KlStudy *self, const KlStep *step, const char *name)
{
    keep_step(&self->pinned, step);
    g_free(self->state.pinned_name);
    self->state.pinned_name = g_strdup(name);
    forget(self, KL_FINDING_LAP, KL_FINDING_PINNED_LAP);
    advance(self);
}

void kl_study_pin(KlStudy *self)
{
    if (self->state.subject.filter)
        set_pinned(self, &self->state.subject,
                   kl_edit_session_state(kl_workbench_get_edited(self->workbench))->name);
}

void kl_study_unpin(KlStudy *self)
{
    set_pinned(self, &(KlStep){ 0 }, NULL);
}

/* ---- The object ---- */

KlStudy *kl_study_new(KlDocument *document, KlWorkbench *workbench, KlPreviewPlan *plan,
                      KlPhoto *photo)
{
    KlStudy *self = g_object_new(KL_TYPE_STUDY, NULL);

    self->document = document;
    self->workbench = workbench;
    self->plan = plan;
    self->photo = photo;
    kl_follow(plan, "changed", on_plan_changed, self);
    kl_follow(photo, "frame", on_frame, self);
    kl_follow(photo, "opened", on_opened, self);
    kl_follow(workbench, "notify::edited", on_edited, self);
    return self;
}

static void kl_study_finalize(GObject *object)
{
    KlStudy *self = KL_STUDY(object);

    g_clear_pointer(&self->lab, kl_lab_free);
    forget(self, 0, KL_N_FINDINGS - 1);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->shown, g_array_unref);
    g_array_unref(self->before);
    kl_step_release(&self->state.subject);
    kl_step_release(&self->pinned);
    g_free(self->state.pinned_name);
    g_free(self->backend);
    G_OBJECT_CLASS(kl_study_parent_class)->finalize(object);
}

static void kl_study_class_init(KlStudyClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_study_finalize;
    changed_signal = kl_signal_new(KL_TYPE_STUDY, "changed", G_TYPE_NONE);
}

static void kl_study_init(KlStudy *self)
{
    self->before = kl_recipe_new();
    self->asked = NO_FINDING;
}
