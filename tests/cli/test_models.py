"""ONNX models as filters, against NumPy, and against `infer` on the whole picture."""

import json
from pathlib import Path

import numpy as np
import oracle
import pytest
from networks import FREE, Network
from onnx import TensorProto
from PIL import Image

LUMA = np.array([0.299, 0.587, 0.114])
EXPORTS = Path(__file__).parents[1] / "models"
on_all_backends = pytest.mark.parametrize("backend", ["reference", "cpu", "opencl"])


def photo(width=37, height=23):
    """Writes in.png, and returns its colours from 0 to 1."""
    pixels = np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8)
    Image.fromarray(pixels).save("in.png", compress_level=0)
    return pixels / 255


@pytest.fixture
def apply(cli):
    def run(*filters, backend="cpu"):
        steps = [word for each in filters for word in ("-f", each)]
        cli("apply", "in.png", "--overwrite", "-o", "out.png", *steps, "--backend", backend)
        return np.asarray(Image.open("out.png").convert("RGBA")) / 255

    return run


@pytest.fixture
def infer(cli):
    def run(model, colours):
        np.save("x.npy", colours.transpose(2, 0, 1)[None].astype(np.float32))
        cli("infer", model, "x.npy", "--overwrite", "-o", "y.npy")
        return np.load("y.npy")[0].transpose(1, 2, 0)

    return run


def assert_close(actual, expected, levels=0.51):
    """An expected array of one channel is gray, and one of two axes is alpha."""
    actual = actual[..., 3] if expected.ndim == 2 else actual[..., :3]
    assert actual.shape[:2] == expected.shape[:2]
    assert np.abs(actual - np.clip(expected, 0, 1)).max() * 255 <= levels


def parameters(cli, model):
    (described,) = json.loads(cli("filters", model, "--json").stdout)["filters"]
    return {param["id"]: param["default"] for param in described["params"]}


def tint(path="m.onnx", shape=FREE, **options):
    net = Network(shape)
    gains = np.reshape([0.5, 0.7, 0.9], (3, 1, 1) if shape[-1] != 3 else 3)
    return net.save(path, net.op("Add", net.op("Mul", "x", gains), 0.25), **options)


# ---- Conventions ----


@on_all_backends
def test_ranges_and_orders(apply, backend):
    x, gains = photo(), np.array([0.5, 0.7, 0.9])
    mean, deviation = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    tint()
    for settings, expected in {
        "": x * gains + 0.25,
        "range=255": x * gains + 0.25 / 255,
        "range=signed,order=bgr": ((2 * x - 1) * gains[::-1] + 1.25) / 2,
        "range=signed,output-range=1": (2 * x - 1) * gains + 0.25,
        "range=255,output-range=stretch": (x * gains - (x * gains).min()) / np.ptp(x * gains),
        "range=imagenet": (x - mean) * gains + 0.25 * deviation + mean,
    }.items():
        assert_close(apply(f"m.onnx:{settings}", backend=backend), expected)


@pytest.mark.parametrize("shape", [("n", "h", "w", 3), ("h", "w", 3), (3, "h", "w"), (1, 9, 16, 3)])
def test_layout_follows_from_the_input(cli, apply, shape):
    x = photo()
    assert "layout" not in parameters(cli, tint(shape=shape, declared=[1, 3, 5, 5]))
    assert_close(apply("m.onnx"), x * [0.5, 0.7, 0.9] + 0.25)


def test_layout_is_asked_where_both_would_run(cli, apply):
    x, net = photo(), Network(None)
    net.save("m.onnx", net.op("ReduceMean", "x", axes=[3]))
    assert_close(apply("m.onnx:layout=nhwc"), x.mean(2, keepdims=True))
    net = Network(None)
    assert parameters(cli, net.save("m.onnx", net.op("Relu", "x")))["layout"] == "nchw"
    assert_close(apply("m.onnx:layout=nhwc"), x)


