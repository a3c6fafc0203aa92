#include "window/ui.h"

#include "base/error.h"
#include "scripts/script.h"

#include <glib/gi18n.h>

#define MOST_ITEM_CHARS 36
#define MOST_TOAST_LINES 4

GdkTexture *kl_ui_texture_new(KlSize size, GBytes *pixels)
{
    return gdk_memory_texture_new(size.width, size.height, GDK_MEMORY_B8G8R8A8_PREMULTIPLIED,
                                  pixels, (gsize)size.width * 4);
}

char *kl_ui_format_duration(double ms)
{
    if (ms >= 1000)
        return g_strdup_printf(_("%.*f s"), ms < 1e4 ? 1 : 0, ms / 1000);
    return g_strdup_printf(_("%.*f ms"), ms < 1 ? 2 : ms < 10 ? 1 : 0, ms);
}

void kl_ui_label_printf(GtkLabel *label, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *text = g_strdup_vprintf(format, args);

    va_end(args);
    if (!g_str_equal(text, gtk_label_get_text(label)))
        gtk_label_set_text(label, text);
}

void kl_ui_set_css_class(GtkWidget *widget, const char *name, gboolean set)
{
    if (set)
        gtk_widget_add_css_class(widget, name);
    else
        gtk_widget_remove_css_class(widget, name);
}

void kl_ui_set_accessible_name(GtkWidget *widget, const char *name)
{
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
    /* It is the button inside that takes the focus. */
    if (GTK_IS_DROP_DOWN(widget))
        kl_ui_set_accessible_name(gtk_widget_get_first_child(widget), name);
}

void kl_ui_name_by_label(GtkWidget *button, const char *label)
{
    g_autofree char *name = NULL;

    pango_parse_markup(label, -1, '_', NULL, &name, NULL, NULL);
    gtk_accessible_reset_relation(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
    kl_ui_set_accessible_name(button, name);
}

gboolean kl_ui_has_focus_within(GtkWidget *widget)
{
    return (gtk_widget_get_state_flags(widget) & GTK_STATE_FLAG_FOCUS_WITHIN) != 0;
}

gboolean kl_ui_focus_is_in(GtkWidget *widget, GType type)
{
    GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(widget));

    return focus && gtk_widget_get_mapped(focus) && gtk_widget_get_ancestor(focus, type);
}

GtkWidget *kl_ui_child_after(GtkWidget *parent, GtkWidget *child)
{
    return child ? gtk_widget_get_next_sibling(child) : gtk_widget_get_first_child(parent);
}

void kl_ui_allocate(GtkWidget *child, KlRect rect)
{
    /* GTK wants a widget measured first, even if the answer is not used. */
    gtk_widget_measure(child, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
    gtk_widget_size_allocate(child, &(GtkAllocation){ rect.x, rect.y, rect.width, rect.height },
                             -1);
}

static gboolean on_query_tooltip(GtkLabel *label, int x, int y, gboolean keyboard,
                                 GtkTooltip *tooltip)
{
    gtk_tooltip_set_text(tooltip, gtk_label_get_text(label));
    return pango_layout_is_ellipsized(gtk_label_get_layout(label));
}

void kl_ui_label_cut_to_fit(GtkLabel *label)
{
    g_object_set(label, "ellipsize", PANGO_ELLIPSIZE_END, "single-line-mode", TRUE, "has-tooltip",
                 TRUE, NULL);
    g_signal_connect(label, "query-tooltip", G_CALLBACK(on_query_tooltip), NULL);
}

/* The list's own factory is kept for its check mark, which comes after the label. */
static GtkLabel *label_of(GtkListItem *item)
{
    return GTK_LABEL(gtk_widget_get_first_child(gtk_list_item_get_child(item)));
}

static void on_item_set_up(GtkListItemFactory *factory, GtkListItem *item)
{
    kl_ui_label_cut_to_fit(label_of(item));
    gtk_label_set_max_width_chars(label_of(item), MOST_ITEM_CHARS);
}

/* The popover is only as wide as its items insist on, so there they insist. The button's may
 * shrink.
 */
static void on_item_bound(GtkListItemFactory *factory, GtkListItem *item)
{
    GtkWidget *label = GTK_WIDGET(label_of(item));
    int natural = 0;

    if (!gtk_widget_get_ancestor(label, GTK_TYPE_LIST_VIEW))
        return;
    gtk_widget_set_size_request(label, -1, -1);
    gtk_widget_measure(label, GTK_ORIENTATION_HORIZONTAL, -1, NULL, &natural, NULL, NULL);
    gtk_widget_set_size_request(label, natural, -1);
}

void kl_ui_drop_down_cut_to_fit(GtkDropDown *list)
{
    GtkListItemFactory *factory = gtk_drop_down_get_factory(list);

    g_signal_connect_after(factory, "setup", G_CALLBACK(on_item_set_up), NULL);
    g_signal_connect_after(factory, "bind", G_CALLBACK(on_item_bound), NULL);
}

const char *kl_ui_filter_text(const KlFilter *filter, const char *text)
{
    if (!text || !*text)
        return "";
    return filter && kl_filter_is_users(filter) ? text : _(text);
}

char *kl_ui_name_param(const KlFilter *filter, int index)
{
    /* Translators: a filter and one of its settings, such as "Sharpen: Amount". */
    return g_strdup_printf(_("%s: %s"), kl_ui_filter_text(filter, filter->title),
                           kl_ui_filter_text(filter, filter->params[index].label));
}

guint kl_ui_new_gesture(void)
{
    static guint last;

    return ++last;
}

char *kl_ui_file_name(GFile *file)
{
    g_autofree char *base = g_file_get_basename(file);

    return g_filename_display_name(base);
}

char *kl_ui_folder_name(GFile *folder)
{
    g_autoptr(GFile) home = g_file_new_for_path(g_get_home_dir());
    g_autofree char *inside = g_file_get_relative_path(home, folder);
    g_autofree char *path = inside ? g_build_filename("~", inside, NULL) : g_file_get_path(folder);

    return path ? g_filename_display_name(path) : g_file_get_parse_name(folder);
}

AdwMessageDialog *kl_ui_show_message(GtkWindow *parent, const char *heading, const char *body)
{
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(parent, heading, body));

    adw_message_dialog_add_response(dialog, "close", _("_Close"));
    adw_message_dialog_set_default_response(dialog, "close");
    gtk_window_present(GTK_WINDOW(dialog));
    return dialog;
}

