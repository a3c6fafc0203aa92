/* One topic of the study. It is brought up to date only while it shows. */
#pragma once

#include "window/model/models.h"
#include "window/ui.h"

#define KL_TYPE_STUDY_PAGE (kl_study_page_get_type())
G_DECLARE_DERIVABLE_TYPE(KlStudyPage, kl_study_page, KL, STUDY_PAGE, GtkBox)

struct _KlStudyPageClass {
    GtkBoxClass parent;
    gboolean follows_logbook; /* as well as the study */
    /* The study has a subject. Returns a text to show instead of the page's children, or NULL. */
    const char *(*update)(KlStudyPage *self, const KlStudyState *state);
};

/* Once. */
void kl_study_page_bind(KlStudyPage *self, const KlModels *models);
const KlModels *kl_study_page_models(KlStudyPage *self);

/* For pages that make their rows anew each time. */
void kl_grid_empty(GtkGrid *grid);

/* Adds a label for plain @text, with a @style class or none. */
GtkLabel *kl_grid_add_label(GtkGrid *grid, int column, int row, const char *text,
                            const char *style);

/* A label for sentences, with a @style class. */
GtkLabel *kl_study_page_add_note(KlStudyPage *self, const char *style);
