"""Finding a model's settings, and those that few models need."""

import json
import re
import shlex
from pathlib import Path

import families
import numpy as np
import onnx
import oracle
import pytest
from families import LUMA, PAINT, save, scene, subject
from networks import Network
from PIL import Image

EXPORTS = Path(__file__).parents[1] / "models"
on_all_backends = pytest.mark.parametrize("backend", ["reference", "cpu", "opencl"])


def picture(pixels=None, name="in.png"):
    """Writes it, and returns its colours from 0 to 1."""
    pixels = scene() if pixels is None else pixels
    Image.fromarray(pixels).save(name, compress_level=0)
    return pixels / 255


def found_in(said):
    return [shlex.split(line) for line in re.findall("Found the settings: (.*)", said)]


@pytest.fixture
def run(cli):
    def run(*words, backend="cpu"):
        """The result, and the settings that were said."""
        said = cli("apply", "in.png", "--overwrite", "-o", "out.png", *words, "-b", backend).stderr
        settings = ";".join(step.partition(":")[2] for _, step in found_in(said))
        return np.asarray(Image.open("out.png").convert("RGBA")) / 255, settings

    return run


def assert_close(actual, expected, levels=0.51):
    expected = expected[..., None] if expected.ndim == 2 else expected
    assert np.abs(actual[..., :3] - np.clip(expected, 0, 1)).max() * 255 <= levels


def stretched(values):
    return (values - values.min()) / np.ptp(values)


# ---- Finding ----

FAMILIES = {
    families.style: "range=255",
    families.cartoon: "range=signed",
    families.painter: "",
    families.upscaler: "",
    families.edsr: "range=255",
    families.upscaler_of_bytes: "range=255",
    families.noise_finder: "show=each,residual=subtract",
    families.colouriser: "show=lab,range=100",
    families.u2_net: "range=imagenet",
    families.matte: "range=signed",
    families.matte_of_logits: "sigmoid=true",
    families.matte_of_bytes: "range=255",
    families.edges: "range=255,order=bgr",
    families.deeplab: "output=1,range=imagenet",
    families.two_classes: "range=signed",
    families.depth: "range=imagenet,output-range=stretch",
}


@pytest.mark.parametrize(("build", "expected"), FAMILIES.items())
def test_families_get_their_settings(run, build, expected):
    picture()
    result, settings = run("-f", save(build))
    assert settings == expected
    again, said = run("-f", f"{save(build)}:{settings}")
    assert np.array_equal(again, result)
    assert said == ""


def test_what_is_found_gives_the_right_picture(run):
    x = picture()
    assert_close(run("-f", save(families.cartoon))[0], np.tanh(3 * x @ PAINT.T - 1.4) / 2 + 0.5)
    assert_close(run("-f", save(families.depth))[0], stretched(x @ LUMA))
    assert_close(run("-f", save(families.edges))[0], subject() * 1.0)
    result, settings = run("-f", save(families.features))
    assert re.fullmatch(r"show=channels,((red|green|blue)=\d+,)+.*output-range=stretch", settings)
    assert np.ptp(result[..., :3], axis=(0, 1)).tolist() == [1, 1, 1]


POOR = {
    "black": np.zeros((80, 120, 3), np.uint8),
    "flat": np.full((80, 120, 3), (250, 240, 200), np.uint8),
    "tiny": scene(2, 1),
    "gray": scene()[..., 1],
    "noise": np.random.default_rng(1).integers(0, 256, (80, 120, 3), np.uint8),
}


@pytest.mark.parametrize(
    "kind", ["black", *(pytest.param(kind, marks=pytest.mark.slow) for kind in list(POOR)[1:])]
)
def test_a_poor_picture_does_not_mislead(run, kind):
    picture(POOR[kind])
    builds = "style", "cartoon", "painter", "matte_of_bytes", "matte_of_logits", "depth"
    builds = [getattr(families, name) for name in builds]
    for build in builds:
        assert run("-f", save(build))[1] == FAMILIES[build], build.__name__


def formulas(net):
    sobel = np.tile(np.outer([1.0, 2, 1], [-1, 0, 1]), (3, 1, 1, 1))
    yield net.op("Sub", 1.0, "x")
    yield net.op("Mul", "x", 2.0)
    yield net.op("Mul", "x", 0.1)
    yield net.op("Sub", "x", 0.3)
    yield net.op("Sub", net.op("Mul", "x", 2.0), 0.5)
    yield net.op("Tanh", "x")
    yield net.op("Conv", "x", sobel, group=3, pads=[1] * 4)
    yield net.mix("x", np.eye(3)[::-1])
    yield net.mix("x", [LUMA])
    yield net.op("Sigmoid", net.mix("x", [[4, -4, 0]]))
    yield net.op("Sigmoid", families.layer(net, "x", [[-20, 20, -20]], -10))


