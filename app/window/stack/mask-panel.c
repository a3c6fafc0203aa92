#include "window/stack/mask-panel.h"

#include "window/params/param-row.h"
#include "window/stack/found-note.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlMaskPanel {
    GtkBox parent;
    GtkExpander *expander;
    GtkLabel *title;
    GtkToggleButton *tool;
    KlFoundNote *note;
    GtkBox *rows;

    /* Each is NULL where this mask has no such row. */
    KlParamRow *params[KL_MAX_PARAMS];
    KlParamRow *settings[KL_N_MASK_SETTINGS];
    KlParamRow *brush[KL_N_BRUSH_SETTINGS];
    KlParamRow *opacity;

    const KlModels *models;
    const KlFilter *filter;
    KlToolUse use;
    gboolean is_retired;
};

G_DEFINE_FINAL_TYPE(KlMaskPanel, kl_mask_panel, GTK_TYPE_BOX)

static KlStep current_mask(KlMaskPanel *self)
{
    return *kl_tool_find_subject(self->use, kl_document_recipe(self->models->document));
}

static KlToolUse eyedropper_for(KlMaskPanel *self, int param)
{
    return (KlToolUse){ KL_TOOL_EYEDROPPER, self->use.step, param, TRUE, self->use.mask };
}

/* ---- Editing ---- */

static void on_edited(KlMaskPanel *self, KlParamRow *row)
{
    if (self->is_retired)
        return;

    KlStep mask = current_mask(self);
    KlValue value = kl_param_row_get_value(row);

    for (int i = 0; i < self->filter->n_params; i++) {
        if (row == self->params[i])
            kl_step_give(&mask, i, value);
    }
    for (int i = 0; i < KL_N_MASK_SETTINGS; i++)
        mask.settings[i] = row == self->settings[i] ? value : mask.settings[i];
    mask.opacity = row == self->opacity ? *value.numbers : mask.opacity;
    for (int i = 0; i < KL_N_BRUSH_SETTINGS; i++) {
        if (row == self->brush[i])
            kl_canvas_tool_set_brush(self->models->tool, i, *value.numbers);
    }
    kl_tool_set_subject(self->use, self->models->document, &mask, kl_param_row_get_gesture(row));
}

static void on_pick(KlMaskPanel *self, KlParamRow *row)
{
    for (int i = 0; i < self->filter->n_params; i++) {
        if (row == self->params[i])
            kl_canvas_tool_toggle(self->models->tool, eyedropper_for(self, i));
    }
}

static void on_tool_clicked(KlMaskPanel *self)
{
    kl_canvas_tool_toggle(self->models->tool, self->use);
    if (kl_canvas_tool_is(self->models->tool, self->use))
        kl_mask_panel_set_open(self, TRUE);
}

static void on_remove_clicked(KlMaskPanel *self)
{
    kl_tool_set_subject(self->use, self->models->document, NULL, 0);
}

/* ---- Following the models ---- */

static void show_tool(KlMaskPanel *self)
{
    KlCanvasTool *tool = self->models->tool;

    gtk_toggle_button_set_active(self->tool, kl_canvas_tool_is(tool, self->use));
    for (int i = 0; i < self->filter->n_params; i++) {
        if (self->filter->params[i].type == KL_PARAM_COLOR)
            kl_param_row_set_picking(self->params[i],
                                     kl_canvas_tool_is(tool, eyedropper_for(self, i)));
    }
    for (int i = 0; i < KL_N_BRUSH_SETTINGS && self->brush[i]; i++)
        kl_param_row_set_value(self->brush[i], (KlValue){ { kl_canvas_tool_get_brush(tool, i) } });
}

static void show_values(KlParamRow **rows, const KlValue *values, int count, KlSize input)
{
    for (int i = 0; i < count; i++) {
        if (!rows[i])
            continue;
        kl_param_row_set_input_size(rows[i], input);
        kl_param_row_set_value(rows[i], values[i]);
    }
}

/* A setting that is seldom of use shows only once a recipe has set it. */
static void show_if(KlParamRow *row, gboolean is_wanted)
{
    gtk_widget_set_visible(GTK_WIDGET(row), is_wanted || kl_ui_has_focus_within(GTK_WIDGET(row)));
}

void kl_mask_panel_show(KlMaskPanel *self, guint step, guint place)
{
    KlSize input = kl_document_input_size(self->models->document, step);

    self->use = kl_tool_for_mask(self->filter, step, place);

    KlStep mask = current_mask(self);

    show_values(self->params, mask.values, self->filter->n_params, input);
    show_values(self->settings, mask.settings, KL_N_MASK_SETTINGS, input);
    kl_param_row_set_value(self->opacity, (KlValue){ { mask.opacity } });
    show_if(self->settings[KL_MASK_COMBINE],
            place > 0 || *mask.settings[KL_MASK_COMBINE].numbers != 0);
    for (int i = 0; i < self->filter->n_params; i++) {
        if (self->params[i])
            show_if(self->params[i], !kl_step_hides(&mask, i));
    }
    kl_found_note_show(self->note, &mask);
    show_if(self->opacity, mask.opacity < 1);
    show_tool(self);
}

