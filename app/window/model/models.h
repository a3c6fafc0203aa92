/* The state of one window. Each model knows only those above it here. The window owns them, and
 * they outlive its parts, which borrow the ones that they need. */
#pragma once

#include "window/model/exports.h"

typedef struct {
    KlBackendChoice *backend;
    KlDocument *document;
    KlWorkbench *workbench;
    KlPreviewPlan *plan;
    KlPhoto *photo;
    KlExports *exports;
} KlModels;