def longer_formulas(net):
    """With as many layers as the smallest trained models have, or with a result that is clipped."""
    blur, sobel = np.outer([1, 2, 1], [1, 2, 1]) / 16, np.outer([1.0, 2, 1], [-1, 0, 1])
    soft, gray = "x", net.mix("x", [LUMA])
    for _ in range(3):
        soft = net.op("Conv", soft, np.tile(blur, (3, 1, 1, 1)), group=3, pads=[1] * 4)
    slopes = [net.op("Conv", gray, each[None, None], pads=[1] * 4) for each in (sobel, sobel.T)]
    yield net.op("Sqrt", net.op("Add", *(net.op("Mul", each, each) for each in slopes)))
    yield net.op("Relu", net.mix(soft, [LUMA]))
    yield net.op("Add", net.op("Sub", "x", soft), 0.5)
    yield net.op("Tanh", net.op("Mul", soft, 2.0))
    yield net.op("Sub", net.op("Mul", "x", 3.0), 1.0)
    yield net.op("Mul", "x", 8.0)
    yield net.op("Sub", "x", 0.6)
    yield families.layer(net, gray, [[3], [3], [3]], [0, -1, -2])
    yield net.resize(net.op("Add", "x", 0.1), 2.0)


@pytest.mark.parametrize("build", [formulas, longer_formulas])
def test_a_formula_keeps_its_defaults(run, build):
    picture()
    net = Network()
    for i, output in enumerate(list(build(net))):
        assert run("-f", net.save("m.onnx", output))[1] == "", i


def test_a_formula_that_gives_black_gets_another_range(run):
    picture()
    net = Network()
    net.save("m.onnx", net.op("Mul", net.op("Div", "x", 255.0), 0.5))
    assert run("-f", "m.onnx")[1] == "range=255,output-range=1"


def test_given_values_are_kept_and_the_rest_found_around_them(run):
    picture()
    style, deeplab = save(families.style), save(families.deeplab)
    assert run("-f", f"{style}:range=1")[1] == "range=1,output-range=255"
    assert run("-f", f"{style}:range=1,output-range=auto")[1] == ""
    assert run("-f", f"{style}:range=100")[1] == "range=100,output-range=255"
    assert run("-f", f"{save(families.matte_of_bytes)}:mean=100")[1] == "range=255,mean=100"
    cutout, settings = run("-f", f"{deeplab}:show=alpha")
    assert settings == "output=1,channel=8,show=alpha,softmax=true,range=imagenet"
    assert np.abs(cutout[..., 3] - subject()).max() < 0.02


def test_a_recipe_is_never_changed(run):
    picture()
    step = {"id": save(families.style), "masks": [{"id": save(families.matte_of_logits)}]}
    Path("r.json").write_text(json.dumps({"version": 2, "filters": [step]}))
    result, settings = run("--recipe", "r.json")
    assert settings == ""
    assert result[subject()].min() == 1


def test_a_model_keeps_the_names_of_its_inputs(run):
    x, net = picture(), Network()
    net.save("m.onnx", net.op("Mul", "x", net.input("scale", [1])))
    assert_close(run("-f", "m.onnx:scale=0.5,scale_=2,output-range=1")[0], x)


def test_masks_get_their_settings(run):
    x = picture()
    for build, expected in {
        families.deeplab: "output=1,channel=8,softmax=true,range=imagenet",
        families.two_classes: "channel=1,range=signed",
    }.items():
        result, settings = run("-f", "invert", "--mask", save(build))
        assert settings == expected
        assert_close(result, np.where(subject()[..., None], 1 - x, x), 5)


def test_a_batch_has_one_choice_whatever_is_skipped(cli):
    Path("a.png").write_text("no picture")
    picture(name="b.png")
    picture(POOR["black"], "c.png")
    words = "apply", "a.png", "b.png", "c.png", "-o", "out/", "-f", save(families.matte)
    for _ in range(2):
        said = cli(*words, "--skip-existing", "-b", "cpu", status=1).stderr
        assert found_in(said) == [["-f", "matte.onnx:range=signed"]]
        Path("out/c.png").unlink()


