"""Writing AVIF and JPEG XL; the formats that are only read; and libraries that are missing."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
from image_files import read_tags, wide_profile, write_tags
from modern_files import decoded, distance, lit_scene, scene, tool, write_dng
from PIL import Image

both_formats = pytest.mark.parametrize("extension", ["avif", "jxl"])


def write_each(cli, images, extension, *options):
    for index, image in enumerate(images):
        oracle.write_png(f"{index}.png", image)
    inputs = [f"{index}.png" for index in range(len(images))]
    notices = cli("apply", *inputs, *options, "--format", extension, "-o", "out/").stderr
    return [f"out/{index}.{extension}" for index in range(len(images))], notices


@both_formats
def test_lossless_by_default_from_a_lossless_file(cli, extension):
    images = [*oracle.noise_in_every_format(), oracle.noise(1, 1), oracle.noise(3, 70)]
    images.append(oracle.noise(9, 5, alpha=True)[..., [0, 0, 0, 3]].copy())
    names, notices = write_each(cli, images, extension)
    cli("apply", *names, "-o", "back/{name}.png")
    assert notices.count("Left out: the full bit depth") == (2 if extension == "avif" else 0)
    for index, image in enumerate(images):
        slack = 9 if extension == "avif" and image.itemsize == 2 else 0  # 12 bits
        for result in decoded(names[index]), oracle.read_png(f"back/{index}.png"):
            assert result.shape == image.shape
            assert np.abs(result.astype(int) - image).max() <= slack, index


@both_formats
def test_lossy_keeps_alpha_exact(cli, extension):
    images = [scene(47, 31), scene(bits=16), scene(alpha=True), scene()[..., [1, 1, 1, 3]].copy()]
    images[2][..., 3] = oracle.noise(48, 32)[..., 0] | 128
    images += [scene(47, 31, 16, alpha=True), scene(47, 31, 16, True)[..., [1, 1, 1, 3]].copy()]
    for name, image in zip(write_each(cli, images, extension, "-q", "90")[0], images, strict=True):
        result = decoded(name)
        assert 0 < distance(result, image) < 2.5, name
        slack = 9 if extension == "avif" and image.itemsize == 2 else 0  # 12 bits
        assert np.abs(result[..., 3].astype(int) - image[..., 3]).max() <= slack, name


@both_formats
def test_quality_trades_size(cli, extension):
    Image.fromarray(oracle.noise(64, 64)).convert("RGB").save("in.jpg")
    sizes = []
    for options in ["-q", "1"], ["-q", "60"], [], ["-q", "99"]:
        cli("apply", "in.jpg", *options, "--overwrite", "-o", f"out.{extension}")
        sizes.append(os.path.getsize(f"out.{extension}"))
    assert sizes == sorted(set(sizes))


@both_formats
def test_metadata_and_profile(cli, extension):
    Image.fromarray(scene()).save("in.png", icc_profile=wide_profile())
    public = {"IFD0:Artist": "Ann", "XMP-dc:Title": "Dawn"}
    private = {"GPS:GPSLatitude": 48.5, "XMP-photoshop:City": "Paris"}
    write_tags("in.png", public | private | {"IFD0:Orientation#": 6})
    new, located, bare, own = (f"{name}.{extension}" for name in ("new", "located", "bare", "own"))
    assert "the location" in cli("apply", "in.png", "-o", new).stderr
    cli("apply", "in.png", "--keep-location", "-o", located)
    cli("apply", located, "-o", own, "--keep-location")
    cli("apply", own, "-f", "flip", "--in-place")
    cli("apply", located, "--strip-metadata", "-o", bare)
    everything = public | private
    wanted = {new: public, located: everything, own: everything, bare: {}}
    for name, tags in zip(wanted, read_tags(*wanted), strict=True):
        assert {key: tags[key] for key in everything if key in tags} == wanted[name]
        assert (b"Paris" in Path(name).read_bytes()) == (wanted[name] == everything)
    assert np.array_equal(decoded(bare), np.rot90(scene(), -1))
    cli("apply", bare, "-o", "back.png")
    assert Image.open("back.png").info["icc_profile"] == wide_profile()


@pytest.fixture
def card():
    """A folder with a file of each format that is only read."""
    os.mkdir("card")
    oracle.write_png("in.png", scene(64, 64))
    tool("heif-enc", "-p", "preset=ultrafast", "in.png", "-o", "card/phone.HEIC")
    write_dng("card/camera.DNG", lit_scene()[0])
    Image.open("in.png").convert("RGB").save("card/drawing.gif")
    return {"phone.HEIC": "JPEG", "camera.DNG": "TIFF", "drawing.gif": "PNG"}


def test_another_format_stands_in(cli, programs, card):
    cli("apply", "card", "-o", "out/")
    written = {path.name: Image.open(path).format for path in Path("out").iterdir()}
    assert written == {"phone.jpg": "JPEG", "camera.tif": "TIFF", "drawing.png": "PNG"}
    for name, kind in card.items():
        command = [programs / "kernlens-cli", "apply", "-", "-o", "-"]
        piped = subprocess.check_output(command, input=Path("card", name).read_bytes())
        Path("piped").write_bytes(piped)
        assert Image.open("piped").format == kind


def test_they_are_never_replaced(cli, card):
    before = {path: path.read_bytes() for path in Path("card").iterdir()}
    refusals = cli("apply", "card", "-f", "flip", "--in-place", status=1).stderr
    assert refusals.count("files can be read but not written") == len(card)
    for options in "-o new.heic", "--format heic -o out/", "--format png -o new.dng":
        cli("apply", "in.png", *options.split(), status=2)
    assert {path: path.read_bytes() for path in Path("card").iterdir()} == before


def test_raw_file_beside_its_jpeg(cli, card):
    Image.new("RGB", (8, 8)).save("card/camera.JPG")
    cli("apply", "card", "--format", "jpeg", "-o", "out/")
    assert set(os.listdir("out")) == {"camera.DNG.jpg", "camera.JPG", "drawing.jpg", "phone.jpg"}


def test_libraries_are_loaded_on_first_need(cli, card):
    cli("apply", "in.png", "-o", "card/new.jxl")

    def libraries(name):
        log = cli("apply", name, "--overwrite", "-o", "out.png", env={"LD_DEBUG": "files"}).stderr
        return set(re.findall(r"file=(lib(?:heif|jxl|raw_r)\.so\S*)", log))

    assert libraries("in.png") == set()
    os.mkdir("broken")
    for name in "phone.HEIC", "new.jxl", "camera.DNG":
        (library,) = libraries(f"card/{name}")
        Path("broken", library).touch()
        env = {"LD_LIBRARY_PATH": os.path.abspath("broken")}
        message = cli("apply", f"card/{name}", "-o", "none.png", env=env, status=1).stderr
        assert f"files need the library {library}, which could not be loaded" in message
    assert "AVIF files need" in cli("apply", "in.png", "-o", "none.avif", env=env, status=1).stderr
    assert not list(Path().glob("none*"))
