/* What a formula comes to, and how it is written. */
#include "scripts/opencl/study/formula.h"

#include <math.h>

static double value_of_symbol(const KlSymbol *symbol, const KlFormulaInputs *inputs)
{
    double a = symbol->b ? kl_formula_value(symbol->a, inputs) : 0;
    double b = symbol->b ? kl_formula_value(symbol->b, inputs) : 0;

    switch (symbol->kind) {
    case KL_SYMBOL_WIDTH:
        return inputs->size.width;
    case KL_SYMBOL_HEIGHT:
        return inputs->size.height;
    case KL_SYMBOL_PARAM:
        return inputs->params[symbol->index][symbol->lane];
    case KL_SYMBOL_QUOTIENT:
        return b == 0 ? 0 : trunc(a / b);
    case KL_SYMBOL_REMAINDER:
        return b == 0 ? 0 : fmod(a, b);
    case KL_SYMBOL_MIN:
        return fmin(a, b);
    case KL_SYMBOL_MAX:
        return fmax(a, b);
    case KL_SYMBOL_EITHER:
        return a != 0 ? a : b;
    default:
        return 0;
    }
}

double kl_formula_value(const KlFormula *self, const KlFormulaInputs *inputs)
{
    double sum = 0;

    if (!self)
        return 0;
    KL_FOR_TERMS (term, self) {
        double product = term->factor;

        KL_FOR_SYMBOLS (symbol, term)
            product *= value_of_symbol(symbol, inputs);
        sum += product;
    }
    return sum;
}

static void print_operand(const KlFormula *self, const KlParam *params, GString *text)
{
    gboolean is_simple = kl_formula_is_number(self) ||
                         (self->n_terms == 1 && self->weight == 1 && self->terms->factor == 1);

    g_string_append(text, is_simple ? "" : "(");
    kl_formula_print(self, params, text);
    g_string_append(text, is_simple ? "" : ")");
}

static void print_param(const KlSymbol *symbol, const KlParam *param, GString *text)
{
    g_string_append(text, param->id);
    if (param->type == KL_PARAM_FILE)
        g_string_append(text, symbol->lane ? ".height" : ".width");
    else if (kl_param_count_values(param) > 1 || param->type == KL_PARAM_LIST)
        g_string_append_printf(text, ".%c", "xyzw"[symbol->lane]);
}

static void print_symbol(const KlSymbol *symbol, gboolean is_alone, const KlParam *params,
                         GString *text)
{
    static const char *const functions[] = { "min(", "max(", "either(" };

    if (symbol->kind >= KL_SYMBOL_MIN) {
        g_string_append(text, functions[symbol->kind - KL_SYMBOL_MIN]);
        kl_formula_print(symbol->a, params, text);
        g_string_append(text, ", ");
        kl_formula_print(symbol->b, params, text);
        g_string_append(text, ")");
    } else if (symbol->b) {
        g_string_append(text, is_alone ? "" : "(");
        print_operand(symbol->a, params, text);
        g_string_append(text, symbol->kind == KL_SYMBOL_QUOTIENT ? " / " : " % ");
        print_operand(symbol->b, params, text);
        g_string_append(text, is_alone ? "" : ")");
    } else if (symbol->kind == KL_SYMBOL_PARAM) {
        print_param(symbol, &params[symbol->index], text);
    } else {
        g_string_append(text, symbol->kind == KL_SYMBOL_WIDTH ? "width" : "height");
    }
}

void kl_formula_print(const KlFormula *self, const KlParam *params, GString *text)
{
    if (self->n_terms == 0)
        g_string_append(text, "0");
    KL_FOR_TERMS (term, self) {
        gboolean has_factor = fabs(term->factor) != 1 || !term->symbols[0];
        char digits[G_ASCII_DTOSTR_BUF_SIZE];

        if (term > self->terms)
            g_string_append(text, term->factor < 0 ? " - " : " + ");
        else if (term->factor < 0)
            g_string_append(text, "-");
        if (has_factor)
            g_string_append(text,
                            g_ascii_formatd(digits, sizeof digits, "%.12g", fabs(term->factor)));
        for (int i = 0; term->symbols[i]; i++) {
            g_string_append(text, i > 0 || has_factor ? " * " : "");
            print_symbol(term->symbols[i], !has_factor && !term->symbols[1], params, text);
        }
    }
}
