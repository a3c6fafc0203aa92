/* MFG's tensors, samplers, loops and top-level items, with values worked out by hand. The tables
 * are small enough for oclgrind, which then shows that wild indices stay within the buffers. */
#include "mfg-support.h"

static const char tensor_items[] =
    "def line by [10, -20, 40, 80]\n"
    "def grid by [[1, 2, 3],\n [4, 5, 6]]\n"
    "def ramp by [0.0, 8.0, -8.0]\n"
    "def big by [0xffffffffu, 1u]\n"
    "def plane by [[0.0, 4.0, 16.0], [32.0, 64.0, 128.0]]\n"
    "def tile by load(\"tile.png\")\n"
    "@bounds(input_u8.extent(0) / 4, grid.extent(1) + 1)\n"
    "def mixed |x, y| {\n"
    "  [x + 10 * y, f32(x) * 0.5, u8(200) + u8(x * 50), u16(0) - u16(y), u32(-x),\n"
    "   *to_ncoord([x, y]), *to_ncoord([6, -1])]\n"
    "}\n"
    "@bounds(-3, 0) def dot |x, y| { [7.0, *to_ncoord([x + 5, y])] }\n"
    "let plain = sampler<grid>()\n"
    "let edge = sampler<grid>(address=.ClampToEdge, coord=.Pixel)\n"
    "let border = sampler<grid>(border_value=-9, address=.ClampToBorderValue)\n"
    "let nearest = sampler<grid>(coord=.NormalizedNearest)\n"
    "let nearest_edge = sampler<grid>(coord=.NormalizedNearest, address=.ClampToEdge)\n"
    "let nearest_border = sampler<grid>(coord=.NormalizedNearest, address=.ClampToBorderValue,\n"
    "                                   border_value=3 * 33)\n"
    "let linear = sampler<plane>(coord=.NormalizedLinear, address=.None)\n"
    "let linear_edge = sampler<plane>(coord=.NormalizedLinear, address=.ClampToEdge)\n"
    "let linear_border = sampler<plane>(coord=.NormalizedLinear, address=.ClampToBorderValue,\n"
    "                                   border_value=100.0)\n"
    "let line_edge = sampler<line>(address=.ClampToEdge)\n"
    "let line_border = sampler<line>(address=.ClampToBorderValue, border_value=1)\n"
    "let line_nearest = sampler<line>(coord=.NormalizedNearest)\n"
    "let line_linear = sampler<line>(coord=.NormalizedLinear)\n"
    "let ramp_linear = sampler<ramp>(coord=.NormalizedLinear)\n"
    "let image_edge = sampler<input_u8>(address=.ClampToEdge)\n"
    "let image_border = sampler<input_u16>(address=.ClampToBorderValue,\n"
    "                                      border_value=u16[1, 2, 3, 4])\n"
    "let image_linear = sampler<input_u8>(coord=.NormalizedLinear)\n"
    "let below = sampler<input_u8[-1]>(address=.ClampToEdge)\n"
    "let tile_linear = sampler<tile>(coord=.NormalizedLinear)\n"
    "let mixed_edge = sampler<mixed>(address=.ClampToEdge)\n";

