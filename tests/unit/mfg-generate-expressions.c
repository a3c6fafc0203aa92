/* Operators and built-in functions. An expression of a kind keeps that kind's promise. */
#include "mfg-generate-private.h"

static const Form leaves[] = {
    { 7, ANY, "$variable" },
    { 3, ANY, "$literal" },
    { 1, ANY, "$elsewhere$near" },
    { 0 },
};

static const Form operations[] = {
    { 6, INTS | WILD, "$expr ?{+;-;*} $expr" },
    { 2, INTS | WILD, "$expr:s * $expr" },
    { 2, EXACT, "-$expr" },
    { 4, INTS | WILD, "$t($expr:x)" },
    { 2, INTS | WILD, "$t($expr ?{<;<=;!=} $expr:s)" },
    { 1, INTS | WILD, "$t($expr >= $expr || !$expr:x)" },
    { 1, INTS | WILD, "$t($expr == $expr && $expr:x)" },
    { 1, INTS, "$v($t(?{all;any}($expr & $expr)))" },
    { 2, ANY, "abs($expr)" },
    { 4, ANY, "?{min;max}($expr, $expr)" },
    { 1, INTS | WILD, "max($expr |> abs(...) - $expr, $expr)" },
    { 2, ANY, "clamp($expr, $expr:s, $expr)" },
    { 2, ANY, "ifel($expr:i & 1, $expr, $expr)" },
    { 2, EXACT, "ifel($expr < $expr, $expr, $expr)" },
    { 1, ANY, "ifel($expr:i > $expr:i, $expr, ...)\nelif($expr:i & 2, $expr, ...)\nelse($expr)" },
    { 1, INTS, "rsum($few) |~1| {~+1i\nlet ~2 = $expr~+2T\n~2 + $expr }" },
    { 1, INTS, "rsum($few, $few) |~1, ~2| {~+1i~+2i $expr }" },
    { 1, WILD, "rsum($few) |~1| {~+1i $expr:m }" },
    { 1, INTS | WILD, "reduce(init=$expr, $few) |~1, ~2| {~+1i~+2T $expr:m - ~2 * $t(3) }" },
    { 1, INTS | WILD,
      "$expr * $t(reduce(init=[$expr:i, $expr:i], $few) |~1, ~2| {~+1i [~2.y + $expr:i, ~2.x] "
      "}.x)" },
    { 2, ANY, "~{fn ~1 |~2: i32, ~3: $type| {~+2i~+3T $expr }}~1($expr:i, $expr)" },

    { 8, INTS, "$expr ?{/;%;&;|} $expr" },
    { 4, INTS, "$expr ?{<< $expr;>> $expr:s}" },
    { 2, INTS, "xor($expr, $expr)" },
    { 2, INTS, "$expr ^ ($expr & $t(7))" },

    /* Only those that OpenCL defines to the bit. */
    { 12, WILD, "?{floor;ceil;round;trunc;fract;saturate;sign}($expr)" },
    { 2, WILD, "step($expr:s, $expr)" },
    { 2, WILD | UNIT, "mix($expr, $expr, $expr:s)" },
    { 2, WILD | UNIT, "rand() * $expr" },
    { 1, WILD, "f32(?{isnan;isinf}($expr * ?{infinity;vast}))" },
    { 1, WILD | IF_VECTOR, "$v(dot($expr, $expr))" },

    /* None of these is steep anywhere near 0 to 1. */
    { 2, UNIT, "($expr + $expr) * 0.5" },
    { 2, UNIT, "?{1.0 -;$expr *} $expr" },
    { 2, UNIT, "$expr / ($expr + 1.0)" },
    { 2, UNIT, "sqrt($expr * 0.9 + 0.1)" },
    { 3, UNIT, "?{sin;cos}($expr * 3.0?{; + f32($X); - f32($Y * $X % 32)}) * 0.5 + 0.5" },
    { 1, UNIT, "tan($expr * 0.78)" },
    { 2, UNIT, "?{exp;exp2}($expr * -2.0)" },
    { 2, UNIT, "?{log;log2}($expr + 1.0)" },
    { 2, UNIT, "($expr * 0.9 + 0.1) ^ ?{2.0;3;0.45;2.2;($expr + 0.5)}" },
    { 1, UNIT, "($expr - $expr) ^ 2.0" },
    { 2, UNIT, "atan2($expr ?{+ 0.2;- 0.5}, $expr + 0.5) * 0.4 + 0.4" },
    { 2, UNIT, "f32($expr:n & 1023) % ?{7.3;5.0;(gain + 6.0)} / 7.3" },
    { 1, UNIT, "smoothstep(0.0, 1.0, $expr)" },
    { 2, UNIT, "?{gamma2linear;linear2gamma}($expr * 0.9 + 0.1)" },
    { 1, UNIT | IF_VECTOR, "normalize($expr + 0.5)" },
    { 1, UNIT | IF_VECTOR, "$expr * length($expr + 0.1) * 0.45" },
    { 1, UNIT | IF_KERNEL, "$expr * to_ncoord([x, y]).?{x;y}" },
    { 0 },
};

