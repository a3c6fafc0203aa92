/* What the window's buttons, menu and keys do, and when they can: the actions "win.*". */
#pragma once

#include "window/editor/editor-flow.h"
#include "window/editor/editor-pane.h"
#include "window/export/batch-flow.h"
#include "window/export/export-flow.h"
#include "window/open/opener.h"
#include "window/stack/stack-panel.h"
#include "window/strip/edits-flow.h"
#include "window/strip/giving.h"
#include "window/view/picture-area.h"

#define KL_TYPE_ACTIONS (kl_actions_get_type())
G_DECLARE_FINAL_TYPE(KlActions, kl_actions, KL, ACTIONS, GObject)

/* What they act on. */
typedef struct {
    AdwViewStack *pages;
    GtkPopover *recent_menu;
    KlPictureArea *picture;
    KlEditorPane *editor;
    GtkWidget *sidebar;
    KlStackPanel *stack;
    KlStatusPanel *status;
    KlFilmstrip *strip;
    KlDigitsPage *digits;
    KlOpener *opener;
    KlBatchFlow *batch;
    KlFilterSaver *saver;
    KlEditorFlow *editing;
    KlExportFlow *exporting;
    KlEditsFlow *edits;
    KlGiving *giving;
} KlActionTargets;

/* Adds them and their keys to @window. Borrows all that it gets. */
KlActions *kl_actions_new(GtkWindow *window, const KlModels *models,
                          const KlActionTargets *targets);
