"""Merging into XMP and undoing it, as ExifTool reads the result."""

import random
import shutil

import pytest
from albums import CAPTION, actions, edit, files, photo, saying, tags, undo, write, xmp

from sightword.sidecars import fields, merge, seal
from sightword.sidecars.packet import Packet


def bag(name, *items, kind="Bag"):
    listed = "".join(f"<rdf:li>{item}</rdf:li>" for item in items)
    return f"\n  <{name}><rdf:{kind}>{listed}</rdf:{kind}></{name}>"


def description(text, language="x-default"):
    item = f'<rdf:li xml:lang="{language}">{text}</rdf:li>'
    return f"\n  <dc:description><rdf:Alt>{item}</rdf:Alt></dc:description>"


def texts(path, field):
    return [item.text for item in Packet(path.read_bytes()).items(field)]


@pytest.fixture
def sidecar(tmp_path):
    return photo(tmp_path / "a.jpg").with_name("a.jpg.xmp")


def test_real_sidecars_keep_everything_and_come_back_byte_for_byte(data, tmp_path):
    for number, path in enumerate(sorted((data / "formats/xmp").glob("*/*.xmp"))):
        shutil.copyfile(path, photo(tmp_path / f"{number}.nef").with_suffix(".xmp"))
    sidecars, original = sorted(tmp_path.glob("*.xmp")), files(tmp_path)
    before = tags(*sidecars)
    assert actions(write(tmp_path, "immich")) == ["updated"] * 6
    for old, new in zip(before, tags(*sidecars), strict=True):
        assert new["Subject"] == [*old.get("Subject", []), "cat", "sofa"]
        own = old.get("HierarchicalSubject") or old.get("TagsList", [])
        assert new["HierarchicalSubject"][: len(own)] == own
        assert new["HierarchicalSubject"][-2:] == ["Sightword|cat", "Sightword|sofa"]
        assert new["TagsList"] == [x.replace("|", "/") for x in new["HierarchicalSubject"]]
        assert new["Description"] == old.get("Description", CAPTION)
        assert new["AltTextAccessibility"] == old.get("AltTextAccessibility", CAPTION)
        assert {k for k in old if old[k] != new[k]} <= {
            "Subject",
            "HierarchicalSubject",
            "TagsList",
        }
    undo(tmp_path)
    assert files(tmp_path) == original

    write(tmp_path, "immich")
    edit(tmp_path, "-ext", "xmp", "-XMPToolkit=another program", "-api", "Compact=Shorthand")
    assert actions(write(tmp_path, "immich")) == ["unchanged"] * 6
    undo(tmp_path)
    for old, new in zip(before, tags(*sidecars), strict=True):  # ExifTool drops empty lists
        assert {k: v for k, v in new.items() if v} == {k: v for k, v in old.items() if v}


@pytest.mark.parametrize(
    "content",
    [
        xmp(bag("dc:subject", "Zoë &amp; &#65;l", kind="Seq")).encode(),
        xmp(bag("dc:subject", "<![CDATA[Zoë & Al]]>") + "<!-- it's <b> --><dc:a></dc:a>").encode(),
        xmp(bag("lr:hierarchicalSubject", "People|Zoë &amp; Al")).replace("\n", "\r\n").encode(),
        *(
            (head + xmp(bag("dc:subject", "Zoë &amp; Al"))).encode(encoding)
            for head, encoding in [
                ("", "utf-8-sig"),
                ("\ufeff", "utf-16-le"),
                ("\ufeff", "utf-16-be"),
                ("<?xml version='1.0' encoding='ISO-8859-1'?>\n", "latin-1"),
            ]
        ),
        xmp(bag("dc:subject", "Zoë &amp; Al") + description("OLYMPUS DIGITAL CAMERA  ")).encode(),
        xmp(bag("dc:subject", "Zoë &amp; Al")).encode() + b"\0",
    ],
)
def test_any_spelling_of_xml_is_merged_and_restored(tmp_path, sidecar, content):
    sidecar.write_bytes(content)
    assert actions(write(tmp_path, describe=saying("猫"))) == ["updated"]
    assert texts(sidecar, fields.SUBJECT) == ["Zoë & Al", "猫"]
    assert texts(sidecar, fields.DESCRIPTION) == [CAPTION]
    assert actions(write(tmp_path, describe=saying("猫"))) == ["unchanged"]
    undo(tmp_path)
    assert sidecar.read_bytes() == content


