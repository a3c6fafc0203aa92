#include "mfg/ir/regions.h"

/* Coordinates that spread over more than this were not bounded by anything that the program says.
 */
#define UNBOUNDED_SPREAD 0x1p20

typedef struct {
    const KlMfgProgram *program;
    const KlRegionRequest *request;
    KlRegions *regions;
    gboolean *slots_used;
    KlRect *certain; /* of each tensor */
} Search;

static KlRange extent_of(const Search *self, int tensor, int axis)
{
    KlRange extent =
        kl_survey_uniform(self->regions->survey, self->program->tensors[tensor].extents[axis]);

    return (KlRange){ MAX(extent.min, 1), MAX(extent.max, 1) };
}

static KlRect whole_of(const Search *self, int tensor)
{
    return (KlRect){ 0, 0, (int)extent_of(self, tensor, 0).max,
                     (int)extent_of(self, tensor, 1).max };
}

static KlRect element_at(KlRect whole, KlPoint point)
{
    return (KlRect){ (int)CLAMP(point.x * whole.width, 0, whole.width - 1),
                     (int)CLAMP(point.y * whole.height, 0, whole.height - 1), 1, 1 };
}

static KlUse *find_use(KlTaskNeeds *needs, int tensor)
{
    for (int i = 0; i < needs->n_uses; i++) {
        if (needs->uses[i].tensor == tensor)
            return &needs->uses[i];
    }
    needs->uses[needs->n_uses] = (KlUse){ tensor,
                                          { KL_RANGE_EMPTY, KL_RANGE_EMPTY },
                                          { KL_RANGE_EMPTY, KL_RANGE_EMPTY },
                                          KL_RANGE_EMPTY };
    return &needs->uses[needs->n_uses++];
}

/* An extent may still be uncertain, so an index may be clamped to the least that it can be. */
static KlRange clamp_index(const Search *self, int tensor, int axis, KlRange index)
{
    if (self->program->tensors[tensor].endless)
        return kl_range_clamp(index, (KlRange){ -KL_ENDLESS_REACH, KL_ENDLESS_REACH });

    KlRange extent = extent_of(self, tensor, axis);

    return (KlRange){ CLAMP(index.min, 0, extent.min - 1), CLAMP(index.max, 0, extent.max - 1) };
}

static gboolean stays_inside(const Search *self, int tensor, const KlRange at[2])
{
    return kl_range_within(at[0], 0, extent_of(self, tensor, 0).min - 1) &&
           kl_range_within(at[1], 0, extent_of(self, tensor, 1).min - 1);
}

/* The whole rows that y × width + x can fall in. */
static KlRect rows_run_into(const Search *self, int tensor, const KlRange at[2])
{
    KlRect whole = whole_of(self, tensor);
    KlRange flat = { at[1].min * whole.width + at[0].min, at[1].max * whole.width + at[0].max };
    KlRange rows = { floor(flat.min / whole.width), floor(flat.max / whole.width) };

    if (extent_of(self, tensor, 0).min < whole.width ||
        !kl_range_within(flat, G_MININT32 / 2, G_MAXINT32 / 2))
        return whole;
    return kl_rect_of_spans(kl_rect_span(whole, 0), clamp_index(self, tensor, 1, rows));
}

static KlRange apply_halo(Search *self, int tensor, int axis, KlRange index)
{
    if (self->request->halo < 0 || index.max - index.min < UNBOUNDED_SPREAD ||
        !kl_tensor_is_image_sized(&self->program->tensors[tensor]))
        return index;
    self->regions->relies_on_halo = TRUE;
    return kl_rect_span(kl_rect_grow(self->request->area, self->request->halo), axis);
}

static void note_read(Search *self, KlTaskNeeds *needs, const KlOp *read, const KlBounds *values)
{
    int tensor = read->index;
    KlUse *use = find_use(needs, tensor);
    KlRect *region = &self->regions->rects[tensor];
    KlRange at[2];

    for (int axis = 0; axis < 2; axis++) {
        const KlBounds *index = &values[read->operands[axis]];

        at[axis] = apply_halo(self, tensor, axis, index->range);
        use->offset[axis] = kl_range_hull(use->offset[axis], index->offset[axis]);
        if (read->unclamped >> axis & 1)
            use->unclamped[axis] = kl_range_hull(use->unclamped[axis], index->offset[axis]);
    }
    if (read->unclamped & KL_VARIES_COUNTER)
        use->index = kl_range_hull(use->index, at[0]);
    if (read->edge == KL_EDGE_RUN_ON && !stays_inside(self, tensor, at)) {
        use->runs_on = TRUE;
        *region = kl_rect_include(*region, rows_run_into(self, tensor, at));
    } else {
        *region = kl_rect_include(*region, kl_rect_of_spans(clamp_index(self, tensor, 0, at[0]),
                                                            clamp_index(self, tensor, 1, at[1])));
    }
}

static void note_slide(Search *self, KlTaskNeeds *needs, const KlTask *task)
{
    KlUse *use = find_use(needs, task->slide.source);
    KlRect *region = &self->regions->rects[use->tensor];
    KlRange at[2];

    for (int axis = 0; axis < 2; axis++) {
        use->offset[axis] = axis == task->slide.axis
                                ? kl_survey_run(self->regions->survey, &task->slide)
                                : (KlRange){ 0, 0 };
        at[axis] =
            kl_range_add(kl_rect_span(self->regions->rects[task->tensor], axis), use->offset[axis]);
    }
    *region = kl_rect_include(*region, kl_rect_of_spans(at[0], at[1]));
}

