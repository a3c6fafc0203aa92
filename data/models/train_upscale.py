#!/usr/bin/env python3
"""Trains the model that doubles a picture's size, and exports it as ONNX. See upscale.md."""

import argparse
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize
from upscale_data import cut_patches, generate, halve, read_photo, to_levels, vary

CHANNELS, HIDDEN_LAYERS = 32, 4
PATCHES = 20_000  # from each photograph; as many again are generated from them
BATCH_BY_METHOD = {"area": 56, "bicubic": 56, "aliased": 16}


class ZeroSum(nn.Module):  # type: ignore[misc]
    def forward(self, weights: Tensor) -> Tensor:
        return weights - weights.mean((2, 3), keepdim=True)


class Upscaler(nn.Module):  # type: ignore[misc]
    """Repeats each pixel four times, and adds detail.

    The detail has no biases, and its first layer sees only differences. So a flat area stays flat,
    and what is learned at one brightness or contrast holds at all others.
    """

    def __init__(self) -> None:
        super().__init__()
        first = nn.Conv2d(3, CHANNELS, 3, padding=1, padding_mode="replicate", bias=False)
        self.detail = nn.Sequential(first, nn.ReLU())
        for _ in range(HIDDEN_LAYERS):
            hidden = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False)
            nn.init.dirac_(hidden.weight)
            hidden.weight.data += 0.02 * torch.randn_like(hidden.weight)
            self.detail.extend([hidden, nn.ReLU()])
        self.detail.append(nn.Conv2d(CHANNELS, 12, 3, padding=1, bias=False))
        parametrize.register_parametrization(first, "weight", ZeroSum())
        self.register_buffer("repeat", torch.eye(3).repeat_interleave(4, 0)[:, :, None, None])

    def forward(self, image: Tensor) -> Tensor:
        repeated = functional.conv2d(image, self.repeat)
        return functional.pixel_shuffle(repeated + self.detail(image), 2)


def train(network: Upscaler, patches: Tensor, steps: int) -> None:
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 2e-3, steps, pct_start=0.03, cycle_momentum=False
    )
    counts = list(BATCH_BY_METHOD.values())
    for step in range(1, steps + 1):
        rows = torch.randint(len(patches), (sum(counts),), device=patches.device)
        large = vary(patches[rows], step)
        small = torch.cat(list(map(halve, large.split(counts), BATCH_BY_METHOD)))
        errors = network(small.contiguous(memory_format=torch.channels_last)) - large
        # The root keeps busy patches from outweighing quiet ones.
        loss = (errors.square().mean((1, 2, 3)) + 1e-6).sqrt().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 2000 == 0:
            print(f"step {step}: loss {loss.item():.5f}", flush=True)


def report(network: Upscaler, patches: Tensor) -> None:
    for method in BATCH_BY_METHOD:
        small = halve(patches, method)
        with torch.no_grad():
            results = network(small), functional.interpolate(small, scale_factor=2, mode="bicubic")
        ours, bicubic = (-10 * (to_levels(r) - patches).square().mean().log10() for r in results)
        print(f"held out, halved by {method}: {ours:.2f} dB, against {bicubic:.2f} for bicubic")


def export(network: Upscaler, path: Path) -> None:
    parametrize.remove_parametrizations(network.detail[0], "weight")
    torch.onnx.export(
        network.to("cpu", memory_format=torch.contiguous_format).eval(),
        (torch.zeros(1, 3, 16, 16),),
        path,
        input_names=["image"],
        output_names=["enlarged"],
        dynamic_axes={
            "image": {2: "height", 3: "width"},
            "enlarged": {2: "twice_height", 3: "twice_width"},
        },
        opset_version=13,
        dynamo=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+", help="of at least 3,072 x 768 pixels")
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("upscale.onnx"))
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(args.seed)
    torch.backends.cudnn.benchmark = True

    # The right-hand quarter of each photograph is only scored.
    photos = [read_photo(path, device) for path in args.photos]
    parts = [photo.tensor_split([photo.shape[3] * 3 // 4], 3) for photo in photos]
    patches = torch.cat([cut_patches(left, PATCHES) for left, _ in parts])
    patches = patches[torch.randperm(len(patches))]
    patches = torch.cat([patches, *map(generate, patches.split(2000))])
    held_out = to_levels(torch.cat([cut_patches(right, 200) for _, right in parts]))
    network = Upscaler().to(device, memory_format=torch.channels_last)
    train(network, patches, args.steps)
    report(network, held_out)
    export(network, args.output)


if __name__ == "__main__":
    main()
