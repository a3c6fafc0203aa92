/* When to start a helper again, so that a client never crashes the same way in a loop. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "compute/backend.h"
#include "recipe/recipe.h"

#include <glib/gi18n-lib.h>

/* A helper that dies sooner than this may well do so again. */
#define KL_SHORT_LIFE_MS 5000

#define KL_RESTART_NOTICE _("The helper process stopped, and was started again")

typedef struct {
    double born_ms;        /* of the last helper */
    gboolean has_new_work; /* or else it is doing what the one before it died of */
    int early_deaths;
} KlRestarts;

typedef enum {
    KL_RESTART,
    KL_RESTART_ON_CPU,
    KL_GIVE_UP, /* until the user asks for something */
} KlRestartPlan;

/* Whether work may move from @backend to the CPU. From one that was named, only @with_warning. */
static inline gboolean kl_backend_may_fall_back(KlBackend backend, gboolean with_warning)
{
    return backend.kind == KL_BACKEND_AUTO || (backend.kind == KL_BACKEND_OPENCL && with_warning);
}

/* Whether the CPU should take over @recipe, which ended in @error or NULL. */
static inline gboolean kl_recipe_should_fall_back(const KlRecipe *recipe, const GError *error,
                                                  KlBackend backend, gboolean with_warning)
{
    return g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE) &&
           kl_backend_may_fall_back(backend, with_warning) && !kl_recipe_opencl_filter(recipe);
}

static inline void kl_restarts_note_birth(KlRestarts *self)
{
    self->born_ms = kl_now_ms();
    self->has_new_work = FALSE;
}

static inline KlRestartPlan kl_restarts_note_death(KlRestarts *self, gboolean may_fall_back)
{
    gboolean early = kl_now_ms() - self->born_ms < KL_SHORT_LIFE_MS || !self->has_new_work;

    self->early_deaths = early ? self->early_deaths + 1 : 1;
    if (self->early_deaths >= 2 && may_fall_back)
        return KL_RESTART_ON_CPU;
    return self->early_deaths >= 3 ? KL_GIVE_UP : KL_RESTART;
}
