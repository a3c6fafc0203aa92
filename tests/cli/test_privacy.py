"""What an export gives away, and what it keeps. ExifTool writes and reads the metadata."""

import base64
import struct
from pathlib import Path

import numpy as np
import oracle
import pytest
from image_files import (
    EXTENSIONS,
    WITH_EXIF,
    add_jpeg_segments,
    add_jpeg_xmp,
    add_png_chunks,
    encoded,
    png_chunks,
    read_tags,
    write_tags,
    xmp_packet,
)
from PIL import Image

PUBLIC = {
    "IFD0:Artist": "Ann Author",
    "IFD0:Copyright": "Hers",
    "IFD0:Model": "Cam",
    "ExifIFD:FNumber": 2.8,
    "ExifIFD:LensModel": "Fifty",
    "XMP-dc:Creator": "Ann Author",
    "XMP-dc:Rights": "© Ann",
    "XMP-dc:Description": "A <ramp> & more",
    "XMP-dc:Subject": ["ramp", "test"],
    "XMP-xmp:Rating": 4,
    "XMP-xmpRights:Owner": "Ann",
    "XMP-lr:HierarchicalSubject": "things|ramp",
    "XMP-iptcCore:CreatorCity": "Studio Town",
    "XMP-GPano:ProjectionType": "equirectangular",
}
PRIVATE = {
    "GPS:GPSLatitude": 10.5,
    "GPS:GPSAreaInformation": "hidden area",
    "ExifIFD:SerialNumber": "hidden body",
    "ExifIFD:LensSerialNumber": "hidden lens",
    "ExifIFD:OwnerName": "hidden owner",
    "IFD0:CameraSerialNumber": "hidden camera",
    "XMP-exif:GPSLatitude": 10.5,
    "XMP-aux:SerialNumber": "hidden aux",
    "XMP-aux:OwnerName": "hidden name",
    "XMP-exifEX:LensSerialNumber": "hidden ex",
    "XMP-microsoft:CameraSerialNumber": "hidden windows",
    "XMP-photoshop:City": "hidden city",
    "XMP-iptcCore:Location": "hidden street",
    "XMP-iptcExt:LocationShownCity": "hidden shown",
    "XMP-drone-dji:GPSLongitude": 20.5,
    "XMP-dc:Coverage": "hidden coverage",
}
PATHS = {
    "IFD0:DocumentName": "/home/hidden/scan.tif",
    "IFD0:HostComputer": "hidden laptop",
    "XMP-digiKam:ImageHistory": "/home/hidden",
}
IPTC = {
    "IPTC:By-line": "Bo Byline",
    "IPTC:CopyrightNotice": "Bo’s",
    "IPTC:Caption-Abstract": "Café",
    "IPTC:Keywords": ["one", "two"],
}
IPTC_AS_XMP = dict(
    zip(
        ["XMP-dc:Creator", "XMP-dc:Rights", "XMP-dc:Description", "XMP-dc:Subject"],
        IPTC.values(),
        strict=True,
    )
)


def picture(width=12, height=8):
    return Image.fromarray(oracle.noise(width, height)).convert("RGB")


def among(found, wanted):
    return {name: found[name] for name in wanted if name in found}


def test_credits_stay_and_the_place_goes(cli):
    inputs = [f"{extension}.{extension}" for extension in WITH_EXIF]
    for name in inputs:
        picture().save(name)
        write_tags(name, PUBLIC | PRIVATE)
    for target in WITH_EXIF:
        said = cli("apply", *inputs, "-f", "flip", "-o", f"usual/{{name}}.{target}").stderr
        assert said.splitlines() == [
            f"kernlens-cli: {name}: Left out: the location, serial numbers, the camera’s owner"
            for name in inputs
        ]
        assert cli("apply", *inputs, "--keep-location", "-o", f"all/{{name}}.{target}").stderr == ""
        assert cli("apply", *inputs, "--strip-metadata", "-o", f"no/{{name}}.{target}").stderr == ""
    for folder, kept in {"usual": PUBLIC, "all": PUBLIC | PRIVATE, "no": {}}.items():
        paths = list(Path(folder).iterdir())
        assert len(paths) == 16
        for path, found in zip(paths, read_tags(*paths), strict=True):
            assert among(found, PUBLIC | PRIVATE) == kept, path
            assert (b"hidden" in path.read_bytes()) == (folder == "all")


