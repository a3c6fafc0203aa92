/* Loops over a neighbourhood of the source. A shape binds $RANGE, $COUNTERS, their $COUNT of turns,
 * the last counter $I and the place ($PX, $PY), and then expands $FOLD. That combines terms, which
 * are made of a $TAP: a read, or an inner window.
 *
 * A term is at most 7 taps in size, and nested loops take at most 12 turns each, so that tame
 * floats have an exact sum. */
#include "mfg-generate-private.h"

/* Along the coordinate $C, which runs up to $N, for a length or radius $R. */
typedef struct {
    int weight;
    const char *from, *to, *place;
} Span;

static const Span spans[] = {
    { 8, "0", "2 * $R + 1", "?{$C + $I - $R;$C - $R + $I;$I + ($C - $R);$R + $C - $I}" },
    { 8, "-$R", "$R + 1", "?{$C + $I;$I + $C;$C - $I;2 * $C + $I - $C}" },
    { 5, "0", "$R", "?{$C + $I;$C - $I;$C + $I - $R / 2;$C + $I + 3;$C - $I - 1}" },
    { 1, "?{1;-2;reach}", "$R", "$C + $I" },
    { 2, "-$R", "$R", "?{moved($C, $I);([$C, 1] + [$I, 2]).x;$C + $I * 3 - $I * 2}" },
    { 1, "-$R", "$R + 1", "i32(f32($C) + f32($I))" },
    { 4, "$C - $R", "$C + $R + 1", "$I" },
    { 2, "max($C - $R, 0)", "min($C + $R + 1, $N)", "$I" },
    { 2, "max(0, $C - $R)", "min($C + $R, $N - 1) + 1", "$I" },
    { 1, "max(-$R, -$C)", "min($R + 1, $N - $C)", "$C + $I" },

    /* Near misses */
    { 1, "max($C - $R, 1)", "min($C + $R, $N - 2)", "$I" },
    { 1, "$C - $R", "$C + $R + 1", "?{$I + $C;2 * $C - $I;$I - $C}" },
    { 1, "$C / 4 * 4", "$C / 4 * 4 + $R", "$I" },
    { 3, "-$R", "$R + 1", "$C + ?{2 * $I;$I * stride;$I * stride;$I * toggle}" },
    { 2, "-$R", "$R + 1", "?{2 * $C + $I;$C / 2 + $I;$C + $I / 2;$C + abs($I);$C + $I * $I}" },
    { 1, "0", "$R", "?{$C + $I % 3;$C + i32(u8($I - 1));xor($C, $I);$I;$C}" },
    { 2, "0", "$R + 1", "$C + ?{offsets($I);$I + offsets($C & 7);$I + huge % 50}" },
    { 1, "0", "$R + 1", "$C + $I ?{+;*} (i32(input_u8($X, $Y).x) & 3)" },
    { 0 },
};

static const Form lengths[] = {
    { 10, ANY, "radius" },
    { 7, ANY, "?{1;2;3;4;5;6;7;8;9;10;11;12}" },
    { 2, ANY, "?{clamp(huge, -1, 8);(huge & 7);(abs(huge % 9));min(huge & 0xffff, 6)}" },
    { 1, ANY, "?{(radius - reach + 2);(radius / 2 + 1);(9 - radius);min(WIDTH / 8, 9)}" },
    { 1, ANY, "?{($X & 7);($Y % 5);(i32(input_u8($X, $Y).z) / 32)}" },
    { 2, ANY, "$short_length" },
    { 0 },
};

/* Up to 4. */
static const Form short_lengths[] = {
    { 10, ANY, "reach" },
    { 7, ANY, "?{1;1;2;2;3}" },
    { 2, ANY, "?{clamp(huge, 0, 3);(huge & 3);min(radius, 3);(radius / 3)}" },
    { 1, ANY, "?{($X & 3);(i32(input_u8($X, $Y).y) >> 6)}" },
    { 0 },
};

