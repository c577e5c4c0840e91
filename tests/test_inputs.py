import io
import sys

import numpy as np
import pillow_heif
import pytest
from image_files import assert_alike, dng, profile, saved, tiff
from PIL import Image, ImageCms, ImageOps

from sightword import ImageError
from sightword.inputs.images import Member, read_picture
from sightword.inputs.many import each_picture
from sightword.results import Result


@pytest.fixture
def cat(examples):
    with Image.open(examples / "cat.jpg") as image:
        return image.copy()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(cat, format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = saved(cat, format, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    assert upright.size == (cat.size if orientation < 5 else cat.size[::-1])
    assert_alike(file, np.asarray(upright), 0)


@pytest.mark.parametrize(
    ("mode", "format"),
    [("CMYK", "JPEG"), ("P", "GIF"), ("RGBA", "PNG"), ("RGB", "BMP"), ("RGB", "AVIF")],
)
def test_other_modes_and_formats_look_the_same(cat, mode, format):
    assert_alike(saved(cat.convert(mode), format), cat, 4)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled(cat, format):
    grey = cat.convert("L")
    assert_alike(saved(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257), format), grey, 0)


def test_a_very_dark_sixteen_bit_file_stays_dark():
    file = saved(Image.fromarray(np.full((8, 8), 200, np.uint16)), "PNG")
    assert read_picture(file).pixels.max() == 1


def test_transparency_shows_white():
    assert read_picture(Image.new("RGBA", (8, 8), (0, 0, 0, 0))).pixels.min() == 255


def test_a_big_jpeg_decoded_small_keeps_its_size_and_look(cat):
    big = cat.resize((4510, 3000))
    assert_alike(saved(big, "JPEG", quality=95), big, 1)


def test_arrays_in_the_usual_ranges_agree(cat):
    pixels = np.asarray(cat)
    for array in (pixels, pixels / 255, pixels.astype(np.float32), pixels.astype(np.int64)):
        assert_alike(array, cat, 0)


def test_a_callers_image_is_left_alone(cat):
    image = Image.open(io.BytesIO(saved(cat.resize((2000, 2000)), "JPEG")))
    read_picture(image)
    assert image.size == (2000, 2000)


def test_files_from_cameras_and_editors(data):
    formats = data / "formats"
    assert_alike(formats / "cmyk/tree-cmyk.jpg", formats / "cmyk/tree-rgb.jpg", 12)
    for n in (3, 6, 8):
        turned = formats / f"orientation/Landscape_{n}.jpg"
        assert_alike(turned, formats / "orientation/Landscape_1.jpg", 3)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"Dear diary", "not an image"),
        ("no/such/photo.jpg", "no such file"),
        (np.zeros((3, 20, 20)), "height, width"),
        (np.full((8, 8), np.nan), "pixel values"),
        (None, "expected a path"),
        (b"\xff\xd8\xff\xe0", "damaged"),
        (Member("a.nef", b"Dear diary" * 100), "RAW file is damaged"),
        (b"P6 100000 100000 255 ", "too large"),
    ],
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(ImageError, match=cause):
        read_picture(source)


def turned(image, orientation):
    image = image.copy()
    image.getexif()[0x0112] = orientation
    return np.asarray(ImageOps.exif_transpose(image))


def plain(file):
    """What Pillow alone makes of a file. The shipped heads were trained on these pixels."""
    image = Image.open(io.BytesIO(file))
    image.draft(None, (448, 448))
    return np.asarray(image.convert("RGB").resize((224, 224), Image.Resampling.BILINEAR))


@pytest.mark.parametrize("size", [(451, 300), (1001, 1500), (3601, 3590)])
@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {}),
        ("RGB", {"progressive": True, "subsampling": "4:2:0"}),
        ("RGB", {"progressive": True, "subsampling": "4:2:2", "restart_marker_rows": 3}),
        ("RGB", {"progressive": True, "subsampling": "4:4:4"}),
        ("L", {"progressive": True}),
        ("CMYK", {"progressive": True}),
    ],
)
def test_a_jpeg_gives_exactly_pillows_pixels(size, mode, options):
    noise = np.random.default_rng(0).integers(0, 256, (700, 700, 3), np.uint8)
    file = saved(Image.fromarray(noise).convert(mode).resize(size, 0), "JPEG", **options)
    picture = read_picture(file)
    assert (picture.width, picture.height) == size
    assert np.array_equal(picture.pixels, plain(file))


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_other_common_files_give_exactly_pillows_pixels(cat, format):
    assert np.array_equal(read_picture(saved(cat, format)).pixels, plain(saved(cat, format)))


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "AVIF", "MPO"])
def test_of_several_frames_the_first_is_read(cat, format):
    others = [ImageOps.invert(cat)]
    assert_alike(saved(cat, format, save_all=True, append_images=others), cat, 4)


def test_big_endian_and_twelve_bit_tiffs_are_scaled():
    tags = {256: 2, 257: 1, 258: 16, 262: 1}
    assert (read_picture(tiff((tags, [b"\x80\x01" * 2]), order=">")).pixels == 128).all()
    assert (read_picture(tiff((tags | {258: 12}, [b"\x80\x08\x00"]))).pixels == 128).all()
    assert read_picture(b"P5 1 1 65535 \x00\xc8").pixels.max() == 1


