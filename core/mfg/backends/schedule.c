#include "mfg/backends/schedule.h"

#include "mfg/backends/host.h"

enum {
    STEP_ROWS = KL_SLIDE_LANES,
    MIN_STEP_ELEMENTS = 2048,
    /* Reads that spread no farther than this are always near. */
    NEAR_SPREAD = 16,
    MAX_CHAINED_MARGIN = 420,
    /* What the rings of one tile should take: about a core's second cache. */
    RING_BYTES = 1 << 20,
    MIN_STRIP = 512,
    STRIP_UNIT = 32,
    /* Each tile computes its margin again, so it should be this many margins across. */
    MARGINS_PER_TILE = 6,
    TILES_PER_THREAD = 4,
    /* A kernel that loops down a column takes narrow steps, whose rows stay in the first cache. */
    NARROW_STEP = 32,
    /* One that gathers takes squarer steps, which cover a compact patch of what it reads. */
    GATHERING_STEP = 128,
    GATHERING_ROWS = 32,
    CACHE_LINE = 64,
};

/* Less work than this is done before another core has woken up. */
#define MIN_PARALLEL_OPERATIONS 1e6
/* Between steps, the work can be paused. */
#define MAX_STEP_OPERATIONS 1e7
#define MAX_RING_ELEMENTS 0x1p26

static double spread(KlRange range)
{
    return range.max - range.min;
}

static gboolean is_near(const KlUse *use, KlRect reader)
{
    return !use->runs_on && spread(use->offset[0]) <= MAX(NEAR_SPREAD, reader.width / 2) &&
           spread(use->offset[1]) <= MAX(NEAR_SPREAD, reader.height / 2);
}

enum {
    UNREAD = -1,
    NO_ROOT = -2,
};

/* What the readers of a tensor want of it. */
typedef struct {
    int root; /* that of them all */
    double margins[2];
} Wish;

/* Margins add up along a chain, and so do its rings: beyond some, a tensor is better stored. */
static void add_wish(Wish *self, const KlUse *use, const Wish *reader, int root, gboolean near)
{
    for (int axis = 0; axis < 2; axis++) {
        double more = spread(use->offset[axis]);

        near &= more == 0 || reader->margins[axis] == 0 ||
                reader->margins[axis] + more <= MAX_CHAINED_MARGIN;
        self->margins[axis] = MAX(self->margins[axis], reader->margins[axis] + more);
    }
    self->root = near && (self->root == UNREAD || self->root == root) ? root : NO_ROOT;
}

int *kl_schedule_find_roots(const KlMfgProgram *program, const KlRegions *regions,
                            const gboolean *whole)
{
    static const Wish of_root = { 0 };
    int *roots = g_new0(int, program->n_tasks);
    g_autofree Wish *wishes = g_new0(Wish, program->n_tensors);

    for (int t = 0; t < program->n_tensors; t++)
        wishes[t].root = t == program->goal || program->tensors[t].rank == 1 ? NO_ROOT : UNREAD;
    for (int i = program->n_tasks; i-- > 0;) {
        const KlTask *task = &program->tasks[i];
        const KlTaskNeeds *needs = &regions->tasks[i];
        const Wish *wish = &wishes[task->tensor];
        KlRect own = regions->rects[task->tensor];
        gboolean is_ring = kl_task_fills_tensor(task) && wish->root >= 0 && needs->needed &&
                           !(whole && whole[i]) &&
                           (double)own.width * STEP_ROWS < MAX_RING_ELEMENTS;

        roots[i] = is_ring ? wish->root : i;
        for (int u = 0; u < needs->n_uses; u++)
            add_wish(&wishes[needs->uses[u].tensor], &needs->uses[u], is_ring ? wish : &of_root,
                     roots[i], kl_task_fills_tensor(task) && is_near(&needs->uses[u], own));
    }
    return roots;
}

