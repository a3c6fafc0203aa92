#include "window/digits/digits-page.h"

#include "window/breakpoint.h"
#include "window/digits/number-view.h"
#include "window/digits/pixel-grid.h"
#include "window/digits/score-bars.h"
#include "window/ui.h"

#include <glib/gi18n.h>

/* In GTK's pixels. The input makes room when the maps are shown. */
enum {
    SEEN_SIDE = 10 * KL_DIGIT_SIDE,
    SMALL_SEEN_SIDE = 4 * KL_DIGIT_SIDE,
    MAP_SIDE = 34,
    MAP_COLUMNS = 8
};

struct _KlDigitsPage {
    GtkBox parent;
    AdwToastOverlay *toasts;
    KlDigitCanvas *canvas;
    KlNumberView *number;
    KlScoreBars *scores;
    GtkWidget *copy, *legend;
    GtkLabel *against, *in_favour, *verdict;
    GtkLabel *problem;
    AdwActionRow *model_row;
    GtkWidget *use_bundled;
    AdwComboRow *range_row;
    GtkSwitch *show_heat, *show_maps;
    GtkWidget *nothing_seen;
    KlPixelGrid *seen;
    GtkBox *layers;
    KlStatusPanel *status;
    GtkLabel *captions[KL_MAX_SHOWN_LAYERS];
    KlPixelGrid *grids[KL_MAX_SHOWN_LAYERS];

    KlBackendChoice *backend;
    KlRecognizer *recognizer;
    KlFindings *findings;
    char *model_name, *next_model_name; /* NULL for the bundled one */
    char *picture_name;
};

G_DEFINE_FINAL_TYPE(KlDigitsPage, kl_digits_page, GTK_TYPE_BOX)

KlDigitCanvas *kl_digits_page_get_canvas(KlDigitsPage *self)
{
    return self->canvas;
}

KlStatusPanel *kl_digits_page_get_status(KlDigitsPage *self)
{
    return self->status;
}

gboolean kl_digits_page_is_shown(KlDigitsPage *self)
{
    GtkWidget *page = GTK_WIDGET(self);

    return adw_view_stack_get_visible_child(ADW_VIEW_STACK(gtk_widget_get_parent(page))) == page;
}

void kl_digits_page_add_toast(KlDigitsPage *self, AdwToast *toast)
{
    kl_ui_toast_add(self->toasts, toast);
}

static KlComparisonView *comparison_of(KlDigitsPage *self)
{
    return kl_status_panel_get_comparison(self->status);
}

static void request_scores(KlDigitsPage *self)
{
    if (!self->recognizer || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    kl_comparison_view_give_way(comparison_of(self));
    kl_recognizer_request(self->recognizer,
                          &(KlRecognitionRequest){
                              .strokes = kl_digit_canvas_get_strokes(self->canvas),
                              .picture = kl_digit_canvas_get_picture(self->canvas),
                              .place = kl_findings_get_wanted_place(self->findings),
                              .with_maps = gtk_switch_get_active(self->show_maps),
                              .with_heat = gtk_switch_get_active(self->show_heat),
                          });
}

static void on_heat_switched(KlDigitsPage *self)
{
    kl_findings_set_heat(self->findings, NULL);
    request_scores(self);
}

static void on_copy(KlDigitsPage *self)
{
    g_autofree char *text = kl_number_text(kl_findings_get_number(self->findings));

    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self)), text);
    kl_digits_page_add_toast(self, kl_ui_toast_new(_("Number copied"), ""));
}

static void show_findings(KlDigitsPage *self)
{
    const KlDigitPlace *place = kl_findings_get_place(self->findings);
    const KlDigitLevels *seen = kl_findings_get_seen(self->findings);
    g_autofree char *text = kl_number_text(kl_findings_get_number(self->findings));
    int digit = kl_findings_get_digit(self->findings);

    gtk_widget_set_sensitive(self->copy, text != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->verdict),
                           place && place->prediction.digit == KL_NO_DIGIT);
    gtk_widget_set_visible(self->legend, place && gtk_switch_get_active(self->show_heat));
    gtk_widget_set_visible(self->nothing_seen, !place);
    gtk_widget_set_visible(GTK_WIDGET(self->seen), place != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->layers), place != NULL);
    if (!place)
        return;
    kl_ui_label_printf(self->against, _("Against %d"), digit);
    kl_ui_label_printf(self->in_favour, _("For %d"), digit);
    kl_pixel_grid_show(self->seen,
                       &(KlLayerMaps){ 1, { KL_DIGIT_SIDE, KL_DIGIT_SIDE }, seen->values },
                       gtk_switch_get_active(self->show_maps) ? SMALL_SEEN_SIDE : SEEN_SIDE, 1);
    kl_pixel_grid_set_heat(self->seen, kl_findings_get_heat(self->findings));
}