static const TestMfgCase tensors[] = {
    /* Inputs, tables, pictures and intermediates */
    { "[*input_u8(3, 7), *input_u16(3, 7)]", "u8 3 7 35 248 u16 771 1799 8995 63736" },
    { "[*input_u8[0](3, 7), *input_u8[1](3, 7), *input_u16[-2](3, 7)]",
      "u8 3 7 35 248 0 0 0 0 u16 0 0 0 0" },
    { "[line(1), grid(2, 0), grid(0, 1), ramp(2), big(0)]", "i32 -20 3 4 f32 -8 u32 4294967295" },
    { "[line(u8(2)), line(3u), grid(u16(1), 1u), grid(*[2, 1])]", "i32 40 80 5 6" },
    { "[*tile(2, 1), *tile.extent()]", "u8 2 1 25 254 i32 3 2" },
    { "mixed(2, 1)", "i32 12 f32 1 u8 44 u16 65535 u32 4294967294 near 0.66666667 0.5 2 -0.5" },
    { "[*dot(0, 0), *dot.extent()]", "f32 7 0 0 i32 1 1" },
    { "to_ncoord([3, 254])", "near 0.2 2" },

    /* A read outside clamps the flat index. */
    { "[line(-1), line(4), grid(3, 0), grid(-1, 1), grid(1, -1), grid(0, 2), grid(-4, 2)]",
      "i32 10 80 4 3 1 6 3" },
    { "[*input_u8(17, 2).xy, *input_u8(-1, 2).xy, *input_u8(5, -1).xy, *input_u8(5, 128).xy]",
      "u8 1 3 15 1 0 0 15 127" },
    { "[line(0x7fffffff), line(0x80000000), grid(0x7fffffff, 0), grid(0x80000000, 0)]",
      "i32 80 10 6 1" },
    { "[mixed(4, 0).x, mixed(0, 1000000).x, tile(-1000000, 0).z, input_u16(0, 1000000).x]",
      "i32 10 23 u8 5 u16 3855" },
    { "rsum(0..<4, 0..<4) |i, j| { let [x, y] = [i, j] * 0x40000001 - 2\n"
      "[grid(x, y) > 0, mixed(x, y).x < 24, input_u8(x, y).w > 127, tile(x, y).w > 253] }",
      "i32 16 16 16 16" },

    /* Extents */
    { "[input_u8.extent(0), input_u16.extent(1), *grid.extent(), line.extent(0), *mixed.extent()]",
      "i32 16 128 3 2 4 4 3" },
    { "[grid.extentf(1), *input_u8.extentf(), *input_u8[-1].extent()]", "f32 2 16 128 i32 16 128" },
    { "[grid.is_inside(0, 0), grid.is_inside(2, 1), grid.is_inside(3, 0), grid.is_inside(0, 2),"
      " grid.is_inside(-1, 1), grid.is_inside(1, -1), line.is_inside(3), line.is_inside(4),"
      " input_u8.is_inside(*[15, 127]), mixed.is_inside(4, 0)]",
      "i32 1 1 0 0 0 0 1 0 1 0" },

    /* Samplers */
    { "[plain(1, 1), plain(3, 0), edge(3, 0), edge(-5, 1), edge(1, 9), edge(0x7fffffff, "
      "0x80000000)]",
      "i32 5 4 3 4 5 3" },
    { "[border(2, 1), border(3, 0), border(-1, 1), border(0, 2), border(0, -1)]",
      "i32 6 -9 -9 -9 -9" },
    { "[nearest(0.3, 0.49), nearest(0.34, 0.5), nearest(1.0, 0.0), nearest(1.0000005, 1.0),"
      " nearest(1.1, 0.0), nearest(-0.3, 0.5)]",
      "i32 1 5 3 6 4 4" },
    { "[nearest_edge(1.1, 0.0), nearest_edge(-2.0, 7.0), nearest_border(1.0, 1.0),"
      " nearest_border(1.01, 0.0), nearest_border(-0.3, 0.0), nearest_border(-0.4, 0.0)]",
      "i32 3 4 6 99 1 99" },
    { "[linear(0.0, 0.0), linear(0.25, 0.0), linear(0.75, 0.25), linear(1.0, 1.0)]",
      "f32 0 2 31.5 128" },
    /* Just below 0, the index is still 0 and the share of the next element is negative. */
    { "[linear(1.25, 0.0), linear_edge(1.25, 0.0), linear(-0.25, 0.0), linear_edge(-3.0, 5.0)]",
      "f32 16 16 -2 32" },
    { "[linear_border(1.0, 0.0), linear_border(1.25, 0.0), linear_border(0.0, 1.5),"
      " linear_border(9.0, 0.0)]",
      "f32 16 58 66 100" },
    { "let far = 1.0 / 0.0; [nearest_edge(far, -far), nearest(far - far, 0.0),"
      " linear(3000000000.0, 0.0), line_nearest(far)]",
      "i32 3 1 f32 16 i32 80" },
    { "[line_edge(-1), line_edge(9), line_border(3), line_border(4), line_nearest(0.5),"
      " line_linear(0.25), ramp_linear(0.875)]",
      "i32 10 80 80 1 40 -12 f32 -4" },
    { "[*image_edge(17, -2), *image_border(16, 0), *image_border(1, 0), *below(1, 1)]",
      "u8 15 0 155 255 u16 1 2 3 4 257 0 3855 65535 u8 0 0 0 0" },
    { "[*image_linear(0.25, 0.5), *tile_linear(0.875, 0.25)]", "u8 3 63 42 191 1 0 22 254" },
    { "rsum(0..<100) |i| { i32(image_linear(f32(i) * 0.01, 0.0).w) }", "i32 25500" },
    { "mixed_edge(9, 1).xyz", "i32 13 f32 1.5 u8 94" },

    /* Sums over a tensor */
    { "[line.sum |i, e| { i * e }, grid.sum() |i, j, e| { e * (i + 10 * j) }]", "i32 300 175" },
    { "tile.sum |_, _, e| { [i32(e.z), f32(e.y)] }", "i32 90 f32 3" },
    { "[input_u8.sum |x, y, e| { e.x == x && e.y == y }, mixed.sum |_, _, e| { e.x }]",
      "i32 2048 138" },
};

