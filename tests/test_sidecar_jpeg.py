"""Embedding in a JPEG."""

import shutil

import pytest
from albums import CAPTION, actions, edit, exiftool, files, photo, saying, tags, undo, write, xmp
from PIL import Image

from sightword.sidecars.jpeg import LARGEST_PACKET, XMP


def embed(paths, describe=None):
    return write(paths, "lightroom", describe, embed=True)


def segment(marker, body):
    return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body


def without_xmp(data):
    if (name := data.find(XMP[1])) < 0:
        return data
    return data[: name - 4] + data[name - 2 + int.from_bytes(data[name - 2 : name]) :]


def test_real_jpegs_change_only_in_their_xmp_and_come_back_byte_for_byte(data, tmp_path):
    for path in (data / "formats").rglob("*.[jJ][pP][gG]"):
        shutil.copyfile(path, tmp_path / path.name)
    paths, original = sorted(tmp_path.iterdir()), files(tmp_path)
    assert set(actions(embed(tmp_path))) == {"updated"}
    for path, read in zip(paths, tags(*paths), strict=True):
        assert read["HierarchicalSubject"][-2:] == ["Sightword|cat", "Sightword|sofa"]
        assert read["AltTextAccessibility"] == CAPTION
        assert without_xmp(path.read_bytes()) == without_xmp(original[path.name])
    undo(tmp_path)
    assert files(tmp_path) == original


@pytest.mark.parametrize("xmp_after_index", [False, True])
def test_further_pictures_and_a_trailer_stay_valid(tmp_path, xmp_after_index):
    path, second = tmp_path / "a.jpg", Image.new("RGB", (8, 8), "red")
    packet = segment(0xE1, XMP[1] + xmp().encode())
    Image.new("RGB", (16, 16)).save(path, "MPO", save_all=True, append_images=[second])
    data = path.read_bytes()
    if xmp_after_index:
        read = tags(path, which=("-MPImageStart", "-MPImageLength", "-G3"))
        start, base = next(v for k, v in read.items() if "Start" in k), data.index(b"MPF\0") + 4
        for old in (start, start - base):  # the first picture's size, and the second's offset
            data = data.replace(
                old.to_bytes(4, "little"), (old + len(packet)).to_bytes(4, "little")
            )
        data = data.replace(b"\xff\xdb", packet + b"\xff\xdb", 1)
    path.write_bytes(data := data + b"a motion photo's video")
    before = exiftool("-b", "-MPImage2", path)
    assert before.startswith(b"\xff\xd8")
    assert actions(embed(path)) == ["updated"]
    assert exiftool("-b", "-MPImage2", path) == before
    with Image.open(path) as image:
        assert image.mpinfo[0xB002][0]["Size"] == path.read_bytes().index(before)
        image.seek(1)
        assert image.getpixel((0, 0))[0] > 250
    assert path.read_bytes().endswith(b"video")
    undo(path)
    assert path.read_bytes() == data


def test_extended_xmp_stays_valid(tmp_path):
    edit(path := photo(tmp_path / "a.jpg"), f"-XMP:Instructions={'x' * 70_000}")
    assert actions(embed(path)) == ["updated"]
    read = tags(path)
    assert (len(read["Instructions"]), read["Subject"]) == (70_000, ["cat", "sofa"])


def test_words_in_extended_xmp_are_carried_but_not_edited(tmp_path):
    edit(path := photo(tmp_path / "a.jpg"), f"-XMP:Description={'x' * 70_000}")
    assert "extended XMP" in embed(path)[0].error
    write(path)
    assert len(tags(f"{path}.xmp")["Description"]) == 70_000


def test_padding_is_used_before_the_limit_refuses(tmp_path):
    end, room = '<?xpacket end="w"?>', LARGEST_PACKET - 400
    photo(tmp_path / "a.jpg", xmp=(xmp() + " " * room + end).encode())
    full = photo(tmp_path / "b.jpg", xmp=(xmp(f"<dc:a>{'x' * room}</dc:a>") + end).encode())
    before = full.read_bytes()
    padded, refused = actions(embed(tmp_path))
    assert padded == "updated"
    assert "would outgrow" in refused
    assert full.read_bytes() == before


def test_iptc_keywords_neither_hide_ours_nor_are_hidden(tmp_path):
    edit(path := photo(tmp_path / "a.jpg"), "-IPTC:Keywords=Rome", "-IPTCDigest=new")
    embed(path)
    assert tags(path, which=("-MWG:Keywords",))["Keywords"] == ["Rome", "cat", "sofa"]
    # Lightroom repeats the keywords in IPTC when it saves. That does not make ours a person's.
    edit(path, "-IPTC:Keywords+=cat", "-IPTC:Keywords+=sofa", "-IPTCDigest=new")
    embed(path, saying("dog"))
    assert tags(path, which=("-MWG:Keywords",))["Keywords"] == ["Rome", "dog"]
    edit(path, "-IPTC:Keywords+=Anna")
    assert "would hide new ones" in embed(path)[0].error


def test_what_we_embedded_is_not_carried_into_a_sidecar_as_a_persons(tmp_path):
    embed(path := photo(tmp_path / "a.jpg"))
    write(path, describe=saying("dog", caption="A dog."))
    read = tags(f"{path}.xmp")
    assert (read["TagsList"], read["Description"]) == (["Sightword/dog"], "A dog.")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: b"\x89PNG" + x, "not a JPEG"),
        (lambda x: x[:100], "ends before its pixels"),
        (lambda x: x[:2] + segment(0xE1, XMP[1] + b"<a") + x[2:], "does not parse"),
        (lambda x: x[:2] + segment(0xE1, XMP[1] + xmp().encode()) * 2 + x[2:], "several"),
        (lambda x: x[:2] + segment(0xEB, b"JP\0\0jumdc2pa") + x[2:], "Content Credentials"),
        (lambda x: x[:2] + segment(0xE2, b"MPF\0II*\0\xff\xff\xff\0") + x[2:], "MPF"),
        (lambda x: x[:2] + segment(0xE1, b"Exif\0\0") + x[2:] + x, "preview"),
    ],
)
def test_a_jpeg_that_embedding_could_harm_is_left(tmp_path, spoil, cause):
    path = photo(tmp_path / "a.jpg")
    path.write_bytes(data := spoil(path.read_bytes()))
    assert cause in embed(path)[0].error
    assert undo(path) == []
    assert files(tmp_path) == {"a.jpg": data}