static const Form lines[] = {
    { 8, ANY, "$across$PY={$Y?{;;;$offset}}$FOLD" },
    { 8, ANY, "$down$PX={$X?{;;;$offset}}$FOLD" },
    { 2, ANY, "$across$PY={$Y ?{+ $I;- $I;+ ($PX) - $X;+ $I / 2}}$FOLD" },
    { 0 },
};

static const Form shapes[] = {
    { 30, ANY, "$line" },
    { 10, ANY, "$brief?{$LENGTH={$LENGTH};}?{$across$and_down;$down$and_across}$FOLD" },
    { 1, ANY, "$brief$across$and_down$PX={$PX + $I}$FOLD" },
    { 1, ANY, "$brief$across$FIRST={$PX}$and_across$PX={$FIRST + $PX - $X}$FOLD" },
    { 6, ANY, "$brief?{$across$TAP={$down$FOLD};$down$TAP={$across$FOLD}}$FOLD" },
    { 2, ANY, "$brief?{$across$TAP={$down$fold};$down$TAP={$across$fold}}$FOLD" },
    { 2, INTS,
      "$brief$down reduce(init=$leaf, $RANGE) |$COUNTERS, ~1| { $across "
      "reduce(init=~1, $RANGE) |$COUNTERS, ~2| { ?{~2 + $term;max(~2, $term)} } }" },
    { 1, INTS, "rsum(-1..<2) |~1| { $brief$across$PY={$Y + ~1}$FOLD * $t(~1 + 2) }" },
    { 1, ANY, "$brief$down$TAP={$LENGTH={(3 - (abs($I) & 3))}$across$FOLD}$FOLD" },
    { 1, ANY,
      "$I={~1}$R={3}$COUNTERS={~1}?{$PX={~1}$COUNT={?{WIDTH;($X + 1)}};$PY={~1}$COUNT={HEIGHT}}"
      "$RANGE={0..<$COUNT}$TAP={$read}$FOLD" },
    { 0 },
};

