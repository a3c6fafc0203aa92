"""The inputs that each fuzzer starts from, and the words that it may put into them."""

import gzip
import io
import json
import re
import struct
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, load_from_string, numpy_helper
from PIL import Image, ImageCms

sys.path.append(str(Path(__file__).parents[1]))
from containers import Item, box, extent, heif_file

ROOT = Path(__file__).parents[2]
NODE_CASES = ROOT / "build/onnx-cases"
OLD_CASES = Path("/usr/share/libonnx-testdata/data")

# A user's filter with a parameter of each type, which run.py installs as "widgets".
WIDGETS = """\
@param_i32 count(SLIDER, min=-5, max=5, init=1)
@param_f32 opacity(SLIDER, min=0.0, max=2.5, init=1.0)
@param_i32 mode(DROPDOWN, items=["a, b", "0", "c=d", " é", "A, b"])
@param_i32 on(CHECKBOX)
@param_f32 turn(DIRECTION)
@param_pos at(POINTER)
@param_f32v4 tint(COLOR_PICKER)
def result_u8 |x, y| { input_u8(x, y) }
"""
SETTINGS = {
    "box-blur": {"width": 7, "opacity": 0.3},
    "sharpen": {"width": 2, "amount": 0.1},
    "rotate": {"angle": 270},
    "flip": {"axis": "vertical"},
    "resize": {"percent": 33.3, "width": "20%"},
    "crop": {"from": "0.1x0.2", "ratio": "4x5"},
    "curves": {"points": "0x0/0.25x0.2/1x1"},
    "picture": {"file": "kernlens/filters/widgets.mfg"},
    "widgets": {"count": -2, "mode": "a, b", "on": "true", "turn": 3.1416, "step-opacity": 0.5},
    "kernlens/filters/widgets.mfg": {"at": "0.5x1", "tint": "#10203040", "opacity": 2},
}
MASKS = {
    "rectangle": {"from": "-0.1x0.2", "to": "0.5x1.5", "angle": 1, "invert": "true"},
    "ellipse": {"feather": "2%", "snap": 3, "combine": "subtract", "opacity": 0.5},
    "gradient": {"to": "0.5x0.25", "mask-feather": 2},
    "brush": {"strokes": "paint/0.1x0.5/0x0/1x1x0.5/erase/0.2x0/0.5x0.5"},
    "tones": {"low": 9},
    "widgets": {"step-opacity": 0.5},
}
TRANSLATED = """\
@title $TITLE
@param_i32 mode(DROPDOWN, label=$MODE, items=[$A, "b"])
def tile by load("tile.png")
def result_u8 |x, y| { tile(x, y) }
"""
STRINGS = json.dumps({"en": {"TITLE": "Title", "MODE": "Mode", "A": "é"}})
C_STRING = r'"((?:[^"\\\n]|\\.)*)"'


def files(pattern):
    return [path.read_text() for path in sorted(ROOT.glob(pattern))]


def examples(pages, language):
    return re.findall(rf"^```{language}\n(.*?)^```", "".join(files(pages)), re.M | re.S)


def c_strings(text):
    """Neighbours are joined, as C joins them."""
    for literal in re.finditer(rf"(?:{C_STRING}\s*)+", text):
        joined = "".join(re.findall(C_STRING, literal[0]))
        yield joined.encode().decode("unicode_escape").encode("latin-1")


def word(name, values):
    return f"{name}:{','.join(f'{key}={value}' for key, value in values.items())}"


def arguments():
    yield from (word(*setting) for setting in SETTINGS.items())
    yield from (f"invert\n--blend=screen\n--mask={word(*mask)}" for mask in MASKS.items())
    yield "widgets:tint=0.1x0.2x0.3x1,mode=02"


def number_list():
    yield from ("1x2x1", "{ {1.0f / 9, -.5F}, {2e1, 0} }", "[1/4; 1/2]")


