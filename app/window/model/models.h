/* The state of one window. Each model knows only those above it here. The window owns them, and
 * they outlive its parts, which borrow the ones that they need. */
#pragma once

#include "window/model/exports.h"
#include "window/model/logbook.h"
#include "window/model/probes.h"
#include "window/model/recovery.h"
#include "window/model/slide-pictures.h"
#include "window/model/study.h"

typedef struct {
    KlBackendChoice *backend;
    KlDocument *document;
    KlWorkbench *workbench;
    KlCanvasTool *tool;
    KlPreviewPlan *plan;
    KlPhoto *photo;
    KlArchive *archive;
    KlKeeper *keeper;
    KlProbes *probes;
    KlLogbook *logbook;
    KlStudy *study;
    KlAlbum *album;
    KlSlidePictures *slide_pictures;
    KlRecovery *recovery;
    KlExports *exports;
} KlModels;