static const Form folds[] = {
    { 24, SUMMABLE, "rsum($RANGE) |$COUNTERS| { $term }$mean" },
    { 4, SUMMABLE, "reduce(init=$zero, $RANGE) |$COUNTERS, ~1| { ?{~1 + $term;$term + ~1} }$mean" },
    { 2, INTS | TAME, "reduce(init=$leaf, $RANGE) |$COUNTERS, ~1| { ~1 ?{+;+;-} $term }" },
    { 2, UNIT,
      "reduce(init=$leaf, $RANGE) |$COUNTERS, ~1| { ~1 + $term } / f32(max($COUNT, 0) + 1)" },
    { 3, SUMMABLE,
      "reduce(init=$zero, $RANGE) |$COUNTERS, ~1| { "
      "ifel($test, ?{~1 + $term, ~1;~1, $term + ~1}) }$mean" },
    { 4, I32 | UNIT,
      "$W={$weight}rsum($RANGE) |$COUNTERS| { $TAP * $W } / (rsum($RANGE) |$COUNTERS| { $W } + "
      "$t(1))" },
    { 5, ANY, "reduce(init=$low, $RANGE) |$COUNTERS, ~1| { max(?{~1, $term;$term, ~1}) }" },
    { 5, ANY, "reduce(init=$high, $RANGE) |$COUNTERS, ~1| { min(?{~1, $term;$term, ~1}) }" },
    { 1, ANY, "reduce(init=$centre, $RANGE) |$COUNTERS, ~1| { ?{min;max}(~1, $term) }" },
    { 2, EXACT,
      "reduce(init=$low, $RANGE) |$COUNTERS, ~1| {\nlet ~2 = $term\n"
      "ifel(?{~2 > ~1, ~2, ~1;~2 >= ~1, ~2, ~1;~1 > ~2, ~1, ~2;~2 <= ~1, ~1, ~2}) }" },
    { 2, EXACT,
      "reduce(init=$high, $RANGE) |$COUNTERS, ~1| {\nlet ~2 = $term\n"
      "ifel(?{~2 < ~1, ~2, ~1;~1 < ~2, ~1, ~2;~2 >= ~1, ~1, ~2}) }" },
    { 1, ANY, "reduce(init=$low, $RANGE) |$COUNTERS, ~1| { ifel($test, max(~1, $term), ~1) }" },

    /* Flags */
    { 2, INTS,
      "reduce(init=?{$zero;$literal}, $RANGE) |$COUNTERS, ~1| { "
      "ifel($test, ?{$v($t(1)), ~1;~1, $zero;$v($t(255)), ~1}) }" },
    { 2, I32 | IF_SCALAR, "reduce(init=?{0;1;2}, $RANGE) |$COUNTERS, ~1| { ~1 ?{||;&&} ($test) }" },

    /* Tuples whose components go different ways */
    { 6, INTS | IF_SCALAR, "xor(*$pair)" },
    { 6, TAME | IF_SCALAR, "dot($pair, [1.0, -1.0])" },
    { 3, UNIT | IF_SCALAR, "dot($pair, [0.6 / f32(max($COUNT, 1)), 0.4])" },
    { 2, INTS | IF_SCALAR, "$pair.?{x;y}" },
    { 2, INTS | IF_SCALAR,
      "xor(*reduce(init=[$low, $zero], $RANGE) |$COUNTERS, ~1| {\nlet ~2 = $term\n"
      "ifel(~2 > ~1.x, [~2, $t($I)], ~1) })" },

    /* Near misses */
    { 3, INTS,
      "reduce(init=$literal, $RANGE) |$COUNTERS, ~1| { "
      "?{~1 + ~1 + $term;$term - ~1;(~1 + $term) / $t(2);~1 + $term + (~1 & $t(1));"
      "xor(~1, $term);~1 * ($term | $t(1));min(~1 + $term, $v($t(999)));$t(u8(~1 + $term))} }" },
    { 2, INTS | WILD,
      "reduce(init=$literal, $RANGE) |$COUNTERS, ~1| { "
      "?{max(~1 - $t(1), $term);max(-~1, $term);ifel($test, $term, ~1);"
      "ifel($TAP > ~1, $term + $t(1), ~1);max(min(~1, $term), $centre)} }" },
    { 1, INTS,
      "reduce(init=$zero, $RANGE) |$COUNTERS, ~1| { ifel(~1 < $t(200), ~1 + $term, ~1) }" },
    { 2, INTS | IF_FOUR, "reduce(init=$zero, $RANGE) |$COUNTERS, ~1| { ~1.yxzw + $term }" },
    { 2, UNIT, "reduce(init=$literal, $RANGE) |$COUNTERS, ~1| { mix(~1, $term, 0.3) }" },
    { 0 },
};

static const Form pairs[] = {
    { 4, ANY,
      "reduce(init=[$zero, $high], $RANGE) |$COUNTERS, ~1| {\nlet ~2 = $TAP\n"
      "[~1.x + ~2, min(~1.y, ~2)] }" },
    { 1, INTS,
      "reduce(init=[$zero, $zero], $RANGE) |$COUNTERS, ~1| { [~1.x + $TAP, ?{~1.y + ~1.x;~1.x}] "
      "}" },
    { 2, INTS, "rsum($RANGE) |$COUNTERS| {\nlet ~1 = $TAP\n[~1, ?{~1 * ~1;$t(1);~1 * $weight}] }" },
    { 0 },
};

/* Follows a sum. */
static const Form means[] = {
    { 4, INTS | TAME, "" },
    { 4, INTS, " / $t($COUNT)" },
    { 1, INTS, " / $t(?{3;4;divisor})" },
    { 2, UNIT, " / f32(max($COUNT, 1))" },
    { 1, UNIT, " * (1.0 / f32(max($COUNT, 1)))" },
    { 0 },
};