@on_all_backends
def test_one_channel_runs_on_luma(apply, backend):
    x, net = photo(), Network((1, 1, "h", "w"))
    net.save("m.onnx", net.op("Mul", "x", 0.8))
    luma = (x @ LUMA)[..., None]
    assert_close(apply("m.onnx", backend=backend), x - 0.2 * luma)
    assert_close(apply("m.onnx:show=gray", backend=backend), 0.8 * luma)


@on_all_backends
def test_masks_channels_and_outputs(cli, apply, backend):
    x, net = photo(), Network()
    matrix = np.array([[1, 0, 0], [0, 1.001, 0], [0, 0, 1.002], [0.4, 0.4, 0.403], [-1, 0, 0]])
    label = net.op("Flatten", net.op("GlobalAveragePool", "x"))
    net.save("m.onnx", label, net.mix("x", [[4, -4, 0]]), net.mix("x", matrix))
    logits, scores = 4 * (x[..., 0] - x[..., 1]), x @ matrix.T
    palette = np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0], [128, 128, 0]]) / 255
    assert_close(apply("m.onnx", backend=backend), logits[..., None])
    cutout = apply("m.onnx:show=alpha,sigmoid=true", backend=backend)
    assert_close(cutout, 1 / (1 + np.exp(-logits)))
    assert_close(cutout, x)
    assert_close(apply("m.onnx:output=2", backend=backend), palette[scores.argmax(2)])
    assert_close(apply("m.onnx:output=2,channel=3", backend=backend), scores[..., 3:4])
    run = "apply", "in.png", "--overwrite", "-o", "out.png", "-f"
    assert "Valid: 1, 2" in cli(*run, "m.onnx:output=0", status=2).stderr
    assert "has no channel 3" in cli(*run, "m.onnx:channel=3", status=1).stderr


@on_all_backends
def test_scalar_inputs_are_parameters(cli, apply, backend):
    x, net = photo(), Network()
    steps = net.op("Cast", net.input("range", [], TensorProto.INT64), to=TensorProto.FLOAT)
    net.save("m.onnx", net.op("Div", net.op("Mul", "x", net.input("gain:0", [1])), steps))
    assert list(parameters(cli, "m.onnx").items())[:2] == [("range_", 1), ("gain_0", 1)]
    assert_close(apply("m.onnx:gain_0=1.3,range_=2", backend=backend), x * 0.65)


@on_all_backends
def test_alpha_and_depth_are_kept_and_enlarged(cli, backend):
    image, net = oracle.noise(21, 13, bits=16, alpha=True), Network((1, 1, "h", "w"))
    oracle.write_png("in.png", image)
    net.save("twice.onnx", net.resize("x", 2.0))
    results = []
    for step in tint(), "twice.onnx", "resize:percent=200,method=area":
        cli("apply", "in.png", "--overwrite", "-o", "out.png", "-f", step, "--backend", backend)
        results.append(oracle.read_png("out.png") / 65535)
    shows = image[..., 3:] > 0
    assert_close(
        results[0] * shows, (image[..., :3] / 65535 * [0.5, 0.7, 0.9] + 0.25) * shows, 1 / 257
    )
    assert_close(results[0], image[..., 3] / 65535, 0)
    assert_close(results[1], results[2][..., 3], 1.01 / 257)
    # Only the luma is the model's: where nothing is clipped, the rest is the enlarged picture's.
    colours = np.stack([results[1][..., :3], results[2][..., :3]])
    plain = ((colours > 0) & (colours < 1)).all((0, 3)) & (results[2][..., 3] > 0.1)
    assert plain.sum() > 100
    assert np.ptp((colours[0] - colours[1])[plain], axis=1).max() < 4 / 65535


@on_all_backends
def test_smaller_output_is_scaled_back(apply, backend):
    x, net = photo(36, 24), Network()
    net.save("m.onnx", net.op("AveragePool", "x", kernel_shape=[4, 4], strides=[4, 4]))
    expected = x.reshape(6, 4, 9, 4, 3).mean((1, 3))
    for axis, length in enumerate([24, 36]):
        places = (np.arange(length) + 0.5) / 4 - 0.5
        expected = np.apply_along_axis(
            lambda line, at=places: np.interp(at, np.arange(len(line)), line), axis, expected
        )
    assert_close(apply("m.onnx", backend=backend), expected)


