"""Blend modes and masks, against answers worked out separately."""

import json
from pathlib import Path

import blend_oracle
import numpy as np
import oracle
import pytest
from networks import Network
from PIL import Image

WIDTH, HEIGHT = 120, 80
Y, X = np.mgrid[:HEIGHT, :WIDTH] + 0.5
BLACK = oracle.flat((0, 0, 0, 65535), WIDTH, HEIGHT)
MIDDLE = "rectangle:from=0.25x0.25,to=0.75x0.75"
INSIDE = (np.abs(X - 60) < 30) & (np.abs(Y - 40) < 20)
GRAY = "def result_u16 |x, y| { u16[*vec3(x * 500), 65535] }\n"
HALF = """kernel void half_gray(global const uchar4 *src, global uchar4 *dst, int width, int height)
{
    if (get_global_id(0) < width && get_global_id(1) < height)
        dst[get_global_id(1) * width + get_global_id(0)] = (uchar4)(51, 51, 51, 255);
}
"""


@pytest.fixture
def mask(apply):
    """What some masks are, from 0 to 1."""

    def find(*masks, image=BLACK, backend="cpu"):
        words = " ".join(f"--mask={text}" for text in masks)
        white, black = (
            apply(f"fill:color={c} {words}", image, backend=backend) for c in ("#ffffff", "#000000")
        )
        return (white[..., 0].astype(float) - black[..., 0]) / 65535

    return find


@pytest.mark.parametrize("mode", blend_oracle.MODES)
def test_blend_modes(apply, mode):
    images = oracle.noise_in_every_format()
    for image in images:
        image[::3, ::2, :3] = (
            image[::3, ::2, :3] // (np.iinfo(image.dtype).max // 2 + 1) * np.iinfo(image.dtype).max
        )
    stack = f"flip:opacity=0.9 --blend={mode} --mask=gradient:from=0x0.5,to=0x1"
    for image, result in zip(images, apply(stack, *images, backend="reference"), strict=True):
        down = (np.arange(len(image)) + 0.5) / len(image)
        share = 0.9 * np.clip(2 - 2 * down, 0, 1)[:, None, None]
        expected = blend_oracle.blend(mode, image, image[:, ::-1], share)
        assert oracle.worst_error(result, expected) < 1.6


@pytest.mark.parametrize("angle", [0, 0.5, -2])
def test_a_pixel_is_inside_if_its_centre_is(mask, angle):
    x, y = X - 0.455 * WIDTH, Y - 0.52 * HEIGHT
    u = (x * np.cos(angle) + y * np.sin(angle)) / (0.345 * WIDTH)
    v = (y * np.cos(angle) - x * np.sin(angle)) / (0.21 * HEIGHT)
    place = f"from=0.8x0.31,to=0.11x0.73,angle={angle}"
    assert (mask(f"rectangle:{place}") == (np.maximum(abs(u), abs(v)) < 1)).all()
    assert (mask(f"ellipse:{place}") == (np.hypot(u, v) < 1)).all()


def test_gradient(mask):
    along = ((X - 24) * 48 + (Y - 8) * 40) / (48**2 + 40**2)
    assert mask("gradient:from=0.2x0.1,to=0.6x0.6") == pytest.approx(
        np.clip(1 - along, 0, 1), abs=1e-4
    )


@pytest.mark.parametrize("shape", [MIDDLE, "m.png:opacity=1"])
def test_feather_fades_to_both_sides(mask, shape):
    Image.fromarray(INSIDE).save("m.png")
    row = mask(f"{shape},feather=8")[40]
    assert row[29] + row[30] == pytest.approx(1, abs=0.01)
    assert row[:21].max() < 0.01 < row[24] and row[35] < 0.99 < row[39:60].min()
    assert (np.diff(row[:50]) >= -1e-4).all()


def test_brush(mask):
    distance = np.hypot(np.clip(X, 30, 90) - X, Y - 40)
    line = "paint/0.2x0/0.25x0.5/0.75x0.5"
    assert mask(f"brush:strokes={line}") == pytest.approx(distance < 12, abs=0.5)
    erased = mask(f"brush:strokes={line}/erase/0.1x0/0.5x0/0.5x1")
    assert not erased[:, 55:65].any() and erased[40, 50] == 1
    pressed = mask("brush:strokes=paint/0.2x0/0.25x0.5x0.5")
    assert pressed.sum() == pytest.approx(np.pi * 6**2, rel=0.02)
    soft = mask("brush:strokes=paint/0.4x1/0.5x0.5")
    assert soft[40, 60] > 0.99 and soft[40, 72] == pytest.approx(0.5, abs=0.05)