static const Form terms[] = {
    { 30, ANY, "$TAP" },
    { 6, ANY, "($TAP * $weight)" },
    { 2, INTS | WILD | UNIT, "$A={$TAP}($A * $A)" },
    { 2, INTS | TAME, "($TAP ?{+ $t(1);* $t(3);- $t($X & 7);+ $t($I & 7)})" },
    { 1, INTS, "($TAP ?{/ $t(3);>> 2;& $t(15);* $t(huge);* $t($X);+ $t($PX);* $t($PY)})" },
    { 2, INTS, "?{($TAP * $t($I));($centre - $TAP)}" },
    { 2, ANY, "ifel(toggle, $TAP, $PX={$PX + 1}$read)" },
    { 3, ANY, "abs($TAP - $centre)" },
    { 1, INTS | WILD | UNIT, "($TAP * $centre)" },
    { 1, ANY, "?{min;max}($TAP, $leaf)" },
    { 2, INTS | WILD | UNIT, "($TAP $with $elsewhere$read)" },
    { 1, INTS | WILD | UNIT, "($TAP $with ($PX={$PX + 1}$read))" },
    { 1, EXACT, "$t($TAP > ?{$centre;$t(9)})" },
    { 3, ANY, "ifel($test, $TAP, $literal)" },
    { 1, EXACT | IF_FLOATS, "($TAP + $t(i32(rand() * 4.0)))" },
    { 1, UNIT, "($TAP * rand())" },
    { 4, ANY | IF_FOUR, "[*($TAP).xyz, ?{$t(1);$scalar}]" },
    { 2, I32 | UNIT | IF_FOUR, "$A={$TAP}[*($A).xyz * ($A).w, ($A).w]" },
    { 2, INTS | WILD | UNIT, "ifel($test, $A={i32($read:b)}($costly), $TAP)" },
    { 1, INTS | WILD | UNIT, "($TAP $with ($A={$v($I)}$costly))" },
    { 1, INTS | TAME, "rsum(0..<?{2;($I & 3)}) |~1| { $TAP + $t(~1) }" },
    { 2, INTS | WILD | UNIT, "~{fn ~1 |~2: $type| {~+2T ~2 $with $expr }}~1($TAP)" },
    { 8, WILD, "($TAP * ifel($read:i & 15, 1.0, ?{infinity;-infinity;infinity * 0.0;0.0}))" },
    { 0 },
};

static const Form weights[] = {
    { 3, EXACT, "$t(weights(?{$I;$I + $R;abs($I);$I & 7}))" },
    { 2, EXACT, "$t(?{($I & 3) + 1;clamp($R + 1 - abs($I), 1, 7);ramp($I + $R);($X & 3) + 1})" },
    { 1, INTS, "$t(?{$I;$R - $I;$I * $I})" },
    { 2, UNIT, "?{shares($I);shares(abs($I));bell($I + $R)}" },
    { 1, UNIT, "exp(f32($I * $I % 97) / ?{-18.0;(-8.0 - gain)})" },
    { 1, UNIT, "(1.0 / f32(abs($I) + 1))" },
    { 0 },
};

static const Form tests[] = {
    { 3, ANY, "input_u8.is_inside($PX, $PY)" },
    { 2, ANY, "?{$PX >= 0 && $PX < WIDTH;$PY < HEIGHT;$PX > 0}" },
    { 3, ANY, "$read:i ?{& 1;& 6;> $centre:i}" },
    { 2, ANY, "?{$I != 0;$I & 1;$I < $R;($X + $I) & 1;$X & 2;toggle}" },
    { 0 },
};