# ---- Tiles ----


def u_net(net):
    skip = net.op("Tanh", net.conv("x", 3, 8))
    low = net.conv(net.op("MaxPool", skip, kernel_shape=[2, 2], strides=[2, 2]), 8, 4)
    lower = net.resize(net.conv(low, 4, 4, strides=[2, 2]), 2.0, mode="linear")
    up = net.conv(net.op("Add", low, lower), 4, 4, 4, "ConvTranspose", strides=[2, 2])
    return net.conv(net.op("Concat", skip, up, axis=1), 12, 3)


def shuffle(net):
    """As PyTorch writes a pixel shuffle in opset 9."""
    wide = net.conv(net.op("Pad", "x", [0, 0, 2, 2] * 2, mode="reflect"), 3, 12, 5, pads=[0] * 4)
    size = net.op("Slice", net.op("Shape", wide), [2], [4])
    blocks = net.op("Reshape", wide, net.op("Concat", [1, 3, 2, 2], size, axis=0))
    mixed = net.op("Transpose", blocks, perm=[0, 1, 4, 2, 5, 3])
    return net.op("Reshape", mixed, net.op("Concat", [1, 3], net.op("Mul", size, 2), axis=0))


def strided(net):
    """It takes any size, and gives a pixel too many for an odd one."""
    low = net.conv(net.conv("x", 3, 8), 8, 8, strides=[2, 2], auto_pad="SAME_UPPER")
    return net.conv(net.resize(low, 2.0, mode="cubic"), 8, 3, dilations=[3, 3], pads=[3] * 4)


def unpadded(net):
    return net.conv(net.conv("x", 3, 12, 5, pads=[0] * 4), 12, 3, pads=[0] * 4)


# The network, its zoom, the multiple to which it is padded, and the border that it uses up.
BOUNDED = [(u_net, 1, 4, 0), (shuffle, 2, 1, 0), (strided, 1, 1, 0), (unpadded, 1, 1, 3)]


@pytest.mark.parametrize(("build", "zoom", "multiple", "border"), BOUNDED)
@pytest.mark.parametrize(
    ("backend", "size"),
    [
        ("cpu", (613, 521)),
        ("reference", (41, 30)),
        pytest.param("opencl", (613, 521), marks=pytest.mark.slow),
        pytest.param("cpu", (1402, 1100), marks=pytest.mark.slow),
    ],
)
def test_tiles_give_the_untiled_result(apply, infer, build, zoom, multiple, border, backend, size):
    x, net = photo(*size), Network()
    net.save("m.onnx", net.op("Sigmoid", build(net)))
    padding = [(border, border + -length % multiple) for length in x.shape[:2]]
    whole = infer("m.onnx", np.pad(x, [*padding, (0, 0)], "edge"))
    assert_close(apply("m.onnx", backend=backend), whole[: size[1] * zoom, : size[0] * zoom])


@pytest.mark.parametrize(("build", "zoom", "multiple", "border"), BOUNDED)
def test_tiles_of_a_fixed_size(apply, infer, build, zoom, multiple, border):
    x = photo(152, 100)
    for path, shape in ("free.onnx", FREE), ("fixed.onnx", (1, 3, 56, 64)):
        net = Network(shape)
        net.save(path, net.op("Sigmoid", build(net)))
    whole = infer("free.onnx", np.pad(x, [(border, border), (border, border), (0, 0)], "edge"))
    assert_close(apply("fixed.onnx"), whole)
    x = photo(1, 2)
    assert apply("free.onnx").shape == apply("fixed.onnx").shape == (2 * zoom, zoom, 4)