def recipe():
    steps = [{"id": name, "params": values} for name, values in SETTINGS.items()]
    steps.append({"id": "file:kernlens/filters/widgets%2Emfg", "enabled": False, "opacity": 0.5})
    for name, values in MASKS.items():
        steps.append({"id": "invert", "blend": "hue", "masks": [{"id": name, "params": values}]})
    for step in steps:
        yield json.dumps({"version": 1 + ("masks" in step), "filters": [step, {"id": "grayscale"}]})
    yield from examples("docs/*.md", "json")


def assist():
    yield from files("data/templates/*.mfg") + files("data/templates/*.cl")


def mfg():
    yield from files("data/*/*.mfg") + examples("docs/*.md", "mfg")
    yield from (WIDGETS, f"{TRANSLATED}\0{STRINGS}")
    yield "def result_u8 |x, y| { input_u8[-1](x, y) + u8(fore_color() + back_color()) }"
    # The unit tests have every construct, mostly as statements and then a value.
    for name in "expressions", "tensors", "filters":
        for code in c_strings(*files(f"tests/unit/test-mfg-{name}.c")):
            *statements, value = code.split(b";")
            if b"result_u" in code:
                yield code
            elif b"(" in code:
                body = b"\n".join([*statements, b"let v = [*[" + value + b"], x]"])
                yield b"def result_u8 |x, y| {\n" + body + b"\nu8(vec4(v.0))\n}\n"


def opencl():
    log = "/tmp/x.cl:2:5: error: expected ';'\n<kernel>:1:1: warning: unused\nundefined symbol: f"
    ports = b"global uchar4 *s, global uchar4 *d, int w, int h"
    for text in files("data/templates/*.cl") + examples("docs/opencl-filters.md", "c"):
        yield f"{text}\0{log}"
    yield from files("tests/kernels/*/*.cl")
    for code in c_strings(*files("tests/unit/test-opencl-text.c")):
        # Macros that grow to the limit would take all the time.
        if (b"#" in code or b"kernel" in code) and b"A(A(" not in code:
            yield code + b"\nkernel void k(" + ports + b", int r) {}\n"


def cube():
    curve, grid = "0 0 0\n1 .5 1\n", "".join(f"{i & 1} {i >> 1 & 1} {i >> 2}\r\n" for i in range(8))
    yield f'TITLE "A"\nLUT_1D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 2 1\n{curve}'
    yield f"# B\nLUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n{grid}"
    yield f"LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 1\nLUT_3D_SIZE 2\n{curve}{grid}"


def package():
    for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
        stream = io.BytesIO()
        entries = {"é/a.mfg": TRANSLATED, "é/strings.json": STRINGS, "__MACOSX/._a.mfg": ""}
        with zipfile.ZipFile(stream, "w") as archive:
            for name, contents in (entries | {"é\\TILE.png": picture("RGB", "PNG")}).items():
                archive.writestr(zipfile.ZipInfo(name), contents, method)
        yield stream.getvalue()


def picture(mode, kind, **options):
    levels = np.arange(5 * 7 * 4, dtype=np.uint8).reshape(5, 7, 4)
    image = Image.fromarray(levels).convert(mode) if mode != "I;16" else Image.new(mode, (7, 5), 9)
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def bitmap(header_bytes, bits, compression, rows, *, height=2, table=b"", masks=b""):
    header = struct.pack("<IiiHHI12xI4x", header_bytes, 4, height, 1, bits, compression, 0)
    header = (header + masks).ljust(header_bytes, b"\0") + table
    return b"BM" + struct.pack("<I4xI", 14 + len(header + rows), 14 + len(header)) + header + rows