/* Where a window may stand. */
static const Form settings[] = {
    { 20, ANY, "$window" },
    { 2, ANY, "ifel(?{toggle;radius > 3;huge & 1}, $window, ?{$near;$slim_window})" },
    { 2, ANY, "ifel(?{$centre:i & 1;$X & 4;$Y > 3;$X + $Y < 9}, $window, $near)" },
    { 2, ANY, "~{fn ~1 |x: i32, y: i32| { $X={x}$Y={y}$window }}~1($X$offset, $Y)" },
    { 1, ANY,
      "~{fn ~1 |x: i32, y: i32, n: i32| { $X={x}$Y={y}$LENGTH={n}$slim_window }}~1($X, $Y, "
      "$length)" },
    { 1, INTS, "rsum($few) |~1| { $brief$Y={($Y + 2 * ~1)}$slim_window * $t(~1 + 2) }" },
    { 1, INTS | UNIT,
      "reduce(init=$near, $few) |~1, ~2| { $brief?{$LENGTH={(~1 + 1)};}~2 $with $slim_window }" },
    { 1, ANY, "$slim_window $with $slim_window" },
    { 0 },
};

static const Span *pick_span(void)
{
    const Span *chosen = spans;
    int total = 0;

    for (const Span *span = spans; span->weight; span++) {
        if (gen_takes_over(span->weight, &total))
            chosen = span;
    }
    return chosen;
}

static void bind_now(Scope *scope, const char *name, const char *template)
{
    gen_bind(scope, name, gen_expand(*scope, template));
}

/* Binds a loop along an axis; if @is_second, as a further range of the one that is bound. */
static const char *open_axis(Scope *scope, gboolean is_down, gboolean is_second)
{
    const Span *span = pick_span();

    gen_bind(scope, "I", gen_new_name(scope, is_down ? "j" : "i"));
    bind_now(scope, "R", "$LENGTH");

    Scope along = *scope;

    gen_bind(&along, "C", is_down ? "$Y" : "$X");
    gen_bind(&along, "N", is_down ? "HEIGHT" : "WIDTH");
    bind_now(&along, "FROM", span->from);
    bind_now(&along, "TO", span->to);
    gen_bind(scope, is_down ? "PY" : "PX", gen_expand(along, span->place));
    gen_bind(scope, "RANGE", gen_expand(along, is_second ? "$RANGE, $FROM..<$TO" : "$FROM..<$TO"));
    gen_bind(scope, "COUNTERS", gen_expand(along, is_second ? "$COUNTERS, $I" : "$I"));
    gen_bind(scope, "COUNT",
             gen_expand(along, is_second ? "$COUNT * ($TO - ($FROM))" : "($TO - ($FROM))"));
    return "";
}

static const char *open_across(Scope *scope)
{
    return open_axis(scope, FALSE, FALSE);
}

static const char *open_down(Scope *scope)
{
    return open_axis(scope, TRUE, FALSE);
}

static const char *add_across(Scope *scope)
{
    return open_axis(scope, FALSE, TRUE);
}

static const char *add_down(Scope *scope)
{
    return open_axis(scope, TRUE, TRUE);
}

static const char *use_short_lengths(Scope *scope)
{
    gen_bind(scope, "LENGTH", "$short_length");
    return "";
}

static const char *write_in_shape(Scope scope, const Form *forms)
{
    if (scope.type.kind == WILD && !gen_one_in(3))
        scope.type.kind = TAME;
    scope.depth = 1;
    gen_bind(&scope, "FOLD", gen_pick(&scope, folds));
    return gen_format(&scope, "(%s)", gen_expand(scope, gen_pick(&scope, forms)));
}

static const char *write_window(Scope *scope)
{
    return write_in_shape(*scope, shapes);
}

static const char *write_slim_window(Scope *scope)
{
    return write_in_shape(*scope, lines);
}

const Rule gen_window_rules[] = {
    { "window", .write = write_window },
    { "slim_window", .write = write_slim_window },
    { "across", .write = open_across },
    { "down", .write = open_down },
    { "and_across", .write = add_across },
    { "and_down", .write = add_down },
    { "brief", .write = use_short_lengths },
    { "windowed", settings },
    { "length", lengths },
    { "short_length", short_lengths },
    { "line", lines },
    { "fold", folds },
    { "pair", pairs },
    { "mean", means },
    { "term", terms },
    { "weight", weights },
    { "test", tests },
    { 0 },
};
