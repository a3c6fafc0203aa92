/* Whole programs: their kernels, which of them reads which, and the parameters that they use. */
#include "mfg-generate-private.h"

/* Each is declared only if the program mentions it, and may use those after it. */
static const struct {
    const char *name, *item;
} helpers[] = {
    { "bell", "@bounds(2 * radius + 1) def bell |i| { exp(f32((i - radius) ^ 2) / -32.0) }" },
    { "ramp", "@bounds(?{9;radius + 1}) def ramp |i| { (i * 3 + 1) & 7 }" },
    { "shares", "def shares by [0.9, 0.7, 0.45, 0.2, 0.35, 0.1, 0.05]" },
    { "weights", "def weights by [?{1, 4, 6, 4, 1;2, 2, 2;7, 0, 3, 5, 1, 1, 2, 6, 4}]" },
    { "offsets", "def offsets by [?{-1, 0, 1, 2;0, -2, 3, 1, -4, 2, 7, -1;1, 2, 4, 8}]" },
    { "moved", "fn moved |from: i32, way: i32| { from + way }" },
    { "infinity", "let infinity = vast * vast" },
    { "vast", "let vast = 100000000000000000000.0" },
    { "WIDTH", "let WIDTH = input_u8.extent(0)" },
    { "HEIGHT", "let HEIGHT = input_u8.extent(1)" },
    { "gain", "@param_f32 gain(SLIDER, min=0.05, max=1.0, init=0.6)" },
    { "toggle", "@param_i32 toggle(?{CHECKBOX, init=1;DROPDOWN, items=[\"A\", \"B\", \"C\"]})" },
    { "huge",
      "@param_i32 huge(SLIDER, ?{min=0, max=100000;min=-2147483647, max=2147483647}, init=77)" },
    { "divisor",
      "@param_i32 divisor(SLIDER, min=?{1;1;0;-9}, max=?{9;300;70000;3000000}, init=7)" },
    { "stride", "@param_i32 stride(SLIDER, min=?{1;1;0;-2}, max=3, init=2)" },
    { "reach", "@param_i32 reach(SLIDER, min=?{1;1;1;0;0;-1}, max=?{3;4}, init=2)" },
    { "radius", "@param_i32 radius(SLIDER, min=?{1;1;1;0;0;-2}, max=?{6;9}, init=3)" },
};

static const Form sizes_2d[] = {
    { 22, ANY, "?{WIDTH, HEIGHT;input_u8.extent(0), input_u8.extent(1)}" },
    { 3, ANY, "WIDTH + 2 * radius, HEIGHT?{; + 2 * reach}" },
    { 2, ANY, "WIDTH / 2 + 1, ?{HEIGHT;HEIGHT / 2 + 1}" },
    { 2, ANY, "?{HEIGHT, WIDTH;WIDTH - 1, HEIGHT;WIDTH, HEIGHT + 1;WIDTH, 1}" },
    { 1, ANY, "?{3, 2;8, 8;radius + 2, 5}" },
    { 1, ANY, "~{let ~1 = $near:i & 15}?{~1 + 3, 7;WIDTH - ~1, HEIGHT}" },
    { 0 },
};

static const Form sizes_1d[] = { { 1, ANY, "?{WIDTH;WIDTH;HEIGHT;256;2 * radius + 5}" }, { 0 } };

/* From $V to the result's type. The high bits of a product depend on all the bits of a factor. */
static const Form colours_8[] = {
    { 8, I32, "u8($V * [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f] >> 24)" },
    { 3, I32, "u8($V)" },
    { 1, UNIT, "?{to_u8color($V);lbgra_to_u8color($V);u8($V * 255.0)}" },
    { 0 },
};

static const Form colours_16[] = {
    { 8, I32, "u16($V * [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f] >> 16)" },
    { 3, I32, "u16($V?{; * 257; * 257})" },
    { 1, UNIT, "u16($V * 65535.0)" },
    { 0 },
};

