/* A program grows from templates, in which these stand for something random:
 *
 *   ~T  an expression of the type that is wanted    ~i  an i32    ~s  a scalar of the wanted kind
 *   ~X  one of any kind and the wanted width        ~t  the wanted kind's cast
 *   ~1 to ~3  names that are new in this template   ~r  a short range
 *   ~+1i, ~+2T  from here to the template's end, that name is a variable of that type */
#include "mfg-generate.h"

typedef enum {
    I32,
    U32,
    U8,
    U16,
    F32
} Kind;

static const char *const kind_names[] = { "i32", "u32", "u8", "u16", "f32" };

typedef struct {
    Kind kind;
    int width;
} Type;

/* A variable, a function, a tensor or a sampler. */
typedef struct {
    int number;
    Type type;
    const char *arguments; /* a template */
} Name;

typedef struct {
    GString *text;
    GArray *names;
    int n_numbers, depth;
    gboolean with_floats, in_tensor;
} Generator;

static const char *const any_forms[] = {
    "(~T + ~T)",
    "(~T - ~T)",
    "(~T * ~T)",
    "(~s * ~T)",
    "(-~T)",
    "~t(~X)",
    "~t(~X)",
    "~t(~T <= ~s)",
    "~t(~T >= ~T || !~X)",
    "~t(~T == ~T && ~X)",
    "abs(~T)",
    "min(~T, ~T)",
    "max(~T |> abs(...) - ~T, ~T)",
    "clamp(~T, ~s, ~T)",
    "ifel(~i & 1, ~T, ~T)",
    "ifel(~T < ~T, ~T, ~T)",
    "(ifel(~i > ~i, ~T, ...)\nelif(~i & 2, ~T, ...)\nelse(~T))",
    "rsum(~r) |~1| {~+1i\nlet ~2 = ~T~+2T\n(~2 + ~T) }",
    "rsum(~r, ~r) |~1, ~2| {~+1i~+2i ~T }",
    "reduce(init=~T, ~r) |~1, ~2| {~+1i~+2T ~T - ~2 }",
    "~T * ~t(reduce(init=[~i, ~i], ~r) |~1, ~2| {~+1i [~2.y + ~i, ~2.x] }.x)",
};

static const char *const integer_forms[] = {
    "(~T / ~T)",  "(~T % ~T)",  "(~T & ~T)",   "(~T | ~T)",
    "(~T << ~T)", "(~T >> ~s)", "xor(~T, ~T)", "(~T ^ (~T & ~t(7)))",
};

/* Only those that OpenCL defines to the bit. */
static const char *const float_forms[] = {
    "floor(~T)",    "ceil(~T)", "round(~T)",    "trunc(~T)",       "fract(~T)",
    "saturate(~T)", "sign(~T)", "step(~s, ~T)", "mix(~T, ~T, ~s)", "(rand() * ~T)",
};

static const char *const local_tensor_forms[] = {
    "rsum(~r) |_| {\n@bounds(4) def ~1 |~2| { ~t(~2) + ~T }\nmut! ~1(~i) += ~T\n"
    "mut! trans<~1>.cumsum!(dim=0)\n~1(~i & 3) }",
    "rsum(0..<1) |_| {\n@bounds(3, 2) def ~1 |~2, _| { ~t(~2) * ~T }\n"
    "~1.for_each |~2, _, ~3| { mut! ~1(~2 + 1, ~i & 1) += ~3 }\n~1.sum |_, _, ~3| { ~3 } }",
    "rsum(0..<1) |_| {\n@bounds(5) def ~1 |~2| { ~i % (~2 + 2) }\nmut! trans<~1>.sort!(dim=0)\n"
    "~t(reduce<~1>.find_first_index(dim=0) |_, ~3| { ~3 > 0 } + ~1(1)) * ~T }",
    "rsum(0..<1) |_| {\n@bounds(2, 3) def ~1 |~2, ~3| { ~t(~2 - ~3) * ~s }\n"
    "mut! trans<~1>.accumulate!(dim=1) |_, _, ~2, ~3| { ~2 - ~3 * ~s }\n"
    "def ~2 by reduce<~1>.accumulate(dim=0, init=~s) |_, _, ~3, acc| { acc + acc + ~3 }\n"
    "~2(~i % 4) + ~T }",
};

static int below(int end)
{
    return g_test_rand_int_range(0, end);
}

#define PICK(array) (array)[below(G_N_ELEMENTS(array))]

static Type random_type(const Generator *g)
{
    return (Type){ g->with_floats && below(2) ? F32 : below(F32), below(2) ? 1 : 2 + below(3) };
}

static void expand(Generator *g, const char *form, Type type);

static void declare(Generator *g, int number, Type type, const char *arguments)
{
    g_array_append_vals(g->names, &(Name){ number, type, arguments }, 1);
}

static void write_literal(Generator *g, Kind kind)
{
    static const guint32 edges[] = { 0, 1, 31, 32, 255, 256, 65535, 0x7fffffff, 0x80000000, ~0U };

    if (kind == F32)
        g_string_append_printf(g->text, "%d.%02d", below(5), below(100));
    else
        g_string_append_printf(g->text, "%s(%u)", kind_names[kind],
                               below(3) ? (guint32)below(12) : PICK(edges));
}