def test_tones_and_color(mask):
    image = oracle.noise(WIDTH, HEIGHT, 16)
    tone = image[..., :3] @ [0.2126, 0.7152, 0.0722] / 257
    sure = (np.abs(tone - 99.5) > 0.02) & (np.abs(tone - 150.5) > 0.02)
    inside = (tone > 99.5) & (tone < 150.5)
    assert (mask("tones:low=100,high=150", image=image) == inside)[sure].all()
    fade = 1 - np.maximum(99.5 - tone, tone - 150.5) / 40
    found = mask("tones:low=100,high=150,softness=40", image=image)
    assert found == pytest.approx(np.clip(fade, 0, 1), abs=1e-3)
    apart = np.linalg.norm(image[..., :3] / 65535 - [1, 0.2, 0], axis=2) / np.sqrt(3)
    found = mask("color:color=#ff3300,tolerance=40", image=image)
    assert found == pytest.approx(np.clip(2 - apart / 0.2, 0, 1), abs=1e-3)


def test_combining(mask):
    a, b = mask("gradient"), mask("gradient:from=0x0,to=1x0")
    for how, both in {"add": a + b - a * b, "subtract": a * (1 - b), "intersect": a * b}.items():
        assert mask("gradient", f"gradient:from=0x0,to=1x0,combine={how}") == pytest.approx(
            both, abs=1e-4
        )
    assert mask("gradient:combine=subtract") == pytest.approx(1 - a, abs=1e-4)
    assert mask("gradient:invert=true,opacity=0.5") == pytest.approx((1 - a) / 2, abs=1e-4)


def test_pictures(mask):
    Image.fromarray(np.uint8([[0, 255]])).save("Gray,1.PNG")
    ramp = np.clip((X - 30) / 60, 0, 1)
    assert mask("Gray,1.PNG") == pytest.approx(ramp, abs=1e-4)
    Image.fromarray(np.uint8([[[255, 255, 255, 0], [0, 0, 0, 255]]])).save("alpha.png")
    assert mask("alpha.png:invert=true") == pytest.approx(1 - ramp, abs=1e-4)


def test_users_filters_are_masks(mask):
    Path("gray.mfg").write_text(GRAY)
    assert mask("gray.mfg") == pytest.approx((X - 0.5) * 500 / 65535, abs=1e-4)
    Path("half.cl").write_text(HALF)
    assert mask("half.cl", backend="opencl") == pytest.approx(0.2, abs=1e-4)
    net = Network()
    net.save("red.onnx", net.op("Conv", "x", np.reshape([1.0, 0, 0], (1, 3, 1, 1))))
    image = oracle.noise(WIDTH, HEIGHT, 16)
    assert mask("red.onnx", image=image) == pytest.approx(image[..., 0] / 65535, abs=1e-4)


def test_users_filters_take_masks(apply):
    Path("half.cl").write_text(HALF)
    result = apply(f"half.cl --mask={MIDDLE} --blend=screen", BLACK, backend="opencl")
    assert (result[..., 0] == INSIDE * 51 * 257).all()


@pytest.mark.parametrize("alpha", [255, 128])
@pytest.mark.parametrize(
    "blur",
    [
        "gaussian-blur:width=20",
        "gaussian-blur:width=20,vary=true",
        "box-blur",
        "lens-blur:radius=9",
        "motion-blur",
        "zoom-blur:amount=50",
        "pixelate:size=13",
        "two-pass-blur",
        "bilateral:tolerance=100",
    ],
)
def test_no_colour_crosses_the_edge(apply, blur, alpha):
    image = np.uint8(np.where(INSIDE[..., None], (255, 0, 0, 255), (20, 60, 200, alpha)))
    for invert in ("false", "true"):
        result = apply(f"{blur} --mask={MIDDLE},invert={invert}", image)
        assert np.abs(result.astype(int) - image).max() <= 1


def test_a_masked_blur_is_the_mean_of_what_shows(apply):
    image = oracle.noise(WIDTH, HEIGHT, 16, alpha=True)
    values, weights = oracle.premultiplied(image), INSIDE[..., None] * 1.0
    mean = oracle.box_blur(values * weights, 4) / np.maximum(oracle.box_blur(weights, 4), 1e-9)
    result = apply(f"box-blur:width=4 --mask={MIDDLE}", image)
    assert oracle.worst_error(result, np.where(weights, mean, values)) < 8


@pytest.mark.parametrize("blur", ["gaussian-blur:width", "lens-blur:radius"])
def test_a_mask_can_set_the_strength(apply, blur):
    image = oracle.noise(WIDTH, HEIGHT, 16)
    for strength in (0.3, 0.5, 1):
        varied = apply(f"{blur}=20,vary=true --mask=rectangle:opacity={strength}", image)
        narrow = apply(f"{blur}={round(20 * strength)}", image)
        assert oracle.psnr(varied, oracle.premultiplied(narrow)) > 45


def test_a_blend_mode_fades_with_a_mask_that_sets_the_strength(apply):
    image = oracle.flat((32768, 32768, 32768, 65535), WIDTH, HEIGHT)
    result = apply("gaussian-blur:vary=true --blend=multiply --mask=gradient", image)
    assert np.abs(result[..., 0] - 16384 * (1 + Y / HEIGHT)).max() < 20


