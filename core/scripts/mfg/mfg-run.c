#include "scripts/mfg/mfg-run.h"

#include "mfg/limits.h"

/* On the host, an area is cut until its stored tensors take no more than this, if cutting helps. */
#define HOST_PIECE_BYTES (48.0 * (1 << 20))
/* What may stay of tensors that have served: for the next piece, and for the next frame. */
#define KEPT_FOR_PIECES_BYTES (16.0 * (1 << 20))
#define KEPT_FOR_FRAMES_BYTES (640.0 * (1 << 20))
/* Computing a cheaper element again takes no longer than storing it. */
#define COST_WORTH_KEEPING 60.0
#define WORK_OF_A_LAUNCH 4e4

static const KlDeviceInfo *device_of(const KlMfgRun *self)
{
    return kl_device_info(self->job->device);
}

static double bytes_to_keep(const KlMfgRun *self)
{
    return MIN(self->job->memo ? KEPT_FOR_FRAMES_BYTES : KEPT_FOR_PIECES_BYTES,
               (double)device_of(self)->limits.budget_bytes / 8);
}

static gboolean is_stored(const KlMfgRun *self, int index)
{
    const KlTask *task = &self->program->tasks[index];
    const KlMfgTensor *tensor = &self->program->tensors[task->tensor];

    return kl_task_fills_tensor(task) && self->roots[index] == index && !tensor->fused &&
           tensor->kind == KL_TENSOR_COMPUTED;
}

static double bytes_of_task(const KlMfgRun *self, int index)
{
    return kl_mfg_region_bytes(self, self->program->tasks[index].tensor);
}

/* For each tensor, the cost of an element with all that it is made from. */
static double *find_whole_costs(const KlMfgRun *self)
{
    double *costs = g_new0(double, self->program->n_tensors);

    for (int i = 0; i < self->program->n_tasks; i++) {
        const KlTaskNeeds *needs = &self->regions->tasks[i];
        int tensor = self->program->tasks[i].tensor;

        if (!needs->needed || !kl_task_fills_tensor(&self->program->tasks[i]))
            continue;
        costs[tensor] = self->costs[i];
        for (int u = 0; u < needs->n_uses; u++)
            costs[tensor] += costs[needs->uses[u].tensor];
    }
    return costs;
}

/* While a slider is dragged, the last costly tensors that do not depend on it are stored whole, so
 * that they can be kept. Returns whether there are any. */
static gboolean choose_kept(const KlMfgRun *self, gboolean *kept)
{
    g_autofree double *costs = find_whole_costs(self);
    g_autofree gboolean *read_again = g_new0(gboolean, self->program->n_tensors);
    double room = bytes_to_keep(self) - (double)self->store->live_bytes;
    gboolean any = FALSE;

    for (int i = self->program->n_tasks; self->store->dragged && i-- > 0;) {
        const KlTask *task = &self->program->tasks[i];
        const KlMfgTensor *tensor = &self->program->tensors[task->tensor];
        gboolean runs_again = (self->store->variant->dependencies[i] & self->store->dragged) != 0;

        if (!self->regions->tasks[i].needed)
            continue;
        if (!runs_again && kl_task_fills_tensor(task) && read_again[task->tensor]) {
            kept[i] = costs[task->tensor] >= COST_WORTH_KEEPING && !tensor->fused &&
                      (!tensor->endless || task->kind == KL_TASK_SLIDE) &&
                      bytes_of_task(self, i) <= room;
            room -= kept[i] ? bytes_of_task(self, i) : 0;
            runs_again = !kept[i];
            any |= kept[i];
        }
        if (runs_again)
            kl_task_mark_reads(task, read_again);
    }
    return any;
}

/* Works out what is left to do for @area. Returns whether that keeps a tensor for a slider's sake.
 */
static gboolean plan(KlMfgRun *self, KlRect area)
{
    const KlMfgProgram *program = self->program;
    KlBackendKind backend = device_of(self)->backend.kind;
    g_autofree gboolean *whole = g_new0(gboolean, program->n_tasks);
    /* For a whole image, the reference does not rely on the regions, and so checks them. */
    KlRegionRequest request = { area,
                                self->store->slots,
                                self->store->setups_done,
                                self->store->at_hand,
                                kl_mfg_job_halo(self->job),
                                .everything = backend == KL_BACKEND_REFERENCE &&
                                              kl_size_equal(kl_rect_size(area), self->job->input),
                                .point = kl_job_wished_point(self->job) };

    g_clear_pointer(&self->regions, kl_regions_free);
    self->regions = kl_regions_find(program, &request);
    self->work = 0;
    for (int i = 0; i < program->n_tasks; i++) {
        self->costs[i] = kl_task_estimate_cost(&program->tasks[i], self->store->slots);
        self->work += kl_mfg_run_work(self, i);
    }

    gboolean keeps = choose_kept(self, whole);

    for (int i = 0; i < program->n_tasks; i++)
        whole[i] |= backend != KL_BACKEND_CPU;
    g_free(self->roots);
    self->roots = kl_schedule_find_roots(program, self->regions, whole);
    return keeps;
}