static void show_layers(KlDigitsPage *self, const KlRecognition *recognition)
{
    gboolean wanted = gtk_switch_get_active(self->show_maps);

    for (int i = 0; i < KL_MAX_SHOWN_LAYERS; i++) {
        const KlLayerMaps *layer = &recognition->layers[i];
        gboolean present = i < recognition->n_layers;

        gtk_widget_set_visible(GTK_WIDGET(self->captions[i]), present || (wanted && i == 0));
        gtk_widget_set_visible(GTK_WIDGET(self->grids[i]), present);
        if (!present) {
            kl_ui_label_printf(self->captions[i], "%s", _("This model has no convolutions"));
            continue;
        }
        kl_ui_label_printf(self->captions[i], _("Convolution %d: maps of %d × %d"), i + 1,
                           layer->size.width, layer->size.height);
        kl_pixel_grid_show(self->grids[i], layer, MAP_SIDE, MAP_COLUMNS);
    }
}

static void on_recognized(const KlRecognition *recognition, void *data)
{
    KlDigitsPage *self = data;

    gtk_widget_set_visible(GTK_WIDGET(self->problem), FALSE);
    kl_findings_set(self->findings, recognition);
    if (kl_cost_total_ms(&recognition->cost) > 0)
        kl_status_panel_show_cost(self->status, &recognition->device, &recognition->cost);
    show_layers(self, recognition);
}

static void on_explained(const KlHeat *heat, void *data)
{
    kl_findings_set_heat(KL_DIGITS_PAGE(data)->findings, heat);
}

static void on_failed(const GError *error, void *data)
{
    KlDigitsPage *self = data;

    gtk_label_set_text(self->problem, error->message);
    gtk_widget_set_visible(GTK_WIDGET(self->problem), TRUE);
    kl_findings_set(self->findings, NULL);
    kl_status_panel_show_state(self->status, _("Failed"));
}

static void report(KlDigitsPage *self, const char *name, const GError *error)
{
    kl_ui_show_open_error(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))), name, error);
}

static void show_model(KlDigitsPage *self)
{
    const KlModelSource *model = kl_recognizer_model(self->recognizer);
    g_autofree char *markup =
        g_markup_escape_text(self->model_name ? self->model_name : _("Bundled"), -1);

    adw_action_row_set_subtitle(self->model_row, markup);
    adw_combo_row_set_selected(self->range_row, model->range);
    /* Ours takes one range only. */
    gtk_widget_set_visible(GTK_WIDGET(self->range_row), model->file != NULL);
    gtk_widget_set_visible(self->use_bundled, model->file != NULL);
    kl_comparison_view_set_model(comparison_of(self), model);
}

static void on_model_loaded(const GError *error, void *data)
{
    KlDigitsPage *self = data;

    if (error) {
        report(self, self->next_model_name ? self->next_model_name : _("Bundled"), error);
    } else {
        g_free(self->model_name);
        self->model_name = g_strdup(self->next_model_name);
        kl_findings_set_heat(self->findings, NULL);
    }
    show_model(self);
}

static void load_model(KlDigitsPage *self, const KlModelSource *model, const char *name)
{
    g_free(self->next_model_name);
    self->next_model_name = g_strdup(name);
    kl_recognizer_set_model(self->recognizer, model);
}

void kl_digits_page_open_model(KlDigitsPage *self, KlSharedMemory *file, const char *folder,
                               const char *name)
{
    load_model(self, &(KlModelSource){ file, (char *)folder, KL_RANGE_UNIT }, name);
}

static void on_use_bundled(KlDigitsPage *self)
{
    load_model(self, &(KlModelSource){ 0 }, NULL);
}

static void on_range_selected(KlDigitsPage *self)
{
    if (!self->recognizer)
        return;

    KlModelSource model = *kl_recognizer_model(self->recognizer);

    if (model.range == adw_combo_row_get_selected(self->range_row))
        return;
    model.range = adw_combo_row_get_selected(self->range_row);
    load_model(self, &model, self->model_name);
}

void kl_digits_page_open_picture(KlDigitsPage *self, KlSharedMemory *file, const char *name)
{
    g_free(self->picture_name);
    self->picture_name = g_strdup(name);
    kl_digit_canvas_set_picture(self->canvas, file);
}

static void on_picture_opened(KlSharedMemory *picture, KlSize size, GBytes *pixels,
                              const GError *error, void *data)
{
    KlDigitsPage *self = data;
    g_autoptr(GdkTexture) texture = pixels ? kl_ui_texture_new(size, pixels) : NULL;

    if (error)
        report(self, self->picture_name, error);
    kl_digit_canvas_resolve_picture(self->canvas, picture, texture);
}

static void on_notice(const char *text, void *data)
{
    kl_digits_page_add_toast(data, kl_ui_toast_new(text, ""));
}

static void on_fell_back(const char *notice, void *data)
{
    kl_backend_choice_fall_back(KL_DIGITS_PAGE(data)->backend, KL_WORK_DIGITS, notice);
    on_notice(notice, data);
}

