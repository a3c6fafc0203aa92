/* An MFG filter: its tensors, and the tasks that fill them, in order. Nothing in core/mfg needs
 * more than GLib, and a finished program never changes. */
#pragma once

#include "base/arena.h"
#include "base/param.h"
#include "base/rect.h"
#include "mfg/ir/ops.h"

/* The language's types. u8 and u16 are held in 32 bits, until a cast or a store cuts them. */
typedef enum {
    KL_I32,
    KL_U32,
    KL_F32,
    KL_U8,
    KL_U16,
} KlScalar;

static inline int kl_scalar_bits(KlScalar type)
{
    return type == KL_U8 ? 8 : type == KL_U16 ? 16 : 32;
}

const char *kl_scalar_name(KlScalar type);

/* MFG has blue first, and our images red. Gives a channel's place in the other order. */
static inline int kl_mfg_swap_channel(int channel)
{
    return channel < 3 ? 2 - channel : channel;
}

/* Top-level values are kept in numbered slots, and reach a kernel as its arguments. */
enum {
    KL_SLOT_WIDTH,
    KL_SLOT_HEIGHT,
    KL_SLOT_SEED,
    KL_N_FIXED_SLOTS,
};

/* A value that is known between kernels. */
typedef struct {
    int slot; /* or -1 */
    KlWord constant;
} KlUniform;

static inline KlUniform kl_uniform_int(int value)
{
    return (KlUniform){ -1, { .i = value } };
}

static inline KlWord kl_uniform_get(KlUniform self, const KlWord *slots)
{
    return self.slot < 0 ? self.constant : slots[self.slot];
}

static inline gboolean kl_uniform_equal(KlUniform a, KlUniform b)
{
    return a.slot == b.slot && (a.slot >= 0 || a.constant.i == b.constant.i);
}

/* One scalar of a tensor's element. Narrow ones share words, from the lowest bit up. */
typedef struct {
    KlScalar type;
    int bits;    /* that it is stored in; 0 if nothing reads it */
    gint32 bias; /* what is stored is the value less this */
    int word, shift;
} KlField;

typedef enum {
    KL_TENSOR_INPUT, /* until the pass "pixels", its fields are four of u8 and four of u16 */
    KL_TENSOR_RESULT,
    KL_TENSOR_COMPUTED,
    KL_TENSOR_TABLE,
    KL_TENSOR_PICTURE, /* RGBA; whoever runs the program fills the slots of a file's extents */
} KlTensorKind;

typedef struct {
    const char *name;
    KlTensorKind kind;
    int rank;
    KlUniform extents[2]; /* the second is 1 if the rank is */
    gboolean endless;     /* instead, its formula holds anywhere within ±KL_ENDLESS_REACH */
    KlField *fields;
    int n_fields;
    const KlWord *table; /* the elements of a table */
    KlRange table_range; /* of those */
    const char *file;    /* of a picture in 8 bits; or NULL */
    int layer;           /* of one in 16 bits and of the input's size: which it is; else 0 */
    int param;           /* that chooses that layer; or -1 if nothing reads it */

    gboolean feeds_window; /* or comes from one: then each field has a word to itself */
    gboolean fused;        /* it is never stored: its one reader computes it */
    int n_words, word_bytes;
    gboolean planar; /* each word has a plane of its own; else an element's words are adjacent */
    int part_slot;   /* the first of those that hold its KlTensorPart */
} KlMfgTensor;

#define KL_ENDLESS_REACH (1 << 24)

/* The part of a tensor that is in memory. Element (x, y) is number
 * ((y - rect.y) & row_mask) × stride + x - rect.x, so a short mask makes a ring of rows. */
typedef struct {
    KlRect rect;
    int stride, row_mask;
    int plane; /* elements in each */
} KlTensorPart;

#define KL_PART_SLOTS ((int)(sizeof(KlTensorPart) / sizeof(KlWord)))
#define KL_PART_SLOT(tensor, member)                                                               \
    ((tensor)->part_slot + (int)(offsetof(KlTensorPart, member) / sizeof(KlWord)))

static inline KlTensorPart kl_part_whole(KlRect rect)
{
    return (KlTensorPart){ rect, rect.width, -1, (int)kl_rect_pixels(rect) };
}

static inline KlTensorPart kl_part_get(const KlMfgTensor *tensor, const KlWord *slots)
{
    KlTensorPart part;

    memcpy(&part, slots + tensor->part_slot, sizeof part);
    return part;
}