AdwMessageDialog *kl_ui_ask_to_replace(GtkWindow *parent, const char *heading, const char *body)
{
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(parent, heading, body));

    adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "replace", _("_Replace"),
                                     NULL);
    adw_message_dialog_set_response_appearance(dialog, "replace", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_close_response(dialog, "cancel");
    gtk_window_present(GTK_WINDOW(dialog));
    return dialog;
}

void kl_ui_show_error(GtkWindow *parent, const char *heading, const GError *error)
{
    if (!kl_error_is_cancelled(error))
        kl_ui_show_message(parent, heading, error->message);
}

void kl_ui_show_open_error(GtkWindow *parent, const char *name, const GError *error)
{
    g_autofree char *heading = g_strdup_printf(_("Could Not Open “%s”"), name);

    kl_ui_show_error(parent, heading, error);
}

void kl_ui_tell(GtkWindow *window, const char *text)
{
    kl_ui_tell_with_detail(window, text, NULL);
}

void kl_ui_tell_with_detail(GtkWindow *window, const char *text, const char *detail)
{
    kl_ui_tell_with_button(window, text, detail, "", "");
}

void kl_ui_tell_with_button(GtkWindow *window, const char *text, const char *detail,
                            const char *label, const char *action)
{
    gtk_widget_activate_action(GTK_WIDGET(window), "win.toast", "(ssss)", text,
                               detail ? detail : "", label, action);
}

void kl_ui_set_busy(GtkWindow *window, gboolean busy)
{
    gtk_widget_set_cursor_from_name(GTK_WIDGET(window), busy ? "progress" : NULL);
}

void kl_ui_activate(GtkWindow *window, const char *action)
{
    gtk_widget_activate_action(GTK_WIDGET(window), action, NULL);
}

static GtkWidget *toast_label_new(const char *text, const char *style)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0f, "width-chars", 6, "wrap",
                        TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "natural-wrap-mode",
                        GTK_NATURAL_WRAP_NONE, "lines", MOST_TOAST_LINES, "ellipsize",
                        PANGO_ELLIPSIZE_END, "css-classes", (const char *[]){ style, NULL }, NULL);
}

/* An overlay gives a toast the height that it needs at its natural width, even if that is more than
 * there is. So the lines are told where to wrap. */
void kl_ui_toast_add(AdwToastOverlay *overlay, AdwToast *toast)
{
    enum {
        FRAME_PIXELS = 72,
        BUTTON_PIXELS = 140,
        FEWEST_CHARACTERS = 12,
    };
    int room = gtk_widget_get_width(GTK_WIDGET(overlay)) - FRAME_PIXELS -
               (adw_toast_get_button_label(toast) ? BUTTON_PIXELS : 0);
    GtkWidget *lines = adw_toast_get_custom_title(toast);
    PangoFontMetrics *font =
        pango_context_get_metrics(gtk_widget_get_pango_context(GTK_WIDGET(overlay)), NULL, NULL);
    int characters = room * PANGO_SCALE / pango_font_metrics_get_approximate_digit_width(font);

    pango_font_metrics_unref(font);
    for (GtkWidget *line = NULL;
         gtk_widget_get_width(GTK_WIDGET(overlay)) > 0 && (line = kl_ui_child_after(lines, line));)
        gtk_label_set_max_width_chars(GTK_LABEL(line), MAX(characters, FEWEST_CHARACTERS));
    adw_toast_overlay_add_toast(overlay, toast);
}

AdwToast *kl_ui_toast_new(const char *text, const char *detail)
{
    /* A driver's message may have hundreds. */
    g_autofree char *first_line = g_strndup(text, strcspn(text, "\n"));
    AdwToast *toast = adw_toast_new("");
    GtkWidget *lines = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "valign",
                                    GTK_ALIGN_CENTER, "margin-start", 6, NULL);

    gtk_box_append(GTK_BOX(lines), toast_label_new(first_line, "heading"));
    if (*detail) {
        gtk_box_append(GTK_BOX(lines), toast_label_new(detail, "caption"));
        adw_toast_set_timeout(toast, 2 * adw_toast_get_timeout(toast));
    }
    adw_toast_set_custom_title(toast, lines);
    return toast;
}