def bmp():
    rows, table = bytes(range(32)), bytes(range(64))
    for mode in "1", "P", "RGB", "RGBA":
        yield picture(mode, "BMP")
    yield b"BM" + struct.pack("<I4xIIHHHH", 58, 26, 12, 2, 2, 1, 24) + rows
    yield bitmap(40, 4, 0, rows, height=-2, table=table)
    yield bitmap(40, 4, 2, b"\2\x12\0\0\0\3\x12\x30\0\1", table=table)
    yield bitmap(40, 8, 1, b"\1\1\0\2\1\1\0\0\0\1", table=table * 16)
    yield bitmap(40, 16, 3, rows, masks=struct.pack("<3I", 0xF800, 0x7E0, 0x1F))
    masks = struct.pack("<4I", 0xFF, 0xFF00, 0xFF0000, 0xFF000000)
    yield bitmap(108, 32, 3, rows, masks=masks)
    embedded = masks + b"DEBM" + struct.pack("<52xII", 124 + len(rows), len(profile()))
    yield bitmap(124, 32, 3, rows + profile(), masks=embedded)


def profile():
    """Without the date, so that every run has the same seeds."""
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return icc[:24] + bytes(12) + icc[36:]


def with_chunks(png, **chunks):
    header_end = 33
    added = b""
    for name, data in chunks.items():
        body = name.encode() + data
        added += struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))
    return png[:header_end] + added + png[header_end:]


XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
 xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" xmlns:own="urn:own/"
 exif:GPSLatitude="1,2N" exif:PixelXDimension="7" GPano:CroppedAreaImageWidthPixels="7"
 GPano:CroppedAreaImageHeightPixels="5" GPano:FullPanoWidthPixels="14">
<dc:subject><rdf:Bag><rdf:li>a</rdf:li></rdf:Bag></dc:subject>
<own:a rdf:parseType="Resource"><own:Thumbnail>/9j/4AAQ</own:Thumbnail></own:a>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
IPTC = (
    b"\x1c\2\x50\0\3Ann\x1c\2\x5a\0\4Town\x1c\2\x19\0\2\xe9a\x1c\2\xca\0\1p\x1c\2\x37\0\x0820200203"
)


def with_segments(jpeg, *segments):
    added = (struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments)
    return jpeg[:2] + b"".join(added) + jpeg[2:]


def with_metadata():
    """Each place in which a format keeps texts, previews and more pictures."""
    jpeg = picture("RGB", "JPEG")
    entries = [(0x0112, 3, 1, 6), (0x8769, 4, 1, 50), (0x8825, 4, 1, 50)]
    photo = [(0x927C, 7, 8, 8), (0xA431, 129, 4, 0x414141)]
    preview = [(0x0201, 4, 1, 110), (0x0202, 4, 1, len(jpeg))]
    exif = b"II*\0\x08\0\0\0"
    for ifd, following in (entries, 80), (photo, 0), (preview, 0):
        fields = b"".join(struct.pack("<HHII", *entry) for entry in ifd)
        exif += struct.pack("<H", len(ifd)) + fields + struct.pack("<I", following)
    resources = b"".join(
        b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)
        for number, data in {0x404: IPTC, 0x425: bytes(16), 0x40C: jpeg[:30], 0x7D0: b"p"}.items()
    )
    yield with_segments(jpeg, (0xE1, b"Exif\0\0" + exif + jpeg), (0xFE, b"comment"))
    yield with_segments(jpeg, (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + XMP)) + b"\0\0\0\x08ftyp"
    packets = [
        (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + x)
        for x in (XMP.replace(b"subject", b"type"), XMP)
    ]
    yield (
        with_segments(jpeg, *packets, (0xE1, b"Exif\0\0" + exif), (0xE1, b"Exif\0\0" + jpeg))
        + b"aSEFT"
    )
    yield with_segments(jpeg, (0xED, b"Photoshop 3.0\0" + resources), (0xE0, b"JFXX\0\x10" + jpeg))
    yield with_chunks(
        picture("RGB", "PNG"),
        eXIf=exif + jpeg,
        iTXt=b"XML:com.adobe.xmp\0\0\0\0\0" + XMP,
        tEXt=b"Raw profile type iptc\0\niptc\n%d\n%s\n" % (len(IPTC), IPTC.hex().encode()),
        zTXt=b"Author\0\0" + zlib.compress(b"Ann"),
        prVt=b"own",
    )
    yield picture("RGB", "TIFF", tiffinfo={700: XMP, 33723: IPTC, 34377: resources, 33550: 1.0})
    yield picture("1", "TIFF", compression="group4")
    yield picture("RGBA", "WEBP", xmp=XMP, exif=exif + jpeg)