def test_the_names_of_folders_and_computers_go(cli):
    picture().save("in.jpg")
    write_tags("in.jpg", PATHS)
    assert "other metadata" in cli("apply", "in.jpg", "-o", "usual.jpg").stderr
    assert b"hidden" not in Path("usual.jpg").read_bytes()
    cli("apply", "in.jpg", "--keep-location", "-o", "all.jpg")
    assert among(read_tags("all.jpg")[0], PATHS) == PATHS


def test_iptc_goes_where_the_format_has_room(cli):
    for name in "jpg.jpg", "tif.tif", "png.png":
        picture().save(name)
        write_tags(name, IPTC | {"IPTC:City": "hidden", "IPTC:Sub-location": "hidden"})
        for target in WITH_EXIF:
            assert "the location" in cli("apply", name, "-o", f"out/{{name}}.{target}").stderr
    paths = list(Path("out").iterdir())
    for path, found in zip(paths, read_tags(*paths), strict=True):
        wanted = IPTC if path.suffix in (".jpg", ".tif") else IPTC_AS_XMP
        assert among(found, wanted) == wanted, path
        assert b"hidden" not in path.read_bytes()
    cli("apply", "jpg.jpg", "--keep-location", "-o", "place.png")
    assert read_tags("place.png")[0]["XMP-photoshop:City"] == "hidden"


def test_unknown_fields_are_private(cli):
    picture().save("in.jpg")
    add_jpeg_xmp("in.jpg", xmp_packet("<app:Spot>hidden</app:Spot><xmp:Rating>2</xmp:Rating>"))
    add_jpeg_segments("in.jpg", (0xFE, b"hidden comment"), (0xE5, b"maker's hidden block"))
    picture().save("in.png")
    add_png_chunks(
        "in.png", {b"tEXt": b"exif:GPSLatitude\0hidden", b"iTXt": b"Author\0\0\0\0\0Ann"}
    )
    assert cli("apply", "in.jpg", "in.png", "-o", "usual/").stderr.count("other metadata") == 2
    assert all(b"hidden" not in path.read_bytes() for path in Path("usual").iterdir())
    assert Image.open("usual/in.png").info["Author"] == "Ann"
    assert read_tags("usual/in.jpg")[0]["XMP-xmp:Rating"] == 2
    cli("apply", "in.jpg", "in.png", "--keep-location", "-o", "all/")
    assert Path("all/in.jpg").read_bytes().count(b"hidden") == 2
    assert Image.open("all/in.png").info["exif:GPSLatitude"] == "hidden"


@pytest.mark.parametrize("options", [[], ["--keep-location"], ["--in-place"]], ids=str)
def test_no_preview_gets_through(cli, options):
    preview = encoded(picture(9, 9), "JPEG")
    as_text = base64.b64encode(preview)
    Path("preview").write_bytes(preview)
    picture().save("in.jpg")
    write_tags("in.jpg", {"ThumbnailImage<": "preview", "XMP-xmp:Rating": 3, "IPTC:Credit": "Ann"})
    write_tags("in.jpg", {"XMP-xmp:ThumbnailImage<": "preview", "ObjectPreviewData<": "preview"})
    resource = b"8BIM\x04\x0c\0\0" + struct.pack(">I", 28 + len(preview)) + bytes(28) + preview
    add_jpeg_segments(
        "in.jpg",
        (0xE0, b"JFXX\0\x10" + preview),
        (0xED, b"Photoshop 3.0\0" + resource + bytes(len(preview) % 2)),
    )
    assert Path("in.jpg").read_bytes().count(preview) == 4
    assert as_text[:40] in Path("in.jpg").read_bytes()
    outputs = ["in.jpg"] if options == ["--in-place"] else [f"out.{e}" for e in WITH_EXIF]
    for name in outputs:
        said = cli("apply", "in.jpg", "-o", name, *options).stderr
        assert ("the embedded preview" in said) == (name != "in.jpg")
        result = Path(name).read_bytes()
        assert preview[-60:] not in result and as_text[:40] not in result
    for found in read_tags(*outputs):
        assert found["XMP-xmp:Rating"] == 3
        assert found.get("IPTC:Credit", found.get("XMP-photoshop:Credit")) == "Ann"


def test_an_export_does_not_claim_a_video_that_it_lacks(cli):
    picture().save("in.jpg")
    add_jpeg_xmp("in.jpg", xmp_packet("<GCamera:MicroVideo>1</GCamera:MicroVideo>"))
    cli("apply", "in.jpg", "--keep-location", "-o", "out.jpg")
    assert b"MicroVideo" not in Path("out.jpg").read_bytes()


