/* A window that slides down the columns, a row at a time.
 *
 * A sum of integers gains a row and loses one, which is exact. Floats would drift that way, and a
 * minimum cannot lose anything. So for those, the image is cut into blocks as tall as the window:
 * any window is then the end of one block and the start of the next (van Herk; Gil and Werman). The
 * blocks are fixed in the whole image, so the result does not depend on the area. */
#include "mfg/backends/host-private.h"
#include "mfg/ir/arithmetic.h"

/* @sums holds all of a window but its last row. */
typedef void AddFunc(void *out, void *sums, const void *entering, const void *leaving, int count);

#define DEFINE_ADD(name, Term, Sum)                                                                \
    static void name(void *restrict out, void *restrict sums, const void *entering,                \
                     const void *leaving, int count)                                               \
    {                                                                                              \
        for (int x = 0; !out && x < count; x++)                                                    \
            ((Sum *)sums)[x] += ((const Term *)entering)[x];                                       \
        for (int x = 0; out && x < count; x++) {                                                   \
            Sum sum = ((Sum *)sums)[x] + ((const Term *)entering)[x];                              \
                                                                                                   \
            ((Sum *)out)[x] = sum;                                                                 \
            ((Sum *)sums)[x] = sum - ((const Term *)leaving)[x];                                   \
        }                                                                                          \
    }

DEFINE_ADD(add_8_8, guint8, guint8)
DEFINE_ADD(add_8_16, guint8, guint16)
DEFINE_ADD(add_8_32, guint8, guint32)
DEFINE_ADD(add_16_16, guint16, guint16)
DEFINE_ADD(add_16_32, guint16, guint32)
DEFINE_ADD(add_32_32, guint32, guint32)

static void slide_sums(const KlMachine *machine, const KlTask *task, KlRect area, gboolean starts,
                       guint8 *scratch)
{
    static AddFunc *const funcs[3][3] = {
        { add_8_8, add_8_16, add_8_32 },
        { NULL, add_16_16, add_16_32 },
        { NULL, NULL, add_32_32 },
    };
    int source = task->slide.source;
    const KlMfgTensor *tensor = &machine->program->tensors[task->tensor];
    AddFunc *add = funcs[machine->program->tensors[source].word_bytes / 2][tensor->word_bytes / 2];
    KlRun run = kl_slide_run(&task->slide, machine->slots);
    gsize row_bytes = kl_round_up(area.width * tensor->word_bytes, 64);

    for (int word = 0; word < tensor->n_words; word++) {
        guint8 *sums = scratch + word * row_bytes;

        if (starts)
            memset(sums, 0, row_bytes);
        for (int i = 0; starts && i < run.length - 1; i++)
            add(NULL, sums, kl_machine_at(machine, source, word, area.x, area.y + run.start + i),
                NULL, area.width);
        for (int y = area.y; y < kl_rect_bottom(area); y++)
            add(kl_machine_at(machine, task->tensor, word, area.x, y), sums,
                kl_machine_at(machine, source, word, area.x, y + run.start + run.length - 1),
                kl_machine_at(machine, source, word, area.x, y + run.start), area.width);
    }
}

/* @out may be @a. */
typedef void FoldFunc(void *out, const void *a, const void *b, int count);

#define DEFINE_FOLD(name, Type, formula)                                                           \
    static void name(void *out, const void *as, const void *restrict bs, int count)                \
    {                                                                                              \
        for (int x = 0; x < count; x++) {                                                          \
            Type a = ((const Type *)as)[x];                                                        \
            Type b = ((const Type *)bs)[x];                                                        \
                                                                                                   \
            ((Type *)out)[x] = formula;                                                            \
        }                                                                                          \
    }