static const char loop_items[] = "def digits by [[1, 2, 3], [4, 5, 6]]\n"
                                 "def steep by [[16777216.0, -16777216.0], [1.0, 1.0]]\n"
                                 "let base = 10\n"
                                 "let clamped = sampler<digits>(address=.ClampToEdge)\n"
                                 "fn triangle |n: i32| { rsum(0..<n + 1) |i| { i } }\n"
                                 "fn pack |c: u8v4, w: u16, v: f32v3, u: u32v2| {\n"
                                 "  let sum = u.x + u.y\n"
                                 "  [c.w, w, v.z, sum, triangle(base), clamped(9, 0)]\n"
                                 "}\n";

/* 3 1 4
 * 1 5 9 */
#define LOCAL_GRID "@bounds(3, 2) def t |i, j| { (0x951413 >> 4 * (i + 3 * j)) & 15 };"
#define ALL_OF_GRID "[t(0, 0), t(1, 0), t(2, 0), t(0, 1), t(1, 1), t(2, 1)]"

/* 3 1 4 1 5 */
#define LOCAL_LINE "@bounds(5) def t |i| { (0x51413 >> 4 * i) & 15 };"
#define ALL_OF_LINE "[t(0), t(1), t(2), t(3), t(4)]"

static const TestMfgCase loops[] = {
    /* Loops and functions */
    { "[rsum(-2..<4) |i| { i }, rsum(3..<3) |_| { 1 }, rsum(5..<2) |_| { 1.0 }]", "i32 3 0 f32 0" },
    { "rsum(0..<2, 1..<4) |i, j| { [i, j * 0.5, 1u, u8(100)] }", "i32 3 f32 6 u32 6 u8 600" },
    { "[rsum(0x7ffffffd..<0x7fffffff) |_| { 1 }, rsum(0x7fffffff..<0x80000000) |_| { 1 }]",
      "i32 2 0" },
    { "[rsum(u8(1)..<u8(4)) |i| { i32(i) }, rsum(0..<2, 4..<4) |_, _| { 1 }]", "i32 6 0" },
    { "reduce(init=9, 1..<4) |i, acc| { acc * 10 + i }", "i32 9123" },
    { "[reduce(7, 1..<3) |i, a| { a * 10 + i }, reduce(1..<3, init=8) |i, a| { a * 10 + i },"
      " reduce(init=2.5, 0..<0) |_, a| { a + 1.0 }]",
      "i32 712 812 f32 2.5" },
    { "reduce(init=0, 0..<3, 0..<2) |i, j, acc| { acc * 10 + digits(i, j) }", "i32 123456" },
    { "[rsum(0..<2, 0..<2) |i, j| { steep(i, j) }, steep.sum |_, _, e| { e }]", "f32 2 2" },
    { "reduce(init=[0, 1], 0..<10) |_, f| { [f.y, f.x + f.y] }", "i32 55 89" },
    { "reduce(init=[1, 2, 3], 0..<4) |_, v| { v.yzx }", "i32 2 3 1" },
    { "reduce(init=[2, 0.5], 0..<3) |_, a| { [a.x + rsum(0..<a.x) |_| { 1 }, a.y * 2.0] }",
      "i32 16 f32 4" },
    { "let k = 3; let none = rsum(0..<0) |_| { k * k }; [none, ifel(none, k * k, 1), k * k]",
      "i32 0 1 9" },
    { "[triangle(4), triangle(triangle(3)), rsum(0..<4) |n| { triangle(n) }]", "i32 10 21 10" },
    { "let base = 1; pack(u8[1, 2, 3, 4], u16(5), [6.0, 7.0, 8.0], [9u, 10u])",
      "u8 4 u16 5 f32 8 u32 19 i32 55 3" },

    /* Local tensors */
    { LOCAL_GRID "[*t.extent(), t.extentf(0), t.is_inside(2, 2), t.sum |i, _, e| { i * e }]",
      "i32 3 2 f32 3 i32 0 32" },
    { LOCAL_GRID "[t(3, 0), t(-1, 0), t(0, 5), t(0x7fffffff, 0), t(0x80000000, 0)]",
      "i32 1 3 9 9 3" },
    { "let k = 2; @bounds(2) def t |i| { [i * k, 0.5, u8(200) + u8(100)] }; t(1)",
      "i32 2 f32 0.5 u8 44" },
    { "rsum(1..<4) |n| { @bounds(2) def t |_| { n }\nmut! t(0) += 10\nt(0) + t(1) }", "i32 42" },
    { "@bounds(2) def a |i| { @bounds(3) def b |j| { i + j }\nb.sum |_, e| { e } }; [a(0), a(1)]",
      "i32 3 6" },
    { "@bounds(2) def digits |i| { 7 }; digits(1)", "i32 7" },
    { LOCAL_LINE "let before = t(1); mut! t(1) += 5; mut! t(1) += t(1); [before, t(1)]",
      "i32 1 12" },
    { LOCAL_GRID "mut! t(3, 0) += 10; mut! t(-7, 0) += 20; mut! t(0, 9) += 30;" ALL_OF_GRID,
      "i32 23 1 4 11 5 39" },
    { LOCAL_GRID "mut! t(0x7fffffff, 0x7fffffff) += 1; mut! t(1, 0x80000000) += 1;"
                 "t.sum |_, _, e| { e }",
      "i32 25" },
    { "@bounds(1) def t |_| { [u8(250), 1.5] }; mut! t(0) += [u8(10), 1.0]; t(0)", "u8 4 f32 2.5" },
    { LOCAL_LINE "let sum = rsum(0..<3) |_| { mut! t(0) += 1\nt(0) }; [sum, t(0)]", "i32 15 6" },
    { LOCAL_LINE "let v = ifel(t(0) > 5, rsum(0..<1) |_| { mut! t(1) += 1\n1 }, 2); [v, t(1)]",
      "i32 2 1" },
    { "@bounds(1) def n |_| { 0 }; digits.for_each |_, _, e| { mut! n(0) += n(0) * 9 + e }; n(0)",
      "i32 142536" },
    { LOCAL_LINE
      "@bounds(6) def h |_| { 0 }; t.for_each() |i, e| { let w = i + 1\nmut! h(e) += w };"
      "[h(0), h(1), h(2), h(3), h(4), h(5)]",
      "i32 0 6 0 1 3 5" },
    { LOCAL_LINE "t.for_each |i, e| { mut! t(i + 1) += e };" ALL_OF_LINE, "i32 3 4 8 9 28" },

    /* Transforms */
    { LOCAL_LINE "mut! trans<t>.cumsum!(dim=0);" ALL_OF_LINE, "i32 3 4 8 9 14" },
    { LOCAL_GRID "mut! trans<t>.cumsum!(0);" ALL_OF_GRID, "i32 3 4 8 1 6 15" },
    { LOCAL_GRID "mut! trans<t>.cumsum!(dim=1);" ALL_OF_GRID, "i32 3 1 4 4 6 13" },
    { "@bounds(3) def t |i| { [0.5, u8(100)] }; mut! trans<t>.cumsum!(dim=0); t(2)",
      "f32 1.5 u8 44" },
    { LOCAL_LINE "mut! trans<t>.sort!(dim=0);" ALL_OF_LINE, "i32 1 1 3 4 5" },
    { "@bounds(3) def t |i| { [-i, i * 2 % 3, 1.5 - i] }; mut! trans<t>.sort!(0);"
      "[*t(0), *t(1), *t(2)]",
      "i32 -2 0 f32 -0.5 i32 -1 1 f32 0.5 i32 0 2 f32 1.5" },
    { "@bounds(101) def t |i| { i * 37 % 101 - 50 }; mut! trans<t>.sort!(dim=0);"
      "t.sum |i, e| { e == i - 50 }",
      "i32 101" },
    { "@bounds(1) def t |_| { 4 }; mut! trans<t>.sort!(dim=0); mut! trans<t>.cumsum!(dim=0); t(0)",
      "i32 4" },
    { LOCAL_LINE "mut! trans<t>.accumulate!(dim=0) |i, e, acc| { acc * 10 + e - i };" ALL_OF_LINE,
      "i32 3 30 302 3018 30181" },
    { LOCAL_GRID "mut! trans<t>.accumulate!(0) |i, j, e, acc| { acc * e + j };" ALL_OF_GRID,
      "i32 3 3 12 1 6 55" },
    { LOCAL_GRID "mut! trans<t>.accumulate!(dim=1) |i, j, e, a| { a - e + 100 * i };" ALL_OF_GRID,
      "i32 3 1 4 2 96 195" },

    /* Folds */
    { LOCAL_LINE "reduce<t>.accumulate(dim=0, init=9) |_, e, acc| { acc * 10 + e }", "i32 931415" },
    { LOCAL_LINE "def r by reduce<t>.accumulate(init=0, dim=0) |i, e, acc| { acc + i * e }; r + 1",
      "i32 33" },
    { LOCAL_LINE "1 + reduce<t>.accumulate(0, 0.5) |_, e, acc| { acc + e }", "f32 15.5" },
    { LOCAL_GRID "def r by reduce<t>.accumulate(dim=0, init=7) |_, _, e, acc| { acc * 10 + e };"
                 "[r(0), r(1), r.extent(0)]",
      "i32 7314 7159 2" },
    { LOCAL_GRID "def r by reduce<t>.accumulate(dim=1, init=0) |i, j, e, a| { a + e * j + i };"
                 "mut! trans<r>.cumsum!(dim=0); [r(0), r(1), r(2), r.extent(0)]",
      "i32 1 8 21 3" },
    { LOCAL_LINE "[reduce<t>.find_first_index(dim=0) |_, e| { e == 1 },"
                 " reduce<t>.find_first_index(0) |i, e| { e * (i > 3) },"
                 " reduce<t>.find_first_index(dim=0) |_, e| { e > 5 }]",
      "i32 1 4 -1" },
    { LOCAL_GRID "def r by reduce<t>.find_first_index(dim=0) |_, _, e| { e > 3 }; [r(0), r(1)]",
      "i32 2 1" },
    { LOCAL_GRID "def r by reduce<t>.find_first_index(dim=1) |_, _, e| { e > 3 };"
                 "def first by reduce<r>.find_first_index(dim=0) |_, e| { e >= 0 };"
                 "[r(0), r(1), r(2), first]",
      "i32 -1 1 0 1" },
};

