"""Camera raw files, as DNGs whose right development is known."""

from pathlib import Path

import numpy as np
import oracle
from image_files import read_tags, write_tags
from modern_files import distance, lit_scene, write_dng


def test_developed_with_the_white_balance_of_the_camera(cli):
    light, expected = lit_scene()
    turned = {1: expected, 2: expected[:, ::-1], 5: expected.swapaxes(0, 1)}
    turned |= {tag: np.rot90(expected, quarters) for tag, quarters in {8: 1, 3: 2, 6: 3}.items()}
    for tag in turned:
        write_dng(f"{tag}.tif", light, tag)  # whatever its name
    cli("apply", ".", "-o", "out/{name}.png")
    for tag, image in turned.items():
        result = oracle.read_png(f"out/{tag}.png")
        assert result.dtype == "uint16"
        assert distance(result, image) < 1.5, tag
    assert len(np.unique(result[..., 0])) > 256


def test_metadata_of_the_photo_but_not_of_the_sensor(cli):
    write_dng("in.dng", lit_scene()[0], 6)
    public = {"ExifIFD:ISO": 400, "IFD0:Artist": "Ann", "XMP-dc:Title": "Dawn"}
    private = {"GPS:GPSLatitude": 48.5, "IFD0:CameraSerialNumber": "X17"}
    write_tags("in.dng", public | private | {"InteropIFD:InteropIndex#": "R03"})
    assert "the location, serial numbers" in cli("apply", "in.dng", "-o", "new.tif").stderr
    cli("apply", "in.dng", "--keep-location", "-o", "located.jpg")
    new, located = read_tags("new.tif", "located.jpg")
    assert (public | {"IFD0:Orientation": 1, "IFD0:Model": "Test camera"}).items() <= new.items()
    assert (public | private).items() <= located.items()
    assert not new.keys() & {*private, "IFD0:DNGVersion", "IFD0:ColorMatrix1"}
    assert not [key for key in located if key.startswith("ICC")]  # Adobe RGB is the preview's


def test_cut_short_or_of_an_unknown_kind(cli):
    write_dng("whole.dng", lit_scene()[0])
    whole = Path("whole.dng").read_bytes()
    files = {f"{length}.dng": whole[:length] for length in (len(whole) // 2, len(whole) - 40)}
    others = [b"\0\0\0\x18ftypcrx \0\0\0\1", b"II*\0\x10\0\0\0CR\2\0", b"FUJIFILMCCD-RAW 0201"]
    files |= {f"{index}.raw": start + bytes(5000) for index, start in enumerate(others)}
    for name, contents in files.items():
        Path(name).write_bytes(contents)
    lines = cli("apply", *files, "-o", "{name}.png", status=1).stderr.splitlines()
    assert len(lines) == len(files) + 1
    assert all("The file ends before the image does" in line for line in lines[:2])
    assert all("Camera raw file that is damaged, or of a kind" in line for line in lines[2:-1])
