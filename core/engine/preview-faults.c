/* What takes the blame when a render fails or the helper dies, and how the preview goes on. */
#include "base/error.h"
#include "engine/preview-private.h"
#include "pipeline/processor.h"

static void tell(KlPreview *self, const char *notice)
{
    if (self->callbacks.notice)
        self->callbacks.notice(notice, self->data);
}

static void fall_back(KlPreview *self, const GError *cause)
{
    g_autofree char *notice = kl_fallback_notice(cause);

    self->backend = (KlBackend){ KL_BACKEND_CPU };
    self->fell_back = TRUE;
    kl_preview_drop_helper(self);
    tell(self, notice);
}

void kl_preview_pardon(KlPreview *self)
{
    self->culprit = NULL;
    g_clear_error(&self->verdict);
}

/* Has the running render's recipe refused from now on, unless another is wanted already. */
static void convict(KlPreview *self, const KlFilter *culprit, const GError *error)
{
    if (!self->rendered_recipe || !kl_recipe_equal(self->rendered_recipe, self->recipe))
        return;
    kl_preview_pardon(self);
    self->culprit = culprit;
    self->verdict = g_error_copy(error);
    self->quick_due = TRUE;
}

void kl_preview_refuse(void *data)
{
    KlPreview *self = data;
    g_autoptr(KlFilterRef) culprit = self->culprit ? kl_filter_ref(self->culprit) : NULL;
    g_autoptr(GError) verdict = culprit ? g_error_copy(self->verdict) : NULL;

    self->timer = 0;
    kl_preview_end_activity(self);
    if (culprit && self->callbacks.filter_failed)
        self->callbacks.filter_failed(culprit, verdict, self->data);
    else if (culprit)
        self->callbacks.failed(verdict, self->data);
    kl_preview_pump(self);
}

/* Then auto must not fall back. */
static gboolean needs_opencl(const KlPreview *self)
{
    return (self->rendered_recipe && kl_recipe_opencl_filter(self->rendered_recipe)) ||
           (self->recipe && kl_recipe_opencl_filter(self->recipe));
}

static void on_died_unexplained(KlPreview *self, const GError *error)
{
    gboolean file_to_blame = self->activity == OPENING;
    KlBackend backend = needs_opencl(self) ? (KlBackend){ KL_BACKEND_OPENCL } : self->backend;
    KlRestartPlan plan = kl_restarts_note_death(&self->restarts, backend);

    if (file_to_blame)
        kl_preview_end_activity(self);
    kl_preview_drop_helper(self);

    if (file_to_blame) {
        self->callbacks.opened(NULL, error, self->data);
    } else if (plan == KL_RESTART_ON_CPU) {
        fall_back(self, error);
    } else if (plan == KL_GIVE_UP) {
        self->callbacks.failed(error, self->data);
        return;
    } else {
        tell(self, KL_RESTART_NOTICE);
    }
    kl_preview_pump(self);
}

void kl_preview_on_died(const GError *error, void *data)
{
    KlPreview *self = data;

    if (g_error_matches(error, KL_ERROR, KL_ERROR_HELPER)) {
        on_died_unexplained(self, error);
        return;
    }
    if (!kl_error_is_cancelled(error))
        convict(self, kl_helper_culprit(self->helper), error);
    kl_preview_drop_helper(self);
    kl_preview_pump(self);
}

void kl_preview_on_render_failed(KlPreview *self, const GError *error)
{
    const KlFilter *culprit = kl_helper_culprit(self->helper);
    gboolean of_device = g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE);
    gboolean may_fall_back = self->backend.kind == KL_BACKEND_AUTO && !needs_opencl(self);

    if (culprit && g_error_matches(error, KL_ERROR, KL_ERROR_PROGRAM)) {
        convict(self, culprit, error);
        kl_preview_end_activity(self);
    } else if (culprit && culprit->needs_opencl && of_device) {
        convict(self, culprit, error);
        kl_preview_drop_helper(self); /* a device may be of no more use after a kernel's fault */
    } else if (of_device && may_fall_back) {
        fall_back(self, error);
    } else {
        kl_preview_end_activity(self);
        if (!self->quick_due)
            self->callbacks.failed(error, self->data);
    }
}

void kl_preview_on_gpu_failed(KlPreview *self, GVariant *args)
{
    const char *notice = NULL;

    g_variant_get(args, "(&s)", &notice);
    tell(self, notice);
}