/* Rows start on cache lines, an odd number apart, so that a column does not crowd one set. */
static KlTensorPart padded_part(const KlMfgTensor *tensor, KlRect rect, int rows, int row_mask)
{
    int per_line = CACHE_LINE / tensor->word_bytes;
    int stride = (kl_ceil_div(rect.width + KL_SLIDE_LANES, per_line) | 1) * per_line;

    return (KlTensorPart){ rect, stride, row_mask,
                           (int)MIN((gint64)stride * rows + per_line, G_MAXINT32) };
}

/* A read that runs on needs its rows to touch, and a slide room after them. */
KlTensorPart kl_schedule_whole_part(const KlMfgTensor *tensor, KlRect rect)
{
    return tensor->feeds_window ? padded_part(tensor, rect, rect.height, -1) : kl_part_whole(rect);
}

typedef struct {
    const KlGroup *group;
    int *fillers;  /* for each tensor, the task that fills its ring, or -1 */
    KlRect *rects; /* of each task, for this tile */
    int *done;     /* the first row that is not yet filled */
    int *rows;     /* that its ring must hold */
    GArray *steps;
} Tile;

static KlRange reach(const KlUse *use, KlRect reader, KlRect limits, int axis)
{
    return kl_range_clamp(kl_range_add(kl_rect_span(reader, axis), use->offset[axis]),
                          kl_rect_span(limits, axis));
}

static void find_rects(Tile *self)
{
    const KlGroup *group = self->group;

    for (int i = group->root; i >= 0; i--) {
        const KlTaskNeeds *needs = &group->regions->tasks[i];

        for (int u = 0; group->roots[i] == group->root && u < needs->n_uses; u++) {
            const KlUse *use = &needs->uses[u];
            KlRect limits = group->regions->rects[use->tensor];
            int filler = self->fillers[use->tensor];

            if (filler >= 0)
                self->rects[filler] = kl_rect_include(
                    self->rects[filler], kl_rect_of_spans(reach(use, self->rects[i], limits, 0),
                                                          reach(use, self->rects[i], limits, 1)));
        }
        self->done[i] = self->rects[i].y;
    }
}

static gboolean loops_down(const KlGroup *group, int index)
{
    const KlTaskNeeds *needs = &group->regions->tasks[index];

    for (int u = 0; u < needs->n_uses; u++) {
        if (!kl_range_is_empty(needs->uses[u].unclamped[0]) &&
            spread(needs->uses[u].offset[1]) >= STEP_ROWS &&
            spread(needs->uses[u].offset[0]) < NARROW_STEP)
            return kl_code_has(group->program->tasks[index].body, KL_OP_LOOP);
    }
    return FALSE;
}

/* Whether neighbours in a row may read rows that are far apart. */
static gboolean gathers(const KlGroup *group, int index)
{
    KlCode code = group->program->tasks[index].body;

    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        if (op->code == KL_OP_READ && code.ops[op->operands[1]].varies & KL_VARIES_X &&
            !group->program->tensors[op->index].table)
            return TRUE;
    }
    return FALSE;
}

static void add_steps(Tile *self, int index, KlRect area)
{
    const KlGroup *group = self->group;
    double elements = MAX(MAX_STEP_OPERATIONS / group->costs[index], STRIP_UNIT);
    int rows = (int)CLAMP(elements / area.width, 1, area.height);
    int width = (int)MIN(elements, area.width);

    if (group->program->tasks[index].kind == KL_TASK_SLIDE) {
        rows = area.height;
        width = area.width;
    } else if (loops_down(group, index) || gathers(group, index)) {
        width = MIN(width, gathers(group, index) ? GATHERING_STEP : NARROW_STEP);
        rows = (int)CLAMP(elements / width, 1, area.height);
    }
    if (width < area.width)
        width -= width % STRIP_UNIT;
    for (int y = area.y; y < kl_rect_bottom(area); y += rows) {
        for (int x = area.x, left = area.width; left > 0;) {
            KlTileStep step = { index,
                                { x, y, left < width + STRIP_UNIT ? left : width,
                                  MIN(rows, kl_rect_bottom(area) - y) } };

            g_array_append_val(self->steps, step);
            x += step.area.width;
            left -= step.area.width;
        }
    }
}

/* Fills the rows of task @index above @end, and before each few of them, the rows that those read.
 */
