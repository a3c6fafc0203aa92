/* ONNX asks that each node come after those whose results it uses, but some exporters do not. */
#pragma once

#include "nn/onnx-proto.h"

/* Puts the nodes of @graph in such an order, and moves none that need not move. A cycle is left for
 * the loader to report. */
void kl_onnx_order_nodes(Onnx__GraphProto *graph);
