/* What a kernel does: statements that make the variable $OUT from the source. */
#include "mfg-generate-private.h"

static const Form statements[] = {
    { 24, ANY, "let $OUT = $windowed" },
    { 18, ANY, "let $OUT = $centre $with ($windowed)" },
    { 6, I32 | UNIT,
      "?{$across;$down}let $OUT = rsum($RANGE) |$COUNTERS| { $read } / $t(max($COUNT, 1))" },
    { 14, ANY, "let ~1 = $near~+1T\nlet $OUT = ~1 $with ($operation)" },
    { 3, ANY, "let $OUT = $near?{; $with $near}" },
    { 12, I32, "let $OUT = $A={i32($near:b)}$ranged" },
    { 8, INTS,
      "let ~1 = i32($near:b)$A={~1}\nlet $OUT = $t($numerator) ?{/;/;%} $t($divisor) + "
      "$t(?{0;~1;~1;~1})" },
    { 4, ANY, "let $OUT = $near $with (?{$input;}$A={i32($near:b)}$costly)" },
    { 3, ANY, "~{let ~1 = $overall}let $OUT = $near $with ~1" },
    { 2, INTS | WILD,
      "let $OUT = reduce(init=$near, 0..<$near:i & ?{3;7;15}) |~1, ~2| {~+1i ~2 * $t(3) + $leaf:m "
      "}" },
    { 12, ANY | IF_KERNEL, "$local" },
    { 0 },
};

/* For a top-level let. */
static const Form overall[] = {
    { 3, ANY, "$window" },
    { 1, ANY, "$near $with $expr" },
    { 2, INTS | WILD, "$E.sum |$no_indices, e| { $from_e:m }" },
    { 2, UNIT, "input_u8.sum |_, _, e| { $v(f32(e.y) / 255.0) } / f32(WIDTH * HEIGHT)" },
    { 0 },
};

/* Element $K of a local tensor. */
static const Form gathers[] = {
    { 3, ANY, "?{$PX={$X + $K - 2};$PY={$Y - $K}}$read" },
    { 2, ANY, "$PX={$X + $K % 3 - 1}$PY={$Y + $K / 3 - 1}$read" },
    { 1, ANY, "$PX={$X + offsets($K)}$PY={$Y + offsets($K + 1)}$read" },
    { 0 },
};

/* An index into a local tensor, which may be outside it. */
static const Form indices[] = {
    { 3, ANY, "?{0;1;2;2;4;-1;9}" },
    { 2, ANY, "?{reach;radius;$X & 3;$centre:i & 3;$variable:i % 6}" },
    { 0 },
};

static const Form locals[] = {
    { 5, INTS | UNIT,
      "@bounds(?{2;3;4;5;5;7;9}) def ~1 |~2| { $K={~2}$gather }\n"
      "mut! trans<~1>.sort!(dim=0)\n"
      "let $OUT = ~1($index)?{; $with ~1($index)}" },
    { 2, ANY | IF_SCALAR,
      "@bounds(9) def ~1 |~2| { $K={~2}$gather:m }\nmut! trans<~1>.sort!(dim=0)\nlet $OUT = "
      "~1(4)" },
    { 1, INTS | IF_SCALAR,
      "@bounds(?{12;16;33}) def ~1 |~2| { $centre * $t(~2 * 37 + 1) % $t(251) }\n"
      "mut! ~1($index) += $leaf\nmut! trans<~1>.sort!(dim=0)\nlet $OUT = ~1(7) + ~1($index)" },
    { 3, INTS | WILD,
      "@bounds(?{3;4;6}) def ~1 |~2| { $K={~2}$gather:m }\nmut! ~1($index) += $leaf:m\n"
      "mut! trans<~1>.cumsum!(dim=0)\nlet $OUT = ~1($index) - ~1($index) * $t(3)" },
    { 2, UNIT,
      "@bounds(4) def ~1 |~2| { $K={~2}$gather }\nmut! ~1($index) += $leaf\n"
      "mut! trans<~1>.cumsum!(dim=0)\nlet $OUT = (~1($index) + ~1(3)) * 0.1" },
    { 2, INTS | WILD,
      "@bounds(3, 2) def ~1 |~2, ~3| { $PX={$X + ~2}$PY={$Y - ~3}$read:m }\n"
      "~1.for_each |~2, ~3, ~4| { mut! ~1(~2 + 1, ?{~3;0;$X & 1}) += ?{~4;$leaf:m} }\n"
      "?{;mut! trans<~1>.cumsum!(dim=?{0;1})\n}let $OUT = ~1.sum |_, _, ~4| { ~4 }" },
    { 2, INTS | WILD,
      "@bounds(8) def ~1 |_| { 0 }\n@bounds(5) def ~2 |~3| { $K={~3}$gather:i }\n"
      "~2.for_each |_, ~3| { mut! ~1(~3 ?{& 7;% 9}) += 1 }\nmut! trans<~1>.cumsum!(dim=0)\n"
      "let $OUT = $v($t(reduce<~1>.find_first_index(dim=0) |_, ~3| { ~3 >= ?{1;3;reach} }))" },
    { 3, INTS | IF_SCALAR,
      "@bounds(2, 3) def ~1 |~2, ~3| { $PX={$X - ~2}$PY={$Y + ~3}$read }\n"
      "mut! trans<~1>.accumulate!(dim=?{0;1}) |_, _, ~2, ~3| { ~2 - ~3 * $leaf }\n"
      "def ~4 by reduce<~1>.accumulate(dim=?{0;1}, init=$leaf) |_, _, ~2, ~3| { ~3 + ~3 + ~2 }\n"
      "let $OUT = ~4($index)" },
    { 3, ANY | IF_SCALAR,
      "@bounds(5) def ~1 |~2| { $K={~2}$gather }\n"
      "let $OUT = reduce<~1>.accumulate(dim=0, init=$low) |_, ~2, ~3| { max(~2, ~3) }" },
    { 3, ANY,
      "@bounds(3) def ~1 |~2| { $brief?{$X={($X + ~2)};$Y={($Y - ~2)};$LENGTH={(~2 + 1)}}"
      "$slim_window }\nlet $OUT = ~1($index) $with ~1(1)" },
    { 2, ANY,
      "@bounds(5) def ~1 |~2| { $A={$v(~2)}$costly }\n"
      "let $OUT = reduce(init=$low, 0..<5) |~2, ~3| { $K={~2}max(~3, ~1(~2) * $gather) }" },
    { 1, INTS,
      "let $OUT = rsum($few) |~4| {\n@bounds(3) def ~1 |~2| { $K={(~2 + ~4)}$gather }\n"
      "mut! ~1(~4) += $leaf\nmut! trans<~1>.sort!(dim=0)\n~1(1) }" },
    { 0 },
};

const Rule gen_statement_rules[] = {
    { "statement", statements }, { "overall", overall }, { "gather", gathers },
    { "index", indices },        { "local", locals },    { 0 },
};