def test_bench_and_standard_input_find_them_too(cli):
    picture()
    step = save(families.matte)
    bench = cli("bench", "in.png", "-f", step, "-b", "cpu", "--runs", "1", "--json")
    assert json.loads(bench.stdout)["results"][0]["max_difference"] <= 1
    with Path("in.png").open("rb") as stream:
        piped = cli("apply", "-", "-f", step, "-o", "out.png", stdin=stream)
    assert found_in(bench.stderr) == found_in(piped.stderr) == [["-f", f"{step}:range=signed"]]


@pytest.mark.dataset
def test_selfie_segmentation_keeps_its_defaults(cli, data):
    for photo in "astronaut.png", "coffee.png", "hubble_deep_field.jpg":
        model = data / "models/selfie-segmentation.onnx"
        assert not found_in(cli("apply", data / "photos" / photo, "-f", model, "-o", "out/").stderr)


# ---- What few models need ----


@on_all_backends
def test_mean_and_scale(cli, run, backend):
    x, net = picture(), Network()
    net.save("m.onnx", net.op("Mul", "x", 0.5))
    own = "m.onnx:range=255,mean=100x50x20,scale=1/100x1/200x1/50,order=bgr"
    taken = (255 * x - [100, 50, 20]) / [100, 200, 50]
    assert_close(run("-f", f"{own},output-range=signed", backend=backend)[0], taken / 4 + 0.5)
    assert_close(run("-f", own, backend=backend)[0], (x + np.array([100, 50, 20]) / 255) / 2)
    said = cli("apply", "in.png", "-o", "a.png", "-f", "m.onnx:mean=1x2", status=2).stderr
    assert "one number, or three" in said


@on_all_backends
def test_softmax_and_three_channels(cli, run, backend):
    x, net = picture(), Network()
    matrix = net.random.normal(0, 3, (6, 3))
    net.save("m.onnx", net.mix("x", matrix))
    scores = x @ matrix.T
    shares = np.exp(scores) / np.exp(scores).sum(2, keepdims=True)
    three = np.dstack([stretched(scores[..., c]) for c in (5, 0, 3)])
    for settings, expected in {
        "channel=2,softmax=true": shares[..., 2],
        "channel=2,softmax=true,output-range=stretch": stretched(shares[..., 2]),
        "channel=4,output-range=stretch": stretched(scores[..., 4]),
        "red=5,green=0,blue=3,output-range=stretch": three,
        "show=channels,softmax=true": shares[..., :3],
    }.items():
        assert_close(run("-f", f"m.onnx:range=1,{settings}", backend=backend)[0], expected)


@on_all_backends
def test_each_colour_and_residuals(cli, backend):
    image, net = oracle.noise(21, 13, bits=16, alpha=True), Network((1, 1, "h", "w"))
    image[..., 3] |= 1
    oracle.write_png("in.png", image)
    net.save("m.onnx", net.op("Mul", "x", "x"))
    x = image[..., :3] / 65535
    for settings, expected in {
        "show=each": x * x,
        "show=each,residual=subtract": x - x * x,
        "show=each,mean=0x0.5x1,output-range=1": (x - [0, 0.5, 1]) ** 2,
        "residual=add": x + (x @ LUMA)[..., None] ** 2,
    }.items():
        step = f"m.onnx:range=1,{settings}"
        cli("apply", "in.png", "--overwrite", "-o", "out.png", "-f", step, "-b", backend)
        result = oracle.read_png("out.png")
        assert_close(result / 65535, expected, 0.01)
        assert np.array_equal(result[..., 3], image[..., 3])


@on_all_backends
def test_lab_colours_keep_the_lightness(run, backend):
    """The grays are as light as red and as green, whose a* and b* are well known."""
    for gray, a, b, colour in (127, 80.09, 67.2, [1, 0, 0]), (220, -86.18, 83.18, [0, 1, 0]):
        x, net = picture(np.full((3, 5), gray, np.uint8)), Network((1, 1, "h", "w"))
        net.save("m.onnx", families.layer(net, "x", [[0], [0]], [a, b]))
        assert_close(run("-f", "m.onnx:show=lab", backend=backend)[0], x[..., None] * 0 + colour, 6)


def save_as(net, output, kind):
    model = onnx.load(net.save("m.onnx", output))
    model.graph.output[0].type.tensor_type.elem_type = kind
    onnx.save(model, "m.onnx")
    return "m.onnx"


