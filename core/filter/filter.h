/* What a filter is: it plans, and then it runs. docs/architecture.md shows how to add one. */
#pragma once

#include "filter/job.h"
#include "image/image.h"
#include "image/orientation.h"
#include "mfg/ir/program.h"

/* Only for menus and lists. */
typedef enum {
    KL_CATEGORY_BLUR,
    KL_CATEGORY_COLOR,
    KL_CATEGORY_EFFECT,
    KL_CATEGORY_GEOMETRY,
    KL_CATEGORY_MASK,
    KL_CATEGORY_USER, /* every filter from a user's file */
    KL_N_CATEGORIES,
} KlCategory;

/* What becomes of the picture. From KL_EFFECT_MOVES on, it is geometry. */
typedef enum {
    KL_EFFECT_REPAINTS,
    KL_EFFECT_GRAYS,     /* so that it has no colour */
    KL_EFFECT_MOVES,     /* or leaves out whole pixels, and changes no colour */
    KL_EFFECT_RESAMPLES, /* it shows the same at another size, or turned a little */
    KL_EFFECT_WARPS,     /* it bends the picture within its frame */
} KlEffect;

/* How a window lets people set the filter on the picture itself. */
typedef enum {
    KL_TOOL_NONE,
    KL_TOOL_FRAME,      /* its parameters are two corners and a ratio */
    KL_TOOL_LEVEL,      /* its parameter is the degrees that would make a line level */
    KL_TOOL_EYEDROPPER, /* no filter names this: every colour has it */
    KL_TOOL_SHAPE,      /* a mask's parameters start with two corners and an angle */
    KL_TOOL_GRADIENT,   /* they are two points */
    KL_TOOL_BRUSH,      /* it has strokes */
} KlTool;

/* The parameters of KL_TOOL_FRAME. */
enum {
    KL_FRAME_FROM,
    KL_FRAME_TO,
    KL_FRAME_RATIO,
};

/* Who keeps the work in pieces that are short enough to cancel. */
typedef enum {
    KL_PACING_BANDS,  /* the caller, by asking for a band of rows at a time */
    KL_PACING_OWN,    /* the filter, which tells the job's watch of each piece */
    KL_PACING_UNSURE, /* the same, but a piece is a user's code, and may never end */
} KlPacing;

/* The cost of a filter such as the Gaussian, and about what that takes on a processor. */
#define KL_USUAL_COST 30.0
#define KL_MS_PER_COST 1e-7

/* From this cost on, a filter is only run where its result is really wanted. */
#define KL_DEAR_COST 1000.0

/* What a job would do. A filter gets it filled in for one that repaints each pixel by itself, and
 * changes what differs. */
typedef struct {
    /* The result. */
    KlSize size;
    KlFormat format;
    KlOrientation turn;
    KlEffect effect;
    gboolean is_exact; /* every value in it is one of the input's, so nothing is rounded */

    /* Under a mask. */
    gboolean averages; /* it is a mean of pixels weighted by alpha, so a mask can weigh them too */
    gboolean varies;   /* the mask scales its first value, a length, instead of fading it */

    /* What it needs. Further inputs only count in a plan with a device and no area. */
    KlRect region;           /* of the input, for the job's area; it may reach outside the image */
    gboolean reads_all;      /* any area needs all of the input, so cutting repeats work */
    gboolean cuts_freely;    /* unless areas have no work in common */
    KlSize overview;         /* all of the input, scaled to this, is a further input; or zeros */
    const KlValue *pictures; /* files that are further inputs, each with its width and height */
    int n_pictures;
    guint32 layers; /* a bit for each value whose file is a further input: see kl_filter_layer */
    const KlFilter *loader; /* makes a further input of @loaded and the photo's profile; or NULL */
    KlValue loaded;
    gboolean minds_gray;      /* it looks at the job's began_gray */
    gboolean needs_no_pixels; /* it draws a mask, which is zero outside the @support */
    KlRect support;
    gboolean needs_opencl; /* the other backends cannot run it */

    /* What it takes. */
    double cost; /* about how many simple operations for each pixel of the result */
    KlPacing pacing;
    gboolean works_in_place;     /* its result may overwrite its second input */
    int least_band_rows;         /* a thinner band would mostly repeat work */
    double coarsest_draft;       /* as a share of the view's resolution; 0 if it has no drafts */
    const KlMfgProgram *formula; /* the same work, for fusing with its neighbours; or NULL */
} KlFilterPlan;

typedef struct KlFilterSource KlFilterSource;

/* What a filter is given to find its settings by. */
typedef struct {
    const KlFilter *filter;
    KlDevice *device;  /* on the host */
    KlImage *picture;  /* a small copy of its input; or NULL */
    KlValue *values;   /* with the user's, and else the defaults */
    guint32 unsettled; /* a bit for each of those whose first number it may change */
    gboolean is_mask;
    GCancellable *cancel;
} KlSearch;

struct KlFilter {
    const char *id;
    const char *title, *summary; /* untranslated */
    const KlParam *params;
    int n_params;
    int n_idle_params; /* after those: a user may set them, but they would make no difference */

    /* Optional. The job has no buffers. With no device it is never to run, and then planning must
     * be quick and load nothing; strips are still cut by its region, unless it minds gray. The area
     * may be empty, if the region is not wanted. */
    void (*plan)(const KlJob *job, KlFilterPlan *plan);

    /* On the job's device. On OpenCL, the work need only be queued. */
    gboolean (*run)(const KlJob *job, GError **error);

    /* Optional. Which point of the input a point of the result shows, both from 0 to 1. Without it,
     * only the plan's turn moves them. The job is as for a plan. */
    KlPoint (*origin)(const KlJob *job, KlPoint shown);

    /* Optional. A filter that has a bit for a value in @findable can find that value by trying. */
    gboolean (*find)(const KlSearch *search, GError **error);
    guint32 findable;

    /* For the window, and all optional. Settings are written as on the command line. */
    KlTool tool;
    const char *start;  /* what a new step has, instead of the defaults */
    const char *sample; /* what the thumbnail shows, instead of that */
    const char *words;  /* others that people search for it by, untranslated: "bokeh;defocus" */
    gboolean (*ignores)(const KlValue *values, int param); /* because of the other values */
    gboolean (*hides)(const KlFilter *filter, const KlValue *values, int param); /* likewise */

    /* Only a filter that is made at run time has these. It is a GAtomicRcBox. */
    const KlFilterSource *source;
    GDestroyNotify clear;
    int serial; /* no other filter ever has the same */

    KlCategory category;
};

#define KL_PARAMS(...)                                                                             \
    .params = (const KlParam[]){ __VA_ARGS__ },                                                    \
    .n_params = sizeof((const KlParam[]){ __VA_ARGS__ }) / sizeof(KlParam)

/* For a constant filter, these do nothing. */
const KlFilter *kl_filter_ref(const KlFilter *self);
void kl_filter_unref(const KlFilter *self);

typedef const KlFilter KlFilterRef;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlFilterRef, kl_filter_unref)

/* Whether it has a parameter of that @type. */
gboolean kl_filter_takes(const KlFilter *self, KlParamType type);

/* Unlike its address, this is never used again. */
KlKey kl_filter_key(const KlFilter *self);

/* The region is cut to the input. */
KlFilterPlan kl_job_plan(const KlJob *job);

/* The filter's origin(), or what stands for it. */
KlPoint kl_job_origin(const KlJob *job, KlPoint shown);

/* For scripts. */
const char *kl_category_id(KlCategory category);

/* For people, translated. */
const char *kl_category_title(KlCategory category);
