/* The state of one window. Each model knows only those above it here. The window owns them, and
 * they outlive its parts, which borrow the ones that they need. */
#pragma once

#include "window/model/exports.h"
#include "window/model/probes.h"

typedef struct {
    KlBackendChoice *backend;
    KlDocument *document;
    KlWorkbench *workbench;
    KlCanvasTool *tool;
    KlPreviewPlan *plan;
    KlPhoto *photo;
    KlProbes *probes;
    KlExports *exports;
} KlModels;