static inline void kl_part_set(const KlMfgTensor *tensor, KlWord *slots, KlTensorPart part)
{
    memcpy(slots + tensor->part_slot, &part, sizeof part);
}

/* How many words lie from one element to the next. */
static inline int kl_tensor_step(const KlMfgTensor *self)
{
    return self->planar ? 1 : self->n_words;
}

/* Where @word of element (@x, @y) is, in bytes. */
static inline gsize kl_tensor_offset(const KlMfgTensor *self, KlTensorPart part, int word, int x,
                                     int y)
{
    gsize element = (gsize)((y - part.rect.y) & part.row_mask) * part.stride + (x - part.rect.x);

    return (element * kl_tensor_step(self) + (gsize)word * (self->planar ? part.plane : 1)) *
           self->word_bytes;
}

/* Each element is the fold of a run of another tensor's elements, field by field. */
typedef struct {
    int source;
    KlOpcode fold; /* the sum, the least or the greatest, of integers or of floats */
    int axis;
    int step; /* 1 or -1: the run is at step × from ..< to from the element */
    KlUniform from, to;
} KlSlideTask;

/* The run of a slide: @length elements, the first being @start from the element itself. */
typedef struct {
    int start, length;
} KlRun;

static inline KlRun kl_slide_run(const KlSlideTask *self, const KlWord *slots)
{
    int from = kl_uniform_get(self->from, slots).i;
    int length = MAX(kl_uniform_get(self->to, slots).i - from, 1);

    return (KlRun){ self->step > 0 ? from : 1 - from - length, length };
}

typedef enum {
    KL_TASK_KERNEL, /* fills a tensor from a formula */
    KL_TASK_SLIDE,  /* fills a tensor from a sliding window */
    KL_TASK_SETUP,  /* fills slots: it runs once, on the host */
    KL_TASK_PRINT,
} KlTaskKind;

typedef struct {
    KlTaskKind kind;
    const char *name; /* of the user's tensor that it works for; or for a print, its expression */
    int tensor;
    KlCode body;
    /* From the pass "addresses": code for any element, and perhaps quicker code for those whose
     * reads need no clamps. */
    KlCode anywhere, interior;
    KlSlideTask slide;
    KlUniform printed;
    KlScalar printed_type;
} KlTask;

static inline gboolean kl_task_fills_tensor(const KlTask *self)
{
    return self->kind == KL_TASK_KERNEL || self->kind == KL_TASK_SLIDE;
}

/* What a pass did to a tensor, or why it could not; translated. */
typedef struct KlNote {
    const char *name, *text;
    struct KlNote *next;
} KlNote;

typedef struct {
    const char *title; /* or NULL */
    KlParam *params;
    int *param_slots; /* the first of each; a colour's are blue, green, red and alpha */
    int n_params;
    KlMfgTensor *tensors; /* the input is the first */
    int n_tensors;
    KlTask *tasks;
    int n_tasks;
    int n_slots;
    int goal; /* the tensor that it is run for: the result, or one to be shown */
    KlNote *notes;
} KlMfgProgram;

/* Whether the tensor has the extents of the input. */
static inline gboolean kl_tensor_is_image_sized(const KlMfgTensor *self)
{
    return !self->endless && self->extents[0].slot == KL_SLOT_WIDTH &&
           self->extents[1].slot == KL_SLOT_HEIGHT;
}

/* The task that fills @tensor, or NULL. */
const KlTask *kl_program_find_task(const KlMfgProgram *self, int tensor);

/* Sets @reads[t] for each tensor t that @task names. */
void kl_task_mark_reads(const KlTask *task, gboolean *reads);

/* Sets @used[s] for each slot s that the body, the extents, the slide or the print of @task name.
 */
void kl_task_mark_slots(const KlMfgProgram *program, const KlTask *task, gboolean *used);

/* For each task, a bit for each parameter that its result depends on. Free with g_free(). */
guint32 *kl_program_find_dependencies(const KlMfgProgram *self);

/* Puts the size of the image, and the values of the parameters, in their slots. NULL stands for
 * the initial @values. */
void kl_program_fill_slots(const KlMfgProgram *self, KlSize image, const KlValue *values,
                           KlWord *slots);

/* About how many simple operations @task takes for one element, with these values in the slots. */
double kl_task_estimate_cost(const KlTask *task, const KlWord *slots);

/* The program as text, for people. Free with g_free(). */
char *kl_program_print(const KlMfgProgram *self);
