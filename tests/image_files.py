"""Files that Pillow cannot write, built from their formats' specifications."""

import io
import struct
import zlib

import numpy as np

from sightword.inputs.images import read_picture


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def assert_alike(source, reference, tolerance):
    ours, theirs = read_picture(source), read_picture(reference)
    assert (ours.width, ours.height) == (theirs.width, theirs.height)
    assert np.abs(ours.pixels.astype(int) - theirs.pixels).mean() <= tolerance


def tiff(*pages, order="<"):
    """A page is its tags and its strips or tiles. Later pages hang under the first, as in a RAW."""
    file, children = bytearray(8), []
    for number, (given, pieces) in reversed(list(enumerate(pages))):
        tags, offsets = dict(given), []
        for piece in pieces:
            offsets.append(len(file))
            file += piece + bytes(len(piece) % 2)
        where, lengths = (324, 325) if 322 in tags else (273, 279)
        tags |= {where: offsets, lengths: [len(x) for x in pieces]}
        if children and not number:
            tags[330] = children
        entries = b""
        for tag, value in sorted(tags.items()):
            values = list(value) if isinstance(value, list | bytes) else [value]
            kind, code = (1, "B") if isinstance(value, bytes) else (3, "H")
            if tag in (254, 273, 279, 324, 325, 330):
                kind, code = 4, "I"
            data = struct.pack(order + code * len(values), *values)
            if len(data) > 4:
                file += data
                data = struct.pack(order + "I", len(file) - len(data))
            entries += struct.pack(order + "HHI", tag, kind, len(values)) + data.ljust(4, b"\0")
        children.append(len(file))
        file += struct.pack(order + "H", len(tags)) + entries + bytes(4)
    file[:8] = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, children[-1])
    return bytes(file)


def dng(sensor, preview, orientation=1):
    """A thumbnail, the sensor's mosaic, and a preview unless it is None."""
    rgb = {254: 1, 258: [8, 8, 8], 259: 1, 262: 2, 277: 3}
    about = {256: 32, 257: 24, 274: orientation, 50706: b"\1\4\0\0", 50708: b"Toy\0"}
    linear = (np.asarray(sensor) / 255) ** 2.2 * 65535
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    cells = {254: 0, 256: sensor.width, 257: sensor.height, 258: 16, 259: 1, 262: 32803, 277: 1}
    cells |= {278: sensor.height, 33421: [2, 2], 33422: b"\0\1\1\2"}
    pages = [(rgb | about, [bytes(32 * 24 * 3)]), (cells, [mosaic.astype("<u2").tobytes()])]
    if preview:
        tags = rgb | {256: preview.width, 257: preview.height, 259: 7, 262: 6}
        pages.append((tags, [saved(preview, "JPEG", quality=95)]))
    return tiff(*pages)


def png(width, height, depth, colour, rows, after=()):
    """Each row starts with its filter's number."""
    packer = zlib.compressobj(1)
    data = b"".join([*map(packer.compress, rows), packer.flush()])
    head = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0)
    chunks = [(b"IHDR", head), (b"IDAT", data), *after, (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(x)) + kind + x + struct.pack(">I", zlib.crc32(kind + x))
        for kind, x in chunks
    )


def profile(red, green, blue, gamma):
    """An ICC matrix profile, from its primaries' XYZ under D50."""

    def fixed(values):
        return struct.pack(">3i", *(round(x * 65536) for x in values))

    white = (0.9642, 1, 0.8249)
    points = {b"rXYZ": red, b"gXYZ": green, b"bXYZ": blue, b"wtpt": white}
    tags = {name: b"XYZ \0\0\0\0" + fixed(x) for name, x in points.items()}
    curve = b"curv" + struct.pack(">IIHH", 0, 1, round(gamma * 256), 0)
    tags |= dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve)
    table, data, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        table += name + struct.pack(">II", start + len(data), len(content))
        data += content
    head = (
        struct.pack(">I4xI", start + len(data), 0x02100000) + b"mntrRGB XYZ " + bytes(12) + b"acsp"
    )
    return (head.ljust(68, b"\0") + fixed(white)).ljust(128, b"\0") + table + data