static const char top_level_items[] =
    "@param_i32 count(SLIDER, min=-5, max=9, init=2)\n"
    "@param_i32 ticked(CHECKBOX)\n"
    "@param_i32 choice(DROPDOWN, items=[\"A\", \"B\", \"C\"])\n"
    "@param_f32 gain(SLIDER)\n"
    "@param_f32 angle(DIRECTION, init=-1.5)\n"
    "@param_f32v2 spot(POINTER)\n"
    "@param_pos middle(POINTER)\n"
    "@param_f32v4 paint(COLOR_PICKER)\n"
    "@param_f32v4 ink(COLOR_PICKER, init=[0.125, 0.25, 0.5, 0.75])\n"
    "let [twice, _, half] = [count * 2, 0, gain * 0.5]\n"
    "let factorial = reduce(init=1, 1..<count + 1) |i, acc| { acc * i }\n"
    "@bounds(factorial) def squares |i| { i * i }\n"
    "let total = squares.sum |_, e| { e }\n"
    "let corner = input_u8(2, 3)\n"
    "@print_expr(total)\n"
    "@bounds(total / 11, corner.y) def later |x, y| { squares(x) + total * y }\n"
    "let last = later(later.extent(0) - 1, 2)\n"
    "let framed = sampler<later>(address=.ClampToBorderValue, border_value=last + count)\n"
    "let [draw, other_draw] = [rand(), rand()]\n"
    "@bounds(i32(draw * 5.0) + 1) def drawn |_| { draw }\n"
    "let again = 1\n"
    "fn before || { again }\n"
    "let again = again + 10\n"
    "let copy = again\n"
    "fn during || { again }\n"
    "let after = again\n";