static void on_gpu_missing(void *data)
{
    kl_status_panel_show_gpu_missing(KL_DIGITS_PAGE(data)->status);
}

static void on_backend_changed(KlDigitsPage *self)
{
    kl_recognizer_set_backend(self->recognizer, kl_backend_choice_get(self->backend));
}

static void on_fallback_changed(KlDigitsPage *self)
{
    if (kl_backend_choice_get_fallback(self->backend, KL_WORK_DIGITS) &&
        kl_recognizer_backend(self->recognizer).kind != KL_BACKEND_CPU)
        kl_recognizer_set_backend(self->recognizer, (KlBackend){ KL_BACKEND_CPU });
}

void kl_digits_page_bind(KlDigitsPage *self, KlBackendChoice *backend)
{
    self->backend = backend;
    kl_status_panel_bind_digits(self->status, backend);
    kl_follow(backend, "notify::backend", on_backend_changed, self);
    kl_follow(backend, "notify::digits-fallback", on_fallback_changed, self);
    on_backend_changed(self);
}

static void on_form_changed(KlDigitsPage *self, GParamSpec *spec, KlBreakpoint *breakpoint)
{
    kl_ui_set_css_class(GTK_WIDGET(breakpoint), "cramped", kl_breakpoint_is_narrow(breakpoint));
}

static void kl_digits_page_dispose(GObject *object)
{
    KlDigitsPage *self = KL_DIGITS_PAGE(object);

    g_clear_pointer(&self->recognizer, kl_recognizer_free);
    g_clear_pointer(&self->model_name, g_free);
    g_clear_pointer(&self->next_model_name, g_free);
    g_clear_pointer(&self->picture_name, g_free);
    G_OBJECT_CLASS(kl_digits_page_parent_class)->dispose(object);
}

static void kl_digits_page_finalize(GObject *object)
{
    g_object_unref(KL_DIGITS_PAGE(object)->findings);
    G_OBJECT_CLASS(kl_digits_page_parent_class)->finalize(object);
}

static void kl_digits_page_class_init(KlDigitsPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_digits_page_dispose;
    G_OBJECT_CLASS(class)->finalize = kl_digits_page_finalize;
    g_type_ensure(KL_TYPE_BREAKPOINT);
    g_type_ensure(KL_TYPE_DIGIT_CANVAS);
    g_type_ensure(KL_TYPE_NUMBER_VIEW);
    g_type_ensure(KL_TYPE_PIXEL_GRID);
    g_type_ensure(KL_TYPE_SCORE_BARS);
    g_type_ensure(KL_TYPE_STATUS_PANEL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("digits/digits-page.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, toasts);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, canvas);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, scores);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, number);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, copy);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, legend);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, against);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, in_favour);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, verdict);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, show_heat);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, nothing_seen);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, problem);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, model_row);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, use_bundled);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, range_row);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, show_maps);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, seen);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, layers);
    gtk_widget_class_bind_template_child(widget_class, KlDigitsPage, status);
    gtk_widget_class_bind_template_callback(widget_class, kl_breakpoint_turn);
    gtk_widget_class_bind_template_callback(widget_class, on_copy);
    gtk_widget_class_bind_template_callback(widget_class, on_form_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_heat_switched);
    gtk_widget_class_bind_template_callback(widget_class, on_range_selected);
    gtk_widget_class_bind_template_callback(widget_class, on_use_bundled);
    gtk_widget_class_bind_template_callback(widget_class, request_scores);
}

static void kl_digits_page_init(KlDigitsPage *self)
{
    static const KlRecognizerCallbacks callbacks = { on_recognized,   on_failed,
                                                     on_model_loaded, on_picture_opened,
                                                     on_notice,       on_gpu_missing,
                                                     on_fell_back,    on_explained };

    self->findings = g_object_new(KL_TYPE_FINDINGS, NULL);
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_digit_canvas_bind(self->canvas, self->findings);
    kl_number_view_bind(self->number, self->findings);
    kl_score_bars_bind(self->scores, self->findings);
    kl_follow(self->findings, "changed", show_findings, self);
    kl_follow(self->findings, "place-wanted", request_scores, self);
    show_findings(self);
    for (int i = 0; i < KL_MAX_SHOWN_LAYERS; i++) {
        self->captions[i] = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0f, "visible", FALSE, NULL);
        self->grids[i] = g_object_new(KL_TYPE_PIXEL_GRID, "visible", FALSE, NULL);
        gtk_widget_add_css_class(GTK_WIDGET(self->captions[i]), "dim-label");
        kl_ui_set_accessible_name(GTK_WIDGET(self->grids[i]), _("Feature maps"));
        gtk_box_append(self->layers, GTK_WIDGET(self->captions[i]));
        gtk_box_append(self->layers, GTK_WIDGET(self->grids[i]));
    }
    self->recognizer = kl_recognizer_new((KlBackend){ KL_BACKEND_AUTO }, &callbacks, self);
    show_model(self);
}
