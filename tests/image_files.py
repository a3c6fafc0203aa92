"""The parts of image files, made and taken apart without the C code: profiles, chunks and EXIF."""

import io
import json
import re
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import png
from PIL import Image, ImageCms

EXTENSIONS = ["png", "jpg", "webp", "tif", "bmp"]
WITH_EXIF = EXTENSIONS[:-1]
ORIENTATION, CAMERA, PHOTO, GPS = 0x0112, 0x0110, 0x8769, 0x8825
D50 = (0.9642, 1.0, 0.8249)
SRGB = ImageCms.createProfile("sRGB")


def fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def icc_profile(kind, space, connection, tags):
    tags = tags | {b"wtpt": b"XYZ \0\0\0\0" + fixed(*D50)}
    table, body = struct.pack(">I", len(tags)), b""
    for name, value in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(value))
        body += value + bytes(-len(value) % 4)
    header = struct.pack(">I4xI", 128 + len(table + body), 0x02100000) + kind + space + connection
    return (header + bytes(12) + b"acsp" + bytes(28) + fixed(*D50)).ljust(128, b"\0") + table + body


def gamma_curve(gamma):
    return b"curv" + struct.pack(">4xIH", 1, round(gamma * 256))


def grey_profile(gamma):
    return icc_profile(b"mntr", b"GRAY", b"XYZ ", {b"kTRC": gamma_curve(gamma)})


def wide_profile(padding=0):
    """ProPhoto's primaries and gamma."""
    columns = {b"r": (0.7977, 0.2880, 0), b"g": (0.1352, 0.7119, 0), b"b": (0.0313, 0.0001, 0.8249)}
    tags = {name + b"XYZ": b"XYZ \0\0\0\0" + fixed(*xyz) for name, xyz in columns.items()}
    tags |= {name + b"TRC": gamma_curve(1.8) for name in columns}
    return icc_profile(b"mntr", b"RGB ", b"XYZ ", tags | {b"priv": b"data" + bytes(8 + padding)})


def cmyk_profile():
    """A press whose inks are far from ideal, and whose black is black."""
    c, m, y, k = np.indices((2, 2, 2, 2))
    colour = [100 - 35 * c - 40 * m - 8 * y, 55 * m - 30 * c, 70 * y - 35 * c]
    lightness, a, b = ((1 - k) * part for part in colour)
    nodes = np.stack([lightness * 652.8, (a + 128) * 256, (b + 128) * 256], -1).round()
    line = struct.pack(">HH", 0, 65535)
    header = b"mft2" + struct.pack(">4x3Bx", 4, 3, 2) + fixed(*np.eye(3).flat) + b"\0\2\0\2"
    table = header + 4 * line + nodes.astype(">u2").tobytes() + 3 * line
    return icc_profile(b"prtr", b"CMYK", b"Lab ", {b"A2B0": table})


def in_srgb(image):
    """A Pillow image as a viewer shows it."""
    profile = image.info.get("icc_profile")
    if profile:
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), SRGB, outputMode="RGB")
    return np.asarray(image.convert("RGB")).astype(int)


def encode_srgb(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def png_chunks(path):
    return dict(png.Reader(bytes=Path(path).read_bytes()).chunks())


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def add_png_chunks(path, chunks):
    """Straight after the header."""
    old = Path(path).read_bytes()
    Path(path).write_bytes(old[:33] + b"".join(png_chunk(*c) for c in chunks.items()) + old[33:])


def exif_with(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()


def jpeg_segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def add_jpeg_segments(path, *segments):
    """Straight after the start."""
    old = Path(path).read_bytes()
    Path(path).write_bytes(old[:2] + b"".join(jpeg_segment(*s) for s in segments) + old[2:])


def add_webp_chunk(path, kind, data):
    """At the end."""
    body = Path(path).read_bytes()[8:] + kind + struct.pack("<I", len(data)) + data
    body += bytes(len(data) % 2)
    Path(path).write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def encoded(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def xmp_packet(body):
    """Any prefix may be used in the body; those that are not standard get a made-up namespace."""
    spaces = {
        "dc": "http://purl.org/dc/elements/1.1/",
        "xmp": "http://ns.adobe.com/xap/1.0/",
        "xmpGImg": "http://ns.adobe.com/xap/1.0/g/img/",
        "tiff": "http://ns.adobe.com/tiff/1.0/",
        "GImage": "http://ns.google.com/photos/1.0/image/",
        "GCamera": "http://ns.google.com/photos/1.0/camera/",
    }
    prefixes = sorted(set(re.findall(r"<(\w+):", body)) - {"rdf"})
    declared = "".join(f' xmlns:{p}="{spaces.get(p, f"urn:made-up:{p}/")}"' for p in prefixes)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about=""{declared}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def add_jpeg_xmp(path, packet):
    add_jpeg_segments(path, (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet))


def write_tags(path, tags):
    """With ExifTool, by its names. A list sets several values."""
    pairs = [(k, each) for k, v in tags.items() for each in (v if isinstance(v, list) else [v])]
    arguments = [f"-{name}={value}" for name, value in pairs]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *arguments, path], check=True)


def read_tags(*paths):
    """For each path, all that ExifTool finds, as {"Group:Name": value}."""
    command = ["exiftool", "-json", "-a", "-u", "-n", "-G1", "--Composite:all", "--System:all"]
    return json.loads(subprocess.check_output([*command, *paths]))
