/* The calls of a client that studies one filter. See client/lab.h. */
#include "engine/worker/worker-private.h"
#include "jobs/inspection.h"

enum {
    MOST_RUNS = 51,
    BUDGET_MS = 300,
};

void kl_worker_forget_study(KlWorker *self)
{
    KlStudyMemory *kept = &self->study;

    g_clear_pointer(&kept->before, g_array_unref);
    g_clear_pointer(&kept->input, kl_image_unref);
    g_clear_pointer(&kept->yardstick, g_array_unref);
    g_clear_pointer(&kept->picture, kl_image_unref);
}

typedef struct {
    GPtrArray *recipes;
    KlDevice *device;
} Setting;

static void setting_clear(Setting *self)
{
    g_clear_pointer(&self->recipes, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setting, setting_clear)

/* Afterwards, self->study has the input. */
static gboolean prepare(KlWorker *self, GVariant *recipes, const char *backend, Setting *setting,
                        GError **error)
{
    KlStudyMemory *kept = &self->study;

    if (!kl_worker_check_image(self, error) ||
        !(setting->recipes = kl_unpack_recipes(recipes, &self->shared, error)) ||
        !(setting->device = kl_worker_bench_device(self, backend, error)))
        return FALSE;

    KlRecipe *before = setting->recipes->pdata[KL_STUDIED_BEFORE];

    if (kept->input && kept->device == setting->device && kl_recipe_equal(kept->before, before))
        return TRUE;
    kl_worker_forget_study(self);
    kept->device = setting->device;
    kept->before = g_array_ref(before);
    kept->input =
        kl_inspection_input(kept->device, self->image, before, &self->watch, self->cancel, error);
    return kept->input != NULL;
}

static gboolean inspect(KlRemote *remote, GDBusMethodInvocation *call, GVariant *recipes,
                        const char *backend, double x, double y)
{
    KlWorker *self = KL_WORKER(remote);
    g_auto(Setting) setting = { 0 };
    g_autoptr(GError) error = NULL;

    if (!prepare(self, recipes, backend, &setting, &error))
        return kl_worker_fail(self, call, error);

    const KlRecipe *subject = setting.recipes->pdata[KL_STUDIED_SUBJECT];
    g_autoptr(KlJournal) journal =
        kl_inspection_run(setting.device, self->study.input, kl_recipe_step(subject, 0),
                          (KlPoint){ x, y }, &self->watch, self->cancel, &error);

    if (!journal)
        return kl_worker_fail(self, call, error);
    kl_remote_complete_inspect(remote, call, kl_pack_journal(journal, subject));
    return TRUE;
}

static gboolean run_lap(KlWorker *self, const KlRecipe *recipe, KlSize group, int runs, KlLap *lap,
                        GError **error)
{
    KlBenchOptions options = {
        .runs = runs, .budget_ms = BUDGET_MS, .cancel = self->cancel, .watch = &self->watch
    };

    return kl_lap_run(self->study.device, self->study.input, recipe, group, options, lap, error);
}

static void keep_picture(KlStudyMemory *kept, KlRecipe *yardstick, KlImage *picture)
{
    g_clear_pointer(&kept->yardstick, g_array_unref);
    g_clear_pointer(&kept->picture, kl_image_unref);
    kept->yardstick = g_array_ref(yardstick);
    kept->picture = kl_image_ref(picture);
}

static gboolean ensure_picture(KlWorker *self, KlRecipe *yardstick, GError **error)
{
    g_auto(KlLap) lap = { 0 };

    if (self->study.picture && kl_recipe_equal(self->study.yardstick, yardstick))
        return TRUE;
    if (!run_lap(self, yardstick, (KlSize){ 0 }, 1, &lap, error))
        return FALSE;
    keep_picture(&self->study, yardstick, lap.picture);
    return TRUE;
}

static gboolean time_lap(KlRemote *remote, GDBusMethodInvocation *call, GVariant *recipes,
                         const char *backend, int group_width, int group_height)
{
    KlWorker *self = KL_WORKER(remote);
    g_auto(Setting) setting = { 0 };
    g_auto(KlLap) lap = { 0 };
    g_autoptr(GError) error = NULL;

    if (!prepare(self, recipes, backend, &setting, &error))
        return kl_worker_fail(self, call, error);

    KlRecipe *subject = setting.recipes->pdata[KL_STUDIED_SUBJECT];
    KlRecipe *yardstick = setting.recipes->pdata[KL_STUDIED_YARDSTICK];

    if (!run_lap(self, subject, (KlSize){ group_width, group_height }, MOST_RUNS, &lap, &error))
        return kl_worker_fail(self, call, error);
    if (group_width == 0 && kl_recipe_equal(subject, yardstick))
        keep_picture(&self->study, yardstick, lap.picture);
    if (!ensure_picture(self, yardstick, &error))
        return kl_worker_fail(self, call, error);

    g_autoptr(KlImage) map = NULL;
    double difference = kl_pictures_compare(lap.picture, self->study.picture, &map);

    kl_remote_complete_lap(
        remote, call, kl_pack_journal(lap.journal, subject), kl_worker_pack_device(setting.device),
        lap.copy_gb_per_s, difference,
        kl_pack_picture(map ? &map->pixels : &(KlPixels){ .format = KL_FORMAT_DISPLAY }));
    return TRUE;
}

void kl_worker_handle_study(KlRemoteIface *iface)
{
    iface->handle_inspect = inspect;
    iface->handle_lap = time_lap;
}