double kl_mfg_run_work(const KlMfgRun *self, int index)
{
    const KlTask *task = &self->program->tasks[index];

    if (!self->regions->tasks[index].needed)
        return 0;
    return self->costs[index] * (kl_task_fills_tensor(task)
                                     ? (double)kl_rect_pixels(self->regions->rects[task->tensor])
                                     : 1);
}

/* Of the tasks whose roots are from @first to @last. */
static double work_between(const KlMfgRun *self, int first, int last)
{
    double work = 0;

    for (int i = 0; i <= last; i++)
        work += self->roots[i] >= first && self->roots[i] <= last ? kl_mfg_run_work(self, i) : 0;
    return work;
}

static gboolean run_setup(KlMfgRun *self, int index, GError **error)
{
    const KlTask *task = &self->program->tasks[index];

    if (task->kind == KL_TASK_PRINT)
        kl_mfg_print(self, index);
    for (int place = 0; place < task->body.n_ops; place++) {
        if (task->body.ops[place].code == KL_OP_READ &&
            !kl_mfg_store_fetch(self->store, task->body.ops[place].index, error))
            return FALSE;
    }
    self->store->setups_done[index] =
        task->kind == KL_TASK_PRINT || kl_mfg_run_setup(self, index, error);
    return self->store->setups_done[index];
}

/* Those that need no tensor, even by way of another. The plan is the better for knowing their
 * values. */
static gboolean run_early_setups(KlMfgRun *self, GError **error)
{
    const KlMfgProgram *program = self->program;
    g_autofree gboolean *late = g_new0(gboolean, program->n_slots);

    for (int i = 0; i < program->n_tasks; i++) {
        KlCode code = program->tasks[i].body;
        gboolean waits = FALSE;

        if (program->tasks[i].kind != KL_TASK_SETUP || self->store->setups_done[i])
            continue;
        for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
            waits |= op->code == KL_OP_READ || (op->code == KL_OP_GLOBAL && late[op->index]);
            if (op->code == KL_OP_EXPORT)
                late[op->index] = waits;
        }
        if (!waits && !run_setup(self, i, error))
            return FALSE;
    }
    return TRUE;
}

/* A small table is done on the host sooner than a launch is, and a setup can then read it at once.
 */
static gboolean suits_host(const KlMfgRun *self, int index)
{
    const KlTaskNeeds *needs = &self->regions->tasks[index];

    for (int u = 0; self->built && u < needs->n_uses; u++) {
        if (!self->store->host[needs->uses[u].tensor])
            return FALSE;
    }
    return !self->built || (self->program->tensors[self->program->tasks[index].tensor].rank == 1 &&
                            kl_mfg_run_work(self, index) <= WORK_OF_A_LAUNCH &&
                            !self->store->variant->launches[index]->slide);
}

static gboolean run_root(KlMfgRun *self, int index, const KlProgress *progress, GError **error)
{
    KlRect rect = self->regions->rects[self->program->tasks[index].tensor];
    gboolean stored = is_stored(self, index);
    gboolean on_host = suits_host(self, index);

    if ((stored && !kl_mfg_store_allocate(self->store, index, rect, on_host, error)) ||
        !(on_host ? kl_mfg_run_on_host : kl_mfg_run_on_opencl)(self, index, progress, error))
        return FALSE;
    self->store->at_hand[index] = stored ? rect : (KlRect){ 0 };
    return TRUE;
}

/* Frees the tensors that no root after @done needs, the earliest first, until the rest may stay. */
static void release_spent(KlMfgRun *self, int done, double kept_bytes)
{
    const KlMfgProgram *program = self->program;
    g_autofree gboolean *wanted = g_new0(gboolean, program->n_tensors);

    if ((double)self->store->live_bytes <= kept_bytes)
        return;
    wanted[program->goal] = TRUE;
    for (int i = program->n_tasks; i-- > 0;) {
        const KlTask *task = &program->tasks[i];
        gboolean fused = kl_task_fills_tensor(task) && program->tensors[task->tensor].fused;

        if (fused ? wanted[task->tensor] : self->regions->tasks[i].needed && self->roots[i] > done)
            kl_task_mark_reads(task, wanted);
    }
    for (int i = 0; i < program->n_tasks && (double)self->store->live_bytes > kept_bytes; i++) {
        if (kl_task_fills_tensor(&program->tasks[i]) && !wanted[program->tasks[i].tensor] &&
            kl_mfg_tensor_bytes(&program->tensors[program->tasks[i].tensor],
                                self->store->at_hand[i]) >= kept_bytes / KL_MFG_MAX_TENSORS)
            kl_mfg_store_release(self->store, i);
    }
}

static gboolean exports_integer(const KlTask *task)
{
    for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++) {
        if (op->code == KL_OP_EXPORT && !task->body.ops[op->operands[0]].is_float)
            return TRUE;
    }
    return FALSE;
}

