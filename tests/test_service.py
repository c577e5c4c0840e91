import json
import socket
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import fields
from types import SimpleNamespace

import httpx
import pytest
from servers import hosting, serving

from sightword import Result
from sightword.cli.main import main
from sightword.results import Options
from sightword.runtime.parallel import cores
from sightword.service import admission, schemas
from sightword.service.app import create_app

TOKEN = "correct-horse"


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def cat(examples):
    return {"image": ("cat.jpg", (examples / "cat.jpg").read_bytes())}


def raw(url, request):
    """The status line and the rest, for what no client library would send."""
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port), 20) as connection:
        connection.sendall(request)
        return connection.recv(9999).decode()


def head(length):
    kind = "Content-Type: multipart/form-data; boundary=x"
    return f"POST /describe HTTP/1.1\r\nHost: localhost\r\n{kind}\r\n{length}\r\n\r\n".encode()


def test_the_api_has_every_option_of_the_command():
    assert schemas.Describing.model_fields.keys() - {"image", "preview"} == {
        option.name for option in fields(Options)
    }
    assert schemas.Result.model_fields.keys() - {"preview"} == Result(None).to_dict().keys()


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ({}, {}),
        ({"boxes": True, "top_k": 3, "min_score": 0}, None),
        ({"labels": "Cat\r\ndog\n", "min_score": 0}, {"labels": ["Cat", "dog"], "min_score": 0}),
        ({"block": ["cat", "eye"], "mention": "Zoë"}, None),
        ({"caption": False, "all_nouns": True}, None),
    ],
)
def test_an_answer_is_the_python_calls(client, cat, model, form, options):
    wanted = model.describe(cat["image"][1], **(options or form)).to_dict() | {"path": "cat.jpg"}
    assert client.post("/describe", files=cat, data=form).json() == wanted


@pytest.mark.parametrize(
    ("content", "form", "cause"),
    [
        (b"just text", {}, "not an image"),
        (b"", {}, "empty"),
        (None, {"top_k": 0}, "top_k"),
        (None, {"min_score": "nan"}, "min_score"),
        (None, {"labels": " \n "}, "no labels"),
        (None, {"labels": "cat\n" * 10_001}, "10,000"),
        (None, {"mention": "猫"}, "Latin"),
        (None, {"model": "/tmp"}, "model"),
    ],
    ids=range(8),
)
def test_a_bad_upload_or_option_gets_a_clear_422(client, cat, content, form, cause):
    files = cat if content is None else {"image": ("a.jpg", content)}
    answer = client.post("/describe", files=files, data=form)
    assert answer.status_code == 422 and cause in answer.json()["error"]


def test_no_path_or_url_that_a_client_names_is_read(client, cat, examples, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("cat\n")
    photo = str(examples / "cat.jpg")
    with socket.create_server(("127.0.0.1", 0)) as bait:
        bait.setblocking(False)
        for name in (photo, f"http://127.0.0.1:{bait.getsockname()[1]}/cat.jpg"):
            assert client.post("/describe", files={"image": (None, name)}).status_code == 422
            assert client.post("/describe", files={"image": (name, b"")}).status_code == 422
            teaching = client.post("/words", files={"images": (name, b"")}, data={"name": "x"})
            assert teaching.status_code == 422
        with pytest.raises(BlockingIOError):
            bait.accept()
    answer = client.post("/describe", files=cat, data={"block": str(secret)})
    assert answer.json()["tags"][0]["label"] == "cat"
    assert client.get("/%2e%2e/app.py").status_code == 404


def test_a_word_is_taught_listed_used_and_forgotten(client, cat):
    photos = [("images", cat["image"]), ("images", ("bad.jpg", b"no"))]
    taught = client.post("/words", files=photos, data={"name": "a/b moggy"}).json()
    assert [bool(x["error"]) for x in taught] == [False, True]
    assert client.get("/words").json() == [{"name": "a/b moggy", "photos": 1}]
    assert "a/b moggy" in client.post("/describe", files=cat).json()["caption"]
    statuses = [client.delete("/words", params={"name": "A/B moggy"}).status_code for _ in "12"]
    assert statuses == [204, 404] and client.get("/words").json() == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "example.org", "Origin": "http://example.org"},
        {"Host": "127.0.0.1.example.org"},
    ],
)
def test_another_sites_page_can_neither_use_nor_teach_it(client, cat, headers):
    teaching = {"files": {"images": cat["image"]}, "data": {"name": "x"}}
    assert client.post("/words", headers=headers, **teaching).status_code == 403
    assert client.post("/describe", headers=headers, files=cat).status_code == 403
    assert client.get("/words", headers=headers).status_code == 403
    assert client.get("/words", headers={"Host": "[::1]:1"}).json() == []


