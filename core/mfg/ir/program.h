/* An MFG filter, compiled for images of one depth: what to run, in order. Nothing in this folder
 * needs more than GLib or keeps any state, and a finished program never changes. */
#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"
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

/* MFG has blue first, and our images red. Gives a channel's place in the other order. */
static inline int kl_mfg_swap_channel(int channel)
{
    return channel < 3 ? 2 - channel : channel;
}

/* Top-level values are kept in numbered slots, and reach a kernel as its arguments. A window is
 * four slots, like a KlRect: the part of an image-sized tensor that is in memory. */
enum {
    KL_SLOT_WIDTH,
    KL_SLOT_HEIGHT,
    KL_SLOT_SEED,
    KL_SLOT_OPAQUE, /* all ones if the result must be opaque, and else zero */
    KL_SLOT_INPUT_WINDOW,
    KL_SLOT_TENSOR_WINDOW = KL_SLOT_INPUT_WINDOW + 4,
    KL_SLOT_RESULT_WINDOW = KL_SLOT_TENSOR_WINDOW + 4,
    KL_N_FIXED_SLOTS = KL_SLOT_RESULT_WINDOW + 4,
};

/* A value that is known between kernels. */
typedef struct {
    int slot; /* or -1 */
    KlWord constant;
} KlUniform;

static inline KlWord kl_uniform_get(KlUniform self, const KlWord *slots)
{
    return self.slot < 0 ? self.constant : slots[self.slot];
}

/* Where one scalar of a tensor's element lies. u8 and u16 share words, from the lowest bit up. */
typedef struct {
    KlScalar type;
    int word, shift;
} KlField;

typedef enum {
    KL_TENSOR_INPUT,
    KL_TENSOR_RESULT,
    KL_TENSOR_COMPUTED,
    KL_TENSOR_TABLE,
    KL_TENSOR_PICTURE, /* 8-bit RGBA; whoever runs the program fills the slots of its extents */
} KlTensorKind;

typedef struct {
    const char *name;
    KlTensorKind kind;
    int rank;
    KlUniform extents[2]; /* the second is 1 if the rank is */
    gboolean image_sized; /* so it has a window */
    const KlField *fields;
    int n_fields;
    int words;           /* from one element to the next */
    const KlWord *table; /* the elements of a table */
    const char *file;    /* of a picture */
    int last_task;       /* that needs it */
} KlMfgTensor;

typedef enum {
    KL_TASK_KERNEL, /* fills a tensor */
    KL_TASK_SETUP,  /* fills slots: it runs once, on the host */
    KL_TASK_PRINT,
} KlTaskKind;

typedef struct {
    KlTaskKind kind;
    const char *name; /* its tensor's; or for a print, its expression */
    int tensor;
    const KlOp *ops; /* the slots that it reads are among the first */
    int n_ops;
    const int *reads; /* tensors */
    int n_reads;
    int local_words;
    gboolean has_loops;
    KlUniform printed;
    KlScalar printed_type;
} KlTask;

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
} KlMfgProgram;

typedef struct {
    int depth_bits; /* 8 or 16 */
    /* The text for $@id, which must outlive the program; or NULL. Optional. */
    const char *(*find_text)(const char *id, void *data);
    /* Whether load() can have the file @name. Without this, it can have none. */
    gboolean (*find_file)(const char *name, void *data, GError **error);
    void *data;
} KlMfgOptions;

/* @text is UTF-8, with \n between its lines. The program lives in @arena. Returns NULL at the first
 * error, which it adds to @diagnostics, as it does warnings. */
KlMfgProgram *kl_mfg_compile(const char *text, const KlMfgOptions *options, KlArena *arena,
                             KlDiagnostics *diagnostics);

/* About how many simple operations @task takes for one element, with these values in the slots. */
double kl_pass_estimate_cost(const KlTask *task, const KlWord *slots);

/* Fills @area of a kernel's tensor. @tensors has the memory of each, by its number. */
typedef void (*KlNativeKernel)(KlWord *const *tensors, const KlWord *slots, KlRect area);

/* A bundled filter, as the build compiled it: for each depth, a function for each kernel task. */
typedef struct {
    const char *id, *text;
    const KlNativeKernel *kernels8, *kernels16;
} KlNativeFilter;
