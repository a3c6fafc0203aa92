#include "engine/client/helper.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "engine/protocol/watchdog.h"

#include <fcntl.h>
#include <gio/gunixfdlist.h>
#include <glib/gi18n-lib.h>
#include <sys/socket.h>

enum {
    /* A helper gives itself one second to end. */
    LINGER_MS = 3000,
    /* Besides those of the current recipe: enough for undo, and for the last good version. */
    SPARE_FILTERS = 4,
};

/* Reference counted: each operation in flight holds a reference, as does the owner. */
struct KlHelper {
    KlHelperCallbacks callbacks;
    void *data;
    GCancellable *over; /* set once the owner has let go, or has been told of the death */
    GSubprocess *process;
    GDBusConnection *connection;
    guint subscription;
    GQueue unsent; /* of Call, until there is a connection */
    GError *start_error;

    GQueue filters; /* references to those that the helper has, the last used first */
    const KlFilter *culprit;
    KlWatchdog watchdog;
    KlDriverWatch driver;
    guint poll, last_resort;
    int unanswered;
    gboolean impatient;
};

typedef struct {
    KlHelper *helper; /* a reference, once sent */
    const char *method;
    GVariant *args;
    GUnixFDList *fds;
    KlReplyFunc on_reply;
} Call;

static void call_free(void *data)
{
    Call *call = data;

    g_clear_pointer(&call->args, g_variant_unref);
    g_clear_object(&call->fds);
    g_free(call);
}

static void clear(void *data)
{
    KlHelper *self = data;

    g_queue_clear_full(&self->unsent, call_free);
    g_queue_clear_full(&self->filters, (GDestroyNotify)kl_filter_unref);
    g_clear_pointer(&self->watchdog.memory, kl_shared_memory_unref);
    g_clear_handle_id(&self->poll, g_source_remove);
    g_clear_handle_id(&self->last_resort, g_source_remove);
    g_clear_object(&self->connection);
    g_clear_object(&self->process);
    g_clear_object(&self->over);
    g_clear_error(&self->start_error);
}

static void unref(KlHelper *self)
{
    g_rc_box_release_full(self, clear);
}

static void report_death(KlHelper *self, const GError *error)
{
    if (g_cancellable_is_cancelled(self->over))
        return;
    g_cancellable_cancel(self->over);
    self->callbacks.died(error, self->data);
}

static void find_culprit(KlHelper *self, guint64 handle)
{
    self->culprit = NULL;
    for (GList *link = self->filters.head; link; link = link->next) {
        if (kl_filter_handle(link->data) == handle)
            self->culprit = link->data;
    }
}

/* The helper met its @death by itself; or with none, it was stuck. */
static void report_with_blame(KlHelper *self, const GError *death)
{
    g_autoptr(GError) error = NULL;

    find_culprit(self, kl_watchdog_pulse(&self->watchdog)->running);
    if (self->culprit && (death || !self->impatient))
        error = kl_watchdog_blame(&self->watchdog, self->culprit->id, death);
    else if (death)
        error = g_error_copy(death);
    else
        error = g_error_new(G_IO_ERROR, G_IO_ERROR_CANCELLED, _("The work was cancelled"));
    report_death(self, error);
}

static void report_driver_fault(KlHelper *self, const GError *error)
{
    self->culprit = NULL;
    report_death(self, error);
}

/* Of users' filters, only OpenCL C can reach outside its buffers. */
static gboolean may_be_kernels_crash(KlHelper *self)
{
    const KlPulse *pulse = kl_watchdog_pulse(&self->watchdog);

    find_culprit(self, pulse->running);
    return self->culprit && kl_filter_is_native(self->culprit) &&
           (*pulse->kernel || !kl_driver_pulse_is_starting(&pulse->driver));
}

static gboolean on_poll(void *data)
{
    KlHelper *self = data;
    const KlPulse *pulse = kl_watchdog_pulse(&self->watchdog);
    const char *identifier = g_subprocess_get_identifier(self->process);
    pid_t pid = identifier ? (pid_t)g_ascii_strtoll(identifier, NULL, 10) : 0;
    gboolean at_rest = self->unanswered == 0 && !kl_driver_pulse_is_busy(&pulse->driver);

    if (!pid || at_rest || g_cancellable_is_cancelled(self->over)) {
        self->poll = 0;
        return G_SOURCE_REMOVE;
    }
    if (kl_watchdog_poll(&self->watchdog, pid, self->impatient)) {
        g_subprocess_force_exit(self->process);
        report_with_blame(self, NULL);
    } else if (!(pulse->running && *pulse->kernel) && kl_driver_watch_poll(&self->driver, pid)) {
        g_autoptr(GError) error = kl_driver_watch_blame_hang(&self->driver);

        g_subprocess_force_exit(self->process);
        report_driver_fault(self, error);
    }
    return G_SOURCE_CONTINUE;
}

