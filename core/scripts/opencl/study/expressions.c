#include "scripts/opencl/study/walk.h"

#include <math.h>
#include <string.h>

#define match(w, text) kl_cl_match(&(w)->next, text)

static const KlClType int_type = { KL_CL_INT, 1 };

static KlOperand walk_unary(KlWalk *w);

static KlVector constant(KlWalk *w, double number)
{
    return kl_vector_of(int_type, kl_number_within(w, number, number));
}

static KlVector read_number(KlWalk *w, const char *text)
{
    gboolean is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    gboolean is_float = !is_hex && strpbrk(text, ".eEfF");
    double number = is_float ? g_ascii_strtod(text, NULL) : (double)g_ascii_strtoull(text, NULL, 0);
    KlVector value = constant(w, number);

    value.type.scalar = is_float ? KL_CL_FLOAT : KL_CL_INT;
    value.lanes[0].is_fractional = number != floor(number);
    value.lanes[0].is_packed = !is_float && number > G_MAXUINT16;
    return kl_vector_of(value.type, value.lanes[0]);
}

/* list = OPENING [ item { "," item } ] CLOSING;  item = "{" list "}" | assignment */
KlVector kl_walk_list(KlWalk *w, KlClType type, gboolean is_array)
{
    const KlClToken *end = kl_cl_skip_brackets(w->next);
    KlVector whole = kl_vector_of(type, constant(w, 0).lanes[0]);
    int count = 0;

    if (!kl_walk_enter(w))
        return whole;
    for (w->next++; w->next < end - 1 && (count == 0 || match(w, ","));) {
        KlVector item =
            kl_cl_token_is(w->next, "{") ? kl_walk_list(w, type, is_array) : kl_walk_assignment(w);

        if (is_array || type.scalar == KL_CL_OTHER)
            whole = count++ ? kl_vector_merge(w, whole, item) : item;
        else if (count == 0 && w->next >= end - 1)
            whole = item;
        for (int i = 0; !is_array && i < kl_vector_lanes(&item); i++, count++)
            whole.lanes[count % KL_LANES] = item.lanes[i];
    }
    w->next = end;
    w->depth--;
    return kl_vector_convert(w, whole, type);
}

/* primary = NUMBER | NAME [ arguments ] | "(" expression ")" */
static KlOperand walk_primary(KlWalk *w)
{
    const KlClToken *token = w->next;

    if (kl_cl_token_is(token, "(")) {
        w->next++;

        /* A place stays one, as in (*p).x = 0. */
        gboolean is_place = kl_cl_token_is(w->next, "*") && kl_cl_token_is(w->next + 2, ")");
        KlOperand inner = is_place ? walk_unary(w) : (KlOperand){ kl_walk_expression(w) };

        if (!match(w, ")"))
            w->next = kl_cl_skip_brackets(token);
        return inner;
    }
    if (!*token->text || strchr(";,)]{}", *token->text))
        return (KlOperand){ kl_vector_unknown(w) };
    w->next++;
    if (g_ascii_isdigit(token->text[*token->text == '.']))
        return (KlOperand){ read_number(w, token->text) };
    if (!kl_cl_token_is_name(token))
        return (KlOperand){ kl_vector_unknown(w) };
    return kl_cl_token_is(w->next, "(") ? (KlOperand){ kl_walk_call(w, token->text) }
                                        : kl_walk_name(w, token);
}

/* For ++ and --. Returns what the place held. */
static KlVector count_on(KlWalk *w, const KlOperand *place, const KlClToken *symbol)
{
    KlVector old = kl_place_load(w, place);

    kl_place_store(w, place, kl_vector_apply(w, symbol->text + 1, old, constant(w, 1)), TRUE);
    return old;
}

/* postfix = primary { "[" expression "]" | ( "." | "->" ) NAME | "++" | "--" } */
static KlOperand walk_postfix(KlWalk *w, KlOperand operand)
{
    for (const KlClToken *token = w->next; *w->steps > 0; token = w->next, --*w->steps) {
        if (match(w, "[")) {
            KlVector pointer = kl_place_load(w, &operand);
            KlVector index = kl_walk_expression(w);

            operand = kl_place_behind(w, kl_vector_apply(w, "+", pointer, index));
            match(w, "]");
        } else if (match(w, ".") || match(w, "->")) {
            if (kl_cl_token_is(token, "->"))
                operand = kl_place_behind(w, kl_place_load(w, &operand));
            if (kl_cl_token_is_name(w->next))
                operand = kl_place_member(w, operand, w->next++->text);
        } else if (match(w, "++") || match(w, "--")) {
            operand = (KlOperand){ count_on(w, &operand, token) };
        } else {
            break;
        }
    }
    return operand;
}

static KlVector load_unary(KlWalk *w)
{
    KlOperand operand = walk_unary(w);

    return kl_place_load(w, &operand);
}

