/* The users' filters, and the data of values, that a client has shared. */
#include "engine/worker/worker-private.h"
#include "scripts/script.h"

static gboolean add_filter(KlRemote *remote, GDBusMethodInvocation *call, GUnixFDList *fds,
                           guint64 handle, GVariant *source)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) packed = kl_worker_read_file(kl_unpack_fd(fds, source), &error);
    const KlFilter *filter = packed ? kl_unpack_filter(packed, &error) : NULL;

    if (!filter)
        return kl_worker_fail(self, call, error);
    g_hash_table_insert(self->shared.filters, g_memdup2(&handle, sizeof handle), (void *)filter);
    kl_remote_complete_add_filter(remote, call, NULL);
    return TRUE;
}

static gboolean drop_filter(KlRemote *remote, GDBusMethodInvocation *call, guint64 handle)
{
    g_hash_table_remove(KL_WORKER(remote)->shared.filters, &handle);
    kl_remote_complete_drop_filter(remote, call);
    return TRUE;
}

static gboolean add_data(KlRemote *remote, GDBusMethodInvocation *call, GUnixFDList *fds,
                         const char *name, GVariant *file)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = kl_worker_read_file(kl_unpack_fd(fds, file), &error);

    if (!bytes)
        return kl_worker_fail(self, call, error);

    KlData *data = kl_data_new(bytes, name);

    g_hash_table_replace(self->shared.data, &data->key, data);
    kl_remote_complete_add_data(remote, call, NULL);
    return TRUE;
}

static gboolean drop_data(KlRemote *remote, GDBusMethodInvocation *call, guint64 key)
{
    g_hash_table_remove(KL_WORKER(remote)->shared.data, &key);
    kl_remote_complete_drop_data(remote, call);
    return TRUE;
}

static gboolean build_filter(KlRemote *remote, GDBusMethodInvocation *call, guint64 handle)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    const KlFilter *filter = kl_shared_filter_find(&self->shared, handle, &error);

    if (!filter || !kl_worker_ensure_device(self, &error))
        return kl_worker_fail(self, call, error);
    kl_pulse_set_filter(self->pulse, handle);
    if (!kl_script_build(filter, self->main.device, diagnostics, &error) &&
        !kl_diagnostics_first_error(diagnostics))
        return kl_worker_fail(self, call, error);
    kl_pulse_set_filter(self->pulse, 0);
    kl_remote_complete_build_filter(remote, call, kl_pack_diagnostics(diagnostics));
    return TRUE;
}

void kl_worker_handle_scripts(KlRemoteIface *iface)
{
    iface->handle_add_filter = add_filter;
    iface->handle_drop_filter = drop_filter;
    iface->handle_add_data = add_data;
    iface->handle_drop_data = drop_data;
    iface->handle_build_filter = build_filter;
}