static void on_answer(GObject *connection, GAsyncResult *result, void *data)
{
    Call *call = data;
    KlHelper *self = call->helper;
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = g_dbus_connection_call_with_unix_fd_list_finish(
        G_DBUS_CONNECTION(connection), NULL, result, &error);

    self->unanswered--;
    if (g_cancellable_is_cancelled(self->over)) {
        /* Nobody is listening. */
    } else if (error && !g_dbus_error_is_remote_error(error)) {
        /* The line is broken. Make sure of the death, which is then reported once. */
        g_subprocess_force_exit(self->process);
    } else if (call->on_reply) {
        if (error)
            g_dbus_error_strip_remote_error(error);
        find_culprit(self, kl_watchdog_pulse(&self->watchdog)->failed);
        call->on_reply(reply, error, self->data);
    }
    call_free(call);
    unref(self);
}

static void send_call(KlHelper *self, Call *call)
{
    call->helper = g_rc_box_acquire(self);
    g_dbus_connection_call_with_unix_fd_list(self->connection, NULL, KL_HELPER_PATH,
                                             KL_HELPER_INTERFACE, call->method, call->args, NULL, 0,
                                             G_MAXINT, call->fds, self->over, on_answer, call);
}

static void on_signal(GDBusConnection *connection, const char *sender, const char *path,
                      const char *interface, const char *name, GVariant *args, void *data)
{
    KlHelper *self = data;

    if (self->callbacks.signal && !g_cancellable_is_cancelled(self->over))
        self->callbacks.signal(name, args, self->data);
}

static void on_connected(GObject *source, GAsyncResult *result, void *data)
{
    KlHelper *self = data;
    g_autoptr(GDBusConnection) connection = g_dbus_connection_new_finish(result, NULL);

    if (!connection || g_cancellable_is_cancelled(self->over)) {
        g_subprocess_force_exit(self->process);
    } else {
        self->connection = g_steal_pointer(&connection);
        self->subscription =
            g_dbus_connection_signal_subscribe(self->connection, NULL, KL_HELPER_INTERFACE, NULL,
                                               KL_HELPER_PATH, NULL, 0, on_signal, self, NULL);
        while (self->unsent.length > 0)
            send_call(self, g_queue_pop_head(&self->unsent));
    }
    unref(self);
}

static void on_process_ended(GObject *process, GAsyncResult *result, void *data)
{
    KlHelper *self = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) of_driver =
        kl_driver_watch_blame_end(&self->driver, g_subprocess_get_status(self->process));

    if (g_subprocess_get_if_signaled(self->process))
        error = g_error_new(KL_ERROR, KL_ERROR_HELPER, _("The helper process stopped (%s)"),
                            g_strsignal(g_subprocess_get_term_sig(self->process)));
    else
        error = g_error_new(KL_ERROR, KL_ERROR_HELPER, _("The helper process ended with status %d"),
                            g_subprocess_get_exit_status(self->process));
    if (of_driver && !may_be_kernels_crash(self))
        report_driver_fault(self, of_driver);
    else
        report_with_blame(self, error);
    unref(self);
}

static void on_start_failed(void *data)
{
    KlHelper *self = data;
    g_autoptr(GError) error =
        g_error_new(KL_ERROR, KL_ERROR_HELPER, _("The helper process could not start: %s"),
                    self->start_error->message);

    report_death(self, error);
    unref(self);
}

static gboolean start(KlHelper *self, KlBackend backend, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_autofree char *program = kl_path_of_companion(KL_HELPER_PROGRAM);
    g_autofree char *backend_name = kl_backend_name(backend);
    int ends[2];

    self->watchdog.memory = kl_shared_memory_new(sizeof(KlPulse), error);
    if (!self->watchdog.memory)
        return FALSE;
    self->driver.pulse = &kl_watchdog_pulse(&self->watchdog)->driver;
    g_subprocess_launcher_take_fd(launcher, fcntl(self->watchdog.memory->fd, F_DUPFD_CLOEXEC, 0),
                                  KL_HELPER_PULSE_FD);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return kl_file_fail_errno(error);
    g_subprocess_launcher_take_fd(launcher, ends[1], KL_HELPER_SOCKET_FD);

    g_autoptr(GSocket) socket = g_socket_new_from_fd(ends[0], error);

    if (socket)
        self->process = g_subprocess_launcher_spawn(launcher, error, program, backend_name, NULL);
    if (!self->process)
        return FALSE;

    g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);

    g_subprocess_wait_async(self->process, NULL, on_process_ended, g_rc_box_acquire(self));
    g_dbus_connection_new(G_IO_STREAM(stream), NULL, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT,
                          NULL, self->over, on_connected, g_rc_box_acquire(self));
    return TRUE;
}

