"""Filters in plain OpenCL on the command line, and the examples of docs/opencl-filters.md."""

import json
import re
from pathlib import Path

import numpy as np
import oracle
import pytest

MANUAL = (Path(__file__).parents[2] / "docs/opencl-filters.md").read_text(encoding="utf-8")
NEGATIVE, BLUR, _, TILES = re.findall(r"```c\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def apply(cli):
    def run(text, image, values="", **options):
        Path("my filter.cl").write_bytes(text.encode())
        oracle.write_png("in.png", image)
        result = cli("apply", "in.png", "-f", "my filter.cl" + values, "-o", "out.png", **options)
        return result.stderr if result.returncode else oracle.read_png("out.png")

    return run


def test_negative_as_windows_saves_it(apply):
    image = oracle.noise(37, 21)
    result = apply("\ufeff" + NEGATIVE.replace("\n", "\r\n"), image)
    np.testing.assert_array_equal(result[..., :3], 255 - image[..., :3])
    assert (result[..., 3] == 255).all()


def test_blur_reads_zeros_outside_and_keeps_alpha(apply):
    image = oracle.noise(37, 21, alpha=True)
    pixels = image[..., :3].reshape(-1, 3).astype(int)
    for step in (1, 37):
        padded = np.pad(pixels, ((50 * step, 50 * step), (0, 0)))
        pixels = sum(padded[k * step :][: len(pixels)] for k in range(101)) // 101
    result = apply(BLUR, image, ":radius=50")
    np.testing.assert_array_equal(result[..., :3], pixels.reshape(21, 37, 3))
    np.testing.assert_array_equal(result[..., 3], image[..., 3])


def test_course_kernel_on_a_2d_grid_that_prints(apply, cli):
    text = """__kernel void gray(__global unsigned char *in, __global unsigned char *out,
                   const unsigned int w, const unsigned int h) {
        int col = get_global_id(0), row = get_global_id(1), i = 3 * (row * w + col);
        if (i == 0) printf("width %d\\n", w);
        if (col < w && row < h) out[i] = (in[i] + in[i + 1] + in[i + 2]) / 3.0;
    }"""
    image = oracle.noise(37, 21)
    np.testing.assert_array_equal(apply(text, image)[..., 0], image[..., :3].sum(axis=2) // 3)
    result = cli("bench", "in.png", "-f", "my filter.cl", "--runs", "1", "--json")
    assert json.loads(result.stdout)["width"] == 37
    assert "width 37" in result.stderr


def test_tiles_keep_16_bits(apply):
    image = oracle.noise(37, 21, bits=16, alpha=True)
    padded = np.pad(image, ((0, 3), (0, 3), (0, 0)), mode="edge")
    means = padded.reshape(3, 8, 5, 8, 4).mean(axis=(1, 3)).repeat(8, 0).repeat(8, 1)
    expected = 0.75 * image + 0.25 * means[:21, :37]
    assert np.abs(apply(TILES, image, ":amount=0.25") - expected).max() < 0.55


def test_only_the_users_line_is_reported(apply):
    message = apply(NEGATIVE.replace("src[i].w", "alfa"), oracle.noise(2, 2), status=1)
    assert "my filter.cl:7:49: error: " in message.splitlines()[0]
    assert "alfa" in message.splitlines()[0]
    assert "generated" not in message
    assert not Path("out.png").exists()