@pytest.mark.parametrize("backend", ["reference", "cpu", "opencl"])
def test_a_wide_blur_under_a_speck_keeps_a_flat_alpha(apply, backend):
    image = oracle.flat((50000, 30000, 9000, 21000), WIDTH, HEIGHT)
    speck = "rectangle:from=0.5x0.5,to=0.51x0.51"
    result = apply(f"box-blur:width=100 --mask={speck}", image, backend=backend)
    assert np.abs(result.astype(int) - image).max() < 128


def test_snap_finds_a_thread_that_the_mask_is_too_coarse_for(mask):
    subject = (50 + 4 * np.sin(Y / 3) > X) | ((np.abs(Y - 40.5) < 1) & (X < 62))
    image = np.uint16(
        np.where(subject[..., None], (50000, 20000, 9000, 65535), (9000, 30000, 40000, 65535))
    )
    Image.fromarray(subject).convert("L").resize((10, 7), Image.BOX).save("rough.png")
    rough, snapped = (mask(f"rough.png:snap={snap}", image=image) for snap in (0, 16))
    assert np.abs(snapped - subject).mean() < np.abs(rough - subject).mean() / 10
    assert rough[40, 60] < 0.2 and snapped[40, 60] > 0.8 and snapped[36, 60] < 0.1


def test_recipes(cli, apply):
    image = oracle.noise(WIDTH, HEIGHT)
    expected = apply(
        "invert --blend=screen --mask=ellipse:feather=2% --mask=tones:combine=intersect,low=99",
        image,
    )
    masks = [
        {"id": "ellipse", "params": {"feather": "2%"}},
        {"id": "tones", "params": {"combine": "intersect", "low": 99}},
    ]
    steps = [{"id": "invert", "blend": "screen", "masks": masks}]
    Path("r.json").write_text(json.dumps({"version": 2, "filters": steps}))
    cli("apply", "0.png", "--recipe", "r.json", "-o", "a.png")
    assert (oracle.read_png("a.png") == expected).all()
    report = cli(
        "bench",
        "0.png",
        "--recipe",
        "r.json",
        "-b",
        "cpu",
        "--view",
        "60x40",
        "--runs",
        "1",
        "--json",
    )
    assert json.loads(report.stdout)["results"][0]["max_difference"] <= 1


def test_a_recipe_asks_before_a_native_mask(cli):
    oracle.write_png("a.png", BLACK)
    Path("half.cl").write_text(HALF)
    for opacity in (1, 0):
        steps = [{"id": "invert", "masks": [{"id": "half.cl", "opacity": opacity}]}]
        Path("r.json").write_text(json.dumps({"version": 2, "filters": steps}))
        refusal = cli("apply", "a.png", "--recipe", "r.json", "-o", "b.png", status=2)
        assert "--allow-native" in refusal.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "-f resize --mask ellipse",
            "resize: A filter that changes the size of the image cannot have a mask",
        ),
        (
            "-f rotate --blend hue",
            "rotate: A filter that changes the size of the image cannot have a blend mode",
        ),
        ("-f invert --mask resize", "resize changes the size of the image, so it cannot be a mask"),
        ("--mask ellipse -f invert", "a -f must come before them"),
        ("-f invert --blend add", "soft-light"),
        ("-f invert --mask circle", "rectangle, ellipse, gradient"),
        ("-f invert --mask ellipse:radius=3", "feather"),
        ("-f invert --mask brush:strokes=paint/0.1x0", "strokes such as"),
        ("-f invert" + " --mask ellipse" * 33, "at most 32 masks"),
    ],
)
def test_refusals(cli, words, message):
    oracle.write_png("a.png", BLACK)
    status = 1 if "size" in message else 2  # that depends on the picture
    assert message in cli("apply", "a.png", *words.split(), "-o", "b.png", status=status).stderr
    assert not Path("b.png").exists()


def test_a_masks_picture_is_not_overwritten(cli):
    for name in ("a.png", "m.png"):
        oracle.write_png(name, BLACK)
    refusal = cli(
        "apply", "a.png", "-f", "invert", "--mask", "m.png", "-o", "m.png", "--overwrite", status=2
    )
    assert "m.png" in refusal.stderr
    assert (
        "none.png"
        in cli(
            "apply", "a.png", "-f", "invert", "--mask", "none.png", "-o", "b.png", status=1
        ).stderr
    )


def test_masks_are_listed(cli):
    masks = json.loads(cli("filters", "--masks", "--json").stdout)["filters"]
    params = {mask["id"]: [param["id"] for param in mask["params"]] for mask in masks}
    assert params["ellipse"] == ["from", "to", "angle", "feather", "invert", "snap", "combine"]
    assert params["brush"] == ["strokes", "invert", "feather", "snap", "combine"]
    assert "softness" in cli("filters", "--masks", "tones").stdout
