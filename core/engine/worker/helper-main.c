/* kernlens-helper BACKEND: the process that touches drivers and decoders, so that the window need
 * not. */
#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "engine/worker/worker.h"

#include <signal.h>
#include <unistd.h>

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
    KlBackend backend;

    kl_text_init();
    kl_cl_enable_drivers();
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    if (argc == 3 && g_str_equal(argv[1], KL_READ_MODEL_OPTION))
        return kl_read_model_main(argv[2]);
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
    kl_worker_serve(connection, backend, pulse->data);
    kl_new_file_abandon_all();
    _exit(0); /* a driver may be busy or stuck, and must not run its exit handlers */
}