def test_plain_text_where_a_list_belongs(tmp_path, sidecar):
    sidecar.write_text(xmp("<dc:description/>", 'dc:subject="Rome"'))
    before = tags(sidecar)
    write(tmp_path)
    assert tags(sidecar)["TagsList"] == ["Rome", "Sightword/cat", "Sightword/sofa"]
    assert texts(sidecar, fields.DESCRIPTION) == [CAPTION]
    undo(tmp_path)
    assert tags(sidecar) == before | {"Subject": ["Rome"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "does not parse"),
        (xmp()[:-20], "does not parse"),
        ("<html/>", "not XMP"),
        ('<!DOCTYPE x [<!ENTITY e SYSTEM "SECRET">]>' + xmp(description("&e;")), "DOCTYPE"),
        (xmp(attributes='xmlns:s="urn:sightword:xmp/2.0/" s:Added="{}"'), "newer version"),
        (xmp(attributes='xmlns:s="urn:sightword:xmp/1.0/" s:Added="[1"'), "damaged"),
    ],
)
def test_a_sidecar_that_cannot_be_read_is_reported_and_left(tmp_path, sidecar, content, cause):
    (secret := tmp_path / "secret").write_text(
        "<unclosed"
    )  # would be a parse error if it were read
    sidecar.write_text(content := content.replace("SECRET", secret.as_uri()))
    photo(tmp_path / "b.jpg")
    for bad, good in (write(tmp_path), undo(tmp_path)):
        assert cause in bad.error
        assert good.error is None
    assert sidecar.read_text() == content


def test_labels_stay_whole_and_keep_their_letters(tmp_path, sidecar):
    labels = ["salt, coarse", "a/b|c", "<R&D>", "Bus", "crème", "猫 🐈", "bell\a", "/", "Bus"]
    sidecar.write_text(xmp(bag("dc:subject", "AC/DC")))
    write(tmp_path, describe=saying(*labels, caption="word " * 60 + '"<&>"\0'))
    clean = ["salt coarse", "a b c", "<R&D>", "Bus", "crème", "猫 🐈", "bell"]
    read = tags(sidecar)
    assert read["Subject"] == ["AC/DC", *clean]
    assert read["TagsList"] == ["AC|DC", *(f"Sightword/{label}" for label in clean)]
    assert read["Description"].endswith('word "<&>"')
    assert read["AltTextAccessibility"] == "word " * 49 + "word…"
    assert not {"DigitalSourceType", "AISystemUsed"} & read.keys()


def test_words_in_any_language_are_kept(tmp_path, sidecar):
    edit(sidecar, "-Description-de=Ein Kater", "-AltTextAccessibility-fr=Un chat")
    write(tmp_path, "immich")
    assert CAPTION not in sidecar.read_text()
    assert texts(sidecar, fields.DESCRIPTION) == ["Ein Kater"]


def test_nothing_to_say_makes_no_file(tmp_path, sidecar):
    for to in ("txt", "immich"):
        assert actions(write(tmp_path, to, saying(caption=None))) == ["unchanged"]
    assert list(files(tmp_path)) == ["a.jpg"]


def test_a_rerun_equals_a_first_run(tmp_path, sidecar):
    sidecar.write_text(xmp(bag("dc:subject", "cat", "Rome") + description("SONY DSC")))
    second = saying("dog", "sofa", caption="A dog.")
    write(tmp_path, describe=second)
    expected = sidecar.read_bytes()
    write(tmp_path)
    assert texts(sidecar, fields.SUBJECT) == ["cat", "Rome", "sofa"]
    write(tmp_path, describe=second)
    assert sidecar.read_bytes() == expected
    undo(tmp_path)
    assert texts(sidecar, fields.SUBJECT) == ["cat", "Rome"]