static gboolean starts_cast(const KlWalk *w)
{
    return kl_cl_token_is(w->next, "(") && kl_cl_starts_type(&w->outline->types, w->next + 1);
}

/* type-name = "(" type { "*" } ")" */
static KlClType walk_type_name(KlWalk *w)
{
    const KlClToken *next = w->next + 1;
    KlClType type = kl_cl_parse_type(&w->outline->types, &next);

    kl_cl_parse_name(&w->outline->types, &next, &type);
    w->next = kl_cl_skip_brackets(w->next);
    return type;
}

/* cast = type-name ( list | unary ) */
static KlOperand walk_cast(KlWalk *w)
{
    KlClType type = walk_type_name(w);

    if (kl_cl_token_is(w->next, "{") ||
        (kl_cl_token_is(w->next, "(") && type.lanes > 1 && !type.pointers && !starts_cast(w)))
        return walk_postfix(w, (KlOperand){ kl_walk_list(w, type, FALSE) });
    return (KlOperand){ kl_vector_convert(w, load_unary(w), type) };
}

static KlVector address_of(KlWalk *w, KlOperand place)
{
    KlVector pointer =
        kl_vector_of(place.value.type, place.offset.known ? place.offset : constant(w, 0).lanes[0]);

    pointer.type.pointers++;
    pointer.target = place.store;
    return place.store ? pointer : place.value;
}

/* unary = ( "-" | "+" | "!" | "~" | "*" | "&" | "++" | "--" ) unary | "sizeof" type-name | cast
 *       | postfix */
static KlOperand walk_prefixed(KlWalk *w)
{
    const KlClToken *token = w->next;

    if (match(w, "-") || match(w, "+"))
        return (KlOperand){ kl_vector_apply(w, token->text, constant(w, 0), load_unary(w)) };
    if (match(w, "!"))
        return (KlOperand){ kl_vector_apply(w, "&&", constant(w, 1), load_unary(w)) };
    if (match(w, "~"))
        return (KlOperand){ kl_vector_apply(w, "-", constant(w, -1), load_unary(w)) };
    if (match(w, "*"))
        return kl_place_behind(w, load_unary(w));
    if (match(w, "&"))
        return (KlOperand){ address_of(w, walk_unary(w)) };
    if (match(w, "++") || match(w, "--")) {
        KlOperand place = walk_unary(w);

        count_on(w, &place, token);
        return place;
    }
    if (match(w, "sizeof") && starts_cast(w))
        return (KlOperand){ constant(w, kl_cl_type_bytes(walk_type_name(w))) };
    return starts_cast(w) ? walk_cast(w) : walk_postfix(w, walk_primary(w));
}

static KlOperand walk_unary(KlWalk *w)
{
    if (!kl_walk_enter(w))
        return (KlOperand){ kl_vector_unknown(w) };

    KlOperand operand = walk_prefixed(w);

    w->depth--;
    return operand;
}

/* binary = unary { OPERATOR binary }, with operators that bind tighter than @above */
static KlVector walk_binary(KlWalk *w, KlVector left, int above)
{
    while (*w->steps > 0 && kl_cl_precedence(w->next) > above) {
        const KlClToken *symbol = w->next++;
        KlVector right = walk_binary(w, load_unary(w), kl_cl_precedence(symbol));

        left = kl_vector_apply(w, symbol->text, left, right);
    }
    return left;
}

/* choice = binary [ "?" expression ":" assignment ] */
static KlVector walk_choice(KlWalk *w, KlVector first)
{
    KlVector condition = walk_binary(w, first, 0);

    if (!match(w, "?"))
        return condition;
    kl_note_used(w, &condition.lanes[0]);

    KlVector if_true = kl_walk_expression(w);

    return match(w, ":") ? kl_vector_merge(w, if_true, kl_walk_assignment(w)) : if_true;
}

/* assignment = unary ( "=" | "+=" | ... ) assignment | choice */
KlVector kl_walk_assignment(KlWalk *w)
{
    if (!kl_walk_enter(w))
        return kl_vector_unknown(w);

    KlOperand place = walk_unary(w);
    const char *symbol = w->next->text;
    KlVector value;

    if (g_str_has_suffix(symbol, "=") && strlen(symbol) <= 3 && !kl_cl_precedence(w->next)) {
        g_autofree char *operation = g_strndup(symbol, strlen(symbol) - 1);

        w->next++;
        value = kl_walk_assignment(w);
        if (*operation)
            value = kl_vector_apply(w, operation, kl_place_load(w, &place), value);
        kl_place_store(w, &place, value, *operation != '\0');
    } else {
        value = walk_choice(w, kl_place_load(w, &place));
    }
    w->depth--;
    return value;
}

/* expression = assignment { "," assignment } */
KlVector kl_walk_expression(KlWalk *w)
{
    KlVector value = kl_walk_assignment(w);

    while (*w->steps > 0 && match(w, ","))
        value = kl_walk_assignment(w);
    return value;
}