/* $DEPTH is the result's scalar type. Some only look as if they kept the input's alpha. */
static const Form pixels[] = {
    { 20, ANY, "$COLOUR" },
    { 5, ANY, "[*$COLOUR.xyz, input_$DEPTH(x, y).w]" },
    { 1, ANY, "[*$COLOUR.xyz, $DEPTH(?{65535;65535;255;254})]" },
    { 1, ANY,
      "[*$COLOUR.xyz, ?{input_$DEPTH(x + 1, y).w;input_$DEPTH(x, y).z;$DEPTH(input_u8(x, y).w)}]" },
    { 3, ANY,
      "$input$brief?{$across;$down;$across$and_down}"
      "[*$COLOUR.xyz, $DEPTH(rsum($RANGE) |$COUNTERS| { i32($element.w) } / ($COUNT))]" },
    { 0 },
};

/* Mostly the natural one for the source. */
static Type choose_type(const Scope *scope)
{
    TestMfgKind kind = scope->generator->kind;
    const Name *source = scope->source;
    Type type = { gen_one_in(2) ? I32 : gen_exact_kind(scope), MIN(source->count, 4) };

    if (kind == TEST_MFG_EXACT_FLOATS && gen_one_in(2))
        type.kind = WILD;
    if (kind == TEST_MFG_ROUNDED_FLOATS && !(gen_can_give(source, I32) && gen_one_in(8)))
        type.kind = UNIT;
    if (gen_one_in(2))
        type.width = gen_one_in(3) ? 2 + gen_below(3) : 1;
    return type;
}

/* Appends statements that compute something from @source, and returns its variable. */
static const Name *write_value(Scope *scope, GString *body, const Name *source)
{
    const char *name = gen_new_name(scope, "v");
    Scope own = *scope;

    gen_use_source(&own, source);
    own.type = choose_type(&own);
    gen_bind(&own, "OUT", name);
    g_string_append(body, gen_expand(own, "$statement\n"));
    return gen_declare(scope, name, own.type);
}

static Scope enter_kernel(Generator *generator, int rank)
{
    Scope scope = generator->top;

    scope.in_kernel = rank == 2;
    gen_bind(&scope, "X", "x");
    gen_declare(&scope, "x", (Type){ I32, 1 });
    if (rank == 2) {
        gen_bind(&scope, "Y", "y");
        gen_declare(&scope, "y", (Type){ I32, 1 });
    }
    return scope;
}

/* Adds as much of @value as fits to the elements of @tensor, and returns the text for that. */
static const char *add_components(Scope scope, Name *tensor, const Name *value)
{
    Kind kind = value->kinds[0];

    if (kind == WILD && gen_one_in(2))
        kind = TAME;
    else if ((kind & INTS) && gen_one_in(6))
        kind = gen_one_in(2) ? U8 : U16;
    scope.type = (Type){ kind, MIN(value->count, MAX_COMPONENTS - tensor->count) };
    for (int i = 0; i < scope.type.width; i++)
        tensor->kinds[tensor->count++] = kind;
    return gen_fit(scope, value, value->text);
}

static const Name *write_intermediate(Generator *generator, const Name *source)
{
    Name tensor = { gen_new_name(&generator->top, "t"), gen_one_in(14) ? 1 : 2,
                    .previous = generator->tensors };
    Scope outside = generator->top;
    Scope scope = enter_kernel(generator, tensor.rank);
    g_autoptr(GString) body = g_string_new(NULL);

    gen_use_source(&outside, source);

    const char *size =
        gen_expand(outside, gen_pick(&outside, tensor.rank == 1 ? sizes_1d : sizes_2d));
    const char *element = add_components(scope, &tensor, write_value(&scope, body, source));

    if (gen_one_in(5)) {
        int before = tensor.count;
        const char *more = add_components(scope, &tensor, write_value(&scope, body, source));

        element = gen_format(&scope, "[%s%s, %s%s]", before > 1 ? "*" : "", element,
                             tensor.count - before > 1 ? "*" : "", more);
    }
    g_string_append_printf(generator->items, "@bounds(%s)\ndef %s |%s| {\n%s%s\n}\n", size,
                           tensor.text, tensor.rank == 1 ? "x" : "x, y", body->str, element);
    generator->tensors = gen_copy(&scope, &tensor, sizeof tensor);
    return generator->tensors;
}