KlHelper *kl_helper_new(KlBackend backend, const KlHelperCallbacks *callbacks, void *data)
{
    KlHelper *self = g_rc_box_new0(KlHelper);

    kl_error_quark(); /* so that GDBus knows our errors when it sees them */
    self->callbacks = *callbacks;
    self->data = data;
    self->over = g_cancellable_new();
    if (!start(self, backend, &self->start_error))
        g_idle_add_once(on_start_failed, g_rc_box_acquire(self));
    return self;
}

static void kill_lingerer(void *data)
{
    KlHelper *self = data;

    self->last_resort = 0;
    g_subprocess_force_exit(self->process);
}

void kl_helper_free(KlHelper *self)
{
    g_cancellable_cancel(self->over);
    /* In the middle of a user's filter, there is nothing to tidy up. */
    if (self->process)
        self->last_resort = g_timeout_add_once(
            kl_watchdog_pulse(&self->watchdog)->running ? 0 : LINGER_MS, kill_lingerer, self);
    if (self->connection) {
        g_dbus_connection_signal_unsubscribe(self->connection, self->subscription);
        g_dbus_connection_close(self->connection, NULL, NULL, NULL);
    }
    unref(self);
}

void kl_helper_call(KlHelper *self, const char *method, GVariant *args, int fd,
                    KlReplyFunc on_reply)
{
    Call *call = g_new0(Call, 1);

    call->method = method;
    call->args = args ? g_variant_ref_sink(args) : NULL;
    call->on_reply = on_reply;
    if (fd >= 0) {
        call->fds = g_unix_fd_list_new();
        g_unix_fd_list_append(call->fds, fd, NULL);
    }
    self->unanswered++;
    if (self->process && !self->poll)
        self->poll = g_timeout_add(KL_WATCHDOG_POLL_MS, on_poll, self);
    if (self->connection)
        send_call(self, call);
    else
        g_queue_push_tail(&self->unsent, call);
}

/* If this fails, so does the call that needs the filter. */
static gboolean send_filter(KlHelper *self, const KlFilter *filter)
{
    const KlSharedMemory *packed =
        g_datalist_get_data(kl_script_belongings(filter), KL_PACKED_SOURCE);
    g_autoptr(GBytes) source =
        packed ? NULL : kl_pack_source(filter->source, kl_script_shown_tensor(filter));
    g_autoptr(KlSharedMemory) memory = packed ? NULL : kl_shared_memory_new_sealed(source, NULL);

    if (!packed && !memory)
        return FALSE;
    kl_helper_call(self, "AddFilter", g_variant_new("(t)", kl_filter_handle(filter)),
                   (packed ? packed : memory)->fd, NULL);
    return TRUE;
}

void kl_helper_share_filters(KlHelper *self, const KlRecipe *recipe)
{
    for (guint i = 0; i < recipe->len; i++) {
        const KlFilter *filter = kl_recipe_step(recipe, i)->filter;

        if (g_queue_remove(&self->filters, filter))
            g_queue_push_head(&self->filters, (void *)filter);
        else if (kl_filter_handle(filter) && send_filter(self, filter))
            g_queue_push_head(&self->filters, (void *)kl_filter_ref(filter));
    }
    while (self->filters.length > recipe->len + SPARE_FILTERS) {
        g_autoptr(KlFilterRef) oldest = g_queue_pop_tail(&self->filters);

        kl_helper_call(self, "DropFilter", g_variant_new("(t)", kl_filter_handle(oldest)), -1,
                       NULL);
    }
}

const KlFilter *kl_helper_culprit(const KlHelper *self)
{
    return self->culprit;
}

void kl_helper_set_impatient(KlHelper *self, gboolean impatient)
{
    self->impatient = impatient;
}

void kl_helper_open(KlHelper *self, const KlSharedMemory *source, KlReplyFunc on_reply)
{
    kl_helper_call(self, "Open", NULL, source ? source->fd : -1, on_reply);
}