/* A name, mostly a recent one, cast and swizzled to fit; or literals. */
static void write_leaf(Generator *g, Type type)
{
    if (below(5) == 0) {
        for (int i = 0; i < type.width; i++) {
            g_string_append(g->text, i ? ", " : type.width > 1 ? "[" : "");
            write_literal(g, type.kind);
        }
        g_string_append(g->text, type.width > 1 ? "]" : "");
        return;
    }

    Name name = g_array_index(g->names, Name, g->names->len - 1 - below(1 + below(g->names->len)));

    if (name.arguments && g->depth < -1)
        name = g_array_index(g->names, Name, 0);
    if (name.type.width == 1 && type.width > 1)
        g_string_append_printf(g->text, "vec%d", type.width);
    g_string_append_printf(g->text, "(%s(v%d",
                           name.type.kind == type.kind ? "" : kind_names[type.kind], name.number);
    if (name.arguments)
        expand(g, name.arguments, name.type);
    for (int i = 0; name.type.width > 1 && i < type.width; i++)
        g_string_append_printf(g->text, "%s%c", i ? "" : ".", "xyzw"[below(name.type.width)]);
    g_string_append(g->text, "))");
}

static void write_expression(Generator *g, Type type)
{
    int choice = below(12);

    g->depth--;
    g_string_append_c(g->text, '(');
    if (g->depth < 0 || choice == 0)
        write_leaf(g, type);
    else if (choice == 1 && g->in_tensor)
        expand(g, PICK(local_tensor_forms), type);
    else if (choice < 5)
        expand(g, type.kind == F32 ? PICK(float_forms) : PICK(integer_forms), type);
    else
        expand(g, PICK(any_forms), type);
    g_string_append_c(g->text, ')');
    g->depth++;
}

static void expand(Generator *g, const char *form, Type type)
{
    static const Type integer = { I32, 1 };
    guint n_names = g->names->len;
    int numbers = g->n_numbers;

    g->n_numbers += 3;
    for (const char *c = form; *c; c++) {
        if (*c != '~') {
            g_string_append_c(g->text, *c);
        } else if (g_ascii_isdigit(*++c)) {
            g_string_append_printf(g->text, "v%d", numbers + *c - '0');
        } else if (*c == '+') {
            declare(g, numbers + c[1] - '0', c[2] == 'i' ? integer : type, NULL);
            c += 2;
        } else if (*c == 't') {
            g_string_append(g->text, kind_names[type.kind]);
        } else if (*c == 'r') {
            expand(g, below(2) ? "-1..<2" : "0..<~i & 3", type);
        } else {
            write_expression(g, *c == 'i'   ? integer
                                : *c == 's' ? (Type){ type.kind, 1 }
                                : *c == 'X' ? (Type){ random_type(g).kind, type.width }
                                            : type);
        }
    }
    g_array_set_size(g->names, n_names);
}

/* Writes a top-level item that defines ~1. */
static void define(Generator *g, const char *form, Type type, const char *arguments)
{
    int number = g->n_numbers + 1;

    g->in_tensor = form[0] == '@';
    expand(g, form, type);
    g_string_append_c(g->text, '\n');
    declare(g, number, type, arguments);
}

static void define_intermediate(Generator *g)
{
    static const char *const coords[] = { "Pixel", "NormalizedNearest", "NormalizedLinear" };
    static const char *const addresses[] = { "", ", address=.ClampToEdge",
                                             ", address=.ClampToBorderValue, border_value=~T" };
    Type type = random_type(g);
    int number = g->n_numbers + 1;

    define(g, "@bounds(3 + (~i & 7), 5) def ~1 |~2, ~3| {~+2i~+3i ~T }", type, "(~i % 9, ~i & 3)");

    int coord = g->with_floats ? below(G_N_ELEMENTS(coords)) : 0;
    g_autofree char *sampler = g_strdup_printf("let ~1 = sampler<v%d>(coord=.%s%s)", number,
                                               coords[coord], PICK(addresses));

    define(g, sampler, type, coord ? "(~i % 9 * 0.15, ~i % 7 * 0.2)" : "(~i % 9, ~i % 7)");
}

char *test_mfg_generate(gboolean with_floats)
{
    Generator g = { g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(Name)), .depth = 2,
                    .with_floats = with_floats };

    define(&g, "@param_i32 ~1(SLIDER, init=77)", (Type){ I32, 1 }, NULL);
    define(&g, "let ~1 = sampler<input_u8>()", (Type){ U8, 4 }, "(~i & 7, ~i & 7)");
    define(&g, "fn ~1 |~2: i32, ~3: ~t| {~+2i~+3T ~T }", (Type){ random_type(&g).kind, 1 },
           "(~i, ~T)");
    define_intermediate(&g);
    define(&g, "let ~1 = ~T", random_type(&g), NULL);

    /* Every variable is mixed into the pixel, so that no value goes unseen. */
    g_string_append(g.text, "def result_u8 |x, y| {\nlet hash0 = 0\n");
    g.in_tensor = TRUE;
    for (int i = 0; i < 3; i++) {
        static const char *const seeds[] = { "let ~1 = x - 3", "let ~1 = y",
                                             "let ~1 = input_u8(x, y)" };

        define(&g, seeds[i], i < 2 ? (Type){ I32, 1 } : (Type){ U8, 4 }, NULL);
    }
    for (int i = 0; i < 6; i++) {
        Type type = random_type(&g);
        int number = g.n_numbers + 1;

        g.depth = 2 + i % 2;
        g.in_tensor = TRUE;
        expand(&g, "let ~1 = ~T\n", type);
        declare(&g, number, type, NULL);
        g_string_append_printf(g.text, "let hash%d = hash%d", i + 1, i);
        for (int c = 0; c < type.width; c++)
            g_string_append_printf(g.text, " * 31 + i32(v%d%.*s%s) * %d", number,
                                   type.width > 1 ? 2 : 0, &".x.y.z.w"[2 * c],
                                   type.kind == F32 ? " * 65536.0" : "", 2 * c + 1);
        g_string_append_c(g.text, '\n');
    }
    g_string_append(g.text, "u8(hash6 >> [0, 8, 16, 24])\n}\n");
    g_array_unref(g.names);
    return g_string_free(g.text, FALSE);
}
