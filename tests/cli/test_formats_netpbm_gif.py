"""Netpbm and GIF, against Netpbm's programs and Pillow."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
from image_files import encoded, read_tags, wide_profile, write_tags
from modern_files import tool
from PIL import Image


def read_all(cli, files):
    for name, contents in files.items():
        Path(name).write_bytes(contents)
    notices = cli("apply", *files, "-o", "out/{name}.png").stderr
    return {name: oracle.read_png(f"out/{Path(name).stem}.png") for name in files}, notices


def by_netpbm(path):
    Path("theirs.png").write_bytes(tool("pamtopng", path))
    return oracle.read_png("theirs.png")


def test_every_kind_is_read(cli):
    files, expected = {}, {}
    for top in 1, 15, 100, 255, 1023, 65535:
        for channels, kind in enumerate(["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"], 1):
            samples = np.random.default_rng(top).integers(0, top + 1, (5, 11, channels))
            header = f"P7\nWIDTH 11\nHEIGHT 5\nDEPTH {channels}\nMAXVAL {top}\nTUPLTYPE {kind}\n"
            body = samples.astype(">u2" if top > 255 else "u1").tobytes()
            own = {f"{top}-{kind}-7": f"{header}ENDHDR\n".encode() + body}
            if channels % 2:
                size = f"11 5 {top}\n".encode()
                text = " ".join(map(str, samples.flat)).encode()
                own[f"{top}-{kind}-text"] = b"P%d " % (2 + channels // 3) + size + text
                own[f"{top}-{kind}-binary"] = b"P%d " % (5 + channels // 3) + size + body
            filled = np.dstack([samples, np.full((5, 11), top)])
            rgba = filled[..., [0, 0, 0, 1] if channels < 3 else [0, 1, 2, 3]]
            files |= own
            expected |= dict.fromkeys(
                own, np.floor(rgba * (65535 if top > 255 else 255) / top + 0.5)
            )
    bitmap = Image.fromarray(oracle.noise(11, 5)).convert("1")
    bitmap.save("in.pbm")
    files |= {"bits": Path("in.pbm").read_bytes(), "digits": tool("pnmtoplainpnm", "in.pbm")}
    expected |= dict.fromkeys(["bits", "digits"], oracle.read("in.pbm"))
    images, notices = read_all(cli, files)
    assert notices == ""
    for name, image in images.items():
        assert np.array_equal(image, expected[name]), name


def test_as_people_save_them(cli):
    """The first sample is 10, which is also the end of a line."""
    files = {
        "clean": b"P5\n2 1\n255\n\n\x20",
        "windows": b"P5\r\n2 1\r\n255\r\n\n\x20",
        "old-mac": b"P5\r2 1\r255\r\n\x20",
        "comments": b"P5# a\n 2\t#b\r\n1 255#c\n\n\x20\n",
        "marked": b"\xef\xbb\xbfp2\r\n2 1\r\n255\r\n010 # ten\r\n  32",
        "pam": b"P7\r\n#a\r\nheight 1\r\nWIDTH 2\r\nDEPTH 1\r\nMAXVAL 255\r\nENDHDR\r\n\n\x20",
    }
    for name, image in read_all(cli, files)[0].items():
        assert image[..., 0].tolist() == [[10, 32]], name


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"P2 2 1 9\n3 10", "above the file’s own maximum of 9"),
        (b"P5 2 1 9\n\3\x0a", "above the file’s own maximum of 9"),
        (b"P2 2 1 9\n3 ", "The file ends before"),
        (b"P2 2 1 9\n3 -1", "Invalid Netpbm data"),
        (b"P5 1 1 65536\n\0\0", "Invalid Netpbm data"),
        (b"P5 0 1 255\n", "no pixels"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 9\nTUPLTYPE CMYK\nENDHDR\n\0\0\0\0", "“CMYK”"),
    ],
)
def test_faults_are_named(cli, contents, words):
    Path("in.pnm").write_bytes(contents)
    assert words in cli("apply", "in.pnm", "-o", "out.png", status=1).stderr


def test_the_extension_picks_the_kind(cli):
    Image.fromarray(oracle.noise(11, 5)).convert("1").save("bits.png")
    Image.fromarray(oracle.noise(11, 5)).convert("L").save("grey.png")
    oracle.write_png("colour.png", oracle.noise(11, 5, 16))
    oracle.write_png("alpha.png", oracle.noise(11, 5, alpha=True))
    kinds = {"bits.pbm": 4, "bits.pgm": 5, "bits.pnm": 4, "grey.pgm": 5, "grey.ppm": 6}
    kinds |= {"grey.pnm": 5, "grey.pam": 7, "colour.ppm": 6, "colour.pnm": 6, "alpha.pam": 7}
    for name, kind in kinds.items():
        source = Path(name).with_suffix(".png")
        assert cli("apply", source, "-o", name).stderr == ""
        assert Path(name).read_bytes().startswith(b"P%d\n" % kind)
        assert np.array_equal(by_netpbm(name), oracle.read_png(source)), name

    assert "only grays" in cli("apply", "colour.png", "-o", "no.pgm", status=1).stderr
    assert "only black and white" in cli("apply", "grey.png", "-o", "no.pbm", status=1).stderr
    assert not list(Path().glob("no.*"))
    assert "the transparency" in cli("apply", "alpha.png", "-o", "flat.ppm").stderr
    on_white = Image.alpha_composite(Image.new("RGBA", (11, 5), "white"), Image.open("alpha.png"))
    assert np.abs(oracle.read("flat.ppm").astype(int) - on_white).max() <= 1


def test_in_a_pipe_the_kind_follows_the_result(programs):
    for step, start in ("flip", b"P4"), ("box-blur", b"P5"), ("fill:color=#ff0000", b"P6"):
        command = [programs / "kernlens-cli", "apply", "-", "-f", step, "-b", "cpu", "-o", "-"]
        assert subprocess.check_output(command, input=b"P1 2 2 1001").startswith(start)


def test_comments_are_private_and_further_pictures_are_pages(cli):
    Path("in.pgm").write_bytes(b"P5\n# by Ann\n2 1 255\nab")
    assert "other metadata" in cli("apply", "in.pgm", "-o", "new.pgm").stderr
    assert Path("new.pgm").read_bytes() == b"P5\n2 1\n255\nab"
    cli("apply", "in.pgm", "-f", "flip", "--in-place")
    assert Path("in.pgm").read_bytes() == b"P5\n# by Ann\n2 1\n255\nba"
    for contents in b"P5 1 1 255\na" * 2, b"P1 1 1 0\n" * 2:
        Path("in.pgm").write_bytes(contents)
        assert "the other pages" in cli("apply", "in.pgm", "--in-place", status=1).stderr


def test_gif(cli):
    image = Image.fromarray(oracle.noise(19, 21)).convert("RGB").quantize(13)
    files = {
        "plain": encoded(image, "GIF", interlace=False),
        "interlaced": encoded(image, "GIF", interlace=True),
        "transparent": encoded(image, "GIF", transparency=3),
        "frames": encoded(image, "GIF", save_all=True, append_images=[image.rotate(90)], loop=0),
        "comment": encoded(image, "GIF", comment="by Ann"),
    }
    files |= {"no-end": files["plain"][:-1], "trailer": files["plain"] + b"and more"}
    images, notices = read_all(cli, files)
    for name, result in images.items():
        assert np.array_equal(result, oracle.read(name)), name
    assert np.array_equal(Image.open("out/plain.png"), Image.open("plain"))  # the same indices
    assert [line.split(": ", 1)[1] for line in notices.splitlines()] == [
        "frames: Left out: the other frames",
        "comment: Left out: other metadata",
        "trailer: Left out: data after the picture",
    ]


def test_gif_with_a_wide_canvas_a_profile_and_xmp(cli):
    image = Image.fromarray(oracle.noise(4, 3)).convert("RGB").quantize(4)
    gif = encoded(image, "GIF").replace(b",\0\0\0\0\4\0", b",\2\0\1\0\4\0")
    Path("in.gif").write_bytes(gif[:6] + struct.pack("<HH", 9, 5) + gif[10:])
    Path("wide.icc").write_bytes(wide_profile())
    write_tags("in.gif", {"XMP-dc:Title": "Dawn", "ICC_Profile<": "wide.icc"})
    assert cli("apply", "in.gif", "-o", "out.png").stderr == ""
    expected = np.zeros((5, 9, 4))
    expected[1:4, 2:6] = image.convert("RGBA")
    assert np.array_equal(oracle.read("out.png"), expected)
    assert read_tags("out.png")[0]["XMP-dc:Title"] == "Dawn"
    assert Image.open("out.png").info["icc_profile"] == wide_profile()