@on_all_backends
def test_outputs_of_integers(run, backend):
    x, net = picture(), Network()
    winners = net.op("ArgMax", families.classes(net, "1", 5, 3), axis=1, keepdims=0)
    model = save_as(net, winners, onnx.TensorProto.INT64)
    assert_close(run("-f", model, backend=backend)[0], subject()[..., None] * [0.502, 0.502, 0])
    assert_close(run("-f", f"{model}:channel=3", backend=backend)[0], subject() * 1.0, 5)
    net = Network()
    whole = net.op("Cast", net.op("Mul", "x", 255.001), to=onnx.TensorProto.UINT8)
    assert_close(run("-f", save_as(net, whole, onnx.TensorProto.UINT8), backend=backend)[0], x)


def test_classes_of_a_small_output_are_alike_on_both_kinds_of_device(run):
    picture()
    net = Network()
    small = net.op("AveragePool", "x", kernel_shape=[8, 8], strides=[8, 8])
    net.save("m.onnx", families.layer(net, small, [[0, 0, 1], [1, 0, 0]], [0.01, 0]))
    assert np.array_equal(run("-f", "m.onnx")[0], run("-f", "m.onnx", backend="opencl")[0])


# ---- Newer operators, and transformers ----


def infer(cli, model, x):
    np.save("x.npy", x.transpose(2, 0, 1)[None].astype(np.float32))
    cli("infer", model, "x.npy", "--overwrite", "-o", "y.npy", "-b", "cpu")
    return np.load("y.npy")[0]


def test_newer_operators_run_in_tiles(cli, run):
    x, net = picture(scene(700, 600)), Network(opset=17)
    wide = net.op("Transpose", net.op("Erf", net.conv("x", 3, 24)), perm=[0, 2, 3, 1])
    wide = net.op("LayerNormalization", wide, np.ones(24), np.zeros(24))
    wide = net.op("Sin", net.op("Transpose", wide, perm=[0, 3, 1, 2]))
    most = net.op("Tile", net.op("ReduceMax", wide, axes=[1]), [1, 24, 1, 1])
    wide = net.op("Where", net.op("Greater", wide, 0.0), net.op("Mul", wide, most), 0.0)
    net.save("m.onnx", net.op("Sigmoid", net.conv(wide, 24, 3)))
    result, _ = run("-f", "m.onnx:mode=tile,range=1,size=16")
    assert_close(result, infer(cli, "m.onnx", x).transpose(1, 2, 0))


@pytest.mark.parametrize(
    "size", [(1, 1), (301, 17), pytest.param((1500, 1100), marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("name", ["segformer", "depth-anything"])
def test_transformers_take_any_size(run, name, size):
    picture(scene(*size))
    result, settings = run("-f", EXPORTS / f"{name}.onnx")
    assert result.shape[1::-1] == size
    assert ("stretch" in settings) == (name == "depth-anything")
    assert size == (1, 1) or np.ptp(result[..., :3]) >= 0.5


def test_a_depth_is_padded_to_whole_patches(cli, run):
    x, model = picture(scene(100, 60)), EXPORTS / "depth-anything.onnx"
    whole = infer(cli, model, np.pad(x, [(0, 10), (0, 12), (0, 0)], "edge"))
    assert_close(run("-f", f"{model}:range=1")[0], stretched(whole[:60, :100]))


@pytest.mark.slow
def test_swin2sr_keeps_the_detail_of_a_large_picture(cli, run):
    model = EXPORTS / "swin2sr.onnx"
    pixels = scene(328, 240)
    pixels[::2] //= 2
    whole = infer(cli, model, picture(pixels)).transpose(1, 2, 0)
    result, settings = run("-f", f"{model}:size=64")
    assert settings == "mode=tile,size=64"
    assert_close(result, whole, 2)
    picture(scene(5, 3))
    assert run("-f", model)[0].shape == (6, 10, 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "side", "zoom", "expected"),
    [
        ("segformer", 64, 1, "range=imagenet"),
        ("depth-anything", 70, 1, "range=imagenet,output-range=stretch"),
        ("swin2sr", 64, 2, "mode=tile"),
    ],
)
def test_transformers_of_a_fixed_size(run, name, side, zoom, expected):
    model = onnx.load(EXPORTS / f"{name}.onnx")
    dims = model.graph.input[0].type.tensor_type.shape.dim
    for dim, length in zip(dims, (1, 3, side, side), strict=True):
        dim.dim_value = length
    onnx.save(model, "m.onnx")
    picture(scene(150, 50))
    result, settings = run("-f", "m.onnx")
    assert (result.shape, settings) == ((50 * zoom, 150 * zoom, 4), expected)
    if zoom > 1:
        assert_close(result, run("-f", f"{EXPORTS / name}.onnx:mode=fit")[0][..., :3], 2)