/* A read is certain if it is in no branch, and its coordinates are tight. */
static void note_certain_reads(Search *self, const KlTask *task)
{
    KlRect own = self->certain[task->tensor];
    KlRange positions[] = { kl_rect_span(own, 0), kl_rect_span(own, 1) };
    g_autofree KlBounds *values = kl_survey_task(self->regions->survey, task, positions);

    for (int place = 0; place < task->body.n_ops; place++) {
        const KlOp *op = &task->body.ops[place];

        if (op->code == KL_OP_IF)
            place = kl_code_end_of(task->body, place);
        if (op->code != KL_OP_READ || kl_range_is_empty(values[place].range))
            continue;

        const KlBounds *x = &values[op->operands[0]];
        const KlBounds *y = &values[op->operands[1]];

        if (x->tight && y->tight)
            self->certain[op->index] =
                kl_rect_include(self->certain[op->index],
                                kl_rect_of_spans(clamp_index(self, op->index, 0, x->range),
                                                 clamp_index(self, op->index, 1, y->range)));
    }
}

static void note_uses(Search *self, const KlTask *task, KlTaskNeeds *needs)
{
    KlRect own =
        kl_task_fills_tensor(task) ? self->regions->rects[task->tensor] : (KlRect){ 0, 0, 1, 1 };
    KlRange positions[] = { kl_rect_span(own, 0), kl_rect_span(own, 1) };

    needs->uses = kl_arena_array(self->regions->arena, KlUse,
                                 MIN(self->program->n_tensors, task->body.n_ops + 1));
    if (task->kind == KL_TASK_SLIDE)
        note_slide(self, needs, task);
    if (!kl_code_has(task->body, KL_OP_READ))
        return;

    g_autofree KlBounds *values = kl_survey_task(self->regions->survey, task, positions);

    for (int place = 0; place < task->body.n_ops; place++) {
        if (task->body.ops[place].code == KL_OP_READ && !kl_range_is_empty(values[place].range))
            note_read(self, needs, &task->body.ops[place], values);
    }
    if (task->kind == KL_TASK_KERNEL && self->certain[task->tensor].width > 0)
        note_certain_reads(self, task);
}

static gboolean is_needed(const Search *self, int index)
{
    const KlRegionRequest *request = self->request;
    const KlTask *task = &self->program->tasks[index];

    if (kl_task_fills_tensor(task)) {
        KlRect region = self->regions->rects[task->tensor];

        return region.width > 0 &&
               !(request->at_hand && kl_rect_contains(request->at_hand[index], region));
    }
    if (request->setups_done && request->setups_done[index])
        return FALSE;
    for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++) {
        if (op->code == KL_OP_EXPORT && (request->everything || self->slots_used[op->index]))
            return TRUE;
    }
    return task->kind == KL_TASK_PRINT;
}

KlRegions *kl_regions_find(const KlMfgProgram *program, const KlRegionRequest *request)
{
    KlRegions *regions = g_new0(KlRegions, 1);
    KlArena *arena = regions->arena = kl_arena_new();
    Search search = { program, request, regions, kl_arena_array(arena, gboolean, program->n_slots),
                      kl_arena_array(arena, KlRect, program->n_tensors) };

    regions->rects = kl_arena_array(arena, KlRect, program->n_tensors);
    regions->tasks = kl_arena_array(arena, KlTaskNeeds, program->n_tasks);
    regions->survey = kl_survey_new(program);
    kl_survey_set_slots(regions->survey, request->slots, request->unsettled);
    for (int i = 0; request->setups_done && i < program->n_tasks; i++) {
        if (request->setups_done[i])
            kl_survey_set_exports(regions->survey, &program->tasks[i], request->slots);
    }
    /* Nothing reads what the last task gives. */
    kl_survey_advance(regions->survey,
                      program->n_tasks -
                          kl_task_fills_tensor(&program->tasks[program->n_tasks - 1]));
    for (int t = 0; t < program->n_tensors; t++) {
        if (program->tensors[t].kind == KL_TENSOR_RESULT && t == program->goal)
            regions->rects[t] = request->area;
        else if (t == program->goal && request->point && program->tensors[t].rank == 2)
            regions->rects[t] = element_at(whole_of(&search, t), *request->point);
        else if (t == program->goal || (request->everything && !program->tensors[t].endless &&
                                        program->tensors[t].kind == KL_TENSOR_COMPUTED))
            regions->rects[t] = whole_of(&search, t);
    }
    if (kl_rect_pixels(request->area) == 1 && !request->point)
        search.certain[program->goal] = request->area;
    for (int i = program->n_tasks; i-- > 0;) {
        if ((regions->tasks[i].needed = is_needed(&search, i))) {
            kl_task_mark_slots(program, &program->tasks[i], search.slots_used);
            note_uses(&search, &program->tasks[i], &regions->tasks[i]);
        }
    }
    regions->certain = search.certain[0];
    return regions;
}

void kl_regions_free(KlRegions *self)
{
    kl_survey_free(self->survey);
    g_ptr_array_unref(self->arena);
    g_free(self);
}