def test_xmp_follows_the_pixels(cli):
    sizes = {"CroppedAreaImageWidthPixels": 12, "CroppedAreaImageHeightPixels": 8}
    sizes |= {"FullPanoWidthPixels": 40, "FullPanoHeightPixels": 20, "CroppedAreaLeftPixels": 6}
    picture(8, 12).save("in.jpg")
    write_tags("in.jpg", sizes | {"IFD0:Orientation#": 6, "XMP-tiff:Orientation#": 6})
    cli("apply", "in.jpg", "-f", "resize:percent=50", "-o", "out.jpg")
    (found,) = read_tags("out.jpg")
    assert {name: 2 * found[f"XMP-GPano:{name}"] for name in sizes} == sizes
    assert found["XMP-tiff:Orientation"] == 1


@pytest.mark.parametrize("target", WITH_EXIF)
def test_text_of_exif_3(cli, target):
    text = "© Exämple\0".encode()
    entry = struct.pack(">HHII", 0x8298, 129, len(text), 26)
    picture().save("in.jpg", exif=b"Exif\0\0MM\0*\0\0\0\x08\0\1" + entry + bytes(4) + text)
    cli("apply", "in.jpg", "-o", f"out.{target}")
    assert read_tags(f"out.{target}")[0]["IFD0:Copyright"] == "© Exämple"


def test_bmp_says_that_it_has_no_metadata(cli):
    picture().save("in.png")
    write_tags("in.png", {"IFD0:Model": "Cam"})
    assert cli("apply", "in.png", "-o", "out.bmp").stderr.endswith("Left out: all metadata\n")


CUT_OUT = """def result_u8 |x, y| {
  let p = input_u8(x, y)
  u8[p.x, p.y, p.z, ifel(x < 16, 255, 0)]
}"""


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("target", EXTENSIONS)
def test_a_cut_out_has_no_trace_of_the_rest(cli, target, depth):
    """Two pictures that differ only where they are cut away give the same file."""
    Path("cut.mfg").write_text(CUT_OUT)
    first = oracle.noise(32, 16, bits=depth)
    second = first.copy()
    second[:, 16:, :3] = first[::-1, 16:, :3]
    oracle.write_png("a.png", first)
    oracle.write_png("b.png", second)
    cli("apply", "a.png", "b.png", "-f", "cut.mfg", "-o", f"out/{{name}}.{target}")
    assert Path(f"out/a.{target}").read_bytes() == Path(f"out/b.{target}").read_bytes()


def test_a_palette_has_no_trace_either(cli):
    Path("cut.mfg").write_text(CUT_OUT)
    image = Image.fromarray(np.repeat(np.uint8([[0, 1]]), 16, axis=1), "P")
    image.putpalette([10, 20, 30, 91, 92, 93, 0, 0, 0])
    image.save("in.png", transparency=2)
    cli("apply", "in.png", "-f", "cut.mfg", "-o", "out.png")
    assert png_chunks("out.png")[b"PLTE"] == bytes([10, 20, 30, 0, 0, 0])


def test_what_was_hidden_before_is_not_lost(cli):
    pixels = oracle.noise(8, 8)
    pixels[::2, :, 3] = 0
    oracle.write_png("in.png", pixels)
    cli("apply", "in.png", "-f", "flip", "-f", "rotate", "-o", "out.png")
    assert np.array_equal(oracle.read("out.png"), np.rot90(np.fliplr(pixels), -1))
    cli("apply", "in.png", "-f", "invert", "-o", "inverted.png")
    assert np.array_equal(oracle.read("inverted.png")[..., :3], 255 - pixels[..., :3])


@pytest.mark.parametrize("command", [["apply", "in.png", "-o", "out.png"], ["bench", "in.png"]])
def test_a_recipe_runs_native_code_only_if_allowed(cli, command):
    picture().save("in.png")
    Path("own.cl").write_text(
        Path(__file__).parents[2].joinpath("data/templates/rgba.cl").read_text()
    )
    Path("look.json").write_text('{"version": 1, "filters": [{"id": "own.cl"}]}')
    said = cli(*command, "--recipe", "look.json", status=2).stderr
    assert "own.cl" in said and "--allow-native" in said and not Path("out.png").exists()
    cli(*command, "--recipe", "look.json", "--allow-native")