@pytest.mark.parametrize("embed", [False, True])
def test_an_unchanged_photo_is_not_merged_again(tmp_path, sidecar, monkeypatch, embed):
    photo(tmp_path / "a.jpg", xmp=xmp(bag("dc:subject", "Rome")).encode())
    sidecar.write_text(xmp(description("SONY DSC")))
    write(tmp_path, embed=embed)
    sidecar.write_bytes(sidecar.read_bytes().replace(b"image/jpeg", b"another property"))
    monkeypatch.setattr(merge, "merged", pytest.fail)
    assert actions(write(tmp_path, embed=embed)) == ["unchanged"] * (1 + embed)


def test_a_seal_holds_only_where_a_merge_would_change_nothing():
    chance, words = random.Random(0), ["cat", "Cat", "Rome", "Pets|cat", "SONY DSC", CAPTION]
    editable = [field for field in fields.KNOWN if field != fields.RECORD]
    data, held = None, 0
    for step in range(1500):
        if step % 15 == 0:
            data, inside, immich, (result,) = None, {}, False, saying("cat")(["a.jpg"])
        field, item = chance.choice(editable), fields.Item(chance.choice(words))
        match chance.randrange(8):
            case 0:
                caption = chance.choice([CAPTION, "A dog.", None])
                (result,) = saying(*chance.sample(words, 2), caption=caption)(["a.jpg"])
            case 1:
                inside = inside | {field: [item]}
            case 2:
                immich = not immich
            case 3:
                (packet := Packet(data)).add(field, [item])
                data = bytes(packet)
            case 4:
                (packet := Packet(data)).remove(field, packet.items(field)[-1:])
                data = bytes(packet)
        merged = merge.merged(data, result, [inside], immich)
        if data and seal.holds(data, result, [inside], immich):
            assert merged == data
            held += 1
        data = merged
    assert held > 300


@pytest.mark.parametrize("rerun", [False, True])
def test_what_a_person_did_since_stays(tmp_path, sidecar, rerun):
    edit(tmp_path / "a.jpg", "-IPTC:Keywords=Rome", "-XMP:Rating=4")
    write(tmp_path, "immich")
    edit(sidecar, "-Description=Felix", "-HierarchicalSubject+=Pets|cat", "-Subject+=Sightword")
    if rerun:
        write(tmp_path, "immich", saying("dog", caption="A dog."))
        assert tags(sidecar)["TagsList"] == ["Rome", "Pets/cat", "Sightword/dog"]
    undo(tmp_path)
    read = tags(sidecar)
    assert set(read.pop("TagsList")) <= {"Rome", "Pets/cat"}
    assert sorted(read.pop("Subject")) == ["Rome", "cat"]
    assert read == {
        "Description": "Felix",
        "HierarchicalSubject": ["Rome", "Pets|cat"],
        "Rating": 4,
    }


def test_copies_stay_in_a_field_that_a_person_has_added_to(tmp_path, sidecar):
    sidecar.write_text(xmp(bag("dc:subject", "Rome")))
    write(tmp_path)
    edit(sidecar, "-TagsList+=Anna")
    undo(tmp_path)
    assert tags(sidecar) == {
        "Format": "image/jpeg",
        "Subject": ["Rome"],
        "TagsList": ["Rome", "Anna"],
    }


@pytest.mark.parametrize("deletion", ["-TagsList-=Sightword/sofa", "-Subject-=sofa"])
def test_what_a_person_deleted_does_not_come_back(tmp_path, sidecar, deletion):
    write(tmp_path, "immich")
    edit(sidecar, deletion, "-Description=")
    write(tmp_path, "immich")
    assert actions(write(tmp_path, "immich")) == ["unchanged"]
    read = tags(sidecar)
    assert (read["Subject"], read["HierarchicalSubject"]) == (["cat"], ["Sightword|cat"])
    assert not {"Description", "ImageDescription"} & read.keys()
    assert actions(undo(tmp_path)) == ["removed"]