static const TestMfgCase top_level[] = {
    { "[count, ticked, choice, gain, angle]", "i32 3 1 2 f32 7.25 -1.5" },
    { "[*spot, *middle]", "f32 0.25 0.75 0.5 0.5" },
    { "[*paint, *ink]", "near 0.6 0.4 0.2 0.8 f32 0.125 0.25 0.5 0.75" },
    { "[twice, half, factorial, squares.extent(0), total]", "i32 6 f32 3.625 i32 6 6 55" },
    { "[*corner, *later.extent(), last, framed(1, 1), framed(5, 1)]",
      "u8 2 3 25 252 i32 5 3 126 56 129" },
    { "[drawn(0) == draw, drawn.extent(0) == i32(draw * 5.0) + 1, draw == other_draw]",
      "i32 1 1 0" },
    { "[before(), copy, during(), after, again]", "i32 1 11 1 1 1" },
};

int main(int argc, char **argv)
{
    const char *settings = "count=3 ticked=1 choice=C gain=7.25 spot=0.25x0.75 paint=#336699cc";

    test_init(&argc, &argv);
    test_mfg_add_table("tiny", "tensors", &(TestMfgTable){ tensor_items, TEST_MFG_CASES(tensors) });
    test_mfg_add_table("tiny", "loops", &(TestMfgTable){ loop_items, TEST_MFG_CASES(loops) });
    test_mfg_add_table("tiny", "top-level",
                       &(TestMfgTable){ top_level_items, settings, TEST_MFG_CASES(top_level) });
    return g_test_run();
}
