/* Each core takes a tile, and goes through the steps that schedule.c lists for it. They work in
 * rounds of about a frame's time; between two, the caller's thread reports how far they are. Each
 * step is native code if that is ready, and else interpreted. */
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "filter/piece.h"
#include "scripts/mfg/mfg-run.h"

#include <glib/gi18n-lib.h>

#define ROUND_MS 40.0

/* Less than this share of a run is not worth saying that it was interpreted. */
#define NOTABLE_SHARE 0.02

enum {
    ALIGNMENT = 128, /* of the widest vector */
};

typedef struct {
    KlMachine machine;
    guint8 **tensors;
    guint8 *memory; /* for the rings, and for the following */
    gsize memory_bytes;
    void *arrays;
    void **scratch;    /* for each task that slides */
    KlRect *rects;     /* of each task, in this tile */
    KlRect *interiors; /* likewise */
    GArray *steps;
    guint next_step;
    double *spent_ms; /* on each task, in this round */
    gint64 elements_done;
    gboolean interpreted;
    GError *error;
} Worker;

typedef struct {
    KlMfgRun *run;
    KlGroup group;
    const KlHostOps *ops;
    KlLaneFunc *functions[KL_N_PURE_OPS];
    gboolean is_reference;
    GArray *tiles;
    int next_tile; /* atomic */
    Worker *workers;
    int n_workers;
    double deadline_ms;
} Team;

static gboolean is_on_cpu(const KlMfgRun *run)
{
    return kl_device_info(run->job->device)->backend.kind == KL_BACKEND_CPU;
}

/* In millions of operations: what the interpreter does in the time that compiling would take. */
static int price_of(const KlTask *task)
{
    double count = task->anywhere.n_ops;

    return (int)(60 + count + count * count / 1000);
}

/* A kernel is compiled once it has met that much work, in this run and in earlier ones. */
static gboolean repays_compiling(const KlMfgRun *run, int index)
{
    int *met = &run->store->variant->millions_met[index];
    int price = price_of(&run->program->tasks[index]);
    int millions = (int)MIN(kl_mfg_run_work(run, index) / 1e6, price);

    return g_atomic_int_get(met) >= price || g_atomic_int_add(met, millions) + millions >= price;
}

/* A preview has all compiled, and does not wait. */
void kl_mfg_run_compile(KlMfgRun *run)
{
    KlNative *(*natives)[2] = run->store->variant->natives;
    gboolean always = g_strcmp0(g_getenv("KERNLENS_NATIVE"), "1") == 0;
    g_autoptr(GPtrArray) started = g_ptr_array_new();
    double start_ms = kl_now_ms();

    for (int i = 0; is_on_cpu(run) && i < run->program->n_tasks; i++) {
        if (!run->regions->tasks[i].needed ||
            !(always || run->job->memo || repays_compiling(run, i)))
            continue;
        for (int which = KL_CODE_INTERIOR; which >= KL_CODE_ANYWHERE; which--) {
            if (natives[i][which] && !kl_native_kernel(natives[i][which])) {
                kl_native_start(natives[i][which]);
                g_ptr_array_add(started, natives[i][which]);
            }
        }
    }
    for (guint i = 0; (always || !run->job->memo) && i < started->len; i++)
        kl_native_wait(started->pdata[i], &run->stop);
    if (started->len > 0)
        kl_device_note_compiling(run->job->device, kl_now_ms() - start_ms);
}

static gsize array_bytes(const KlNative *native)
{
    const KlKernelSpec *spec = native ? kl_native_spec(native) : NULL;

    return spec ? sizeof(KlWord) * spec->array_words * spec->lanes : 0;
}

static int lanes_of(const KlNative *native)
{
    return native ? kl_native_spec(native)->lanes : 1;
}