/* A setup that has read a tensor may have set sizes and lengths, so a new plan follows it. */
static gboolean run_tasks(KlMfgRun *self, KlRect area, const KlProgress *progress, GError **error)
{
    int count = self->program->n_tasks;
    double done = 0; /* as a share */
    gboolean stale = FALSE;

    kl_mfg_run_compile(self);
    for (int i = 0; i < count; i++) {
        const KlTask *task = &self->program->tasks[i];

        if (!self->regions->tasks[i].needed || self->roots[i] != i ||
            (kl_task_fills_tensor(task) && self->program->tensors[task->tensor].fused))
            continue;
        if (stale && kl_task_fills_tensor(task)) {
            plan(self, area);
            kl_mfg_run_compile(self);
            stale = FALSE;
            i = -1;
            continue;
        }

        double left = work_between(self, i, count - 1);
        double share = (1 - done) * work_between(self, i, i) / left;
        KlProgress part = kl_progress_part(progress, done, done + share);

        if (!(kl_task_fills_tensor(task) ? run_root(self, i, &part, error)
                                         : run_setup(self, i, error)))
            return FALSE;
        stale |= exports_integer(task);
        done += share;
        /* A new plan may want a tensor for a ring that was passed over. */
        if (!stale)
            release_spent(self, i, bytes_to_keep(self));
    }
    return TRUE;
}

typedef struct {
    double total, largest;
} Bytes;

static Bytes count_stored_bytes(const KlMfgRun *self)
{
    Bytes bytes = { 0 };

    for (int i = 0; i < self->program->n_tasks; i++) {
        const KlTask *task = &self->program->tasks[i];
        /* A window on a GPU may need as much as its tensor would. */
        gboolean has_ends =
            task->kind == KL_TASK_SLIDE && self->built && task->slide.fold != KL_OP_ADD;

        if (self->regions->tasks[i].needed && (is_stored(self, i) || has_ends)) {
            bytes.total += bytes_of_task(self, i);
            bytes.largest = MAX(bytes.largest, bytes_of_task(self, i));
        }
    }
    return bytes;
}

/* Leaves a plan for @area, unless it says that two halves are better: as the whole is too large for
 * the device, or slow on it. */
static gboolean plan_or_halve(KlMfgRun *self, KlRect area)
{
    const KlDeviceLimits *limits = &device_of(self)->limits;
    gboolean keeps = plan(self, area);
    Bytes bytes = count_stored_bytes(self);
    gboolean too_large =
        bytes.largest > (double)limits->max_buffer_bytes ||
        bytes.total > (double)MIN(limits->budget_bytes / 2, KL_MFG_MAX_TENSOR_BYTES / 2);

    if (area.height == 1 ||
        !(too_large || (!self->built && !keeps && bytes.total > HOST_PIECE_BYTES)))
        return FALSE;

    double half = 0;

    for (int i = 0; i < 2; i++) {
        plan(self, kl_rect_band(area, i, 2));
        half = MAX(half, count_stored_bytes(self).total);
    }
    if (half < bytes.total * (too_large ? 0.9 : 0.6))
        return TRUE;
    plan(self, area);
    return FALSE;
}

static gboolean run_area(KlMfgRun *self, KlRect area, const KlProgress *progress, GError **error)
{
    KlProgress halves[] = { kl_progress_part(progress, 0, 0.5),
                            kl_progress_part(progress, 0.5, 1) };

    if (plan_or_halve(self, area))
        return run_area(self, kl_rect_band(area, 0, 2), &halves[0], error) &&
               run_area(self, kl_rect_band(area, 1, 2), &halves[1], error);

    gboolean done = run_tasks(self, area, progress, error);

    /* With the promise of a halo, a tensor is right only as far as this area needs it. */
    for (int i = 0; self->regions->relies_on_halo && i < self->program->n_tasks; i++) {
        if (kl_task_fills_tensor(&self->program->tasks[i]))
            kl_mfg_store_release(self->store, i);
    }
    return done;
}

static void stop_run(GCancellable *cancel, void *run)
{
    g_atomic_int_set(&((KlMfgRun *)run)->stop, TRUE);
}

gboolean kl_mfg_run(const KlJob *job, GError **error)
{
    KlMfgVariant *variant = kl_mfg_job_variant(job, job->dst->pixels.format);
    const KlMfgProgram *program = variant->program;
    g_autofree double *costs = g_new0(double, program->n_tasks);
    KlMfgRun run = { job, .program = program, .costs = costs };

    if (variant->opencl && !kl_mfg_run_build(&run, variant, error))
        return FALSE;
    run.store = kl_mfg_store_open(job, variant);

    gulong link =
        job->cancel ? g_cancellable_connect(job->cancel, G_CALLBACK(stop_run), &run, NULL) : 0;
    gboolean shows = program->tensors[program->goal].kind != KL_TENSOR_RESULT;
    gboolean done = run_early_setups(&run, error) &&
                    run_area(&run, job->area, job->progress, error) &&
                    (!shows || (kl_mfg_store_fetch(run.store, program->goal, error) &&
                                kl_mfg_offer_tensor(job, run.store, program->goal, error)));

    g_cancellable_disconnect(job->cancel, link);
    kl_mfg_store_close(run.store, job, job->src->serial != 0);
    g_clear_pointer(&run.regions, kl_regions_free);
    g_free(run.roots);
    return done;
}
