/* The params of a planned ConvTranspose start with a KlConv. In its window, input and output are
 * the sizes of this operator's own, and tap k of input i adds to output
 * i x stride - pad + k x dilation. */
#pragma once

#include "nn/ops/conv.h"