def test_fitting(cli, apply):
    photo(64, 32)
    tint("fixed.onnx", (1, 3, 8, 16))
    assert parameters(cli, "fixed.onnx")["mode"] == "tile"
    small = apply("resize:percent=25,method=area", tint())
    fitted = apply("fixed.onnx:mode=fit")
    assert np.array_equal(fitted, apply("m.onnx:mode=fit,size=16"))
    assert fitted.shape == (32, 64, 4)
    # The stack is rounded once, and the model's small copy of the picture once more.
    assert_close(fitted[[0, -1]][:, [0, -1]], small[[0, -1]][:, [0, -1], :3], 1.01)


def normalise(net):
    return net.op("InstanceNormalization", "x", [0.1] * 3, [0.5] * 3)


def by_means(net):
    centred = net.op(
        "Sub", "x", net.op("ReduceMean", net.op("ReduceMean", "x", axes=[2]), axes=[3])
    )
    variance = net.op("GlobalAveragePool", net.op("Mul", centred, centred))
    deviation = net.op(
        "Expand", net.op("Sqrt", net.op("Add", variance, 1e-5)), net.op("Shape", "x")
    )
    return net.op("Add", net.op("Mul", net.op("Div", centred, deviation), 0.1), 0.5)


@pytest.mark.parametrize("build", [normalise, by_means])
@pytest.mark.parametrize("backend", ["cpu", pytest.param("opencl", marks=pytest.mark.slow)])
def test_statistics_come_from_one_reduced_pass(apply, build, backend):
    ramp = np.add.outer(np.linspace(0, 90, 640), np.linspace(0, 130, 1000))[..., None]
    Image.fromarray((ramp + photo(1000, 640) * 35).astype(np.uint8)).save(
        "in.png", compress_level=0
    )
    x, small = apply()[..., :3], apply("resize:percent=10,method=area")[..., :3]
    net = Network()
    net.save("m.onnx", build(net))
    for settings, seen in (":size=100", small), ("", x):
        expected = (x - seen.mean((0, 1))) / np.sqrt(seen.var((0, 1)) + 1e-5) * 0.1 + 0.5
        assert_close(apply("m.onnx" + settings, backend=backend), expected, 0.6)


def stretches(net):
    low = net.op("AveragePool", "x", kernel_shape=[2, 2], strides=[2, 2])
    return net.resize(low, 2.0, mode="linear", coordinate_transformation_mode="align_corners")


def uses_its_width(net):
    width = net.op("Cast", net.op("Gather", net.op("Shape", "x"), 3), to=TensorProto.FLOAT)
    return net.op("Mul", "x", net.op("Div", width, 50.0))


def mirrors(net):
    return net.op("Slice", "x", [-1], [-(2**31)], [3], [-1])


def sums(net):
    return net.op("Div", net.op("Mul", "x", 400.0), net.op("ReduceSum", "x", [2, 3]))


@pytest.mark.parametrize("build", [stretches, uses_its_width, mirrors, sums])
def test_what_cannot_be_tiled_runs_as_a_whole(cli, apply, infer, build):
    x, net = photo(38, 24), Network()
    net.save("m.onnx", build(net))
    assert "mode" not in parameters(cli, "m.onnx")
    assert "Valid: fit" in cli("bench", "in.png", "-f", "m.onnx:mode=tile", status=2).stderr
    assert_close(apply("m.onnx:mode=fit"), infer("m.onnx", x))


@pytest.mark.parametrize("name", ["sub-pixel", "style", "u-net"])
def test_pytorch_exports_run_in_tiles(cli, name):
    assert parameters(cli, EXPORTS / f"{name}.onnx")["mode"] == "tile"


@pytest.mark.dataset
def test_selfie_segmentation(cli, apply, data):
    model, x = data / "models/selfie-segmentation.onnx", photo(256, 144)
    assert list(parameters(cli, model)) == ["show", "range", "mean", "scale", "order"]
    np.save("x.npy", x[None].astype(np.float32))
    cli("infer", model, "x.npy", "--overwrite", "-o", "y.npy")
    assert_close(apply(f"{model}:layout=nhwc,output=0,channel=0"), np.load("y.npy")[0])
    assert_close(apply(f"{model}:show=alpha"), np.load("y.npy")[0, ..., 0])


