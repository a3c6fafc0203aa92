/* Reading tensors. ($X, $Y) is the element being computed, and ($PX, $PY) the one that is read. */
#include "mfg-generate-private.h"

/* A way to read the tensor $E. */
typedef struct {
    int weight;
    const char *setup; /* gives $S */
    const char *read;
} Reader;

static const Reader readers_1d[] = {
    { 1, "$sampler", "$S($PX)" },
    { 1, "$sampler", "$S($PX + $PY)" },
    { 0 },
};

static const Reader readers_2d[] = {
    { 24, "$sampler", "$S($PX, $PY)" },
    { 2, "$sampler", "$S(*[$PX, $PY])" },
    { 1, "$sampler", "$S(*([$PY, $PX] + [1, -1]).yx)" },
    { 3, "~{fn ~1 |x: i32, y: i32| { $sampler(x, y) }}~1", "$S($PX, $PY)" },
    { 1, "~{fn ~1 |p: i32v2| { $sampler(p.x + 1, p.y) }}~1", "$S[$PX, $PY]" },
    { 1, "$sampler", "$S($PY, $PX)" },
    { 1, "$sampler", "$S($E.extent(0) - 1 - ($PX), $PY)" },
    { 1, "$sampler", "$S($PX, HEIGHT - 1 - ($PY))" },
    { 1, "$sampler", "$S(($PX) / 2, ($PY) >> 1)" },
    { 1, "$sampler", "$S(2 * ($PX), $PY)" },
    { 1, "$sampler", "$S(($PX) % $E.extent(0), ($PY + HEIGHT) % HEIGHT)" },
    { 1, "$sampler", "$S(abs($PX), abs($PY))" },
    { 2, "", "$E(clamp($PX, 0, $E.extent(0) - 1), clamp($PY, 0, $E.extent(1) - 1))" },
    { 1, "", "$E(*clamp([$PX, $PY], [0, 0], $E.extent() - 1))" },
    { 1, "", "$E(min(max($PX, 0), WIDTH - 1), max(min($PY, HEIGHT - 1), 0))" },
    { 1, "$sampler", "$S(clamp($PX, ?{-1;1}, WIDTH), min($PY, HEIGHT - 2))" },
    { 2, "$border", "ifel($E.is_inside($PX, $PY), $E($PX, $PY), $S)" },
    { 0 },
};

/* Below 0, a linear sampler would leave the range of its elements. */
static const Reader normalized_readers[] = {
    { 1, "~{let ~1 = sampler<$E>(coord=.NormalizedNearest?{;, $address})}~1",
      "$S(f32($PX) * 0.03125, f32($PY) * 0.05)" },
    { 1, "~{let ~1 = sampler<$E>(coord=.NormalizedLinear?{;, $address})}~1",
      "$S(f32(abs($PX)) * 0.021, f32(abs($PY)) * 0.0625)" },
    { 0 },
};

static const Form addresses[] = {
    { 2, ANY, "address=.ClampToEdge" },
    { 1, ANY, "address=.ClampToBorderValue, border_value=$border" },
    { 0 },
};

static const Form samplers[] = {
    { 12, ANY, "~{let ~1 = sampler<$E>($address)}~1" },
    { 1, ANY, "~{let ~1 = sampler<$E>(?{;coord=.Pixel, address=.None})}~1" },
    { 3, ANY, "$E" },
    { 0 },
};

static const Form offsets[] = {
    { 20, ANY, "" },
    { 14, ANY, " ?{+;-} ?{1;1;2;5}" },
    { 7, ANY, " ?{+;-} ?{radius;reach;stride}" },
    { 2, ANY, " + offsets(?{2;radius;$X & 7})" },
    { 2, ANY, " + ?{i32(input_u8($X, $Y).y) / 64;(i32(input_u16($X, $Y).x) & 7) - 4}" },
    { 1, ANY, " ?{+ huge;+ huge % 9;+ WIDTH;- HEIGHT;* 0;+ $Y}" },
    { 0 },
};

