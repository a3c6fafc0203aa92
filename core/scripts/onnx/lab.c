#include "scripts/onnx/lab.h"

#include <math.h>

/* Below this root, L*a*b* is a straight line. */
#define KNEE (6.0f / 29)

static float to_light(float level)
{
    return level > 0.04045f ? powf((level + 0.055f) / 1.055f, 2.4f) : level / 12.92f;
}

static float to_level(float light)
{
    return light > 0.0031308f ? 1.055f * powf(light, 1 / 2.4f) - 0.055f : light * 12.92f;
}

static float from_root(float root)
{
    return root > KNEE ? root * root * root : 3 * KNEE * KNEE * (root - 4.0f / 29);
}

void kl_lab_recolor(float color[3], float a, float b)
{
    float y =
        0.2126f * to_light(color[0]) + 0.7152f * to_light(color[1]) + 0.0722f * to_light(color[2]);
    float root = y > KNEE * KNEE * KNEE ? cbrtf(y) : y / (3 * KNEE * KNEE) + 4.0f / 29;
    float x = 0.9505f * from_root(root + a / 500);
    float z = 1.089f * from_root(root - b / 200);

    color[0] = to_level(3.2406f * x - 1.5372f * y - 0.4986f * z);
    color[1] = to_level(-0.9689f * x + 1.8758f * y + 0.0415f * z);
    color[2] = to_level(0.0557f * x - 0.204f * y + 1.057f * z);
}
