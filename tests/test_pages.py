"""The service's page and the contact sheet, in headless Chromium."""

import base64
import json
import shutil
import tarfile

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import hosting
from starlette.responses import HTMLResponse

import sightword
from sightword import Result, Tag
from sightword.cli.main import main
from sightword.service.app import create_app

HOSTILE = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no Chromium")
    with sync_playwright() as playwright:
        alone = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[alone])


@pytest.fixture
def page(browser):
    """Which fails the test if a script throws or alerts, or anything is asked of another host."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    local = ("http://127.0.0.1:", "blob:", "data:", "file:")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda x: x.url.startswith(local) or faults.append(x.url))
    page.on("dialog", lambda x: (x.type == "confirm" or faults.append(x.message), x.accept()))
    yield page
    context.close()
    assert not faults


def upload(examples, photo, name=None):
    content = (examples / photo).read_bytes()
    return {"name": name or photo, "mimeType": "image/jpeg", "buffer": content}


def tags(page):
    return page.locator(".tags button span:first-child")


def test_a_photo_gets_its_caption_tags_and_boxes(page, server, examples, model):
    wanted = model.describe(examples / "coffee.jpg", boxes=True)
    page.goto(server)
    expect(page.get_by_text("Drop photos here")).to_be_visible()
    expect(page.get_by_text("Download results")).to_be_disabled()
    page.set_input_files("#files", upload(examples, "coffee.jpg"))
    expect(page.locator(".caption")).to_have_text(wanted.caption)
    expect(tags(page)).to_have_text([tag.label for tag in wanted.tags])

    word = page.locator(".caption span").first
    tag = next(x for x in wanted.tags if x.label == word.get_attribute("data-label"))
    for pointer in (word, tags(page).get_by_text(tag.label, exact=True)):
        pointer.hover()
        box, image = (page.locator(x).first.bounding_box() for x in (".boxes div", ".frame img"))
        x, y, scale = box["x"] - image["x"], box["y"] - image["y"], wanted.width / image["width"]
        drawn = [scale * side for side in (x, y, x + box["width"], y + box["height"])]
        assert drawn == pytest.approx(tag.boxes[0].box, abs=2)
        page.hover("h1")
        expect(page.locator(".boxes div")).to_have_count(0)

    page.get_by_text("Copy alt text").click()
    assert page.evaluate("navigator.clipboard.readText()") == wanted.caption
    page.fill("#threshold", "0.85")
    with page.expect_download() as download:
        page.get_by_text("Download results").click()
    saved = json.loads(download.value.path().read_text())
    kept = [tag.label for tag in wanted.tags if tag.score >= 0.85]
    assert [x["label"] for x in saved["tags"]] == tags(page).all_inner_texts() == kept
    assert 0 < len(kept) < len(wanted.tags) and saved.keys() == wanted.to_dict().keys()


def test_it_works_by_keyboard_at_phone_width(page, server, examples):
    page.set_viewport_size({"width": 340, "height": 700})
    with page.expect_file_chooser() as chooser:
        page.goto(server)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    chooser.value.set_files(upload(examples, "cat.jpg", "x" * 200 + ".jpg"))
    expect(tags(page).first).to_have_text("cat")
    page.keyboard.press("Tab")
    expect(page.locator(".boxes div").first).to_contain_text("cat")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize("how", ["drop", "paste"])
def test_photos_can_be_dropped_or_pasted(page, server, examples, how):
    page.goto(server)
    script = """([how, text]) => {
        const data = new DataTransfer();
        data.items.add(new File([Uint8Array.from(atob(text), x => x.charCodeAt(0))], "a.jpg"));
        const Kind = how === "drop" ? DragEvent : ClipboardEvent;
        const init = {dataTransfer: data, clipboardData: data, bubbles: true};
        document.body.dispatchEvent(new Kind(how, init));
    }"""
    page.evaluate(script, [how, base64.b64encode((examples / "cat.jpg").read_bytes()).decode()])
    expect(tags(page).first).to_have_text("cat")


def test_labels_and_taught_words_work_and_stay_text(page, server, examples):
    page.goto(server)
    page.set_input_files("#files", upload(examples, "cat.jpg", HOSTILE))
    page.get_by_label("Your own labels").fill("bus\nCat")
    page.get_by_text("Score these").click()
    expect(tags(page)).to_have_text(["Cat"])
    page.get_by_label("Your own labels").clear()
    page.get_by_text("Score these").click()
    page.get_by_label("Teach a word").fill(HOSTILE)
    page.set_input_files("#examples", upload(examples, "cat.jpg"))
    page.get_by_role("button", name="Teach", exact=True).click()
    for part in ("h3", ".tags", ".caption", "#words"):
        expect(page.locator(part)).to_contain_text(HOSTILE)
    expect(page.locator("img")).to_have_count(1)
    page.get_by_text("Forget").click()
    expect(page.locator("#words li")).to_have_count(0)


def test_it_shows_work_and_errors_and_waits_out_a_full_queue(page, server, examples):
    page.goto(server)
    page.set_input_files("#files", upload(examples, "README.md"))
    expect(page.locator(".caption")).to_contain_text("Not an image")
    page.get_by_text("Remove").click()
    page.route("**/describe", lambda route: route.abort(), times=1)
    page.set_input_files("#files", upload(examples, "cat.jpg"))
    expect(page.locator(".caption")).to_contain_text("Cannot reach")
    page.route(
        "**/describe", lambda x: x.fulfill(status=503, headers={"Retry-After": "1"}), times=1
    )
    page.get_by_text("Try again").click()
    expect(page.locator("#progress")).to_have_text("Describing 1 photo…")
    expect(tags(page).first).to_have_text("cat")


def test_it_asks_for_the_token(page, model, examples):
    with hosting(create_app(model, "correct-horse")) as url:
        page.goto(url)
        page.set_input_files("#files", upload(examples, "cat.jpg"))
        for token, part, text in (("no", "#notice", "wrong"), ("correct-horse", ".tags", "cat")):
            page.get_by_label("needs its token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator(part)).to_contain_text(text)


def test_a_page_from_another_origin_cannot_teach(page, server, model):
    script = """async (url) => {
        const body = new FormData();
        body.append("name", "x");
        body.append("images", new File(["P5 1 1 255 x"], "a.pgm"));
        await fetch(url, {method: "POST", body, mode: "no-cors"});
    }"""
    with hosting(HTMLResponse("")) as other, hosting(create_app(model).app) as unguarded:
        page.goto(other)
        for url, words in ((server, 0), (unguarded, 1)):
            page.evaluate(script, f"{url}/words")
            assert len(page.request.get(f"{url}/words").json()) == words


def test_a_contact_sheet_shows_files_shards_and_failures_and_filters(page, examples, tmp_path):
    shutil.copy(examples / "cat.jpg", cat := tmp_path / f"{HOSTILE}.jpg")
    with tarfile.open(shard := tmp_path / "a.tar", "w") as archive:
        archive.add(examples / "coffee.jpg", "coffee.jpg")
    call = ["describe", str(cat), str(shard), "gone.jpg", "--boxes", "-o", str(tmp_path / "a.html")]
    assert main(call) == main(call) == 1
    cat.unlink()
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("small")).to_contain_text([HOSTILE, "coffee.jpg", "gone.jpg"])
    expect(page.locator("img")).to_have_count(2)
    for image in page.locator("img").all():
        expect(image).to_have_js_property("naturalWidth", 240)
    page.get_by_role("button", name="spoon").hover()
    expect(page.locator("i").first).to_be_visible()
    page.get_by_role("button", name="cat", exact=True).click()
    expect(page.locator("small")).to_have_text([str(cat)])
    page.get_by_label("Only failures").check()
    expect(page.locator("small")).to_have_text(["gone.jpg"])


def test_a_sheet_of_5000_lays_out_only_what_is_scrolled_to(page, tmp_path):
    labels = ["cat", "cathedral", "</script>" + HOSTILE, "Été", "dog"]
    results = (Result(f"{i}", 9, 9, HOSTILE, (Tag(labels[i % 5], 0.9),)) for i in range(5000))
    sightword.save(results, tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#count")).to_have_text("5000 of 5000 photos")
    expect(page.locator("figure")).to_have_count(120)
    page.locator("figure").last.scroll_into_view_if_needed()
    expect(page.locator("figure")).to_have_count(240)
    for text, count in (("CAT ", 1000), ("ca", 2000), ("été", 1000), ("</script>", 1000), ("z", 0)):
        page.get_by_label("Filter by tag").fill(text)
        expect(page.locator("#count")).to_have_text(f"{count} of 5000 photos")
