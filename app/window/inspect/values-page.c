#include "window/inspect/values-page.h"

#include "window/inspect/tensor-graph.h"
#include "window/inspect/wording.h"

#include <glib/gi18n.h>

#define MOST_NAME_CHARS 14

struct _KlValuesPage {
    KlStudyPage parent;
    GtkSpinButton *x, *y;
    GtkGrid *rows;
    GtkLabel *note;
    gboolean updating; /* so a change of a field is not the user's */
};

G_DEFINE_FINAL_TYPE(KlValuesPage, kl_values_page, KL_TYPE_STUDY_PAGE)

static void on_place_typed(KlValuesPage *self)
{
    if (self->updating)
        return;

    KlStudy *study = kl_study_page_models(KL_STUDY_PAGE(self))->study;
    KlSize size = kl_study_state(study)->size;

    kl_study_set_point(study,
                       (KlPoint){ (gtk_spin_button_get_value(self->x) + 0.5) / size.width,
                                  (gtk_spin_button_get_value(self->y) + 0.5) / size.height });
}

/* Setting a field that is right already would undo what is being typed into it. */
static void show_place(GtkSpinButton *field, double share, int pixels)
{
    GtkAdjustment *range = gtk_spin_button_get_adjustment(field);
    double place = CLAMP(floor(share * pixels), 0, pixels - 1);

    if (gtk_adjustment_get_upper(range) != pixels - 1 || gtk_adjustment_get_value(range) != place)
        gtk_adjustment_configure(range, place, 0, pixels - 1, 1, 10, 0);
}

static void add_value(KlValuesPage *self, int row, const KlTensorFacts *facts, gboolean has_place)
{
    g_autofree char *element = kl_tensor_describe_element(facts);
    g_autofree char *placed = facts->is_flat
                                  ? g_strdup_printf("(%d) = %s", facts->x, element)
                                  : g_strdup_printf("(%d, %d) = %s", facts->x, facts->y, element);

    g_object_set(kl_grid_add_label(self->rows, 1, row, has_place ? placed : element, "monospace"),
                 "hexpand", TRUE, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);
}

/* Returns the next free row. A pixel has no place in a 1-D tensor, unless that is the picture. */
static int add_tensor(KlValuesPage *self, int row, const KlTensorFacts *facts, KlSize size)
{
    const char *shown = kl_preview_plan_tensor(kl_study_page_models(KL_STUDY_PAGE(self))->plan);
    g_autofree char *shape = kl_tensor_describe_shape(facts);
    g_autofree char *range = kl_tensor_describe_range(facts);
    GtkLabel *name = kl_grid_add_label(self->rows, 0, row, facts->name, "name");

    kl_ui_label_cut_to_fit(name);
    g_object_set(name, "max-width-chars", MOST_NAME_CHARS, NULL);
    g_object_set(kl_grid_add_label(self->rows, 2, row, shape, "dim-label"), "xalign", 1.0,
                 "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    if (!facts->is_flat) {
        add_value(self, row, facts, !kl_size_equal(facts->size, size));
        return row + 1;
    }
    gtk_grid_attach(self->rows, kl_tensor_graph_new(facts, range), 1, row++, 1, 1);
    gtk_label_set_wrap(kl_grid_add_label(self->rows, 1, row++, range, "dim-label"), TRUE);
    if (g_strcmp0(shown, facts->name) == 0)
        add_value(self, row++, facts, TRUE);
    return row;
}

static const char *update(KlStudyPage *page, const KlStudyState *state)
{
    KlValuesPage *self = KL_VALUES_PAGE(page);
    const KlLabAnswer *found = &state->findings[KL_FINDING_VALUES];
    const char *hint =
        state->has_point ? "" : _("Click a pixel of the picture to see its value at each stage.");

    self->updating = TRUE;
    show_place(self->x, state->point.x, MAX(state->size.width, 1));
    show_place(self->y, state->point.y, MAX(state->size.height, 1));
    self->updating = FALSE;
    kl_grid_empty(self->rows);
    for (int i = 0, row = 0; found->journal && i < (int)found->journal->tensors->len; i++)
        row = add_tensor(self, row, kl_journal_tensor(found->journal, i), state->size);
    kl_ui_set_css_class(GTK_WIDGET(self->rows), "outdated", state->is_busy);
    gtk_label_set_text(self->note, found->failure ? found->failure : hint);
    return NULL;
}

static void kl_values_page_class_init(KlValuesPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    KL_STUDY_PAGE_CLASS(class)->update = update;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("inspect/values-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlValuesPage, x);
    gtk_widget_class_bind_template_child(widget_class, KlValuesPage, y);
    gtk_widget_class_bind_template_child(widget_class, KlValuesPage, rows);
    gtk_widget_class_bind_template_callback(widget_class, on_place_typed);
}

static void kl_values_page_init(KlValuesPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    self->note = kl_study_page_add_note(KL_STUDY_PAGE(self), "dim-label");
}
