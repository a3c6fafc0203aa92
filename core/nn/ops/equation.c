#include "nn/ops/equation.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

gboolean kl_term_append(KlTerm *self, char label)
{
    gboolean has_ellipsis = kl_term_has(self, KL_ELLIPSIS);
    int length = (int)strlen(self->labels);

    if (label == KL_ELLIPSIS ? has_ellipsis : length - has_ellipsis == KL_MAX_RANK)
        return FALSE;
    self->labels[length] = label;
    return TRUE;
}

static gboolean fail_text(const char *text, GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, _("“%s” is not a valid equation"), text);
}

static gboolean fail_rank(GError **error)
{
    return kl_fail(error, KL_ERROR_TOO_LARGE, _("A tensor has more than %d axes"), KL_MAX_RANK);
}

static gboolean match(const char **at, const char *token)
{
    *at += strspn(*at, " ");
    if (strncmp(*at, token, strlen(token)) != 0)
        return FALSE;
    *at += strlen(token);
    return TRUE;
}

/* term = { letter } [ "..." ] { letter } */
static gboolean parse_term(KlTerm *term, const char **at, GError **error)
{
    for (;;) {
        if (!kl_term_has(term, KL_ELLIPSIS) && match(at, "..."))
            kl_term_append(term, KL_ELLIPSIS);
        *at += strspn(*at, " ");
        if (!g_ascii_isalpha(**at))
            return TRUE;
        if (!kl_term_append(term, *(*at)++))
            return fail_rank(error);
    }
}

static int count_label(const KlTerm *terms, int n_terms, char label)
{
    int count = 0;

    for (int i = 0; i < n_terms; i++) {
        for (const char *own = terms[i].labels; *own; own++)
            count += *own == label;
    }
    return count;
}

/* The ellipsis, and then the letters that come only once, in the order of ASCII. */
static gboolean imply_output(KlEquation *self, GError **error)
{
    kl_term_append(&self->output, KL_ELLIPSIS);
    for (int letter = 'A'; letter <= 'z'; letter++) {
        if (count_label(self->inputs, self->n_inputs, (char)letter) == 1 &&
            !kl_term_append(&self->output, (char)letter))
            return fail_rank(error);
    }
    return TRUE;
}

static gboolean output_is_sound(const KlEquation *self)
{
    for (const char *label = self->output.labels; *label; label++) {
        if (*label != KL_ELLIPSIS && (count_label(&self->output, 1, *label) > 1 ||
                                      count_label(self->inputs, self->n_inputs, *label) == 0))
            return FALSE;
    }
    return TRUE;
}

/* equation = term { "," term } [ "->" term ] */
gboolean kl_equation_parse(KlEquation *self, const char *text, GError **error)
{
    const char *at = text;

    *self = (KlEquation){ 0 };
    do {
        if (self->n_inputs == KL_MAX_EQUATION_TERMS || strlen(text) > KL_MAX_EQUATION_BYTES)
            return kl_fail(error, KL_ERROR_TOO_LARGE,
                           _("An equation can have at most %d inputs and %d bytes"),
                           KL_MAX_EQUATION_TERMS, KL_MAX_EQUATION_BYTES);
        if (!parse_term(&self->inputs[self->n_inputs++], &at, error))
            return FALSE;
    } while (match(&at, ","));
    if (!(match(&at, "->") ? parse_term(&self->output, &at, error) : imply_output(self, error)))
        return FALSE;
    return (!*at && output_is_sound(self)) || fail_text(text, error);
}
