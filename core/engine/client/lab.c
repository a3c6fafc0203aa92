#include "engine/client/lab.h"

#include "base/error.h"
#include "engine/client/supervisor.h"

typedef struct {
    KlLabQuestion question; /* its pointers are not kept */
    char *backend;
    GPtrArray *recipes; /* NULL for no request */
} Request;

struct KlLab {
    KlLabFunc answered;
    void *data;
    KlSupervisor *supervisor;
    Request running, waiting;
    gboolean is_withdrawn; /* the running one */
};

static void pump(KlLab *self);

void kl_lab_answer_clear(KlLabAnswer *self)
{
    g_clear_pointer(&self->journal, kl_journal_free);
    g_clear_pointer(&self->map, g_bytes_unref);
    g_free(self->failure);
    kl_device_label_clear(&self->device);
    *self = (KlLabAnswer){ 0 };
}

static void request_clear(Request *self)
{
    g_clear_pointer(&self->backend, g_free);
    g_clear_pointer(&self->recipes, g_ptr_array_unref);
}

static void finish(KlLab *self, KlLabAnswer answer)
{
    gboolean is_wanted = self->running.recipes && !self->is_withdrawn;

    request_clear(&self->running);
    if (is_wanted) {
        self->answered(answer, self->data);
        return;
    }
    kl_lab_answer_clear(&answer);
    pump(self);
}

static void on_failed(const GError *error, void *data)
{
    finish(data, (KlLabAnswer){ .failure = g_strdup(error->message) });
}

static KlLabAnswer read_answer(const Request *request, KlRemote *remote, GAsyncResult *reply)
{
    g_autoptr(GVariant) journal = NULL;
    g_autoptr(GVariant) device = NULL;
    g_autoptr(GVariant) map = NULL;
    KlLabAnswer answer = { 0 };

    if (request->question.inspects) {
        kl_remote_call_inspect_finish(remote, &journal, reply, NULL);
    } else {
        kl_remote_call_lap_finish(remote, &journal, &device, &answer.copy_gb_per_s,
                                  &answer.difference, &map, reply, NULL);
        answer.device = kl_unpack_device(device);
        answer.map = kl_unpack_picture(map, &answer.map_size);
        if (answer.map_size.width == 0)
            g_clear_pointer(&answer.map, g_bytes_unref);
    }
    answer.journal = kl_unpack_journal(journal, request->recipes->pdata[KL_STUDIED_SUBJECT]);
    return answer;
}

static void on_reply(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlLab *self = data;
    KlLabAnswer answer = reply ? read_answer(&self->running, remote, reply)
                               : (KlLabAnswer){ .failure = g_strdup(error->message) };

    /* A device may be of no more use after a kernel's fault. */
    if (g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE))
        kl_supervisor_drop(self->supervisor);
    finish(self, answer);
}

static void send_request(KlCall *call, void *data)
{
    const Request *request = &((KlLab *)data)->running;
    const KlLabQuestion *question = &request->question;
    GVariant *recipes =
        kl_call_pack_recipes(call, (KlRecipe **)request->recipes->pdata, request->recipes->len);

    if (question->inspects)
        kl_remote_call_inspect(call->remote, recipes, request->backend, question->point.x,
                               question->point.y, KL_REPLY_TO(call));
    else
        kl_remote_call_lap(call->remote, recipes, request->backend, question->group.width,
                           question->group.height, KL_REPLY_TO(call));
}

static void pump(KlLab *self)
{
    if (self->running.recipes || !self->waiting.recipes)
        return;
    self->running = self->waiting;
    self->waiting = (Request){ 0 };
    self->is_withdrawn = FALSE;
    kl_supervisor_call(self->supervisor, send_request, on_reply);
}

void kl_lab_withdraw(KlLab *self)
{
    request_clear(&self->waiting);
    if (!self->running.recipes || self->is_withdrawn)
        return;
    self->is_withdrawn = TRUE;
    kl_supervisor_cancel(self->supervisor);
    kl_supervisor_set_impatient(self->supervisor, TRUE);
}

static KlRecipe *recipe_of(const KlStep *step)
{
    KlRecipe *recipe = kl_recipe_new();

    kl_recipe_append(recipe, step);
    return recipe;
}

void kl_lab_ask(KlLab *self, const KlLabQuestion *question)
{
    GPtrArray *recipes = kl_recipe_list_new();

    g_ptr_array_add(recipes, kl_recipe_copy(question->before));
    g_ptr_array_add(recipes, recipe_of(question->subject));
    g_ptr_array_add(recipes,
                    recipe_of(question->yardstick ? question->yardstick : question->subject));
    kl_lab_withdraw(self);
    self->waiting = (Request){ *question, g_strdup(question->backend), recipes };
    pump(self);
}

KlLab *kl_lab_new(KlSharedMemory *source, KlLabFunc answered, void *data)
{
    static const KlClient client = { .failed = on_failed };
    KlLab *self = g_new(KlLab, 1);

    /* Each question names its own backend. */
    *self = (KlLab){ answered, data,
                     kl_supervisor_new((KlBackend){ KL_BACKEND_CPU }, &client, self,
                                       (KlAudience){ 0 }) };
    kl_supervisor_keep_image(self->supervisor, source);
    return self;
}

void kl_lab_free(KlLab *self)
{
    kl_supervisor_free(self->supervisor);
    request_clear(&self->running);
    request_clear(&self->waiting);
    g_free(self);
}
