/* CIE L*a*b* for sRGB, in which colorizers answer. kernels/model/convert.cl repeats it. */
#pragma once

/* Gives the @color, from 0 to 1, another @a and @b. Its lightness stays. */
void kl_lab_recolor(float color[3], float a, float b);
