#!/usr/bin/env python3
"""Exports three vision transformers from the `transformers` package, with seeded random weights.

They are the published architectures with few channels and layers, and take pictures from 32
pixels up. Each has another opset, so that together they have a layer norm and a Gelu both
spelt out and as operators.
"""

from pathlib import Path

import onnx
import torch
import transformers
from torch import Tensor, nn
from transformers.models.depth_anything import modeling_depth_anything


def segformer(attention: str) -> nn.Module:
    """After Xie and others, 2021: the scores of five classes, at a quarter of the size."""
    config = transformers.SegformerConfig(
        hidden_sizes=[8, 16, 24, 32],
        depths=[1, 1, 1, 1],
        num_attention_heads=[1, 2, 3, 4],
        mlp_ratios=[4, 4, 2, 2],
        decoder_hidden_size=32,
        num_labels=5,
        attn_implementation=attention,
    )
    return transformers.SegformerForSemanticSegmentation(config)


def depth_anything(attention: str) -> nn.Module:
    """After Yang and others, 2024: one plane, cut down to a multiple of 14 pixels."""
    backbone = transformers.Dinov2Config(
        hidden_size=32,
        num_hidden_layers=4,
        num_attention_heads=2,
        mlp_ratio=2,
        image_size=112,
        patch_size=14,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=32,
        neck_hidden_sizes=[8, 8, 16, 16],
        fusion_hidden_size=12,
        head_hidden_size=8,
    )
    model = transformers.DepthAnythingForDepthEstimation(config)
    model.backbone.config._attn_implementation = attention
    return model


def swin2sr(attention: str) -> nn.Module:
    """After Conde and others, 2022: twice the size. Its sides must be multiples of 8."""
    config = transformers.Swin2SRConfig(
        embed_dim=24,
        depths=[2, 2],
        num_heads=[2, 2],
        upsampler="pixelshuffledirect",
        attn_implementation=attention,
    )
    return transformers.Swin2SRForImageSuperResolution(config)


def pass_colours_through(model: nn.Module) -> None:
    """Like a trained upscaler, it then gives the picture and some detail, and not only noise."""
    first, last = model.swin2sr.first_convolution, model.upsample.conv
    for convolution in model.swin2sr.conv_after_body, last:
        convolution.weight.data *= 0.2
        convolution.bias.data *= 0.2
    first.weight.data[:3] = first.bias.data[:3] = 0
    for colour in range(3):
        first.weight.data[colour, colour, 1, 1] = 4
        last.weight.data[4 * colour : 4 * colour + 4, colour, 1, 1] = 0.25


def randomise(model: nn.Module) -> nn.Module:
    """The package's own first weights are so small that attention would be a plain average."""
    for module in model.modules():
        for name, weights in module.named_parameters(recurse=False):
            if name == "logit_scale":
                nn.init.uniform_(weights, 1.5, 2.5)
            elif name == "bias":
                nn.init.uniform_(weights, -0.1, 0.2)
            elif weights.ndim == 1:
                nn.init.uniform_(weights, 0.7, 1.3)
            elif isinstance(module, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
                nn.init.kaiming_normal_(weights, nonlinearity="linear")
            else:
                nn.init.normal_(weights, std=0.5)
    if isinstance(model, transformers.DepthAnythingForDepthEstimation):
        nn.init.uniform_(model.head.conv3.weight, 0, 2)  # or its last Relu leaves mostly zeros
        nn.init.ones_(model.head.conv3.bias)
    elif isinstance(model, transformers.Swin2SRForImageSuperResolution):
        pass_colours_through(model)
    return model.eval()


class FirstOutput(nn.Module):  # type: ignore[misc]
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixel_values: Tensor) -> Tensor:
        return self.model(pixel_values)[0]


def shorten_names(path: Path) -> None:
    """The exporter names each node and value by its whole path, which would be half the file."""
    model = onnx.load(path)
    names: dict[str, str] = {}
    for node in model.graph.node:
        node.name = ""
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [
            names.setdefault(name, f"v{len(names)}") if name.startswith("/") else name
            for name in node.output
        ]
    onnx.save(model, path)


if __name__ == "__main__":
    # Its head calls int() on the size of the result, which a trace would keep as a constant.
    vars(modeling_depth_anything)["int"] = lambda n: n if torch.is_tensor(n) else int(n)
    for name, build, attention, output, opset in (
        ("segformer", segformer, "sdpa", "logits", 14),
        ("depth-anything", depth_anything, "eager", "predicted_depth", 17),
        ("swin2sr", swin2sr, "eager", "reconstruction", 20),
    ):
        path = Path(__file__).with_name(f"{name}.onnx")
        torch.manual_seed(1)
        torch.onnx.export(
            FirstOutput(randomise(build(attention))).eval(),
            (torch.zeros(1, 3, 72, 104),),
            path,
            input_names=["pixel_values"],
            output_names=[output],
            dynamic_axes={"pixel_values": {0: "batch", 2: "height", 3: "width"}},
            opset_version=opset,
            dynamo=False,
        )
        shorten_names(path)
