#include "window/open/recent-list.h"

#include "window/model/settings.h"
#include "window/ui.h"

#define KEY "recent-files"

enum {
    MOST_FILES = 6,
    ROW_CHARS = 26
};

struct _KlRecentList {
    GtkBox parent;
};

G_DEFINE_FINAL_TYPE(KlRecentList, kl_recent_list, GTK_TYPE_BOX)

static gboolean keeps_history(void)
{
    gboolean enabled = FALSE;

    g_object_get(gtk_settings_get_default(), "gtk-recent-files-enabled", &enabled, NULL);
    return enabled;
}

void kl_recent_add(GFile *file)
{
    g_auto(GStrv) old = g_settings_get_strv(kl_settings(), KEY);
    g_autofree char *address = g_file_get_uri(file);
    const char *addresses[MOST_FILES + 1] = { address };

    for (int from = 0, to = 1; old[from] && to < MOST_FILES; from++) {
        if (!g_str_equal(old[from], address))
            addresses[to++] = old[from];
    }
    if (keeps_history())
        g_settings_set_strv(kl_settings(), KEY, addresses);
}

void kl_recent_clear(void)
{
    g_settings_reset(kl_settings(), KEY);
}

static GtkWidget *line_new(const char *text)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0f, "ellipsize",
                        PANGO_ELLIPSIZE_MIDDLE, "single-line-mode", TRUE, "width-chars", ROW_CHARS,
                        "max-width-chars", ROW_CHARS, NULL);
}

static GtkWidget *row_new(GFile *file, const char *address)
{
    g_autoptr(GFile) folder = g_file_get_parent(file);
    g_autofree char *name = kl_ui_file_name(file);
    g_autofree char *place = kl_ui_folder_name(folder ? folder : file);
    g_autofree char *whole = g_file_get_parse_name(file);
    GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    GtkWidget *caption = line_new(place);
    GtkWidget *row = g_object_new(GTK_TYPE_BUTTON, "child", lines, "has-frame", FALSE, "visible",
                                  FALSE, "tooltip-text", whole, NULL);

    gtk_widget_set_css_classes(caption, (const char *[]){ "caption", "dim-label", NULL });
    gtk_box_append(GTK_BOX(lines), line_new(name));
    gtk_box_append(GTK_BOX(lines), caption);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "s", address);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.open-address");
    kl_ui_set_accessible_name(row, name);
    return row;
}

static void update_visibility(GtkWidget *list)
{
    GtkWidget *row = gtk_widget_get_first_child(list);

    while (row && !gtk_widget_get_visible(row))
        row = gtk_widget_get_next_sibling(row);
    gtk_widget_set_visible(list, row != NULL);
}

static void on_looked_up(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GtkWidget) row = data;
    g_autoptr(GFileInfo) info = g_file_query_info_finish(G_FILE(file), result, NULL);

    if (!gtk_widget_get_parent(row))
        return;
    gtk_widget_set_visible(row, info != NULL);
    update_visibility(gtk_widget_get_parent(row));
}

void kl_recent_list_refresh(KlRecentList *self)
{
    for (GtkWidget *row = NULL; (row = kl_ui_child_after(GTK_WIDGET(self), row));) {
        GVariant *address = gtk_actionable_get_action_target_value(GTK_ACTIONABLE(row));
        g_autoptr(GFile) file = g_file_new_for_uri(g_variant_get_string(address, NULL));

        g_file_query_info_async(file, G_FILE_ATTRIBUTE_STANDARD_TYPE, 0, G_PRIORITY_DEFAULT, NULL,
                                on_looked_up, g_object_ref(row));
    }
}

static void fill(KlRecentList *self)
{
    g_auto(GStrv) addresses = g_settings_get_strv(kl_settings(), KEY);

    for (GtkWidget *row = NULL; (row = gtk_widget_get_first_child(GTK_WIDGET(self)));)
        gtk_box_remove(GTK_BOX(self), row);
    for (int i = 0; addresses[i] && i < MOST_FILES && keeps_history(); i++) {
        g_autoptr(GFile) file = g_file_new_for_uri(addresses[i]);

        gtk_box_append(GTK_BOX(self), row_new(file, addresses[i]));
    }
    update_visibility(GTK_WIDGET(self));
    kl_recent_list_refresh(self);
}

static void kl_recent_list_class_init(KlRecentListClass *class)
{
}

static void kl_recent_list_init(KlRecentList *self)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
    gtk_widget_add_css_class(GTK_WIDGET(self), "recent-list");
    g_signal_connect_object(kl_settings(), "changed::" KEY, G_CALLBACK(fill), self,
                            G_CONNECT_SWAPPED);
    fill(self);
}