DEFINE_FOLD(min_8, guint8, MIN(a, b))
DEFINE_FOLD(min_16, guint16, MIN(a, b))
DEFINE_FOLD(min_32, gint32, MIN(a, b))
DEFINE_FOLD(max_8, guint8, MAX(a, b))
DEFINE_FOLD(max_16, guint16, MAX(a, b))
DEFINE_FOLD(max_32, gint32, MAX(a, b))
DEFINE_FOLD(add_floats, float, a + b)
DEFINE_FOLD(min_floats, float, kl_min_f(a, b))
DEFINE_FOLD(max_floats, float, kl_max_f(a, b))

static FoldFunc *find_fold(KlOpcode code, int word_bytes)
{
    static FoldFunc *const least[] = { min_8, min_16, min_32 };
    static FoldFunc *const greatest[] = { max_8, max_16, max_32 };

    if (code == KL_OP_MIN || code == KL_OP_MAX)
        return (code == KL_OP_MIN ? least : greatest)[word_bytes / 2];
    return code == KL_OP_ADD_F ? add_floats : code == KL_OP_MIN_F ? min_floats : max_floats;
}

/* One word of one area. */
typedef struct {
    const KlMachine *machine;
    int source, word;
    KlRect area;
    int length;
    FoldFunc *fold;
    gsize used_bytes, row_bytes;
    guint8 *ends;  /* for each row of a block, the fold from there to the block's end */
    guint8 *start; /* the fold of the next block, so far */
} Blocks;

static const void *source_row(const Blocks *self, int y)
{
    return kl_machine_at(self->machine, self->source, self->word, self->area.x, y);
}

/* For the block that holds row @top, from that row on. */
static void fold_ends(const Blocks *self, int top)
{
    int first = kl_place_in_block(top, self->length);

    for (int i = self->length; i-- > first;) {
        guint8 *end = self->ends + i * self->row_bytes;

        if (i == self->length - 1)
            memcpy(end, source_row(self, top - first + i), self->used_bytes);
        else
            self->fold(end, end + self->row_bytes, source_row(self, top - first + i),
                       self->area.width);
    }
}

static void extend_start(const Blocks *self, int y)
{
    if (kl_place_in_block(y, self->length) == 0)
        memcpy(self->start, source_row(self, y), self->used_bytes);
    else
        self->fold(self->start, self->start, source_row(self, y), self->area.width);
}

/* The window from row @top. */
static void fold_window(const Blocks *self, int top, gboolean starts, void *out)
{
    int place = kl_place_in_block(top, self->length);
    int bottom = top + self->length - 1;

    if (starts || place == 0)
        fold_ends(self, top);
    if (place == 0) {
        memcpy(out, self->ends, self->used_bytes);
        return;
    }
    for (int y = starts ? bottom - place + 1 : bottom; y <= bottom; y++)
        extend_start(self, y);
    self->fold(out, self->ends + place * self->row_bytes, self->start, self->area.width);
}

void KL_FOR_SET(kl_slide_down)(const KlMachine *machine, const KlTask *task, KlRect area,
                               gboolean starts, void *scratch)
{
    const KlMfgTensor *tensor = &machine->program->tensors[task->tensor];
    KlRun run = kl_slide_run(&task->slide, machine->slots);
    int used_bytes = area.width * tensor->word_bytes;
    Blocks blocks = { machine,    task->slide.source,
                      0,          area,
                      run.length, find_fold(task->slide.fold, tensor->word_bytes),
                      used_bytes, kl_round_up(used_bytes, 64) };

    if (task->slide.fold == KL_OP_ADD) {
        slide_sums(machine, task, area, starts, scratch);
        return;
    }
    for (; blocks.word < tensor->n_words; blocks.word++) {
        blocks.ends = (guint8 *)scratch + blocks.word * (run.length + 1) * blocks.row_bytes;
        blocks.start = blocks.ends + run.length * blocks.row_bytes;
        for (int y = area.y; y < kl_rect_bottom(area); y++)
            fold_window(&blocks, y + run.start, starts && y == area.y,
                        kl_machine_at(machine, task->tensor, blocks.word, area.x, y));
    }
}
