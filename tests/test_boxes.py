import io
import json

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools import mask

from sightword import Box, ImageError, Result, SightwordError, Tag
from sightword.cli.main import main
from sightword.locator.instances import instances, overlap
from sightword.locator.locator import with_boxes


def boxes(result, label):
    return np.array([x.box for tag in result.tags if tag.label == label for x in tag.boxes])


@pytest.fixture(scope="module")
def scene(examples):
    """A cat at the top left, the same at the top right, and a cup between and below them."""
    canvas = Image.new("RGB", (900, 600), "#dddddd")
    cat = Image.open(examples / "cat.jpg").resize((330, 240))
    canvas.paste(cat, (20, 20))
    canvas.paste(ImageOps.mirror(cat), (550, 20))
    canvas.paste(Image.open(examples / "coffee.jpg").resize((390, 260)), (255, 320))
    return canvas


def test_overlap_is_pycocotools():
    found = np.random.default_rng(0).random((40, 4))
    corners = np.hstack([found[:, :2], found[:, :2] + found[:, 2:]])
    wanted = mask.iou(found, found, [0] * 40)
    np.testing.assert_allclose(overlap(corners[:, None], corners), wanted, atol=1e-9)


def test_many_drawings_of_two_things_become_two_boxes():
    random, things = (
        np.random.default_rng(0),
        np.array([[0.1, 0.1, 0.4, 0.5], [0.5, 0.2, 0.9, 0.9]]),
    )
    drawn = np.repeat(things, 98, axis=0) + random.normal(0, 0.01, (196, 4))
    scores = np.repeat([0.6, 0.9], 98) * random.uniform(0.5, 1, 196)
    found, chances = zip(*instances(drawn, scores), strict=True)
    np.testing.assert_allclose(found, things[::-1], atol=0.005)
    assert chances == (scores[98:].max(), scores[:98].max())
    assert len(list(instances(np.zeros((196, 4)), np.zeros(196)))) == 1


@pytest.mark.parametrize(("chances", "kept"), [((0.9, 0.7, 0.5), 2), ((0.3, 0.3), 1), ((0.05,), 0)])
def test_a_tag_keeps_its_best_box_unless_that_says_not_here(chances, kept):
    found = [(np.array([1, 0, 1, 0.5]), chance) for chance in chances]
    wanted = [Box((9, 0, 10, 10), round(0.8 * chance, 4)) for chance in chances[:kept]]
    assert with_boxes(Tag("cat", 0.8), found, (10, 20), 0.5).boxes == tuple(wanted)


def test_each_thing_gets_a_box_and_an_absent_one_gets_none(model, scene):
    result = model.describe(scene, labels=["cat", "saucer", "zebra"], boxes=True, min_score=0.1)
    cats = np.array([[20, 20, 350, 260], [550, 20, 880, 260]])
    assert overlap(boxes(result, "cat")[:2, None], cats).max(axis=0).min() > 0.5
    assert overlap(boxes(result, "saucer")[0], np.array([300, 360, 570, 570])) > 0.4
    assert not len(boxes(result, "zebra"))


def test_boxes_change_no_tag_and_places_get_none(model, examples):
    sight = model.see(examples / "astronaut.jpg")
    plain, boxed = model.describe(sight), model.describe(sight, boxes=True)
    assert [Tag(x.label, x.score) for x in boxed.tags] == list(plain.tags)
    assert boxed.caption == plain.caption and "boxes" not in plain.to_dict()["tags"][0]
    assert boxed.tags[0].boxes and all(y.score <= x.score for x in boxed.tags for y in x.boxes)
    found = model.describe(sight, labels=["kitchen", "helmet"], boxes=True, min_score=0)
    assert {tag.label: bool(tag.boxes) for tag in found.tags} == {"kitchen": False, "helmet": True}
    assert model.describe(sight, boxes=True, min_score=1).tags == ()


@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_are_in_the_upright_picture(model, scene, orientation):
    exif = Image.Exif()
    exif[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)  # the turn that undoes it
    (marked := scene.copy()).info["exif"] = exif.tobytes()
    exif[0x0112] = orientation
    ImageOps.exif_transpose(marked).save(file := io.BytesIO(), "PNG", exif=exif)
    options = {"labels": ["cat", "cup"], "boxes": True, "caption": False, "min_score": 0}
    assert model.describe(file.getvalue(), **options) == model.describe(scene, **options)


def test_a_large_jpegs_boxes_are_in_its_own_pixels(model, scene, tmp_path):
    scene.resize((4500, 3000)).save(tmp_path / "large.jpg")
    options = {"labels": ["cup"], "boxes": True, "caption": False, "min_score": 0}
    small, large = (model.describe(x, **options) for x in (scene, tmp_path / "large.jpg"))
    assert overlap(5 * boxes(small, "cup")[0], boxes(large, "cup")[0]) > 0.9


def test_the_command_draws_the_boxes_that_it_reports(examples, tmp_path, capsys):
    call = ["describe", str(examples / "coffee.jpg"), "--draw", str(tmp_path)]
    assert main([*call, "--format", "jsonl"]) == 0
    result = Result.from_dict(json.loads(capsys.readouterr().out))
    drawing, (x1, _, x2, y2) = Image.open(next(tmp_path.iterdir())), result.tags[0].boxes[0].box
    scale = drawing.width / result.width
    assert drawing.getpixel(((x1 + x2) / 2 * scale, y2 * scale - 2)) == (0xE6, 0x9F, 0)
    assert (
        main(call) == 0
        and "[{},{},{},{}]".format(*result.tags[0].boxes[0].box) in capsys.readouterr().out
    )


def test_a_result_draws_itself_and_replaces_no_photo(model, scene, tmp_path):
    result = model.describe(np.asarray(scene), boxes=True)
    assert (
        result.draw(tmp_path / "a.png").size == result.draw(tmp_path / "a.png").size == (1024, 683)
    )
    scene.save(tmp_path / "mine.png")
    with pytest.raises(SightwordError, match="not Sightword's drawing"):
        result.draw(tmp_path / "mine.png")
    assert "data:image/jpeg" in result._repr_html_() and "preview" not in result.to_dict()


def test_a_notebook_shows_text_as_text_even_when_the_file_is_gone():
    result = Result("gone.jpg", 9, 9, '"><script>', (Tag("<b>", 0.5),))
    assert "&lt;script&gt;" in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()
    assert "<script" not in result._repr_html_()
    with pytest.raises(ImageError):
        result.draw()


def test_a_second_run_does_not_draw_on_the_drawings(examples, tmp_path, capsys):
    Image.open(examples / "cat.jpg").save(tmp_path / "cat.png")
    for _ in range(2):
        assert main(["describe", str(tmp_path), "--draw", str(tmp_path), "--format", "jsonl"]) == 0
        assert len(capsys.readouterr().out.splitlines()) == 1
    assert len(list(tmp_path.iterdir())) == 2
