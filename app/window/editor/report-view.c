#include "window/editor/report-view.h"

#include "scripts/script.h"

#include <glib/gi18n.h>

#define BULLET "•\t"

enum {
    BULLET_PIXELS = 16,
    KERNEL_GAP_PIXELS = 14,
    SENTENCE_GAP_PIXELS = 4,
};

struct _KlReportView {
    GtkTextView parent;
    const KlFilter *filter;
    gboolean current; /* the text is about that filter */
};

G_DEFINE_FINAL_TYPE(KlReportView, kl_report_view, GTK_TYPE_TEXT_VIEW)

static GtkTextBuffer *buffer_of(KlReportView *self)
{
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(self));
}

static void append_line(GtkTextBuffer *buffer, const char *tag, const char *text)
{
    GtkTextIter end;

    gtk_text_buffer_get_end_iter(buffer, &end);
    if (!gtk_text_iter_is_start(&end))
        gtk_text_buffer_insert(buffer, &end, "\n", -1);
    gtk_text_buffer_insert_with_tags_by_name(buffer, &end, text, -1, tag, NULL);
}

/* A line is a kernel's name, or if it is indented, a sentence about that kernel. */
static void append_report(GtkTextBuffer *buffer, const char *report)
{
    g_auto(GStrv) lines = g_strsplit(report, "\n", -1);

    for (char **line = lines; *line; line++) {
        gboolean indented = g_ascii_isspace(**line);
        g_autofree char *text = g_strconcat(indented ? BULLET : "", g_strstrip(*line), NULL);

        if (**line)
            append_line(buffer, indented ? "sentence" : "kernel", text);
    }
}

static void refresh(KlReportView *self)
{
    if (self->current || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;

    g_autofree char *report = self->filter ? kl_script_explain(self->filter) : NULL;
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextIter start;

    gtk_text_buffer_set_text(buffer, "", -1);
    if (report)
        append_report(buffer, report);
    else
        append_line(buffer, "notice", _("There will be a report once the filter compiles."));
    gtk_text_buffer_get_start_iter(buffer, &start);
    gtk_text_buffer_place_cursor(buffer, &start);
    self->current = TRUE;
}

void kl_report_view_set_filter(KlReportView *self, const KlFilter *filter)
{
    g_clear_pointer(&self->filter, kl_filter_unref);
    self->filter = filter ? kl_filter_ref(filter) : NULL;
    self->current = FALSE;
    refresh(self);
}

static void kl_report_view_finalize(GObject *object)
{
    g_clear_pointer(&KL_REPORT_VIEW(object)->filter, kl_filter_unref);
    G_OBJECT_CLASS(kl_report_view_parent_class)->finalize(object);
}

static void kl_report_view_class_init(KlReportViewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_report_view_finalize;
}

static void kl_report_view_init(KlReportView *self)
{
    GtkTextBuffer *buffer = buffer_of(self);
    PangoTabArray *tabs =
        pango_tab_array_new_with_positions(1, TRUE, PANGO_TAB_LEFT, BULLET_PIXELS);

    gtk_text_buffer_set_enable_undo(buffer, FALSE);
    gtk_text_buffer_create_tag(buffer, "kernel", "family", "monospace", "weight", PANGO_WEIGHT_BOLD,
                               "pixels-above-lines", KERNEL_GAP_PIXELS, NULL);
    gtk_text_buffer_create_tag(buffer, "sentence", "indent", -BULLET_PIXELS, "tabs", tabs,
                               "pixels-above-lines", SENTENCE_GAP_PIXELS, NULL);
    gtk_text_buffer_create_tag(buffer, "notice", "justification", GTK_JUSTIFY_CENTER,
                               "pixels-above-lines", 2 * KERNEL_GAP_PIXELS, NULL);
    pango_tab_array_free(tabs);
    g_signal_connect_after(self, "map", G_CALLBACK(refresh), NULL);
}
