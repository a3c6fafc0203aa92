#include "window/choosers.h"

#include "codecs/codec.h"

#include <glib/gi18n.h>

GtkFileChooserNative *kl_chooser_for_images(GtkWindow *parent, const char *title, GFile *beside)
{
    GtkFileChooserNative *chooser =
        gtk_file_chooser_native_new(title, parent, GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);
    g_autoptr(GFile) folder = beside ? g_file_get_parent(beside) : NULL;
    g_autoptr(GtkFileFilter) images = gtk_file_filter_new();
    g_autoptr(GtkFileFilter) all = gtk_file_filter_new();

    gtk_file_filter_set_name(images, _("Images"));
    for (const KlCodec *const *codec = kl_readable_codecs; *codec; codec++) {
        gtk_file_filter_add_mime_type(images, (*codec)->mime_type);
        for (const char *const *extension = (*codec)->extensions; *extension; extension++)
            gtk_file_filter_add_suffix(images, *extension);
    }
    gtk_file_filter_set_name(all, _("All Files"));
    gtk_file_filter_add_pattern(all, "*");
    gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(chooser), images);
    gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(chooser), all);
    if (folder)
        gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(chooser), folder, NULL);
    return chooser;
}

void kl_chooser_filter(GtkFileChooserNative *chooser, const char *name,
                       const char *const *extensions)
{
    g_autoptr(GtkFileFilter) filter = gtk_file_filter_new();

    gtk_file_filter_set_name(filter, name);
    for (; *extensions; extensions++)
        gtk_file_filter_add_suffix(filter, *extensions);
    gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(chooser), filter);
}

void kl_chooser_filter_recipes(GtkFileChooserNative *chooser)
{
    kl_chooser_filter(chooser, _("Recipes"), (const char *[]){ "json", NULL });
}

typedef struct {
    void (*one)(GFile *file, void *data);
    void (*many)(const GPtrArray *files, void *data);
    void *data;
} Receiver;

static void on_response(GtkNativeDialog *chooser, int response, void *data)
{
    g_autofree Receiver *receiver = data;
    gboolean accepted =
        response == GTK_RESPONSE_ACCEPT && gtk_native_dialog_get_transient_for(chooser);
    g_autoptr(GListModel) list =
        accepted ? gtk_file_chooser_get_files(GTK_FILE_CHOOSER(chooser)) : NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_object_unref);

    for (guint i = 0; list && i < g_list_model_get_n_items(list); i++)
        g_ptr_array_add(files, g_list_model_get_item(list, i));
    g_object_unref(chooser);
    if (files->len > 0 && receiver->one)
        receiver->one(files->pdata[0], receiver->data);
    else if (files->len > 0)
        receiver->many(files, receiver->data);
}

static void run(GtkFileChooserNative *chooser, Receiver receiver)
{
    g_signal_connect(chooser, "response", G_CALLBACK(on_response),
                     g_memdup2(&receiver, sizeof receiver));
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

void kl_chooser_run(GtkFileChooserNative *chooser, void (*chosen)(GFile *file, void *data),
                    void *data)
{
    run(chooser, (Receiver){ .one = chosen, .data = data });
}

void kl_chooser_run_for_many(GtkFileChooserNative *chooser,
                             void (*chosen)(const GPtrArray *files, void *data), void *data)
{
    gtk_file_chooser_set_select_multiple(GTK_FILE_CHOOSER(chooser), TRUE);
    run(chooser, (Receiver){ .many = chosen, .data = data });
}
