"""Credits reach an export, however their file has them."""

import zlib
from pathlib import Path

import pytest
from image_files import (
    WITH_EXIF,
    add_jpeg_xmp,
    add_png_chunks,
    png_chunks,
    read_tags,
    write_tags,
    xmp_packet,
)
from PIL.PngImagePlugin import PngInfo
from test_in_place import UNREAD
from test_privacy import among, picture

RATED = xmp_packet("<xmp:Rating>2</xmp:Rating>")


@pytest.mark.parametrize(
    "packet",
    [
        RATED + b"\0\0",
        b"\xef\xbb\xbf" + RATED,
        b"\r\n " + RATED.replace(b"><", b">\r\n<") + b"\r\n",
        RATED.replace(b"<xmp:Rating>", b"<xmp:Label>caf\xe9</xmp:Label><xmp:Rating>"),
        RATED.replace(b"<xmp:Rating>", b"<xmp:Label>a\x0bb&#x0;</xmp:Label><xmp:Rating>"),
    ],
    ids=["zeros", "byte-order mark", "line ends", "Latin-1", "control codes"],
)
def test_xmp_as_programs_write_it(cli, packet):
    picture().save("in.png")
    add_png_chunks("in.png", {b"iTXt": b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(packet)})
    assert cli("apply", "in.png", "-o", "out.jpg").stderr == ""
    assert read_tags("out.jpg")[0]["XMP-xmp:Rating"] == 2


@pytest.mark.parametrize(
    "packet",
    [
        RATED[:-30],
        xmp_packet("<xmp:Rating>2</xmp:Rating>" * 2),
        xmp_packet('<a:b rdf:parseType="Resource">' * 50000 + "</a:b>" * 50000),
    ],
    ids=["cut", "twice", "deep"],
)
def test_damaged_xmp_stays_only_in_its_own_file(cli, packet):
    picture().save("in.png")
    add_png_chunks("in.png", {b"iTXt": b"XML:com.adobe.xmp\0\0\0\0\0" + packet})
    said = cli("apply", "in.png", "-o", "out.png").stderr
    assert said == f"kernlens-cli: in.png: Left out: {UNREAD}\n"
    assert b"iTXt" not in png_chunks("out.png")
    cli("apply", "in.png", "-f", "flip", "--in-place")
    assert packet in Path("in.png").read_bytes()


def test_long_xmp_does_not_crowd_out_the_rest(cli):
    picture().save("in.png")
    packet = xmp_packet(f"<dc:source>{'long ' * 20000}</dc:source><xmp:Rating>5</xmp:Rating>")
    add_png_chunks("in.png", {b"iTXt": b"XML:com.adobe.xmp\0\0\0\0\0" + packet})
    assert "other metadata" in cli("apply", "in.png", "-o", "out.jpg").stderr
    assert read_tags("out.jpg")[0]["XMP-xmp:Rating"] == 5


def test_photoshops_list_of_ancestors_does_not_cost_the_credits(cli):
    picture().save("in.png")
    items = f"<rdf:Bag>{'<rdf:li>xmp.did:0123</rdf:li>' * 200000}</rdf:Bag>"
    ancestors = f"<photoshop:DocumentAncestors>{items}</photoshop:DocumentAncestors>"
    packet = xmp_packet(ancestors + "<xmp:Rating>5</xmp:Rating>")
    add_png_chunks("in.png", {b"iTXt": b"XML:com.adobe.xmp\0\0\0\0\0" + packet})
    assert cli("apply", "in.png", "-o", "out.jpg").stderr.endswith("Left out: other metadata\n")
    assert read_tags("out.jpg")[0]["XMP-xmp:Rating"] == 5


@pytest.mark.parametrize("name", ["in.jpg", "in.png"])
def test_a_second_packet_fills_in_the_first(cli, name):
    title = '<rdf:Alt><rdf:li xml:lang="x-default">Cup</rdf:li></rdf:Alt>'
    words = "<rdf:Bag><rdf:li>a</rdf:li><rdf:li>b</rdf:li></rdf:Bag>"
    second = xmp_packet(
        f"<xmp:Rating>1</xmp:Rating><dc:title>{title}</dc:title><dc:subject>{words}</dc:subject>"
        "<dc:coverage>hidden</dc:coverage>"
    )
    picture().save(name)
    for packet in second, RATED:
        if name == "in.jpg":
            add_jpeg_xmp(name, packet)
        else:
            add_png_chunks(name, {b"iTXt": b"XML:com.adobe.xmp\0\0\0\0\0" + packet})
    assert cli("apply", name, "-o", "out.webp").stderr.endswith("Left out: the location\n")
    wanted = {"XMP-xmp:Rating": 2, "XMP-dc:Title": "Cup", "XMP-dc:Subject": ["a", "b"]}
    assert among(read_tags("out.webp")[0], wanted) == wanted
    assert b"hidden" not in Path("out.webp").read_bytes()
    cli("apply", name, "-f", "flip", "--in-place")
    assert second in Path(name).read_bytes() and RATED in Path(name).read_bytes()


@pytest.mark.parametrize("target", WITH_EXIF[1:])
def test_the_texts_of_a_png_become_xmp(cli, target):
    texts = {"Author": "Zoë", "Copyright": "<Hers> & 他", "Title": "Cup", "Description": "A cup"}
    info = PngInfo()
    for pair in texts.items():
        info.add_text(*pair)
    picture().save("in.png", pnginfo=info)
    assert cli("apply", "in.png", "-o", f"out.{target}").stderr == ""
    (found,) = read_tags(f"out.{target}")
    names = ["Creator", "Rights", "Title", "Description"]
    assert [found[f"XMP-dc:{name}"] for name in names] == list(texts.values())


def test_iptc_that_has_no_place_in_xmp_is_mentioned(cli):
    picture().save("in.jpg")
    write_tags("in.jpg", {"IPTC:DateCreated": "2020:02:03", "IPTC:TimeCreated": "04:05:06+09:00"})
    assert cli("apply", "in.jpg", "-o", "a.png").stderr == ""
    assert read_tags("a.png")[0]["XMP-photoshop:DateCreated"] == "2020:02:03 04:05:06+09:00"
    write_tags("in.jpg", {"IPTC:Contact": "Ann"})
    assert "other metadata" in cli("apply", "in.jpg", "-o", "b.png").stderr