const KlFilter *kl_mask_panel_get_filter(KlMaskPanel *self)
{
    return self->filter;
}

void kl_mask_panel_set_open(KlMaskPanel *self, gboolean open)
{
    gtk_expander_set_expanded(self->expander, open);
}

void kl_mask_panel_retire(KlMaskPanel *self)
{
    self->is_retired = TRUE;
}

/* ---- Building ---- */

static KlParamRow *add_row(KlMaskPanel *self, KlParamRow *row)
{
    kl_follow(row, "edited", on_edited, self);
    kl_follow(row, "pick", on_pick, self);
    gtk_box_append(self->rows, GTK_WIDGET(row));
    return row;
}

/* What a tool draws has no row. Nor does a feather beside a shape's own, or on a gradient. */
static void add_rows(KlMaskPanel *self)
{
    const KlFilter *filter = self->filter;

    for (int i = 0; i < filter->n_params; i++) {
        KlParamType type = filter->params[i].type;

        if (type != KL_PARAM_STROKES && type != KL_PARAM_CURVE &&
            !(type == KL_PARAM_POINT && self->use.kind))
            self->params[i] = add_row(self, kl_param_row_new_for_filter(filter, i));
    }
    for (int i = 0; i < KL_N_BRUSH_SETTINGS && filter->tool == KL_TOOL_BRUSH; i++)
        self->brush[i] = add_row(self, kl_param_row_new(&kl_brush_settings[i], FALSE));
    for (int k = 0; k < KL_N_MASK_SETTINGS; k++) {
        static const int order[] = { KL_MASK_FEATHER, KL_MASK_SNAP, KL_MASK_INVERT,
                                     KL_MASK_COMBINE };
        gboolean has_own_fade =
            filter->tool == KL_TOOL_GRADIENT ||
            (filter->tool == KL_TOOL_SHAPE && !kl_filter_takes(filter, KL_PARAM_FILE));

        if (order[k] != KL_MASK_FEATHER || !has_own_fade)
            self->settings[order[k]] =
                add_row(self, kl_param_row_new(&kl_mask_settings[order[k]], FALSE));
    }
    self->opacity = add_row(self, kl_param_row_new(&kl_param_opacity, TRUE));
}

static void show_heading(KlMaskPanel *self)
{
    GtkWidget *tool = GTK_WIDGET(self->tool);
    gboolean picks = self->use.kind == KL_TOOL_EYEDROPPER;
    const char *name = picks ? _("Pick from the Image") : _("Edit on the Image");

    kl_ui_label_printf(self->title, "%s", kl_ui_filter_text(self->filter, self->filter->title));
    kl_ui_set_accessible_name(GTK_WIDGET(self->expander), gtk_label_get_text(self->title));
    gtk_button_set_icon_name(GTK_BUTTON(tool),
                             picks ? "color-select-symbolic" : "document-edit-symbolic");
    gtk_widget_set_tooltip_text(tool, name);
    kl_ui_set_accessible_name(tool, name);
    /* A colour's row has an eyedropper of its own. */
    gtk_widget_set_visible(tool, self->use.kind && (!picks || self->use.param == KL_PICK_TONES));
}

KlMaskPanel *kl_mask_panel_new(const KlModels *models, const KlFilter *filter)
{
    KlMaskPanel *self = g_object_new(KL_TYPE_MASK_PANEL, NULL);

    self->models = models;
    self->filter = kl_filter_ref(filter);
    self->use = kl_tool_for_mask(filter, 0, 0);
    show_heading(self);
    add_rows(self);
    kl_follow(models->tool, "changed", show_tool, self);
    return self;
}

static void kl_mask_panel_finalize(GObject *object)
{
    kl_filter_unref(KL_MASK_PANEL(object)->filter);
    G_OBJECT_CLASS(kl_mask_panel_parent_class)->finalize(object);
}

static void kl_mask_panel_class_init(KlMaskPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_mask_panel_finalize;
    g_type_ensure(KL_TYPE_FOUND_NOTE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/mask-panel.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlMaskPanel, expander);
    gtk_widget_class_bind_template_child(widget_class, KlMaskPanel, title);
    gtk_widget_class_bind_template_child(widget_class, KlMaskPanel, tool);
    gtk_widget_class_bind_template_child(widget_class, KlMaskPanel, rows);
    gtk_widget_class_bind_template_child(widget_class, KlMaskPanel, note);
    gtk_widget_class_bind_template_callback(widget_class, on_tool_clicked);
    gtk_widget_class_bind_template_callback(widget_class, on_remove_clicked);
}

static void kl_mask_panel_init(KlMaskPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_ui_label_cut_to_fit(self->title);
}
