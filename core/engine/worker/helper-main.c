/* kernlens-helper BACKEND: the process that touches drivers and decoders, so that the window need
 * not. Its main thread only listens, which lets it hear Cancel while another thread works. */
#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "engine/client/model-reader.h"
#include "engine/worker/worker.h"

#include <gio/gunixfdlist.h>
#include <signal.h>
#include <unistd.h>

/* How long cancelled work gets to tidy up once the client has gone. */
enum {
    GRACE_MS = 1000,
    POLL_MS = 5
};

typedef struct {
    KlWorker *worker;
    GThreadPool *queue;   /* of GDBusMethodInvocation, with one thread */
    GCancellable *cancel; /* for the calls since the last Cancel */
    int unanswered;       /* atomic */
} Server;

static void answer(void *data, void *user_data)
{
    GDBusMethodInvocation *call = data;
    Server *server = user_data;
    GUnixFDList *fds = g_dbus_message_get_unix_fd_list(g_dbus_method_invocation_get_message(call));
    g_autoptr(GError) error = NULL;
    GVariant *reply = kl_worker_call(server->worker, g_dbus_method_invocation_get_method_name(call),
                                     g_dbus_method_invocation_get_parameters(call),
                                     fds ? g_unix_fd_list_peek_fds(fds, NULL)[0] : -1,
                                     g_object_get_data(G_OBJECT(call), "cancel"), &error);

    if (reply) {
        g_dbus_method_invocation_return_value(call, reply);
    } else {
        /* A message may quote a damaged file, and D-Bus carries only UTF-8. */
        g_autofree char *message = g_utf8_make_valid(error->message, -1);

        g_dbus_method_invocation_return_error_literal(call, error->domain, error->code, message);
    }
    g_atomic_int_add(&server->unanswered, -1);
}

static void on_call(GDBusConnection *connection, const char *sender, const char *path,
                    const char *interface, const char *method, GVariant *args,
                    GDBusMethodInvocation *call, void *data)
{
    Server *server = data;

    if (g_str_equal(method, "Cancel")) {
        g_cancellable_cancel(server->cancel);
        g_object_unref(server->cancel);
        server->cancel = g_cancellable_new();
        g_dbus_method_invocation_return_value(call, NULL);
        return;
    }
    g_object_set_data_full(G_OBJECT(call), "cancel", g_object_ref(server->cancel), g_object_unref);
    g_atomic_int_inc(&server->unanswered);
    g_thread_pool_push(server->queue, call, NULL);
}

static GDBusConnection *connect_to_client(GError **error)
{
    g_autoptr(GSocket) socket = g_socket_new_from_fd(KL_HELPER_SOCKET_FD, error);

    if (!socket)
        return NULL;

    g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
    g_autofree char *guid = g_dbus_generate_guid();

    return g_dbus_connection_new_sync(G_IO_STREAM(stream), guid,
                                      G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_SERVER |
                                          G_DBUS_CONNECTION_FLAGS_DELAY_MESSAGE_PROCESSING,
                                      NULL, NULL, error);
}

int main(int argc, char **argv)
{
    static const GDBusInterfaceVTable vtable = { .method_call = on_call };
    KlBackend backend;

    kl_text_init();
    kl_cl_enable_drivers();
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    if (argc == 3 && g_str_equal(argv[1], KL_READ_MODEL_OPTION))
        return kl_model_reader_main(argv[2]);
    if (argc != 2 || !kl_backend_parse(argv[1], &backend, NULL)) {
        g_printerr("%s is started by Kernlens, not by hand\n", KL_HELPER_PROGRAM);
        return 2;
    }

    kl_interrupt_watch(NULL, NULL);

    g_autoptr(KlSharedMemory) pulse = kl_shared_memory_map(KL_HELPER_PULSE_FD, TRUE, NULL);
    g_autoptr(GDBusConnection) connection = pulse ? connect_to_client(NULL) : NULL;

    if (!connection)
        return 1;
    kl_driver_pulse_install(&((KlPulse *)pulse->data)->driver);

    g_autoptr(GDBusNodeInfo) node = g_dbus_node_info_new_for_xml(kl_protocol_xml, NULL);
    Server server = { .worker = kl_worker_new(connection, backend, pulse->data),
                      .cancel = g_cancellable_new() };

    server.queue = g_thread_pool_new(answer, &server, 1, TRUE, NULL);
    g_dbus_connection_register_object(connection, KL_HELPER_PATH, node->interfaces[0], &vtable,
                                      &server, NULL, NULL);
    g_dbus_connection_start_message_processing(connection);
    while (!g_dbus_connection_is_closed(connection))
        g_main_context_iteration(NULL, TRUE);

    g_cancellable_cancel(server.cancel);
    for (int ms = 0; ms < GRACE_MS && g_atomic_int_get(&server.unanswered) > 0; ms += POLL_MS)
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
    kl_new_file_abandon_all();
    _exit(0); /* a driver may be busy or stuck, and must not run its exit handlers */
}
