/* What the parts of a run share. */
#pragma once

#include "scripts/opencl/cl-script.h"
#include "scripts/tensors.h"

/* Pixels, or other data, on the device. A plane of our own lies between two margins of zeros, where
 * a kernel may read and write without harm; and beyond those between two guards, where it must not
 * write. */
typedef struct {
    cl_mem memory; /* starts at the first pixel */
    struct {
        KlRect rect;
        KlClLayout layout;
    } shape;           /* as kernels/layouts/convert.cl takes it */
    KlBuffer *storage; /* what @memory is a part of; NULL if it is borrowed */
    gsize size_bytes;
    gsize margin_bytes, guard_bytes; /* on each side; the first includes the second */
} KlClPlane;

typedef struct {
    const KlJob *job;
    const KlClScript *script;
    const KlClChain *chain;
    KlCl *cl;
    KlClProgram *program;
    gboolean is_banded;
    gboolean is_trial;

    KlFormulaInputs inputs; /* its size is that of the current picture, with any padding */
    KlRect frame;           /* what the planes have room for: that, or else just the window */
    KlRect window;          /* the rows of it that hold pixels */
    KlClPlane current;
    KlClPlane under;      /* while @current has no alpha, the last plane that had; or empty */
    KlClPlane *scratches; /* by the chain's names */
    cl_mem counts;        /* for checks */
} KlClRun;

/* What the formulas come to for a picture of @size. */
KlFormulaInputs kl_cl_script_inputs(const KlJob *job, KlSize size);

/* A formula as a length, from 1 on. */
int kl_cl_length(const KlFormula *formula, const KlFormulaInputs *inputs);

/* The size of a picture argument; or the elements of another buffer. */
KlSize kl_cl_binding_size(const KlClBinding *self, const KlFormulaInputs *inputs);

/* ---- planes.c ---- */

/* These repeat kernels/layouts/convert.cl. */
typedef enum {
    KL_CL_AS_IT_IS,
    KL_CL_OPAQUE,
    KL_CL_ALTERED,
} KlClConversion;

KlClPlane kl_cl_plane_borrow(const KlBuffer *buffer);

/* Its @size_bytes are not cleared. */
gboolean kl_cl_plane_init(KlClPlane *self, const KlClRun *run, gsize size_bytes, gsize margin_bytes,
                          GError **error);

/* With no margins, since a device may allow a constant buffer only 64 KB. */
gboolean kl_cl_plane_init_bytes(KlClPlane *self, const KlClRun *run, const void *bytes,
                                gsize size_bytes, GError **error);
void kl_cl_plane_clear(KlClPlane *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlClPlane, kl_cl_plane_clear)

/* How much lies on each side of a picture of @width. */
gsize kl_cl_margin_bytes(const KlClRun *run, int width, int pixel_bytes);

/* Zeroes what a kernel may reach above and below the window. */
gboolean kl_cl_plane_zero_margins(const KlClPlane *self, const KlClRun *run, GError **error);

/* Where @from has no alpha, that of run->under is taken. */
gboolean kl_cl_plane_convert(const KlClRun *run, const KlClPlane *from, const KlClPlane *to,
                             KlRect area, KlClConversion how, GError **error);

/* Makes @self a copy of @from, with margins. Where @rect is larger, the edges are repeated. */
gboolean kl_cl_plane_init_copy(KlClPlane *self, const KlClRun *run, const KlClPlane *from,
                               KlRect rect, KlClLayout layout, KlClConversion how, GError **error);

/* Makes @result the current picture, or a channel of it; and leaves it empty. */
gboolean kl_cl_run_accept(KlClRun *run, KlClPlane *result, GError **error);

/* ---- arguments.c ---- */

/* What one argument holds for a launch. */
typedef struct {
    KlClPlane plane; /* of a picture, or of values */
    cl_mem image;
    cl_sampler sampler;
    guint8 number[KL_MAX_PARAM_VALUES * sizeof(double)];
} KlClHeld;

typedef struct {
    const KlClPass *pass;
    KlClHeld held[KL_CL_MAX_ARGUMENTS];
    KlArg args[2 * KL_CL_MAX_ARGUMENTS + 1]; /* a band has more */
    cl_long missing_bytes[KL_CL_MAX_ARGUMENTS];
} KlClArguments;

/* The destinations start as copies of the current picture, made as @how says. Clear @self even if
 * this fails. */
gboolean kl_cl_arguments_init(KlClArguments *self, KlClRun *run, const KlClPass *pass,
                              KlClConversion how, GError **error);

/* After the launch: copies the images that were written to their planes. */
gboolean kl_cl_arguments_collect(KlClArguments *self, const KlClRun *run, GError **error);
void kl_cl_arguments_clear(KlClArguments *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlClArguments, kl_cl_arguments_clear)

/* ---- values.c ---- */

/* Makes @plane hold the values of argument @index. */
gboolean kl_cl_values_upload(const KlClRun *run, const KlClPass *pass, int index, KlClPlane *plane,
                             GError **error);

/* ---- scratch.c ---- */

/* Makes run->scratches, filled with zeros. */
gboolean kl_cl_scratches_init(KlClRun *run, GError **error);
gboolean kl_cl_scratches_offer(const KlClRun *run, GError **error);
void kl_cl_scratches_clear(KlClRun *run);

/* Completes @buffer from its @name and the @type of its elements, and offers it to the job. */
gboolean kl_cl_offer(const KlClRun *run, const char *name, KlClType type, KlOfferedBuffer buffer,
                     GError **error);

/* ---- build.c ---- */

#define KL_CL_BAND_PREFIX "kl_band_"

/* The script, and for each pass a stand-in that takes a band of rows for the whole image. After the
 * pass's arguments it takes, for each picture, how many bytes that lacks above the band. */
KlClProgram *kl_cl_script_build_for_bands(const KlJob *job, GError **error);

/* ---- launch.c ---- */

/* Launches the pass and waits for it. With @is_quiet, the job's watch hears nothing of it. */
gboolean kl_cl_launch(const KlClRun *run, const KlClArguments *arguments, gboolean is_quiet,
                      GError **error);

/* For a pass that has a group: that, or the one that is being measured. */
KlSize kl_cl_wished_group(const KlClRun *run, const KlClPass *pass);

/* Whether its grid has more items than it asks for. */
gboolean kl_cl_grid_is_rounded(const KlClRun *run, const KlClPass *pass);

/* ---- checks.c ---- */

/* Fails if the pass wrote into a guard, and warns if it wrote into a margin. */
gboolean kl_cl_check_bounds(KlClRun *run, const KlClArguments *arguments, GError **error);

/* Warns if it left part of its destination unwritten. */
gboolean kl_cl_check_coverage(KlClRun *run, const KlClArguments *arguments, GError **error);

/* Whether the current picture has no alpha only because the kernels pay no heed to it. */
gboolean kl_cl_check_alpha(KlClRun *run, gboolean *is_ignored, GError **error);

/* ---- run.c ---- */

/* Runs the passes, and leaves their result as run->current. Only the job, the program and the two
 * flags are set before. Clear @self even if this fails. */
gboolean kl_cl_run_passes(KlClRun *self, GError **error);
void kl_cl_run_clear(KlClRun *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlClRun, kl_cl_run_clear)
