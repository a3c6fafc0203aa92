/* Comparisons and Where, as in core/nn/ops/logic.c. A boolean is a float, 0 or 1. */

#define TEST_BELOW 1
#define TEST_EQUAL 2
#define TEST_ABOVE 4
#define TEST_UNORDERED 8
#define TEST_OF_SUM 16

__kernel void test_floats(__global const float *a, __global const float *b, __global float *result,
                          Walk walk_a, Walk walk_b, int count, int test)
{
    int id = get_global_id(0);

    if (id >= count)
        return;

    float left = a[walk_offsets(&walk_a, id).x];
    float right = b[walk_offsets(&walk_b, id).x];

    if (test & TEST_OF_SUM) {
        left += right;
        right = 1.0f;
    }

    int outcome = left < right    ? TEST_BELOW
                  : left > right  ? TEST_ABOVE
                  : left == right ? TEST_EQUAL
                                  : TEST_UNORDERED;

    result[id] = test & outcome ? 1.0f : 0.0f;
}

__kernel void test_integers(__global const long *a, __global const long *b, __global float *result,
                            Walk walk_a, Walk walk_b, int count, int test)
{
    int id = get_global_id(0);

    if (id >= count)
        return;

    long left = a[walk_offsets(&walk_a, id).x];
    long right = b[walk_offsets(&walk_b, id).x];

    result[id] = test & (left < right   ? TEST_BELOW
                         : left > right ? TEST_ABOVE
                                        : TEST_EQUAL)
                     ? 1.0f
                     : 0.0f;
}

/* An element has this many @words. */
__kernel void where(__global const float *condition, __global const uint *yes,
                    __global const uint *no, __global uint *result, Walk walk, Walk walk_yes,
                    Walk walk_no, int count, int words)
{
    uint id = get_global_id(0);

    if (id >= (uint)count)
        return;

    bool holds = condition[walk_offsets(&walk, id).x] != 0.0f;
    uint from = holds ? walk_offsets(&walk_yes, id).x : walk_offsets(&walk_no, id).x;

    for (int i = 0; i < words; i++)
        result[id * words + i] = holds ? yes[from * words + i] : no[from * words + i];
}