static void fill(Tile *self, int index, int end)
{
    const KlTaskNeeds *needs = &self->group->regions->tasks[index];
    KlRect rect = self->rects[index];
    int step_rows = STEP_ROWS * kl_ceil_div(MIN_STEP_ELEMENTS / STEP_ROWS, rect.width);

    step_rows = MAX(step_rows, gathers(self->group, index) ? GATHERING_ROWS : 0);
    while (self->done[index] < end) {
        KlRect area = { rect.x, self->done[index], rect.width,
                        MIN(step_rows, end - self->done[index]) };

        for (int measuring = FALSE; measuring <= TRUE; measuring++) {
            for (int u = 0; u < needs->n_uses; u++) {
                int filler = self->fillers[needs->uses[u].tensor];

                if (filler < 0)
                    continue;

                KlRange rows = reach(&needs->uses[u], area, self->rects[filler], 1);

                if (measuring)
                    self->rows[filler] =
                        MAX(self->rows[filler], self->done[filler] - (int)rows.min);
                else
                    fill(self, filler, (int)rows.max + 1);
            }
        }
        /* Where two readers are far apart, the rows between them are filled too. A step's rows are
         * not written in order, so they must not share a place in the ring. */
        self->rows[index] = MAX(self->rows[index], area.height);
        add_steps(self, index, area);
        self->done[index] += area.height;
    }
}

void kl_group_plan_tile(const KlGroup *self, KlRect tile, GArray *steps, KlTensorPart *parts)
{
    const KlMfgProgram *program = self->program;
    g_autoptr(KlArena) arena = kl_arena_new();
    Tile plan = { self,
                  kl_arena_array(arena, int, program->n_tensors),
                  kl_arena_array(arena, KlRect, program->n_tasks),
                  kl_arena_array(arena, int, program->n_tasks),
                  kl_arena_array(arena, int, program->n_tasks),
                  steps };

    for (int t = 0; t < program->n_tensors; t++)
        plan.fillers[t] = -1;
    for (int i = 0; i < self->root; i++) {
        if (self->roots[i] == self->root)
            plan.fillers[program->tasks[i].tensor] = i;
    }
    plan.rects[self->root] = tile;
    find_rects(&plan);
    fill(&plan, self->root, kl_rect_bottom(tile));
    for (int i = 0; i < self->root; i++) {
        if (self->roots[i] != self->root)
            continue;

        int rows = plan.rows[i] > 1 ? 1 << g_bit_storage(plan.rows[i] - 1) : 1;
        gboolean is_ring = rows < plan.rects[i].height;

        parts[i] = padded_part(&program->tensors[program->tasks[i].tensor], plan.rects[i],
                               is_ring ? rows : plan.rects[i].height, is_ring ? rows - 1 : -1);
    }
}

typedef struct {
    KlSize margin;
    double column_bytes; /* of all the rings */
    double cost;         /* of an element of the root, with its share of the rings */
} Footprint;

/* The margins add up along the longest way from the root. */
static Footprint measure(const KlGroup *self)
{
    const KlMfgProgram *program = self->program;
    g_autofree KlSize *margins = g_new0(KlSize, program->n_tensors);
    g_autofree int *spans = g_new0(int, program->n_tensors);
    Footprint footprint = { 0 };

    for (int i = self->root; i >= 0; i--) {
        const KlTask *task = &program->tasks[i];
        const KlMfgTensor *tensor = &program->tensors[task->tensor];
        const KlTaskNeeds *needs = &self->regions->tasks[i];
        KlSize own = margins[task->tensor];

        if (self->roots[i] != self->root)
            continue;
        if (task->kind == KL_TASK_SLIDE) {
            int length = kl_slide_run(&task->slide, self->slots).length;

            *(task->slide.axis ? &own.height : &own.width) += length;
            footprint.column_bytes += task->slide.axis && task->slide.fold != KL_OP_ADD
                                          ? (double)length * tensor->n_words * tensor->word_bytes
                                          : 0;
        }
        footprint.margin = (KlSize){ MAX(footprint.margin.width, own.width),
                                     MAX(footprint.margin.height, own.height) };
        footprint.cost += self->costs[i];
        if (i < self->root)
            footprint.column_bytes +=
                (double)(STEP_ROWS + spans[task->tensor]) * tensor->n_words * tensor->word_bytes;
        own = margins[task->tensor];
        for (const KlUse *use = needs->uses; use < needs->uses + needs->n_uses; use++) {
            KlSize *margin = &margins[use->tensor];
            int across = (int)MIN(spread(use->offset[0]), KL_ENDLESS_REACH);
            int down = (int)MIN(spread(use->offset[1]), KL_ENDLESS_REACH);

            *margin = (KlSize){ MIN(MAX(margin->width, own.width + across), KL_ENDLESS_REACH),
                                MIN(MAX(margin->height, own.height + down), KL_ENDLESS_REACH) };
            spans[use->tensor] = MAX(spans[use->tensor], down);
        }
    }
    return footprint;
}