static const Form few_turns[] = { { 1, ANY, "?{-1..<2;0..<$leaf:i & 3}" }, { 0 } };

/* Goes between two operands, and lets both be seen. */
static const Form joins[] = {
    { 1, INTS | WILD, "?{+;* $t(3) +;* $t(5) -}" },
    { 1, UNIT, "* 0.6 + 0.4 *" },
    { 0 },
};

/* Of $A, which is a byte. Some just fit a narrow type, and some just do not. */
static const Form ranges[] = {
    { 4, I32, "$A ?{+ 0;+ 1;- 1;- 127;- 128;- 129}" },
    { 4, I32, "$A * ?{-1;2;128;129;257;258;-129;0x01010101}" },
    { 2, I32, "$A * 257 ?{+ 1;- 1;- 32767;- 32768}" },
    { 3, I32, "$A ?{+;-;*;|} i32($near:b)" },
    { 1, I32, "($A + i32($near:b) + ?{0;1;2}) / 2" },
    { 2, I32, "($A * ?{3;-5;771} + $leaf) ?{& 255;& 511;% 256;% 257;& 65535;>> 24}" },
    { 1, I32, "clamp($A * 2 - 99, ?{0;-1;-128}, ?{127;255;256})" },
    { 1, I32, "$A + ?{radius;toggle;huge;$X}" },
    { 0 },
};

static const Form numerators[] = {
    { 3, ANY, "?{$A;$A * 97;$A * 257 + $X}" },
    { 2, ANY, "?{$A - 128;$A * -4099}" },
    { 2, ANY, "?{$A + 1048448;$A * 4112 + $X;$A * 65793 + $Y}" },
    { 2, ANY, "?{0x7fffffff - $A;0x80000000 + $A;$A * 0x01010101 + $X}" },
    { 0 },
};

static const Form divisors[] = {
    { 4, ANY, "?{divisor;divisor;radius;2 * radius + 1;radius * radius;huge}" },
    { 3, ANY, "?{1;2;3;7;10;16;255;641;65537;0x7fffffff;0x80000000;-1;-4;-7}" },
    { 1, ANY, "?{$X;$Y + 1;WIDTH}" },
    { 0 },
};

/* Worth a table, as $A is a byte or a counter; but some depend on more than that. */
static const Form costly[] = {
    { 2, INTS, "$t(($A + 1) ^ ?{5;reach} % 251 + 65536 / ($A + ?{1;divisor;$X}))" },
    { 2, INTS | WILD,
      "$t(reduce(init=$A, 0..<?{3;reach}) |~1, ~2| { (~2 * ~2 + ?{~1;~1;$Y}) % 8191 })" },
    { 2, WILD, "fract(f32($A * $A % 97) * 0.173) * round(f32($A) * ?{0.7;gain})" },
    { 2, UNIT, "(f32(abs($A) + 1) / 257.0) ^ ?{2.2;0.45;(gain + 0.5)}" },
    { 2, UNIT, "sin(f32($A) * ?{0.1;gain}?{;; + f32($X)}) * 0.5 + 0.5" },
    { 1, UNIT, "exp(log(f32(abs($A)) + 2.0) * -0.4)" },
    { 0 },
};

static const char *write_expression(Scope *scope)
{
    Scope inner = *scope;

    inner.depth--;
    return gen_expand(inner, inner.depth < 0 || gen_one_in(5) ? "$leaf" : "($operation)");
}

const Rule gen_expression_rules[] = {
    { "expr", .write = write_expression },
    { "leaf", leaves },
    { "operation", operations },
    { "few", few_turns },
    { "with", joins },
    { "ranged", ranges },
    { "numerator", numerators },
    { "divisor", divisors },
    { "costly", costly },
    { 0 },
};