/* Computes from the last of @sources, and mixes the others in. */
static void write_result(Generator *generator, const GPtrArray *sources)
{
    Scope scope = enter_kernel(generator, 2);
    g_autoptr(GString) body = g_string_new(NULL);
    gboolean is_deep = gen_one_in(4);
    const Name *value = write_value(&scope, body, sources->pdata[sources->len - 1]);

    scope.type = (Type){ generator->kind == TEST_MFG_ROUNDED_FLOATS ? UNIT : I32, 4 };
    gen_bind(&scope, "V", gen_fit(scope, value, value->text));
    for (guint i = 0; i + 1 < sources->len; i++) {
        gen_use_source(&scope, sources->pdata[i]);
        gen_bind(&scope, "V", gen_expand(scope, "($V $with $near)"));
    }
    gen_bind(&scope, "DEPTH", is_deep ? "u16" : "u8");
    gen_bind(&scope, "COLOUR",
             gen_expand(scope, gen_pick(&scope, is_deep ? colours_16 : colours_8)));

    const char *pixel = gen_expand(scope, gen_pick(&scope, pixels));

    g_string_append_printf(generator->items, "def result_%s |x, y| {\n%s%s\n}\n",
                           is_deep ? "u16" : "u8", body->str, pixel);
}

/* Mostly a chain; but it may fork, the result may read more than its end, and seldom a tensor is
 * left unused. */
static void write_kernels(Generator *generator)
{
    static const int counts[] = { 0, 0, 1, 1, 1, 1, 2, 2, 3 };
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    const Name *latest = generator->input;

    for (int left = counts[gen_below(G_N_ELEMENTS(counts))]; left > 0; left--) {
        gboolean forks = latest->previous && gen_one_in(3);

        if (forks && !gen_one_in(6))
            g_ptr_array_add(sources, (void *)latest);
        latest = write_intermediate(generator, forks ? latest->previous : latest);
    }
    if (gen_one_in(3))
        g_ptr_array_add(sources,
                        (void *)(latest->previous && gen_one_in(2) ? latest->previous : latest));
    g_ptr_array_add(sources, (void *)latest);
    write_result(generator, sources);
}

static void declare_helpers(Generator *generator)
{
    for (gsize i = 0; i < G_N_ELEMENTS(helpers); i++) {
        if (strstr(generator->items->str, helpers[i].name)) {
            g_string_prepend_c(generator->items, '\n');
            g_string_prepend(generator->items, gen_expand(generator->top, helpers[i].item));
        }
    }
}

char *test_mfg_generate(TestMfgKind kind)
{
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    Kind depth = gen_one_in(5) ? U16 : U8;
    Name input = { depth == U8 ? "input_u8" : "input_u16", 2, 4, { depth, depth, depth, depth } };
    Generator generator = { kind, g_string_new(NULL), memory, .input = &input, .tensors = &input };
    Scope *top = &generator.top;

    *top = (Scope){ &generator, { I32, 1 }, .depth = 1 };
    gen_bind(top, "X", "3");
    gen_bind(top, "Y", "2");
    gen_bind(top, "PX", "$X");
    gen_bind(top, "PY", "$Y");
    gen_bind(top, "TAP", "$read");
    gen_bind(top, "LENGTH", "$length");
    write_kernels(&generator);
    declare_helpers(&generator);
    return g_string_free(generator.items, FALSE);
}
