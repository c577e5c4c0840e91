import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from sightword import ImageError
from sightword.inputs.files import Unreadable, expand
from sightword.inputs.images import read_picture


@pytest.fixture
def cat(examples):
    with Image.open(examples / "cat.jpg") as image:
        return image.copy()


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def assert_alike(source, reference, tolerance):
    ours, theirs = read_picture(source), read_picture(reference)
    assert (ours.width, ours.height) == (theirs.width, theirs.height)
    assert np.abs(ours.pixels.astype(int) - theirs.pixels).mean() <= tolerance


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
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
        (b"P6 100000 100000 255 ", "too large"),
    ],
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(ImageError, match=cause):
        read_picture(source)


def test_folders_are_searched_in_order_without_clutter_or_loops(tmp_path):
    for name in (
        "b.JPG",
        "a.png",
        "é/c.webp",
        "._a.png",
        "@eaDir/a.jpg",
        "notes.txt",
        "none/x.xmp",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "é" / "loop").symlink_to(tmp_path)
    pictures = [str(tmp_path / name) for name in ("a.png", "b.JPG", "é/c.webp")]
    empty = Unreadable(str(tmp_path / "none"), "the folder holds no images")
    assert list(expand(["x.txt", tmp_path, tmp_path / "none"])) == ["x.txt", *pictures, empty]
