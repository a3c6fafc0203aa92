/* Gives the filmstrip's chosen photos the open photo's filters, or a look, and takes that back. It
 * has the window's actions "giving.look", whose target is a look's name, and "giving.take-back". */
#pragma once

#include "window/editor/filter-saver.h"
#include "window/strip/filmstrip.h"

#define KL_TYPE_GIVING (kl_giving_get_type())
G_DECLARE_FINAL_TYPE(KlGiving, kl_giving, KL, GIVING, GObject)

/* Borrows them all. */
KlGiving *kl_giving_new(GtkWindow *window, const KlModels *models, KlFilmstrip *strip,
                        KlFilterSaver *saver);

void kl_giving_give_filters(KlGiving *self);
