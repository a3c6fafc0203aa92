#include "window/inspect/printed-page.h"

#include <glib/gi18n.h>

struct _KlPrintedPage {
    KlStudyPage parent;
    GtkTextView *view;
    char *text; /* that it has */
};

G_DEFINE_FINAL_TYPE(KlPrintedPage, kl_printed_page, KL_TYPE_STUDY_PAGE)

static char *text_of(const KlRemarks *remarks)
{
    g_autofree char *printed = g_strchomp(g_strdup(remarks->printed->str));

    if (!remarks->is_cut)
        return g_steal_pointer(&printed);
    return g_strconcat(_("This is only the start. Try printing for just one pixel."), "\n\n",
                       printed, "…", NULL);
}

static const char *update(KlStudyPage *page, const KlStudyState *state)
{
    KlPrintedPage *self = KL_PRINTED_PAGE(page);
    const KlRemarks *remarks =
        kl_logbook_remarks(kl_study_page_models(page)->logbook, state->subject.filter);

    if (!remarks || remarks->printed->len == 0)
        return kl_filter_is_native(state->subject.filter)
                   ? _("What the kernels write with printf appears here.")
                   : _("The values of @print_expr appear here.");

    g_autofree char *text = text_of(remarks);

    /* The same text keeps its selection, and its place on the screen. */
    if (g_strcmp0(text, self->text) != 0) {
        gtk_text_buffer_set_text(gtk_text_view_get_buffer(self->view), text, -1);
        g_free(self->text);
        self->text = g_steal_pointer(&text);
    }
    return NULL;
}

static void kl_printed_page_finalize(GObject *object)
{
    g_free(KL_PRINTED_PAGE(object)->text);
    G_OBJECT_CLASS(kl_printed_page_parent_class)->finalize(object);
}

static void kl_printed_page_class_init(KlPrintedPageClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_printed_page_finalize;
    KL_STUDY_PAGE_CLASS(class)->update = update;
    KL_STUDY_PAGE_CLASS(class)->follows_logbook = TRUE;
}

static void kl_printed_page_init(KlPrintedPage *self)
{
    self->view = g_object_new(GTK_TYPE_TEXT_VIEW, "editable", FALSE, "accepts-tab", FALSE,
                              "monospace", TRUE, "wrap-mode", GTK_WRAP_WORD_CHAR, NULL);
    gtk_text_buffer_set_enable_undo(gtk_text_view_get_buffer(self->view), FALSE);
    kl_ui_set_accessible_name(GTK_WIDGET(self->view), _("What the Filter Printed"));
    gtk_box_append(GTK_BOX(self), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->view,
                                               "vexpand", TRUE, NULL));
}
