/* All that the code generator needs to know of a kernel, in one block of plain bytes. Equal blocks
 * give equal code, so a block is also the key under which its code is kept. */
#pragma once

#include "mfg/backends/host.h"

/* A KlOp, with the layout of any tensor that it names. */
typedef struct {
    KlOpcode code;
    gboolean is_float;
    int operands[3];
    int index; /* or the bits of a constant */
    int word;
    gboolean wide;    /* it differs from lane to lane; for an IF or a LOOP, its course does */
    gboolean masked;  /* an assignment that only some lanes may make */
    gboolean for_row; /* it can be done before a row begins */
    int word_bytes, step;
    int plane_slot;    /* or -1 */
    int prefetch_slot; /* of the stride, if this is to ask for a later row; or 0 */
} KlSpecOp;

typedef struct {
    KlCpuLevel level;
    int lanes; /* elements at once; an area must be at least so wide, unless this is for a setup */
    gboolean is_setup;
    int array_words;
    int n_ops;
    KlSpecOp ops[];
} KlKernelSpec;

/* What the generator makes. @functions has a KlLaneFunc for each pure operation that needs one, and
 * @arrays room for the spec's words, for each lane. */
typedef void KlNativeKernel(guint8 *const *tensors, KlWord *slots, const KlRect *area,
                            const int *stop, KlLaneFunc *const *functions, void *arrays);

enum {
    KL_CODE_ANYWHERE,
    KL_CODE_INTERIOR,
};

/* The KlKernelSpec for one of a task's two codes; NULL if that is not worth compiling. */
GBytes *kl_kernel_spec_new(const KlMfgProgram *program, const KlTask *task, int which,
                           KlCpuLevel level);

/* A name for its code. Free with g_free(). */
char *kl_kernel_spec_name(GBytes *spec);

/* What the module with the generator exports, under this name. */
#define KL_GENERATOR_SYMBOL "kl_generator"

typedef struct {
    /* Any thread may call it. Returns NULL if it fails; else sets @owner, for unload(). */
    KlNativeKernel *(*load)(const KlKernelSpec *spec, void **owner);
    void (*unload)(void *owner);
} KlGenerator;