def codecs():
    yield from with_metadata()
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Maker", 0x011A: 300, 0x8769: {0xA002: 7, 0xA003: 5}})
    more_pages = {"save_all": True, "append_images": [Image.new("RGB", (7, 5))]}
    for kind, modes in {
        "PNG": ["1", "P", "LA", "I;16", "RGBA"],
        "JPEG": ["L", "CMYK"],
        "TIFF": ["1", "P", "LA", "I;16", "RGBA", "CMYK", "YCbCr", "F"],
        "WEBP": ["RGBA"],
    }.items():
        yield from (picture(mode, kind) for mode in modes)
        yield picture("RGB", kind, exif=exif.tobytes(), dpi=(300, 200))
        yield picture("RGB", kind, icc_profile=profile(), progressive=True, lossless=True)
        yield picture("RGB", "MPO" if kind == "JPEG" else kind, **more_pages)
    for compression in "tiff_lzw", "packbits", "jpeg":
        yield picture("RGB", "TIFF", compression=compression)
    primaries = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    for mode in "L", "RGB":
        yield with_chunks(picture(mode, "PNG"), gAMA=struct.pack(">I", 55555), cHRM=primaries)
        yield with_chunks(picture(mode, "PNG"), cICP=b"\x0c\x0d\0\1", sRGB=b"\0")
    gif = picture("P", "GIF", transparency=1, comment="by Ann", loop=0, **more_pages)
    xmp = b"!\xff\x0bXMP DataXMP" + XMP + b"\1" + bytes(range(255, -1, -1)) + b"\0"
    yield from (gif, gif[:-1] + xmp + b"!\xff\x0bICCRGBG1012\2ab\0;", picture("L", "GIF"))


def netpbm():
    yield from (picture(mode, "PPM") for mode in ("1", "L", "RGB", "I"))
    yield from (b"P1 3 2 101\n0 1 1\nP1", b"P2\r\n# a\r\n2 1 15 3 #b\n15", b"P3 1 1 999 1 20 300")
    for depth, kind in (2, b"BLACKANDWHITE_ALPHA"), (4, b"RGB_ALPHA"), (5, b"RGB"):
        header = b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH %d\nMAXVAL 1\nTUPLTYPE %s\n" % (depth, kind)
        yield header + b"ENDHDR\n" + b"\1\0" * depth


def containers():
    turns = [box(b"clap", struct.pack(">8i", 4, 1, 3, 1, 1, 2, 0, 1)), box(b"irot", b"\1")]
    turns += [box(b"imir", b"\1"), box(b"pasp", struct.pack(">II", 4, 3))]
    colours = [box(b"colr", b"nclx\0\x0c\0\x0d\0\6\x80"), box(b"colr", b"prof", bytes(9))]
    grid = Item(b"grid", bytes(8), [extent(7, 5), *turns], {"dimg": [2]})
    items = [
        Item(b"av01", b"tile", [extent(7, 5), box(b"av1C", b"\x81\0\x1c\0"), *colours]),
        Item(b"hvc1", b"small", [extent(3, 4)], {"thmb": [1, 5]}),
        Item(b"hvc1", b"map", [box(b"auxC", bytes(4), b"hdrgainmap")], {"auxl": [5, 1]}),
        Item(b"tmap", b"hdr", [], {"dimg": [1, 4]}),
        Item(b"mime", b"<x/>", [], {"cdsc": [5]}, b"application/rdf+xml"),
    ]
    yield from (heif_file([grid, *items]), heif_file(items[:1]) + box(b"uuid", b"c2pa"))
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 50706: b"\1\4\0\0", 33723: IPTC, 0x8769: {0x927C: b"notes"}})
    tiff = exif.tobytes()[6:]
    yield from (tiff, b"FUJIFILM" + exif.tobytes())
    yield box(b"ftyp", b"crx ") + b"".join(box(name, tiff) for name in (b"CMT1", b"CMT2", b"CMT4"))
    packed = box(b"brob", b"xml ", b"\x30\0\x10<x/>\3")
    yield box(b"JXL ", b"\r\n\x87\n") + box(b"Exif", bytes(4), tiff) + packed + box(b"jxlc", b"ab")