def test_listening_beyond_loopback_needs_a_token(capsys, monkeypatch):
    monkeypatch.delenv("SIGHTWORD_TOKEN", raising=False)
    for wrong in (["--host", "0.0.0.0"], ["--host", ""], ["--host", "::", "--token", "short"]):
        with pytest.raises(SystemExit, match="2"):
            main(["serve", *wrong])
        assert "token" in capsys.readouterr().err.splitlines()[-1]


def test_a_port_in_use_is_a_clear_error(server, capsys):
    assert main(["serve", "--port", server.rpartition(":")[2]]) == 1
    assert "cannot listen" in capsys.readouterr().err


def test_with_a_token_only_the_page_and_the_health_check_are_open(tmp_path, cat):
    with (
        serving(tmp_path, SIGHTWORD_TOKEN=TOKEN) as server,
        httpx.Client(base_url=server.url, headers={"Host": "nas:8000"}, trust_env=False) as client,
    ):
        assert [client.get(x).status_code for x in ("/", "/health", "/words")] == [200, 200, 401]
        for given, status in ((b"Bearer \xe9", 401), (TOKEN, 401), (f"Bearer {TOKEN}", 200)):
            answer = client.post("/describe", files=cat, headers={"Authorization": given})
            assert answer.status_code == status


def test_too_large_or_stalled_uploads_are_refused_and_free_their_place(model, monkeypatch):
    monkeypatch.setattr(admission, "LARGEST", 1 << 20)
    monkeypatch.setattr(admission, "SILENCE", 0.2)
    with hosting(app := create_app(model)) as url:
        assert " 413 " in raw(url, head(f"Content-Length: {10**12}"))
        assert " 408 " in raw(url, head("Content-Length: 99"))
        part = b'--x\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
        kind = {"Content-Type": "multipart/form-data; boundary=x"}
        chunks = iter([part, *[bytes(1 << 16)] * 40])
        answer = httpx.post(f"{url}/describe", content=chunks, headers=kind, trust_env=False)
        assert answer.status_code == 413 and "1 MB" in answer.json()["error"]
        with pytest.raises(urllib.error.HTTPError, match="413"):  # it reads only once it has sent
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.open(urllib.request.Request(f"{url}/describe", bytes(20 << 20), kind))
    assert app.app.inside == 0


def test_of_200_clients_each_gets_an_answer_or_is_told_when_to_return():
    opened, places = threading.Event(), admission.WAITING + cores()
    stuck = SimpleNamespace(
        workers=cores(), see=lambda *_: opened.wait(), describe=lambda *_, **__: Result("a")
    )
    with (
        hosting(create_app(stuck)) as url,
        httpx.Client(base_url=url, limits=httpx.Limits(), timeout=99, trust_env=False) as client,
        ThreadPoolExecutor(200) as pool,
    ):
        try:
            files = {"image": ("a", bytes(99_999))}
            calls = as_completed(
                [pool.submit(client.post, "/describe", files=files) for _ in range(200)]
            )
            refused = [next(calls).result() for _ in range(200 - places)]
            assert client.get("/health").json()["status"] == "ok"
        finally:
            opened.set()
        assert {(x.status_code, x.headers["Retry-After"]) for x in refused} == {(503, "2")}
        assert [call.result().status_code for call in calls] == [200] * places


def test_schemathesis_finds_no_server_error_or_undocumented_answer(tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with serving(tmp_path) as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--checks", checks, "--max-examples", "30", "--seed", "0"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0 and "Tested: 5" in run.stdout, run.stdout + run.stderr


def test_odd_options_beside_a_real_photo_never_give_a_server_error(client, cat):
    """Schemathesis makes no images, so it stops short of the model."""
    odd = ["", "-1", "9" * 30, "\0", "'\"<>", "a " * 150, "dog\x85cat"]
    for name in schemas.Describing.model_fields.keys() - {"image"}:
        for value in odd:
            answer = client.post(
                "/describe", files={"image": ("a", b"P5 1 1 255 x")}, data={name: value}
            )
            assert answer.status_code in (200, 422), (name, value)
            assert bool(json.loads(answer.text)["error"]) == (answer.status_code == 422)


def test_a_list_of_labels_is_read_as_a_file_of_them_is(client, cat):
    form = {"labels": '\ufeff# pets\r\n"cat",,\r\n\r\ndog\r\n', "min_score": 0, "caption": False}
    tags = client.post("/describe", data=form, files=cat).json()["tags"]
    assert [tag["label"] for tag in tags] == ["cat", "dog"]
