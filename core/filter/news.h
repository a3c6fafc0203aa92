/* What a running filter tells its watch besides times, and what the watch would like of it. All of
 * these may be called for a job that has no watch. */
#pragma once

#include "base/rect.h"
#include "filter/job.h"

/* One run of a kernel over its grid, however many pieces that was cut into. */
typedef struct {
    KlSize group;            /* zeros on the host; a 1-D group is one high */
    gboolean group_is_fixed; /* the kernel cannot take another */
    double moved_bytes;      /* each buffer that it reads, and each that it writes, once */
} KlLaunchFacts;

#define KL_MAX_TENSOR_LANES 16
#define KL_PLOTTED_VALUES 256

/* A tensor or a buffer inside a script. It has no pointers, so it can be copied as it is. */
typedef struct {
    char name[64];
    char type[64]; /* of an element, in the script's language */
    KlSize size;
    gboolean is_flat; /* it has one dimension */
    int lanes;        /* the numbers in an element */
    gboolean is_float;

    /* For a wish's point, unless it is flat: the element there. */
    gboolean has_element;
    int x, y;
    double element[KL_MAX_TENSOR_LANES];

    /* Otherwise. */
    KlRange range; /* of its finite numbers, without alpha */
    gint64 n_not_finite;
    gboolean is_colour;            /* so it is shown as it is, and not scaled to the range */
    int n_plotted;                 /* if it is flat */
    float plot[KL_PLOTTED_VALUES]; /* the first lane; of several elements, the farthest from 0 */
} KlTensorFacts;

typedef enum {
    KL_NEWS_WARNING,
    KL_NEWS_PRINT,
    KL_NEWS_LAUNCH,
    KL_NEWS_STAGE, /* a filter that tells of no pieces has run */
    KL_NEWS_TENSOR,
} KlNewsKind;

struct KlNews {
    KlNewsKind kind;
    const char *text;            /* for a launch or a stage, its name; a print has its newlines */
    KlLaunchFacts launch;        /* also of a stage */
    double elapsed_ms;           /* of a stage */
    const KlTensorFacts *tensor; /* of a tensor */
};

struct KlWishes {
    KlSize group;         /* for each kernel that can take it; or zeros */
    const KlPoint *point; /* from 0 to 1: tensors are to be read there, and not shown; or NULL */
};

void kl_job_tell(const KlJob *job, const KlNews *news);

/* Something is probably wrong, but the result stands. The user sees each text once, after the
 * filter's name. It should be the same for every area of one image. */
void kl_job_warn(const KlJob *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* @kernel is the name that its pieces have. */
void kl_job_note_launch(const KlJob *job, const char *kernel, KlLaunchFacts facts);

/* The group that the watch would like, if it has no more than @most_items; or else @usual. For a
 * grid that @is_flat, it has as many items in one row. */
KlSize kl_job_group(const KlJob *job, KlSize usual, gboolean is_flat, int most_items);

static inline const KlPoint *kl_job_wished_point(const KlJob *job)
{
    return job->watch && job->watch->wishes ? job->watch->wishes->point : NULL;
}