# ---- Files ----


def test_a_model_is_a_filter_like_any_other(cli, apply):
    expected = photo() * [0.5, 0.7, 0.9] + 0.25 / 255
    folder = Path("data/kernlens/filters")
    folder.mkdir(parents=True)
    outside = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    tint(folder / "Tönung.ONNX", **outside)
    assert (folder / "weights").exists()
    cli("check", folder / "Tönung.ONNX")
    step = {"id": "kernlens/filters/Tönung.ONNX", "params": {"range": 255, "output": 0}}
    Path("data/r.json").write_text(json.dumps({"version": 1, "filters": [step]}))
    env = {"XDG_DATA_HOME": str(Path("data").resolve())}
    for way in ["--recipe", "data/r.json"], ["-f", "Tönung:range=255"]:
        cli("apply", "in.png", "--overwrite", "-o", "a.png", *way, env=env)
        assert_close(np.asarray(Image.open("a.png")) / 255, expected)
    bench = "bench", "in.png", "--recipe", "data/r.json", "-f", "upscale", "--view", "40x30"
    (result,) = json.loads(cli(*bench, "-b", "cpu", "--runs", "1", "--json").stdout)["results"]
    assert result["max_difference"] <= 1
    assert result["settle_ms"] > 0


def test_other_models_are_refused_with_their_shapes(cli):
    net = Network((1, 3, 32, 32))
    net.save("label.onnx", net.op("GlobalAveragePool", "x"), declared=[1, 3, 1, 1])
    net = Network()
    net.save("pair.onnx", net.op("Add", "x", net.input("other", FREE)))
    net = Network((1, 5, 32, 32))
    net.save("five.onnx", net.op("Relu", "x"))
    Path("empty.onnx").touch()
    for name, words in {
        "label.onnx": "takes “x” float32 [1, 3, 32, 32], and gives “v0” float32 [1, 3, 1, 1]",
        "pair.onnx": "“other” float32 [1, 3, ?, ?]",
        "five.onnx": "is not an image filter",
        "empty.onnx": "not an ONNX model",
    }.items():
        message = cli("check", name, status=1).stderr
        assert f"{name}: " in message
        assert words in message
    assert "no code" in cli("check", tint(), "--emit", "opencl", status=2).stderr


@on_all_backends
def test_transparent_pixels_lend_no_colour(apply, backend):
    pixels = oracle.noise(20, 9)
    pixels[:, :4] = 255
    pixels[:, 4:, 3] = 0
    oracle.write_png("in.png", pixels)
    result = apply("upscale", backend=backend)
    assert result[result[..., 3] > 0][:, :3].min() >= 253 / 255


@on_all_backends
def test_a_gray_picture_stays_gray(apply, backend):
    checker = np.indices((9, 12)).sum(0) % 2 * 255
    Image.fromarray(np.uint8(checker)).save("in.png")
    for steps in ["upscale"], [tint()], ["invert", tint()]:
        apply(*steps, backend=backend)
        assert Image.open("out.png").mode == "L"
    assert np.ptp(apply(f"{tint()}:show=color", backend=backend)[..., :3], axis=2).max() > 0.2
    photo()
    apply("grayscale", tint(), backend=backend)
    assert Image.open("out.png").mode == "L"


def test_a_model_may_color_the_grays_of_a_colored_picture_or_one_channel(apply):
    pixels = np.full((9, 12, 3), 128, np.uint8)
    pixels[0, 0] = 255, 0, 0
    Image.fromarray(pixels).save("in.png")
    assert_close(apply(tint()), pixels / 255 * [0.5, 0.7, 0.9] + 0.25)
    Image.fromarray(pixels[..., 1]).save("in.png")
    net = Network((1, 1, "h", "w"))
    colorizer = net.save("colorizer.onnx", net.mix("x", [[1], [0.5], [0]]))
    assert_close(apply(colorizer), pixels[..., 1:2] / 255 * [1, 0.5, 0])
