#include "engine/client/helper.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "engine/protocol/watchdog.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/socket.h>

enum {
    /* A helper gives itself one second to end. */
    LINGER_MS = 3000,
};

/* Reference counted: each operation in flight holds a reference, as does the owner. */
struct KlHelper {
    KlHelperCallbacks callbacks;
    void *data;
    GCancellable *over; /* set once the owner has let go, or has been told of the death */
    GSubprocess *process;
    KlRemote *remote; /* NULL until there is a connection */
    GQueue unsent;    /* of Call, until then */
    GError *start_error;

    KlSent sent;
    const KlFilter *culprit;
    KlWatchdog watchdog;
    KlDriverWatch driver;
    guint poll, last_resort;
    int unanswered;
    gboolean impatient;
};

typedef struct {
    KlCall base; /* its helper is a reference, once it is sent */
    KlSendFunc send;
    KlReplyFunc on_reply;
    void *data;
} Call;

static void clear(void *data)
{
    KlHelper *self = data;

    g_queue_clear_full(&self->unsent, g_free);
    g_queue_clear_full(&self->sent.filters, (GDestroyNotify)kl_filter_unref);
    g_queue_clear_full(&self->sent.data, (GDestroyNotify)kl_data_unref);
    g_clear_pointer(&self->watchdog.memory, kl_shared_memory_unref);
    g_clear_handle_id(&self->poll, g_source_remove);
    g_clear_handle_id(&self->last_resort, g_source_remove);
    g_clear_object(&self->remote);
    g_clear_object(&self->process);
    g_clear_object(&self->over);
    g_clear_error(&self->start_error);
}

static void unref(KlHelper *self)
{
    g_rc_box_release_full(self, clear);
}

static void stop_listening(KlHelper *self)
{
    g_cancellable_cancel(self->over);
    if (self->remote)
        g_signal_handlers_disconnect_by_data(self->remote, self->data);
}

static void report_death(KlHelper *self, const GError *error)
{
    if (g_cancellable_is_cancelled(self->over))
        return;
    stop_listening(self);
    self->callbacks.died(error, self->data);
}

static void find_culprit(KlHelper *self, guint64 handle)
{
    self->culprit = NULL;
    for (GList *link = self->sent.filters.head; link; link = link->next) {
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

void kl_call_end(GObject *remote, GAsyncResult *result, void *data)
{
    g_autofree Call *call = data;
    KlHelper *self = call->base.helper;
    g_autoptr(GError) error = NULL;

    /* A good reply is left for the one function that knows its types. */
    if (g_task_had_error(G_TASK(result)))
        g_dbus_proxy_call_finish(G_DBUS_PROXY(remote), result, &error);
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
        call->on_reply(self->remote, error ? NULL : result, error, call->data);
    }
    unref(self);
}

static void send_call(KlHelper *self, Call *call)
{
    g_autoptr(GUnixFDList) fds = g_unix_fd_list_new();

    call->base = (KlCall){ g_rc_box_acquire(self), self->remote, fds, &self->sent };
    call->send(&call->base, call->data);
}

/* With no name on a bus and no properties, making a proxy sends no message and waits for none. */
static KlRemote *remote_new(GDBusConnection *connection)
{
    KlRemote *remote = kl_remote_proxy_new_sync(
        connection, G_DBUS_PROXY_FLAGS_DO_NOT_LOAD_PROPERTIES, NULL, KL_HELPER_PATH, NULL, NULL);

    g_dbus_proxy_set_default_timeout(G_DBUS_PROXY(remote), G_MAXINT);
    return remote;
}

static void on_connected(GObject *source, GAsyncResult *result, void *data)
{
    KlHelper *self = data;
    g_autoptr(GDBusConnection) connection = g_dbus_connection_new_finish(result, NULL);

    if (!connection || g_cancellable_is_cancelled(self->over)) {
        g_subprocess_force_exit(self->process);
    } else {
        self->remote = remote_new(connection);
        self->callbacks.connected(self->remote, self->data);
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
    stop_listening(self);
    /* In the middle of a user's filter, there is nothing to tidy up. */
    if (self->process)
        self->last_resort = g_timeout_add_once(
            kl_watchdog_pulse(&self->watchdog)->running ? 0 : LINGER_MS, kill_lingerer, self);
    if (self->remote)
        g_dbus_connection_close(g_dbus_proxy_get_connection(G_DBUS_PROXY(self->remote)), NULL, NULL,
                                NULL);
    unref(self);
}

void kl_helper_call(KlHelper *self, KlSendFunc send, KlReplyFunc on_reply, void *data)
{
    Call *call = g_new(Call, 1);

    *call = (Call){ .send = send, .on_reply = on_reply, .data = data };
    self->unanswered++;
    if (self->process && !self->poll)
        self->poll = g_timeout_add(KL_WATCHDOG_POLL_MS, on_poll, self);
    if (self->remote)
        send_call(self, call);
    else
        g_queue_push_tail(&self->unsent, call);
}

GVariant *kl_call_pack_memory(KlCall *self, const KlSharedMemory *memory)
{
    return kl_pack_fd(self->fds, memory ? memory->fd : -1);
}

const KlFilter *kl_helper_culprit(const KlHelper *self)
{
    return self->culprit;
}

void kl_helper_set_impatient(KlHelper *self, gboolean impatient)
{
    self->impatient = impatient;
}