def packed(contents):
    return gzip.compress(contents, mtime=0)


def idx():
    labels = struct.pack(">2I", 0x801, 2) + b"\3\7"
    images = struct.pack(">4I", 0x803, 2, 28, 28) + bytes(2 * 28 * 28)
    yield bytes([len(labels)]) + labels + images
    yield bytes([len(packed(labels))]) + packed(labels) + packed(images[:9]) + packed(images[9:])


def strokes():
    text = b"7; 0.2,0.2 0.8,0.2 0.4,0.9; 0.4,0.5 0.8,0.5\r\n\n3\n;\n-1e3 , 5 2,1e-9"
    return [text, b"\xef\xbb\xbf1,1", packed(text)]


def tensor():
    values = np.arange(6).reshape(2, 3)
    for array in values, values.astype(">f4").T, np.float32(1), values[:0], values.astype("u1"):
        for version in (1, 0), (2, 0):
            stream = io.BytesIO()
            np.lib.format.write_array(stream, np.asanyarray(array), version)
            yield stream.getvalue()
    for dtype in "?", "u1", ">i2", "<i4", "<u4", "<f2", ">f8":
        array = np.arange(-2, 4).astype(dtype).reshape(2, 3)
        stream = io.BytesIO()
        np.save(stream, array)
        yield stream.getvalue()
        yield numpy_helper.from_array(
            array.astype(array.dtype.newbyteorder("="))
        ).SerializeToString()
    yield TensorProto(
        data_type=TensorProto.FLOAT16, dims=[2], int32_data=[1, 0x7C00]
    ).SerializeToString()
    for path in sorted(NODE_CASES.glob("test_gather_neg*/*/*.pb")):
        yield path.read_bytes()


def equation():
    return ["ij,jk", "...ii -> ...i", "bhqd,bhkd->bhqk", "a...B,,Bc->c...", "abcdef->"]


def with_constants(path):
    """Sizes, axes and weights become part of the model, where they can be changed."""
    model = load_from_string(path.read_bytes())
    for file in sorted(path.parent.glob("*_0/input_[1-9].pb")):
        if file.stat().st_size < 500:
            model.graph.initializer.add().ParseFromString(file.read_bytes())
    return model.SerializeToString()


