/* What a paint program would supply: its other layers, and its two current colours. Here each is a
 * parameter, which a program gets by using it. */
#pragma once

#include "mfg/lower/lower.h"

/* Gives the program a tensor for each layer that its @items name. It comes before they are lowered,
 * as the tensor that is being filled is always the last. */
void kl_add_layers(KlLowering *self, const KlNode *items);

/* The tensor of layer @number, which is not 0; or KL_NO_TENSOR if it cannot be chosen. */
int kl_use_layer(KlLowering *self, double number);

KlMfgValue kl_use_current_color(KlLowering *self, gboolean is_back);