static const Form near_reads[] = {
    { 1, ANY, "$centre" },
    { 2, ANY, "$PX={$X$offset}$PY={$Y$offset}$read" },
    { 0 },
};

static const Form centre_reads[] = { { 1, ANY, "$PX={$X}$PY={$Y}$read" }, { 0 } };

static const Reader *pick_reader(const Reader *readers)
{
    const Reader *chosen = readers;
    int total = 0;

    for (const Reader *reader = readers; reader->weight; reader++) {
        if (gen_takes_over(reader->weight, &total))
            chosen = reader;
    }
    return chosen;
}

/* A blend of tame floats is not tame. */
static const Name *blended(const Scope *scope, const Name *tensor)
{
    Name *copy = gen_copy(scope, tensor, sizeof *tensor);

    for (int i = 0; i < copy->count; i++)
        copy->kinds[i] = copy->kinds[i] == TAME ? WILD : copy->kinds[i];
    return copy;
}

void gen_use_source(Scope *scope, const Name *tensor)
{
    const Reader *readers = tensor->rank == 1 ? readers_1d : readers_2d;

    if (tensor->rank == 2 && scope->generator->kind != TEST_MFG_INTEGERS && gen_one_in(14)) {
        readers = normalized_readers;
        tensor = blended(scope, tensor);
    }

    const Reader *reader = pick_reader(readers);

    scope->source = tensor;
    scope->reader = gen_format(scope, "$S={%s}%s", gen_expand(*scope, reader->setup), reader->read);
}

static const char *write_source(Scope *scope)
{
    return scope->source->text;
}

/* A whole element of the source, as it is. */
static const char *write_element(Scope *scope)
{
    return gen_expand(*scope, scope->reader);
}

static const char *write_read(Scope *scope)
{
    Scope own = *scope;

    if (!gen_can_give(own.source, own.type.kind))
        gen_use_source(&own, own.generator->input);
    return gen_fit(own, own.source, write_element(&own));
}

/* Literals that have the type of the source's elements. */
static const char *write_border(Scope *scope)
{
    const Name *source = scope->source;
    gboolean is_zero = gen_one_in(3);
    const char *list = "";
    Scope own = *scope;

    for (int i = 0; i < source->count; i++) {
        own.type = (Type){ source->kinds[i], 1 };
        list = gen_format(scope, "%s%s%s", list, i ? ", " : "",
                          gen_expand(own, is_zero ? "$t(0)" : "$scalar"));
    }
    return source->count == 1 ? list : gen_format(scope, "[%s]", list);
}

/* The wanted type, from the variable e, which is an element of the source. */
static const char *write_from_element(Scope *scope)
{
    return gen_fit(*scope, scope->source, "e");
}

/* A list of parameters that ignores the source's indices. */
static const char *write_no_indices(Scope *scope)
{
    return scope->source->rank == 1 ? "_" : "_, _";
}

static const char *use_any_tensor(Scope *scope)
{
    const Name *tensor = scope->generator->tensors;

    while (tensor->previous && gen_one_in(2))
        tensor = tensor->previous;
    gen_use_source(scope, tensor);
    return "";
}

static const char *use_input(Scope *scope)
{
    gen_use_source(scope, scope->generator->input);
    return "";
}

const Rule gen_read_rules[] = {
    { "E", .write = write_source },
    { "element", .write = write_element },
    { "read", .write = write_read },
    { "border", .write = write_border },
    { "from_e", .write = write_from_element },
    { "no_indices", .write = write_no_indices },
    { "elsewhere", .write = use_any_tensor },
    { "input", .write = use_input },
    { "address", addresses },
    { "sampler", samplers },
    { "offset", offsets },
    { "near", near_reads },
    { "centre", centre_reads },
    { 0 },
};