@pytest.mark.parametrize("format", ["PNG", "GIF"])
def test_a_palettes_clear_colour_shows_white(format):
    image = Image.new("P", (8, 8))
    image.putpalette([0, 0, 0, 255, 0, 0])
    assert read_picture(saved(image, format, transparency=0)).pixels.min() == 255


PROPHOTO = profile((0.7977, 0.2880, 0), (0.1352, 0.7119, 0), (0.0313, 0.0001, 0.8249), 1.8)
SRGB = (0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)
ADOBE = profile((0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446), 2.2)
P3 = profile((0.5151, 0.2412, -0.001), (0.292, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841), 2.2)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("icc", [PROPHOTO, profile(*SRGB, 1)], ids=["ProPhoto", "linear"])
def test_a_profile_far_from_srgb_is_applied(cat, icc, format):
    stored = ImageCms.profileToProfile(cat, ImageCms.createProfile("sRGB"), io.BytesIO(icc))
    assert np.abs(np.asarray(stored, int) - np.asarray(cat)).mean() > 10
    assert_alike(saved(stored, format, icc_profile=icc), cat, 3)


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
@pytest.mark.parametrize("icc", [ADOBE, P3, b"junk"], ids=["Adobe RGB", "P3", "damaged"])
def test_other_profiles_change_nothing(cat, icc, mode):
    image = cat.convert(mode)
    assert_alike(saved(image, "JPEG", icc_profile=icc), saved(image, "JPEG", icc_profile=None), 0)


def test_damaged_exif_does_not_cost_the_picture(cat):
    assert_alike(saved(cat, "PNG", exif=b"Exif\0\0not a TIFF header"), cat, 0)


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("JPEG", {}),
        ("JPEG", {"progressive": True}),
        *((x, {}) for x in ("PNG", "TIFF", "BMP", "WEBP")),
    ],
)
def test_a_slight_cut_is_accepted_and_a_heavy_one_is_not(cat, format, options):
    file = saved(cat, format, **options)
    assert_alike(file[:-5], file, 0.1)
    assert_alike(file[: -len(file) // 50], file, 4)
    for kept in (len(file) // 2, len(file) // 10, 30):
        with pytest.raises(ImageError, match=r"cut short|damaged"):
            read_picture(file[:kept])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_heic_is_turned_once(cat, orientation):
    image, file = cat.crop((0, 0, 192, 128)), io.BytesIO()
    image.getexif()[0x0112] = orientation
    heif = pillow_heif.from_bytes("RGB", image.size, image.tobytes())
    heif.save(file, exif=image.getexif().tobytes(), quality=90)
    assert_alike(file.getvalue(), turned(image, orientation), 3)
    assert "HEIF" not in Image.OPEN


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_raw_file_shows_its_preview_upright_at_the_sensors_size(cat, orientation):
    preview = cat.resize((600, 400))
    picture = read_picture(dng(Image.new("RGB", (900, 600)), preview, orientation))
    assert (picture.width, picture.height) == ((900, 600) if orientation < 5 else (600, 900))
    expected = read_picture(turned(preview, orientation)).pixels
    assert np.abs(picture.pixels.astype(int) - expected).mean() < 2


def test_a_preview_that_is_already_upright_is_not_turned_again(cat):
    preview = cat.resize((400, 600))
    assert_alike(dng(Image.new("RGB", (600, 400)), preview, 6), preview, 2)


@pytest.mark.parametrize("preview", [None, Image.new("RGB", (160, 120))])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_raw_file_with_no_fair_preview_is_developed(cat, preview, orientation):
    sensor = cat.resize((600, 400))
    ours = read_picture(dng(sensor, preview, orientation))
    theirs = read_picture(turned(sensor, orientation))
    assert (ours.width, ours.height) == (theirs.width, theirs.height)
    greens = [x.pixels[..., 1].ravel() for x in (ours, theirs)]
    assert np.corrcoef(greens)[0, 1] > 0.95


def test_real_heic_and_raw_files(data):
    formats = data / "formats"
    bee, same = (read_picture(formats / f"heic/bee.{x}") for x in ("heic", "jpg"))
    assert np.abs(bee.pixels.astype(int) - same.pixels).mean() < 4
    arrow = read_picture(formats / "heic/arrow.heic")
    assert (arrow.width, arrow.height) == (3024, 4032)
    kodak = next((formats / "raw").iterdir())
    assert read_picture(kodak).upright.size == (384, 256)  # its thumbnail is 96 x 64
    assert_alike(kodak.read_bytes(), kodak, 0)


def test_a_missing_extra_fails_only_its_pictures(cat, monkeypatch):
    for module in ("rawpy", "pillow_heif"):
        monkeypatch.setitem(sys.modules, module, None)
    files = [dng(cat.resize((64, 64)), None), b"\0\0\0\x10ftypheic\0\0\0\0", saved(cat, "PNG")]
    raw, heic, png = each_picture(files, lambda x, _: Result(None, read_picture(x).width))
    assert "'raw' extra" in raw.error and "'heic' extra" in heic.error
    assert png.width == cat.width