def chain(*lines):
    """Each line is an operator, and what it takes besides the result of the one before."""
    weights = {"w": (3, 3, 1, 1), "c": (3,), "m": (3, 1, 1), "k": ()}
    constants = [numpy_helper.from_array(np.ones(s, "f4"), name) for name, s in weights.items()]
    constants.append(numpy_helper.from_array(np.array([0, 0, 1, 1] * 2), "pads"))
    constants.append(numpy_helper.from_array(np.ones(1, "f2"), "half"))
    nodes = [
        helper.make_node(operator, [f"v{i}", *more], [f"v{i + 1}"])
        for i, (operator, *more) in enumerate(map(str.split, lines))
    ]
    ports = [
        [helper.make_tensor_value_info(f"v{i}", TensorProto.FLOAT, [1, 3, "h", "w"])]
        for i in (0, len(lines))
    ]
    graph = helper.make_graph(nodes, "chain", *ports, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()


def onnx():
    """ONNX's own small cases for the operators that we have, and some that get fused."""
    names = re.findall(r'"([A-Z]\w+)"', "".join(files("core/nn/ops/*.c")))
    for path in sorted(
        [*NODE_CASES.glob("*/model.onnx"), *OLD_CASES.glob("pytorch*/*/model.onnx")]
    ):
        if path.stat().st_size >= 1500 or "expanded" in path.parent.name:
            continue
        model = path.read_bytes()
        if all(node.op_type in names for node in load_from_string(model).graph.node):
            yield from sorted({model, with_constants(path)})
    yield chain("Pad pads", "Conv w c", "BatchNormalization c c c c", "PRelu m")
    yield chain("Conv w", "Mul m", "Add m", "Clip k k", "Add v0", "Relu")
    yield chain("ConvTranspose w c", "HardSigmoid", "Mul v1", "InstanceNormalization c c")
    yield chain("Less m", "Not", "Where v0 k", "CastLike pads", "Mod pads", "CastLike k")
    yield chain("CastLike half", "Mul half", "Conv w", "CastLike k", "Relu")
    yield chain("Div k", "Erf", "Add k", "Mul v0", "LayerNormalization c c", "Gelu")
    yield chain("MatMul v0", "Mul k", "Add m", "Softmax", "MatMul v0")
    yield b"version https://git-lfs.github.com/spec/v1\n"
    yield b"\xef\xbb\xbf <!DOCTYPE html>"


# Each target's seeds, and the sources whose short strings are its dictionary.
TARGETS = {
    "arguments": (arguments, ["core/base/param.c", "core/recipe/recipe-text.c"]),
    "bmp": (bmp, ["core/codecs/bmp/*.c"]),
    "codecs": (codecs, ["core/codecs/*.c", "core/codecs/*/*.c"]),
    "containers": (containers, ["core/codecs/boxes.c", "core/codecs/[hr]*/*.c", "core/*/jxl/*.c"]),
    "cube": (cube, ["core/scripts/cube/cube-file.c"]),
    "equation": (equation, ["core/nn/ops/equation.c"]),
    "idx": (idx, []),
    "assist": (assist, ["core/assist/assist.c", "core/assist/own-names.c"]),
    "list": (number_list, ["core/base/number-list.c"]),
    "mfg": (mfg, ["core/mfg/syntax/*.c", "core/mfg/lower/*.c", "core/scripts/hints.c"]),
    "netpbm": (netpbm, ["core/codecs/netpbm/*.c"]),
    "onnx": (onnx, ["core/nn/ops/*.c", "core/nn/onnx-*.c"]),
    "opencl": (opencl, ["core/scripts/opencl/**/*.c", "core/scripts/hints.c"]),
    "package": (package, ["core/scripts/package.c"]),
    "recipe": (recipe, ["core/base/param.c", "core/recipe/recipe-json.c"]),
    "strokes": (strokes, ["core/digits/pen-file.c"]),
    "tensor": (tensor, ["core/nn/npy.c"]),
}
AWKWARD_NUMBERS = "nan inf -0 1e308 1e-320 0x1p-1074 2147483647 -2147483648 4294967296 65536"


def seeds(target):
    return [each.encode() if isinstance(each, str) else each for each in TARGETS[target][0]()]


def dictionary(target):
    """In libFuzzer's format."""
    code = "".join(text for pattern in TARGETS[target][1] for text in files(pattern))
    strings = c_strings(re.sub(r"#include.*|'\\?.'", "", code))
    words = {word for word in strings if 1 < len(word) < 25 and b" " not in word}
    words.update(AWKWARD_NUMBERS.encode().split())
    return "".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in sorted(words))