static void run_code(const Team *team, Worker *self, int index, int which, KlRect area)
{
    const KlTask *task = &team->group.program->tasks[index];
    const KlNative *native =
        team->is_reference ? NULL : team->run->store->variant->natives[index][which];
    KlNativeKernel *kernel = native ? kl_native_kernel(native) : NULL;

    if (kl_rect_is_empty(area))
        return;
    self->interpreted |=
        native && !kernel && kl_mfg_run_work(team->run, index) >= NOTABLE_SHARE * team->run->work;
    if (kernel && (area.width >= lanes_of(native) || task->kind == KL_TASK_SETUP))
        kernel(self->tensors, self->machine.slots, &area, self->machine.stop, team->functions,
               self->arrays);
    else
        team->ops->interpret(&self->machine,
                             which == KL_CODE_INTERIOR ? task->interior : task->anywhere, area);
}

/* The edges are widened to fill a vector, which computes a few elements twice. */
static void run_kernel(const Team *team, Worker *self, int index, KlRect area)
{
    KlNative *const *natives = team->run->store->variant->natives[index];
    KlRect inner = kl_rect_intersect(area, self->interiors[index]);
    int least = MIN(lanes_of(natives[KL_CODE_ANYWHERE]), area.width);
    int left = inner.x > area.x ? MAX(inner.x - area.x, least) : 0;
    int right = kl_rect_right(inner) < kl_rect_right(area)
                    ? MAX(kl_rect_right(area) - kl_rect_right(inner), least)
                    : 0;

    if (inner.height == 0 || inner.width == 0 ||
        (natives[KL_CODE_ANYWHERE] && inner.width < lanes_of(natives[KL_CODE_INTERIOR]))) {
        run_code(team, self, index, KL_CODE_ANYWHERE, area);
        return;
    }

    KlRect edges[] = {
        { area.x, area.y, area.width, inner.y - area.y },
        { area.x, inner.y, left, inner.height },
        { kl_rect_right(area) - right, inner.y, right, inner.height },
        { area.x, kl_rect_bottom(inner), area.width, kl_rect_bottom(area) - kl_rect_bottom(inner) },
    };

    run_code(team, self, index, KL_CODE_INTERIOR, inner);
    for (guint i = 0; i < G_N_ELEMENTS(edges); i++)
        run_code(team, self, index, KL_CODE_ANYWHERE, edges[i]);
}

