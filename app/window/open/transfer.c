#include "window/open/transfer.h"

#include "codecs/codec.h"
#include "window/ui.h"

#include <glib/gi18n.h>

#define URI_LIST "text/uri-list"

typedef struct {
    KlOpener *opener;
    GCancellable *cancel;
    GdkDrop *drop; /* NULL for a paste */
    gboolean is_uri_list;
} Transfer;

/* Pixels come first: a browser offers an image's address too, which we cannot fetch. */
static GStrv wanted_mime_types(void)
{
    g_autoptr(GStrvBuilder) types = g_strv_builder_new();

    for (const KlCodec *const *codec = kl_readable_codecs; *codec; codec++)
        g_strv_builder_add(types, (*codec)->mime_type);
    g_strv_builder_add(types, URI_LIST);
    return g_strv_builder_end(types);
}

static void open_uri_list(KlOpener *opener, GBytes *list)
{
    g_autofree char *text = g_strndup(g_bytes_get_data(list, NULL), g_bytes_get_size(list));
    g_auto(GStrv) uris = g_uri_list_extract_uris(text ? text : "");
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_object_unref);

    for (char **uri = uris; *uri; uri++)
        g_ptr_array_add(files, g_file_new_for_uri(*uri));
    kl_opener_open_files(opener, files);
}

/* Ends @transfer, with either @bytes or @error. */
static void finish_transfer(Transfer *transfer, GBytes *bytes, const GError *error)
{
    const char *name = transfer->drop ? _("Dropped Image") : _("Pasted Image");

    if (g_cancellable_is_cancelled(transfer->cancel)) {
        /* The window may be gone. */
    } else if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED) ||
               g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND)) {
        kl_ui_tell(kl_opener_get_window(transfer->opener), _("There is no image to paste"));
    } else if (bytes && transfer->is_uri_list) {
        open_uri_list(transfer->opener, bytes);
    } else {
        kl_image_opener_open_bytes(kl_opener_get_images(transfer->opener), bytes, name, error);
    }
    if (transfer->drop)
        gdk_drop_finish(transfer->drop, bytes ? GDK_ACTION_COPY : 0);
    g_clear_object(&transfer->drop);
    g_object_unref(transfer->cancel);
    g_free(transfer);
}

static void on_transferred(GObject *sink, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = NULL;

    if (g_output_stream_splice_finish(G_OUTPUT_STREAM(sink), result, &error) >= 0)
        bytes = g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(sink));
    finish_transfer(data, bytes, error);
}

static void on_transfer_started(GObject *offer, GAsyncResult *result, void *data)
{
    Transfer *transfer = data;
    g_autoptr(GError) error = NULL;
    const char *type = NULL;
    g_autoptr(GInputStream) stream =
        transfer->drop ? gdk_drop_read_finish(transfer->drop, result, &type, &error)
                       : gdk_clipboard_read_finish(GDK_CLIPBOARD(offer), result, &type, &error);
    g_autoptr(GOutputStream) sink = g_memory_output_stream_new_resizable();

    if (!stream) {
        finish_transfer(transfer, NULL, error);
        return;
    }
    transfer->is_uri_list = g_str_equal(type, URI_LIST);
    g_output_stream_splice_async(
        sink, stream, G_OUTPUT_STREAM_SPLICE_CLOSE_SOURCE | G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET,
        G_PRIORITY_DEFAULT, transfer->cancel, on_transferred, transfer);
}

static Transfer *transfer_new(KlOpener *opener, GdkDrop *drop)
{
    Transfer transfer = { opener,
                          g_object_ref(kl_image_opener_start_reading(kl_opener_get_images(opener))),
                          drop ? g_object_ref(drop) : NULL };

    return g_memdup2(&transfer, sizeof transfer);
}

void kl_transfer_paste(KlOpener *opener)
{
    g_auto(GStrv) types = wanted_mime_types();
    Transfer *transfer = transfer_new(opener, NULL);

    gdk_clipboard_read_async(gtk_widget_get_clipboard(GTK_WIDGET(kl_opener_get_window(opener))),
                             (const char **)types, G_PRIORITY_DEFAULT, transfer->cancel,
                             on_transfer_started, transfer);
}

static gboolean on_drop(KlOpener *opener, GdkDrop *drop)
{
    g_auto(GStrv) types = wanted_mime_types();
    Transfer *transfer = transfer_new(opener, drop);

    gdk_drop_read_async(drop, (const char **)types, G_PRIORITY_DEFAULT, transfer->cancel,
                        on_transfer_started, transfer);
    return TRUE;
}

void kl_transfer_accept_drops(KlOpener *opener)
{
    g_auto(GStrv) types = wanted_mime_types();
    GtkDropTargetAsync *target = gtk_drop_target_async_new(
        gdk_content_formats_new((const char **)types, g_strv_length(types)), GDK_ACTION_COPY);

    /* Or else the editor would take a dropped file's name as text. */
    gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(target), GTK_PHASE_CAPTURE);
    kl_follow(target, "drop", on_drop, opener);
    gtk_widget_add_controller(GTK_WIDGET(kl_opener_get_window(opener)),
                              GTK_EVENT_CONTROLLER(target));
}
