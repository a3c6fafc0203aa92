/* When to start a helper again, so that a client never crashes the same way in a loop. */
#pragma once

#include "base/clock.h"
#include "compute/backend.h"

#include <glib/gi18n-lib.h>

/* A helper that dies sooner than this may well do so again. */
#define KL_SHORT_LIFE_MS 5000

#define KL_RESTART_NOTICE _("The helper process stopped, and was started again")

typedef struct {
    double born_ms; /* of the last helper */
    int early_deaths;
} KlRestarts;

typedef enum {
    KL_RESTART,
    KL_RESTART_ON_CPU,
    KL_GIVE_UP, /* until the user asks for something */
} KlRestartPlan;

static inline KlRestartPlan kl_restarts_note_death(KlRestarts *self, KlBackend backend)
{
    gboolean early = kl_now_ms() - self->born_ms < KL_SHORT_LIFE_MS;

    self->early_deaths = early ? self->early_deaths + 1 : 1;
    if (self->early_deaths >= 2 && backend.kind == KL_BACKEND_AUTO)
        return KL_RESTART_ON_CPU;
    return self->early_deaths >= 3 ? KL_GIVE_UP : KL_RESTART;
}
