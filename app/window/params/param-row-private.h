/* What the parts of a parameter's row share. param-row.c has the label and chooses the controls:
 * param-numbers.c has those that are dragged and typed in, param-choices.c switches and lists, and
 * the other types a file each. All build on param-controls.c. */
#pragma once

#include "window/params/number-field.h"
#include "window/params/param-row.h"

/* The controls for one type of parameter. */
typedef struct {
    void (*build)(KlParamRow *self);
    void (*show)(KlParamRow *self); /* makes them show self->value */
    gboolean draggable;
} KlControls;

extern const KlControls kl_controls_number, kl_controls_seed, kl_controls_angle, kl_controls_point,
    kl_controls_switch, kl_controls_buttons, kl_controls_list, kl_controls_color,
    kl_controls_length, kl_controls_ratio, kl_controls_file, kl_controls_number_list;

struct _KlParamRow {
    GtkBox parent;
    GtkBox *line; /* the label's, where controls are added */
    GtkLabel *label, *unit;
    GtkWidget *control;       /* the one that is not a number field, or NULL */
    GtkWidget *button;        /* a further one beside it, or NULL */
    KlNumberField *fields[2]; /* for the first values, or for pixels and percent; or NULL */

    const KlFilter *filter; /* that owns the parameter, or NULL */
    const KlParam *param;
    const KlControls *controls;
    gboolean as_percent;
    KlValue value;
    KlSize input_size;
    gboolean showing; /* the controls are being set, not used */
    guint gesture;
    gboolean key_down;
};

/* A control has been changed to @value. */
void kl_param_row_edit(KlParamRow *self, KlValue value);

/* Makes @control self->control, names it after the parameter, and adds it to @box. */
void kl_param_row_add_control(KlParamRow *self, GtkBox *box, GtkWidget *control);

/* Makes @button self->button, a flat one with that @name, adds it to the label's line, and has it
 * call @on_clicked with the row. */
void kl_param_row_add_button(KlParamRow *self, GtkWidget *button, const char *name,
                             void (*on_clicked)(KlParamRow *self));

/* Whether the choices of @param fit on a line as buttons. */
gboolean kl_param_fits_buttons(const KlFilter *filter, const KlParam *param);

gboolean kl_param_is_seed(const KlParam *param);