static void count_tiles(const KlGroup *self, KlRect area, int threads, int *strips, int *bands)
{
    Footprint footprint = measure(self);
    double widest = MAX(RING_BYTES / MAX(footprint.column_bytes, 1e-3),
                        MAX(MIN_STRIP, MARGINS_PER_TILE * footprint.margin.width));
    int most_strips = MAX(area.width / STRIP_UNIT, 1);

    *strips = (int)ceil(area.width / widest);
    *bands = 1;
    if (threads == 1 || footprint.cost * (double)kl_rect_pixels(area) < MIN_PARALLEL_OPERATIONS)
        return;
    *bands = CLAMP(area.height / MAX(MARGINS_PER_TILE * 2 * footprint.margin.height, 1), 1,
                   kl_ceil_div(TILES_PER_THREAD * threads, *strips));

    /* Until the threads have equal shares, cut where that adds the least margin. */
    while (*strips * *bands % threads != 0 && *strips * *bands < TILES_PER_THREAD * threads) {
        gboolean by_strips = (double)footprint.margin.width * area.height * *bands <
                             (double)footprint.margin.height * area.width * *strips;

        if (*strips < most_strips && (by_strips || *bands == area.height))
            ++*strips;
        else if (*bands < area.height)
            ++*bands;
        else
            break;
    }
}

GArray *kl_group_cut_tiles(const KlGroup *self, int threads)
{
    KlRect area = self->regions->rects[self->program->tasks[self->root].tensor];
    GArray *tiles = g_array_new(FALSE, FALSE, sizeof(KlRect));
    int units = MAX(area.width / STRIP_UNIT, 1);
    int strips = 1;
    int bands = 1;

    count_tiles(self, area, threads, &strips, &bands);
    for (int i = 0; i < strips * bands; i++) {
        KlRect tile = kl_rect_band(area, i / strips, bands);
        KlRect strip = kl_rect_band((KlRect){ .height = units }, i % strips, strips);

        tile.x += strip.y * STRIP_UNIT;
        tile.width =
            i % strips < strips - 1 ? strip.height * STRIP_UNIT : kl_rect_right(area) - tile.x;
        g_array_append_val(tiles, tile);
    }
    return tiles;
}

KlRect kl_schedule_find_interior(const KlMfgProgram *program, const KlTaskNeeds *needs,
                                 const KlWord *slots, KlRect area)
{
    KlRange spans[] = { kl_rect_span(area, 0), kl_rect_span(area, 1) };

    for (const KlUse *use = needs->uses; use < needs->uses + needs->n_uses; use++) {
        KlRect held = kl_part_get(&program->tensors[use->tensor], slots).rect;

        if (!kl_range_within(use->index, held.x, kl_rect_right(held) - 1))
            return (KlRect){ 0 };
        for (int axis = 0; axis < 2; axis++) {
            spans[axis].min =
                MAX(spans[axis].min, kl_rect_span(held, axis).min - use->unclamped[axis].min);
            spans[axis].max =
                MIN(spans[axis].max, kl_rect_span(held, axis).max - use->unclamped[axis].max);
        }
    }
    return kl_rect_of_spans(spans[0], spans[1]);
}
