"""Panoramas are read in bands, within a budget of memory that all threads share."""

import io
import json
import struct
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from image_files import assert_alike, png, saved, tiff
from PIL import Image

from sightword import ImageError
from sightword.inputs import bands
from sightword.inputs.formats import reader
from sightword.inputs.images import read_picture
from sightword.inputs.limits import Budget

NOISE = np.random.default_rng(0).integers(0, 256, (83, 61, 4), np.uint8)


def assert_same_in_bands(file, monkeypatch, tolerance=0):
    whole = read_picture(file).upright
    monkeypatch.setattr(reader, "HUGE", 0)
    monkeypatch.setattr(reader, "_whole", None)
    monkeypatch.setattr(bands, "BAND", 600)
    assert_alike(file, whole, tolerance)


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        *((mode, "PNG", {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        ("P", "PNG", {"bits": 4, "transparency": 3}),
        *((mode, "TIFF", {}) for mode in ("1", "P", "RGB", "RGBA", "CMYK", "F")),
        ("RGB", "TIFF", {"big_tiff": True}),
        ("RGB", "TIFF", {"compression": "tiff_lzw", "strip_size": 900, "tiffinfo": {317: 2}}),
        ("RGB", "TIFF", {"compression": "tiff_adobe_deflate"}),
        ("RGB", "TIFF", {"compression": "jpeg", "strip_size": 900}),
        ("YCbCr", "TIFF", {"compression": "jpeg", "strip_size": 900}),
        ("1", "TIFF", {"compression": "group4", "strip_size": 40}),
        *(("RGB", "TIFF", {"tiffinfo": {274: turn}}) for turn in range(2, 9)),
    ],
)
def test_bands_give_what_pillow_gives_whole(monkeypatch, mode, format, options):
    image = Image.fromarray(NOISE if "A" in mode else NOISE[..., :3]).convert(mode)
    assert_same_in_bands(saved(image, format, **options), monkeypatch)


@pytest.mark.parametrize(("colour", "channels"), [(0, 1), (2, 3), (4, 2), (6, 4)])
def test_sixteen_bit_pngs_with_every_filter_and_late_exif(monkeypatch, colour, channels):
    noise, exif = np.random.default_rng(1), Image.Exif()
    exif[274] = 6
    rows = [bytes([i % 5]) + noise.bytes(61 * 2 * channels) for i in range(83)]
    file = png(61, 83, 16, colour, rows, [(b"eXIf", exif.tobytes()[6:])])
    assert_same_in_bands(file, monkeypatch, 0.5)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("planar", [1, 2])
@pytest.mark.parametrize("compression", [1, 8])
@pytest.mark.parametrize("tiled", [False, True])
def test_tiffs_in_tiles_and_planes(monkeypatch, order, planar, compression, tiled):
    rgb = np.pad(NOISE[..., :3], [(0, 13), (0, 3), (0, 0)]) if tiled else NOISE[..., :3]
    wide, pack = 32 if tiled else 61, zlib.compress if compression == 8 else bytes
    pieces = [
        pack(plane[top : top + 16, left : left + wide].tobytes())
        for plane in (rgb.transpose(2, 0, 1) if planar == 2 else [rgb])
        for top in range(0, 83, 16)
        for left in range(0, 61, wide)
    ]
    tags = {256: 61, 257: 83, 258: [8] * 3, 259: compression, 262: 2, 277: 3, 284: planar}
    file = tiff((tags | ({322: 32, 323: 16} if tiled else {278: 16}), pieces), order=order)
    assert_alike(file, NOISE[..., :3], 0)
    assert_same_in_bands(file, monkeypatch)


def flat_jpeg(width, height):
    """Black and then white. Restart markers make each row of blocks stand alone, to be repeated."""
    two = Image.new("RGB", (width, 32))
    two.paste("white", (0, 16, width, 32))
    file = saved(two, "JPEG", restart_marker_rows=1)
    start, frame = file.index(b"\xff\xda") + 14, file.index(b"\xff\xc0") + 5
    black, white = file[start:-2].split(b"\xff\xd0")
    rows = [black] * (height // 32) + [white] * (height // 32)
    data = b"".join(row + bytes([255, 0xD0 + i % 8]) for i, row in enumerate(rows))[:-2]
    return file[:frame] + struct.pack(">H", height) + file[frame + 2 : start] + data + b"\xff\xd9"


def flat_png(width, height):
    rows = (b"\0" + bytes([255 * (2 * y >= height)]) * 3 * width for y in range(height))
    return png(width, height, 8, 2, rows)


def flat_tiff(width, height):
    black, white = (zlib.compress(bytes([x]) * 3 * width * 8) for x in (0, 255))
    tags = {256: width, 257: height, 258: [8] * 3, 259: 8, 262: 2, 277: 3, 278: 8}
    return tiff((tags, [black] * (height // 16) + [white] * (height // 16)))


MEASURE = """
import sys
from sightword.inputs.images import read_picture
picture = read_picture(sys.stdin.buffer.read())
peak = next(x for x in open("/proc/self/status") if x.startswith("VmHWM")).split()[1]
print([picture.width, picture.height, picture.pixels[[100, 124], 99, 0].tolist(), int(peak)])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize(
    ("make", "size"),
    [(flat_jpeg, (56000, 10016)), (flat_png, (25000, 8000)), (flat_tiff, (25000, 8000))],
)
def test_a_panorama_takes_little_memory_and_gives_no_warning(make, size):
    call = [sys.executable, "-W", "error", "-c", MEASURE]
    done = subprocess.run(call, input=make(*size), capture_output=True)
    assert not done.stderr
    *answer, kilobytes = json.loads(done.stdout)
    assert answer == [*size, [0, 255]]
    assert kilobytes < 400_000  # held whole, 200 megapixels take 800 MB


def sized_jpeg(width, height, **options):
    file = saved(Image.new("RGB", (8, 8)), "JPEG", subsampling=0, **options)
    at = file.index(b"\xff\xc2" if options else b"\xff\xc0") + 5
    return file[:at] + struct.pack(">HH", height, width) + file[at + 4 :]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (sized_jpeg(40000, 30000), "40000 x 30000 pixels"),
        (png(40000, 30000, 8, 2, []), "40000 x 30000 pixels"),
        (png(600000, 1, 8, 2, []), "600000 x 1 pixels"),
        (tiff(({256: 40000, 257: 30000, 258: 8, 262: 1}, [b"x"])), "40000 x 30000 pixels"),
        (sized_jpeg(30000, 30000, progressive=True), "limit is 4 GB"),
    ],
    ids=range(5),
)
def test_past_the_limits_the_header_is_enough_to_refuse(file, cause):
    with pytest.raises(ImageError, match=f"too large.*{cause}"):
        read_picture(file)


def test_pillows_own_guard_still_stands_for_the_caller():
    read_picture(file := flat_jpeg(25000, 8000))
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(file))


def test_threads_stay_within_the_budget_or_work_alone():
    budget, held, seen = Budget(100), [], []

    def job(need):
        with budget.share() as claim:
            claim(1)
            claim(need)
            held.append(need)
            threading.Event().wait(0.002)
            seen.append(list(held))
            held.remove(need)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(job, [30, 30, 30, 60, 250] * 20))
    assert all(sum(x) <= 100 or x == [250] for x in seen)
    assert max(map(len, seen)) > 1