static void *carve(const Worker *self, gsize *used_bytes, gsize size_bytes)
{
    gsize start = *used_bytes;

    *used_bytes += (size_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return (void *)(((guintptr)self->memory + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + start);
}

/* Shares out the worker's memory. Returns how much that takes, which may be more than there is. */
static gsize lay_out(const Team *team, Worker *self, const KlTensorPart *parts)
{
    const KlGroup *group = &team->group;
    gsize used_bytes = 0;
    gsize most_for_arrays = 0;

    for (int i = 0; i <= group->root; i++) {
        const KlTask *task = &group->program->tasks[i];
        const KlMfgTensor *tensor = &group->program->tensors[task->tensor];

        if (group->roots[i] != group->root)
            continue;
        if (i < group->root) {
            self->tensors[task->tensor] = carve(self, &used_bytes, kl_part_bytes(tensor, parts[i]));
            kl_part_set(tensor, self->machine.slots, parts[i]);
            self->rects[i] = parts[i].rect;
        }
        if (task->kind == KL_TASK_SLIDE)
            self->scratch[i] =
                carve(self, &used_bytes,
                      kl_slide_scratch_bytes(task, tensor, group->slots, self->rects[i].width));
        for (int which = 0; which < 2; which++)
            most_for_arrays =
                MAX(most_for_arrays, array_bytes(team->run->store->variant->natives[i][which]));
    }
    self->arrays = carve(self, &used_bytes, most_for_arrays);
    return used_bytes + ALIGNMENT;
}

static gboolean grow_memory(const Team *team, Worker *self, gsize size_bytes)
{
    const KlDeviceInfo *info = kl_device_info(team->run->job->device);
    const KlTask *root = &team->group.program->tasks[team->group.root];
    KlRect rect = self->rects[team->group.root];

    g_clear_pointer(&self->memory, g_aligned_free);
    if (size_bytes > G_MAXINT32)
        return kl_fail(&self->error, KL_ERROR_TOO_LARGE,
                       _("%s has too little memory for the tensor “%s” of %d × %d"), info->name,
                       root->name, rect.width, rect.height);
    self->memory_bytes = size_bytes;
    return (self->memory = kl_memory_new(size_bytes, &self->error)) != NULL;
}

static gboolean begin_tile(Team *team, Worker *self)
{
    const KlGroup *group = &team->group;
    guint index = g_atomic_int_add(&team->next_tile, 1);

    g_array_set_size(self->steps, self->next_step = 0);
    if (index >= team->tiles->len)
        return FALSE;

    g_autofree KlTensorPart *parts = g_new0(KlTensorPart, group->root + 1);

    self->rects[group->root] = g_array_index(team->tiles, KlRect, index);
    kl_group_plan_tile(group, self->rects[group->root], self->steps, parts);

    gsize size_bytes = lay_out(team, self, parts);

    if (size_bytes > self->memory_bytes && !grow_memory(team, self, size_bytes + size_bytes / 8))
        return FALSE;
    lay_out(team, self, parts);
    for (int i = 0; i <= group->root; i++) {
        if (group->roots[i] == group->root && group->program->tasks[i].interior.n_ops > 0)
            self->interiors[i] = kl_schedule_find_interior(
                group->program, &group->regions->tasks[i], self->machine.slots, self->rects[i]);
    }
    return TRUE;
}

static void work(int number, void *data)
{
    Team *team = data;
    Worker *self = &team->workers[number];
    double now_ms = kl_now_ms();

    while (now_ms < team->deadline_ms && !g_atomic_int_get(self->machine.stop) &&
           (self->next_step < self->steps->len || begin_tile(team, self))) {
        KlTileStep step = g_array_index(self->steps, KlTileStep, self->next_step++);
        const KlTask *task = &team->group.program->tasks[step.task];
        double start_ms = now_ms;

        if (task->kind == KL_TASK_SLIDE)
            team->ops->slide(&self->machine, task, step.area,
                             step.area.y == self->rects[step.task].y, self->scratch[step.task]);
        else
            run_kernel(team, self, step.task, step.area);
        if (step.task == team->group.root)
            self->elements_done += kl_rect_pixels(step.area);
        now_ms = kl_now_ms();
        self->spent_ms[step.task] += now_ms - start_ms;
    }
}

/* The round's time is shared among its kernels as the workers spent it. */
static void run_round(Team *team)
{
    const KlJob *job = team->run->job;
    const KlKernelWatch *watch = job->watch;
    const KlTask *tasks = team->group.program->tasks;
    int root = team->group.root;
    double start_ms = kl_now_ms();
    double total_ms = 1e-9;
    double *spent_ms = team->workers[0].spent_ms;
    int first = 0; /* The round takes its name, so that the watcher meets the kernels in order. */

    while (team->group.roots[first] != root)
        first++;
    team->deadline_ms = start_ms + ROUND_MS;
    if (watch)
        watch->begin(job->filter, tasks[first].name, watch->data);
    kl_parallel_for(team->n_workers, work, team);

    double elapsed_ms = kl_now_ms() - start_ms;

    for (int i = 0; i <= root; i++) {
        for (int w = 1; w < team->n_workers; w++) {
            spent_ms[i] += team->workers[w].spent_ms[i];
            team->workers[w].spent_ms[i] = 0;
        }
        total_ms += spent_ms[i];
    }
    if (watch)
        watch->end(job->filter, tasks[first].name, 0, watch->data);
    for (int i = 0; i <= root; i++) {
        if (watch && team->group.roots[i] == root) {
            watch->begin(job->filter, tasks[i].name, watch->data);
            watch->end(job->filter, tasks[i].name, elapsed_ms * spent_ms[i] / total_ms,
                       watch->data);
        }
        spent_ms[i] = 0;
    }
}

static Team new_team(KlMfgRun *run, int root)
{
    const KlDeviceInfo *info = kl_device_info(run->job->device);
    Team team = { run,
                  { run->program, run->regions, run->roots, root, run->store->slots, run->costs },
                  kl_host_ops_get(info->cpu_level),
                  .is_reference = !is_on_cpu(run) };

    for (int code = 0; code < KL_N_PURE_OPS; code++)
        team.functions[code] = team.ops->find_function(code);
    return team;
}

/* Each has its own slots, as those say where its rings are. */
static Worker new_worker(const Team *team, KlArena *arena)
{
    const KlMfgProgram *program = team->group.program;
    const KlMfgStore *store = team->run->store;
    guint8 **tensors =
        kl_arena_take(arena, g_memdup2(store->host, program->n_tensors * sizeof *tensors));

    return (Worker){
        { program, tensors,
          kl_arena_take(arena, g_memdup2(store->slots, program->n_slots * sizeof(KlWord))),
          &team->run->stop, team->is_reference },
        tensors,
        .scratch = kl_arena_array(arena, void *, program->n_tasks),
        .rects = kl_arena_array(arena, KlRect, program->n_tasks),
        .interiors = kl_arena_array(arena, KlRect, program->n_tasks),
        .steps = g_array_new(FALSE, FALSE, sizeof(KlTileStep)),
        .spent_ms = kl_arena_array(arena, double, program->n_tasks),
    };
}

static gboolean run_rounds(Team *team, const KlProgress *progress, GError **error)
{
    const KlGroup *group = &team->group;
    gint64 total = kl_rect_pixels(group->regions->rects[group->program->tasks[group->root].tensor]);

    for (gint64 done = 0; done < total;) {
        run_round(team);
        done = 0;
        for (Worker *worker = team->workers; worker < team->workers + team->n_workers; worker++) {
            done += worker->elements_done;
            if (worker->error) {
                g_propagate_error(error, g_error_copy(worker->error));
                return FALSE;
            }
        }
        if (g_cancellable_set_error_if_cancelled(team->run->job->cancel, error) ||
            !kl_progress_update(progress, (double)done / (double)total, error))
            return FALSE;
    }
    return TRUE;
}

static void note_interpreted(const KlJob *job, const Worker *worker)
{
    if (job->interpreted)
        *job->interpreted |= worker->interpreted;
}

gboolean kl_mfg_run_on_host(KlMfgRun *run, int index, const KlProgress *progress, GError **error)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    Team team = new_team(run, index);
    int threads = team.is_reference ? 1 : kl_parallel_threads();
    g_autoptr(GArray) tiles = kl_group_cut_tiles(&team.group, threads);

    team.tiles = tiles;
    team.n_workers = MIN(threads, (int)tiles->len);
    team.workers = kl_arena_array(arena, Worker, team.n_workers);
    for (int i = 0; i < team.n_workers; i++)
        team.workers[i] = new_worker(&team, arena);

    gboolean done = run_rounds(&team, progress, error);

    for (int i = 0; i <= index; i++) {
        if (run->roots[i] == index)
            kl_mfg_note_host_task(run, i);
    }
    for (int i = 0; i < team.n_workers; i++) {
        note_interpreted(run->job, &team.workers[i]);
        g_array_unref(team.workers[i].steps);
        g_aligned_free(team.workers[i].memory);
        g_clear_error(&team.workers[i].error);
    }
    return done;
}

/* With libm's functions, so that its values are the same on every backend. */
gboolean kl_mfg_run_setup(KlMfgRun *run, int index, GError **error)
{
    const KlJob *job = run->job;
    const KlTask *task = &run->program->tasks[index];
    const KlNative *native = run->store->variant->natives[index][KL_CODE_ANYWHERE];
    Team team = new_team(run, index);
    Worker worker = { { run->program, run->store->host, run->store->slots, &run->stop, TRUE },
                      run->store->host };
    /* Without a loop, it is over too soon to be worth watching. */
    KlPiece piece = kl_piece_begin(kl_code_has(task->body, KL_OP_LOOP) ? job->watch : NULL,
                                   job->device, job->filter, task->name);

    for (int code = 0; code < KL_N_PURE_OPS; code++)
        team.functions[code] = team.ops->plain_functions[code];
    worker.arrays = g_aligned_alloc(1, array_bytes(native), ALIGNMENT);
    run_code(&team, &worker, index, KL_CODE_ANYWHERE, (KlRect){ 0, 0, 1, 1 });
    g_aligned_free(worker.arrays);
    kl_piece_end(&piece);
    note_interpreted(job, &worker);
    return !g_cancellable_set_error_if_cancelled(job->cancel, error);
}
