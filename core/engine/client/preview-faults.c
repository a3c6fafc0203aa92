/* What takes the blame when a render fails or the helper dies, and how the preview goes on. */
#include "base/error.h"
#include "engine/client/preview-private.h"
#include "jobs/processor.h"

static void tell(KlPreview *self, const char *notice)
{
    if (self->callbacks.notice)
        self->callbacks.notice(notice, self->data);
}

static void move_to_cpu(KlPreview *self, const char *notice)
{
    self->fell_back = self->backend.kind == KL_BACKEND_AUTO;
    self->backend = (KlBackend){ KL_BACKEND_CPU };
    kl_preview_drop_helper(self);
    if (self->callbacks.fell_back)
        self->callbacks.fell_back(notice, self->data);
    else
        tell(self, notice);
}

static void fall_back(KlPreview *self, const GError *cause)
{
    g_autofree char *notice = kl_fallback_notice(cause);

    move_to_cpu(self, notice);
}

void kl_preview_pardon(KlPreview *self)
{
    self->culprit = NULL;
    g_clear_error(&self->verdict);
}

/* Has the wanted recipe refused from now on. */
static void ban(KlPreview *self, const KlFilter *culprit, const GError *error)
{
    kl_preview_pardon(self);
    self->culprit = culprit;
    self->verdict = g_error_copy(error);
    self->quick_due = TRUE;
}

/* The same for the running render's recipe, unless another is wanted already. */
static void convict(KlPreview *self, const KlFilter *culprit, const GError *error)
{
    if (self->rendered_recipe && kl_recipe_equal(self->rendered_recipe, self->recipe))
        ban(self, culprit, error);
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

static const KlFilter *opencl_filter(const KlRecipe *recipe)
{
    return recipe ? kl_recipe_opencl_filter(recipe) : NULL;
}

static gboolean backend_may_fall_back(const KlPreview *self)
{
    return kl_backend_may_fall_back(self->backend, self->callbacks.fell_back != NULL);
}

static gboolean may_fall_back(const KlPreview *self)
{
    return backend_may_fall_back(self) && !opencl_filter(self->rendered_recipe) &&
           !opencl_filter(self->recipe);
}

/* A driver that has crashed or hung gets no second chance at the same work. */
static void on_driver_died(KlPreview *self, const GError *error)
{
    const KlFilter *needy = opencl_filter(self->recipe);

    if (needy) {
        ban(self, needy, error);
        kl_preview_drop_helper(self);
    } else if (backend_may_fall_back(self)) {
        fall_back(self, error);
    } else {
        kl_preview_drop_helper(self);
        self->callbacks.failed(error, self->data);
        return;
    }
    kl_preview_pump(self);
}

static void on_died_unexplained(KlPreview *self, const GError *error)
{
    gboolean file_to_blame = self->activity == OPENING;
    KlRestartPlan plan = kl_restarts_note_death(&self->restarts, may_fall_back(self));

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
    if (g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE)) {
        on_driver_died(self, error);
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

    if (culprit && g_error_matches(error, KL_ERROR, KL_ERROR_PROGRAM)) {
        convict(self, culprit, error);
        kl_preview_end_activity(self);
    } else if (culprit && kl_filter_is_native(culprit) && of_device) {
        convict(self, culprit, error);
        kl_preview_drop_helper(self); /* a device may be of no more use after a kernel's fault */
    } else if (of_device && may_fall_back(self)) {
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
    if (may_fall_back(self)) {
        move_to_cpu(self, notice);
        kl_preview_pump(self);
    } else {
        tell(self, notice);
    }
}
