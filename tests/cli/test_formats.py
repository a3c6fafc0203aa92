"""Reading and writing pixels, checked with other programs' codecs."""

import os
from pathlib import Path

import numpy as np
import oracle
import png
import pytest
from PIL import Image


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("extension", ["png", "webp", "tif", "bmp"])
def test_lossless_round_trip(cli, extension, alpha):
    image = oracle.noise(37, 5, alpha=alpha)
    oracle.write_png("in.png", image)
    cli("apply", "in.png", "-o", f"out.{extension}")
    cli("apply", f"out.{extension}", "-o", "back.png")
    assert Image.open(f"out.{extension}").mode == ("RGBA" if alpha else "RGB")
    assert np.array_equal(oracle.read(f"out.{extension}"), image)
    assert np.array_equal(oracle.read("back.png"), image)


def on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


@pytest.mark.parametrize(("bits", "alpha"), [(8, False), (8, True), (16, False), (16, True)])
def test_png_of_many_strips(cli, bits, alpha):
    """Noise above and a pattern below, which are deflated in different ways."""
    image = oracle.noise(601, 1200 * 8 // bits, bits=bits, alpha=alpha)
    pattern = image[len(image) // 2 :]
    pattern[:] = pattern[:, np.arange(601) % 23]
    oracle.write_png("in.png", image)
    cli("apply", "in.png", "-o", "out.png")
    cli("apply", "out.png", "-o", "one-core.png", preexec_fn=on_one_core)
    assert sum(kind == b"IDAT" for kind, _ in png.Reader("out.png").chunks()) > 2
    assert np.array_equal(oracle.read_png("out.png"), image)
    assert Path("one-core.png").read_bytes() == Path("out.png").read_bytes()
    assert os.path.getsize("out.png") < 0.65 * image.size * bits / 8 * (1 if alpha else 0.75)


@pytest.mark.parametrize(
    ("size", "quality"), [((1001, 4803), 90), ((3, 65500), 90), ((65500, 17), 95)]
)
def test_jpeg_of_many_strips_is_as_if_written_whole(cli, size, quality):
    image = Image.fromarray(oracle.noise(64, 64).astype(np.uint8)).convert("RGB").resize(size)
    image.save("in.bmp")
    image.save("whole.jpg", quality=quality, subsampling=0 if quality >= 95 else 2)
    cli("apply", "in.bmp", "-q", str(quality), "-o", "out.jpg")
    cli("apply", "in.bmp", "-q", str(quality), "-o", "one-core.jpg", preexec_fn=on_one_core)
    cli("apply", "out.jpg", "-o", "back.bmp")  # we refuse a restart marker that is out of turn
    assert b"\xff\xd0" in Path("out.jpg").read_bytes()
    assert Image.open("out.jpg").tobytes() == Image.open("whole.jpg").tobytes()
    assert Path("one-core.jpg").read_bytes() == Path("out.jpg").read_bytes()


def test_sixteen_bits_round_to_eight(cli):
    image = oracle.noise(37, 5, bits=16)
    oracle.write_png("in.png", image)
    cli("apply", "in.png", "-o", "out.bmp")
    assert np.array_equal(oracle.read("out.bmp"), (image / 257).round())


def test_jpeg_flattens_on_white(cli):
    Image.new("RGBA", (16, 16), (0, 0, 200, 51)).save("in.png")
    cli("apply", "in.png", "-o", "out.jpg", "--quality", "100")
    assert np.abs(oracle.read("out.jpg")[8, 8] - [204, 204, 244, 255]).max() <= 1


def test_jpeg_quality(cli):
    oracle.write_png("in.png", oracle.noise(64, 64))
    for quality in ("20", "90"):
        cli("apply", "in.png", "-o", f"{quality}.jpg", "--quality", quality)
    assert os.path.getsize("20.jpg") < os.path.getsize("90.jpg") / 2


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_jpeg_is_read_by_content(cli, mode):
    Image.fromarray(oracle.noise(33, 17)).convert(mode).save("wrong.png", "JPEG", progressive=True)
    cli("apply", "wrong.png", "-o", "out.png")
    assert np.abs(oracle.read("out.png").astype(int) - oracle.read("wrong.png")).max() <= 1


def test_names_as_people_have_them(cli):
    """Each file holds a PNG, whatever it is called."""
    names = ["A.JPG", "b.jpeg", "c, d.TIFF", "사진.WebP", os.fsdecode(b"caf\xe9.tif"), "-e.Bmp"]
    for name in names:
        oracle.write_png(name, oracle.noise(5, 4))
    cli("apply", "-o", "out/", "--", *names)
    formats = [Image.open(Path("out", name)).format for name in names]
    assert formats == ["JPEG", "JPEG", "TIFF", "WEBP", "TIFF", "BMP"]


def test_grey_stays_grey_until_it_is_coloured(cli):
    grey = oracle.noise(37, 5, alpha=True)[..., 2:]
    Image.fromarray(grey).save("in.png")
    for extension in ("png", "tif"):
        cli("apply", "in.png", "-o", f"out.{extension}")
        assert np.array_equal(Image.open(f"out.{extension}"), grey)
    Image.linear_gradient("L").resize((3000, 400)).save("ramp.png")
    cli("apply", "ramp.png", "-o", "out.jpg")
    assert np.abs(np.asarray(Image.open("out.jpg"), int) - Image.open("ramp.png")).max() <= 2
    cli("apply", "ramp.png", "-f", "sepia", "-o", "sepia.jpg")
    assert Image.open("sepia.jpg").mode == "RGB"


def test_webp_is_lossy_if_asked_or_if_its_source_was(cli):
    image = Image.fromarray(oracle.noise(8, 8)).convert("RGB").resize((64, 64))
    image.save("exact.png")
    image.save("photo.jpg")
    image.save("lossless.webp", lossless=True)
    image.save("lossy.webp")
    inputs = ["exact.png", "photo.jpg", "lossless.webp", "lossy.webp"]
    for options, codings in (([], b"L L "), (["-q", "100"], b"LLLL"), (["-q", "99"], b"    ")):
        cli("apply", *inputs, *options, "--overwrite", "-o", "out/{name}.webp")
        outputs = [Path("out", name).with_suffix(".webp") for name in inputs]
        assert bytes(path.read_bytes().split(b"VP8")[-1][0] for path in outputs) == codings
        for name, path, coding in zip(inputs, outputs, codings, strict=True):
            error = np.abs(oracle.read(path).astype(int) - oracle.read(name)).mean()
            assert error == 0 if coding == ord("L") else error < 4


@pytest.mark.parametrize("bits", [8, 16])
def test_lossy_webp_keeps_alpha(cli, bits):
    image = oracle.noise(37, 20, alpha=True)
    image[..., :3] = (200, 100, 30)
    oracle.write_png("in.png", image.astype("uint16") * 257 if bits == 16 else image)
    cli("apply", "in.png", "-q", "80", "-o", "out.webp")
    cli("apply", "out.webp", "-o", "back.png")
    result = oracle.read("out.webp")
    assert np.array_equal(result[..., 3], image[..., 3])
    assert np.abs(result.astype(int) - image)[image[..., 3] > 0].max() <= 3
    assert np.array_equal(oracle.read("back.png"), result)


@pytest.mark.parametrize(("name", "side"), [("WebP", 16383), ("JPEG", 65500)])
def test_limit_of_a_format_is_named(cli, name, side):
    Image.new("RGB", (side, 1)).save("fits.png")
    Image.new("RGB", (1, side + 1)).save("tall.png")
    result = cli("apply", "fits.png", "tall.png", "-o", f"out/{{name}}.{name}", status=1)
    assert f"tall.{name}: {name} holds at most {side} pixels a side" in result.stderr
    assert os.listdir("out") == [f"fits.{name}"]


@pytest.mark.parametrize(
    ("extension", "words"), [("png", "frames"), ("webp", "frames"), ("tif", "pages")]
)
def test_first_of_several_frames(cli, extension, words):
    first, second = (Image.fromarray(oracle.noise(9, 7, seed=seed)) for seed in (1, 2))
    first.save(f"many.{extension}", save_all=True, append_images=[second], lossless=True)
    first.save(f"one.{extension}", save_all=True, lossless=True)
    result = cli("apply", f"many.{extension}", f"one.{extension}", "-o", "{name}.bmp")
    (line,) = result.stderr.splitlines()
    assert f"many.{extension}: Left out: the other" in line and words in line
    assert np.array_equal(oracle.read("many.bmp"), first)

    many = Path(f"many.{extension}")
    before = many.read_bytes()
    assert "would lose" in cli("apply", many, "--in-place", "-f", "flip", status=1).stderr
    assert many.read_bytes() == before


def test_first_frame_smaller_than_its_canvas(cli):
    first, second = np.zeros((2, 20, 30, 4), "uint8")
    first[14:, 22:] = oracle.noise(8, 6)
    second[:] = 255
    more = [Image.fromarray(second)]
    Image.fromarray(first).save("in.webp", save_all=True, append_images=more, lossless=True)
    cli("apply", "in.webp", "-o", "out.png")
    assert np.array_equal(oracle.read("out.png"), first)
