"""Boxes, and HEIF files that are built of them."""

import struct
from dataclasses import dataclass, field


def box(kind, *contents):
    body = b"".join(contents)
    return struct.pack(">I", 8 + len(body)) + kind + body


def contents_of(data, kind):
    """Of the first box of that kind, at any depth."""
    at = data.index(kind)
    return data[at + 4 : at - 4 + int.from_bytes(data[at - 4 : at])]


def extent(width, height):
    return box(b"ispe", struct.pack(">4xII", width, height))


@dataclass
class Item:
    kind: bytes
    data: bytes
    properties: list = field(default_factory=list)
    references: dict = field(default_factory=dict)  # the items count from 1
    content_type: bytes = b""


def heif_file(items):
    """The first item is the primary one."""
    numbered = list(enumerate(items, 1))
    count = struct.pack(">H", len(items))
    entries, references, links, properties = [], [], [], []
    for number, item in numbered:
        names = b"\0" + item.content_type + b"\0"
        entries.append(box(b"infe", struct.pack(">B3xHH", 2, number, 0), item.kind, names))
        for kind, to in item.references.items():
            ids = struct.pack(f">{2 + len(to)}H", number, len(to), *to)
            references.append(box(kind.encode(), ids))
        own = range(len(properties) + 1, len(properties) + len(item.properties) + 1)
        links.append(struct.pack(">HB", number, len(own)) + bytes(own))
        properties += item.properties

    def head(data_offset):
        places = []
        for number, item in numbered:
            places.append(struct.pack(">HHHII", number, 0, 1, data_offset, len(item.data)))
            data_offset += len(item.data)
        table = box(b"ipma", struct.pack(">4xI", len(items)), *links)
        return box(b"ftyp", b"avif\0\0\0\0avifmif1") + box(
            b"meta",
            bytes(4),
            box(b"hdlr", bytes(8), b"pict", bytes(13)),
            box(b"pitm", bytes(4), b"\0\1"),
            box(b"iloc", bytes(4), b"\x44\0", count, *places),
            box(b"iinf", bytes(4), count, *entries),
            box(b"iref", bytes(4), *references),
            box(b"iprp", box(b"ipco", *properties), table),
        )

    return head(len(head(0)) + 8) + box(b"mdat", *(item.data for item in items))