def test_a_program_that_wrote_over_ours_unread_is_mended(tmp_path, sidecar):
    write(tmp_path)
    edit(sidecar, "-Subject=Rome", "-HierarchicalSubject=Rome", "-Description=")
    write(tmp_path)
    assert texts(sidecar, fields.HIERARCHY) == ["Rome", "Sightword|cat", "Sightword|sofa"]
    assert texts(sidecar, fields.DESCRIPTION) == [CAPTION]


def test_ours_go_from_the_fields_that_digikam_repeats_them_in(tmp_path, sidecar):
    tree = '<Categories><Category Assigned="1">Rome</Category>{}</Categories>'
    ours = '<Category Assigned="0">Sightword<Category Assigned="1">cat</Category></Category>'
    edit(sidecar, "-LastKeywordXMP=Anna", f"-XMP-acdsee:Categories={tree.format('')}")
    before = tags(sidecar)
    write(tmp_path, describe=saying("cat"))
    assert texts(sidecar, fields.TAGS_LIST) == ["Anna", "Rome", "Sightword/cat"]
    edit(
        sidecar,
        *("-LastKeywordXMP+=Sightword/cat", "-CatalogSets=Sightword|cat"),
        *(f"-XMP-acdsee:Categories={tree.format(ours)}", f"-XMP-acdsee:Notes={CAPTION}"),
    )
    undo(tmp_path)
    assert tags(sidecar) == before


def test_embedded_words_of_every_format_are_carried_and_taken_out_again(tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    paths = [photo(tmp_path / f"a.{x}") for x in ("jpg", "png", "tif", "webp", "avif", "gif")]
    pillow_heif.from_bytes("RGB", (16, 16), bytes(768)).save(heic := tmp_path / "a.heic")
    words = ("-HierarchicalSubject=Places|Výlet", "-XMP:Rating=4", "-XPKeywords=Zoë;猫")
    edit(tmp_path, *words, "-EXIF:ImageDescription=Léa", "-IPTC:Keywords=Köln", "-m")
    paths += [heic, shutil.copyfile(paths[2], tmp_path / "a.nef")]
    before = files(tmp_path)
    write(tmp_path, describe=saying("cat"))
    for path, read in zip(paths, tags(*(f"{x}.xmp" for x in paths)), strict=True):
        iptc = ["Köln"] * (path.suffix in (".jpg", ".png", ".tif", ".nef"))
        exif = ["Zoë", "猫"] * (path.suffix != ".gif")
        assert read["TagsList"] == ["Places/Výlet", *iptc, *exif, "Sightword/cat"], path
        assert (read["Description"], read["Rating"]) == ("Léa" if exif else CAPTION, 4)
    undo(tmp_path)
    assert files(tmp_path) == before


def test_iptc_as_programs_really_write_it_adds_no_garbled_twin(tmp_path, sidecar):
    long = "a" + "é" * 40
    words = [
        f"-{field}={text}" for field in ("Subject", "IPTC:Keywords") for text in ("Výlet", long)
    ]
    edit(tmp_path / "a.jpg", "-m", "-charset", "iptc=utf8", *words, "-EXIF:Rating=2")
    write(tmp_path, describe=saying())
    assert texts(sidecar, fields.TAGS_LIST) == ["Výlet", long]
    assert texts(sidecar, fields.RATING) == ["2"]


@pytest.mark.parametrize("own", [None, "Felix"])
def test_camera_filler_is_outranked(tmp_path, sidecar, own):
    edit(tmp_path / "a.jpg", "-EXIF:ImageDescription=OLYMPUS DIGITAL CAMERA         ")
    sidecar.write_text(xmp(description(own) if own else ""))
    write(tmp_path)
    read = tags(sidecar)
    assert read["Description"] == read["ImageDescription"] == (own or CAPTION)
