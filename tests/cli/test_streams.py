"""Pipes, folders, --format and --depth; and pictures that pass through in strips."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
from PIL import Image

IMAGE = oracle.noise(40, 30)
SIX_COLOURS = (
    "-f levels:black=0,white=255,gamma=0.4 -f white-balance -f hue-saturation "
    "-f brightness-contrast -f sepia:amount=20 -f levels:black=0,white=200,gamma=2.5"
)


@pytest.fixture
def pipe(programs):
    def run(given, *arguments, status=0):
        command = [programs / "kernlens-cli", "apply", *arguments]
        result = subprocess.run(command, input=given, capture_output=True, timeout=300)
        assert result.returncode == status, result.stderr
        return result

    return run


def encoded(kind, pixels=IMAGE[..., :3]):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, lossless=True)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF", "BMP"])
def test_a_pipe_gives_what_files_give(cli, pipe, kind):
    name = f"in.{kind}"
    Path(name).write_bytes(encoded(kind))
    cli("apply", name, "-f", "invert", "-o", f"out.{kind}")
    piped = pipe(encoded(kind), "-", "-f", "invert", "-o", "-")
    assert piped.stdout == Path(f"out.{kind}").read_bytes() and not piped.stderr
    assert sorted(os.listdir()) == [name, f"out.{kind}"]


@pytest.mark.parametrize("name, kind", [("png", "PNG"), ("JPG", "JPEG"), (".tif", "TIFF")])
def test_format_of_standard_output(pipe, name, kind):
    result = pipe(encoded("BMP"), "-", "--format", name, "-o", "-")
    assert Image.open(io.BytesIO(result.stdout)).format == kind


def test_one_end_may_be_a_file(pipe):
    pipe(encoded("BMP"), "-", "-o", "out.png")
    assert (oracle.read("out.png")[..., :3] == IMAGE[..., :3]).all()
    assert pipe(b"", "out.png", "-o", "-").stdout == Path("out.png").read_bytes()


@pytest.mark.parametrize("given", [b"", b"words", encoded("PNG")[:-900]], ids=len)
def test_a_bad_pipe_writes_nothing(pipe, given):
    result = pipe(given, "-", "-f", "invert", "-o", "-", status=1)
    assert not result.stdout and b"stdin" in result.stderr


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("- - -o out.png", "reads one picture"),
        ("- -o out/", "has no name"),
        ("- --in-place", "has no name"),
        ("a.png a.png -o -", "writes one picture"),
        ("a.png --format psd -o -", "psd"),
        ("a.png --format png -o out.jpg", "--format"),
        ("a.png --format png --in-place", "--format"),
        ("a.png --depth 12 -o out.png", "8 or 16"),
        ("a.png --depth 16 -o out.jpg", "16"),
        ("empty -o out/", "no pictures"),
    ],
)
def test_refusals(pipe, arguments, words):
    oracle.write_png("a.png", IMAGE)
    os.mkdir("empty")
    result = pipe(encoded("PNG"), *arguments.split(), status=2)
    assert words in result.stderr.decode() and not result.stdout
    assert sorted(os.listdir()) == ["a.png", "empty"]


def shell(programs, line):
    env = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "TMPDIR": os.getcwd()}
    return subprocess.run(["bash", "-c", line], env=env, capture_output=True, timeout=300)


def test_closed_streams(programs):
    Image.fromarray(IMAGE).save("a.tif", save_all=True, append_images=[Image.fromarray(IMAGE)])
    noisy, quiet = (shell(programs, f"kernlens-cli apply a.tif -o - {end}") for end in ("", "2>&-"))
    assert noisy.stderr and quiet.stdout == noisy.stdout
    assert shell(programs, "kernlens-cli apply a.tif -o - >&-").returncode == 1


@pytest.mark.parametrize("ends", ["a.bmp -o -", "- -o b.png <a.bmp"])
def test_a_full_temporary_folder_is_named(programs, ends):
    Path("a.bmp").write_bytes(encoded("BMP", oracle.noise(400, 300)[..., :3]))
    result = shell(programs, f"ulimit -f 100; kernlens-cli apply {ends}")
    assert result.returncode == 1 and not result.stdout and b"TMPDIR" in result.stderr


def test_a_folder_is_its_pictures(cli):
    os.makedirs("in/inner.png")
    for name in "a.png", "B.JPG", ".hidden.png", "._a.png", "notes.txt", "inner.png/c.png":
        Path("in", name).write_bytes(encoded("JPEG" if "JPG" in name else "PNG"))
    os.mkfifo("in/pipe.png")
    cli("apply", "in", "-f", "invert", "-o", "same/")
    cli("apply", "in/", "--format", "tiff", "-o", "other/")
    assert sorted(os.listdir("same")) == ["B.JPG", "a.png"]
    assert sorted(os.listdir("other")) == ["B.tif", "a.tif"]
    assert Image.open("other/B.tif").format == "TIFF"


@pytest.mark.parametrize("backend", ["cpu", "reference", "opencl"])
def test_a_stack_rounds_once(cli, backend):
    oracle.write_png("8.png", IMAGE)
    oracle.write_png("16.png", IMAGE.astype(np.uint16) * 257)
    stack = [*SIX_COLOURS.split(), "-b", backend]
    cli("apply", "16.png", *stack, "-o", "exact.png")
    cli("apply", "8.png", *stack, "-o", "shallow.png")
    cli("apply", "8.png", *stack, "--depth", "16", "-o", "deep.png")
    cli("apply", "16.png", *stack, "--depth", "8", "-o", "narrowed.png")
    exact = oracle.read_png("exact.png").astype(int)
    assert np.abs(oracle.read_png("deep.png") - exact).max() <= 2
    for name in "shallow.png", "narrowed.png":
        assert np.abs(oracle.read_png(name) - exact / 257).max() < 0.51


@pytest.mark.parametrize("name", ["typed", "saved-by-the-window"])
@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_released_recipes(cli, data, name, backend):
    folder = data / "released"
    recipe = ["--recipe", folder / f"{name}.json", "-b", backend]
    cli("apply", folder / "input.png", *recipe, "-o", "out.png")
    released = oracle.read_png(folder / f"{name}.png").astype(int)
    assert np.abs(oracle.read_png("out.png") - released).max() <= 4


def tall(channels):
    """Gray and opaque, and of several strips."""
    column = np.arange(6000, dtype=np.uint16).astype(np.uint8)[:, None, None]
    pixels = np.broadcast_to(column, (6000, 1600, channels)).copy()
    pixels[..., 3:] = 255
    return pixels


@pytest.mark.parametrize("kind", ["png", "tif"])
@pytest.mark.parametrize(
    "last, mode", [((7, 7, 7, 255), "L"), ((7, 8, 7, 255), "RGB"), ((7, 8, 7, 9), "RGBA")]
)
def test_the_last_pixel_decides_the_channels(cli, kind, last, mode):
    """The encoder starts on the hope that a gray file stays gray, and may have to start again."""
    Image.fromarray(tall(1)[..., 0]).save(f"in.{kind}")
    colour = ", ".join(map(str, [*last[2::-1], last[3]]))
    Path("dot.mfg").write_text(
        f"def result_u8 |x, y| {{ ifel(x == 1599 && y == 5999, u8[{colour}], input_u8(x, y)) }}"
    )
    cli("apply", f"in.{kind}", "-f", "dot.mfg", "-o", f"out.{kind}", "-b", "cpu")
    expected = tall(4)
    expected[-1, -1] = last
    result = Image.open(f"out.{kind}")
    assert result.mode == mode and (np.asarray(result.convert("RGBA")) == expected).all()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP"])
def test_a_file_cut_near_its_end_leaves_no_output(cli, kind):
    whole = encoded(kind, tall(3))
    Path(f"in.{kind}").write_bytes(whole[: len(whole) * 19 // 20])
    Path("old.png").write_text("precious")
    for output in "new.jpg", "old.png":
        arguments = ["-f", "box-blur", "-o", output, "--overwrite", "-b", "cpu"]
        assert f"in.{kind}" in cli("apply", f"in.{kind}", *arguments, status=1).stderr
    assert sorted(os.listdir()) == [f"in.{kind}", "old.png"]
    assert Path("old.png").read_text() == "precious"
