"""The Ray stage, on one real cluster on this machine."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from ipaddress import ip_address

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray

from sightword import DataError, Result, SightwordError
from sightword.cli.main import main
from sightword.cluster import Describer, connected, crashes, job, storage
from sightword.inputs.files import Unreadable, expand
from sightword.inputs.images import Member
from sightword.outputs.arrow import SCHEMA, from_table
from sightword.outputs.files import save
from sightword.results import Options


def ray_processes():
    return [x for x in psutil.Process().children(recursive=True) if "ray" in title(x)]


def title(process):
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""


@pytest.fixture(scope="module")
def cluster():
    with connected(num_cpus=2, object_store_memory=200_000_000):
        started = ray_processes()
        yield ray.get_runtime_context().gcs_address
    psutil.wait_procs(started, timeout=20)
    assert not any(map(title, started))


@pytest.fixture(scope="module")
def plain(model, examples):
    return {x.name: model.describe(x, top_k=3) for x in sorted(examples.glob("*.jpg"))}


def test_a_killed_worker_costs_no_row_and_repeats_none(cluster, examples, plain, monkeypatch):
    monkeypatch.setattr(job, "BLOCK", 2)
    monkeypatch.chdir(examples)
    names = list(plain) * 6
    results = job.describe_all([*names, Unreadable("a", "b"), "gone.jpg"], None, Options(top_k=3))
    first = next(results)
    workers = [x for x in ray_processes() if "MapWorker" in title(x)]
    assert any(title(x).strip().endswith(".submit") for x in workers)  # in the midst of a task
    for worker in workers:
        worker.kill()
    assert [first, *results] == [
        *(replace(plain[name], path=name) for name in names),
        Result("a", error="b"),
        Result("gone.jpg", error="no such file or directory"),
    ]


def test_the_class_reads_rays_binary_files_with_the_cpus_it_is_given(
    cluster, examples, plain, tmp_path
):
    class Watched(Describer):
        def __call__(self, batch):
            assert self._threads == 2
            return super().__call__(batch)

    (bad := tmp_path / "bad.jpg").write_text("hello")
    files = [str(examples / "cat.jpg"), str(bad)]
    ray.data.read_binary_files(files, include_paths=True).materialize().map_batches(
        Watched,
        fn_constructor_kwargs={"top_k": 3},
        batch_size=2,
        num_cpus=2,
        compute=ray.data.ActorPoolStrategy(size=1),
    ).materialize().write_parquet(str(tmp_path / "out"))
    table = pq.read_table(tmp_path / "out")
    assert table.schema == SCHEMA
    results = {x.path: x for x in from_table(table)}
    assert "not an image" in results.pop(str(bad)).error
    assert list(results.values()) == [plain["cat.jpg"]]


def test_the_command_writes_the_same_file_with_ray_as_without(cluster, examples, plain, tmp_path):
    (photos := tmp_path / "photos #1").mkdir()
    shutil.copy(examples / "cat.jpg", photos / "caf\udce9.jpg")
    shutil.copy(examples / "coffee.jpg", photos / "100%25.jpg")
    uri = f"file://{photos}/100%25.jpg"
    call = ["describe", photos.name, uri, "--top-k", "3", "--ray", cluster, "-o", "ray.parquet"]
    run = subprocess.run(
        [sys.executable, "-m", "sightword", *call], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (0, ""), run.stderr
    paths = {"photos #1/100%25.jpg": "coffee", "photos #1/caf\udce9.jpg": "cat", uri: "coffee"}
    expected = [replace(plain[f"{name}.jpg"], path=path) for path, name in paths.items()]
    save(expected, tmp_path / "plain.parquet")
    assert (tmp_path / "ray.parquet").read_bytes() == (tmp_path / "plain.parquet").read_bytes()


def test_a_picture_that_kills_every_worker_gets_an_error(cluster, examples, plain, monkeypatch):
    class Brittle(crashes.WaryDescriber):
        def _describe(self, image, name):
            if name.endswith(b"crash.jpg"):
                os._exit(1)
            return super()._describe(image, name)

    def worn_tally():  # as after all deaths but the last, each of which takes seconds
        tally = crashes.new_tally()
        ray.get([tally.begin.remote(1) for _ in range(crashes.ATTEMPTS - 1)])
        return tally

    monkeypatch.setattr(job, "WaryDescriber", Brittle)
    monkeypatch.setattr(job, "new_tally", worn_tally)
    cat = Member(plain["cat.jpg"].path, (examples / "cat.jpg").read_bytes())
    results = job.describe_all([cat, "crash.jpg"], None, Options(top_k=3))
    died = Result("crash.jpg", error="a worker died on this picture 3 times")
    assert list(results) == [plain["cat.jpg"], died]


def test_the_cluster_keeps_to_this_machine(cluster):
    processes = ray_processes()
    assert not [x for x in processes if "dashboard.py" in title(x)]  # which asks about clouds
    (raylet,) = [x for x in processes if x.name() == "raylet"]
    assert raylet.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
    lasting = [x for x in processes if not title(x).startswith("ray::")]
    sockets = [socket for x in lasting for socket in x.net_connections()]
    hosts = {end.ip.removeprefix("::ffff:") for x in sockets for end in (x.laddr, x.raddr) if end}
    assert hosts
    assert all(ip_address(host).is_loopback for host in hosts)


def test_a_batch_may_be_in_any_format_and_hold_paths_bytes_or_nothing(examples, plain):
    cat = examples / "cat.jpg"
    table = pa.table({"bytes": [cat.read_bytes(), None, None], "path": [None, str(cat), None]})
    arrays = {name: table[name].to_numpy() for name in table.column_names}
    describer = Describer(top_k=3)
    for batch in (table, arrays, table.to_pandas()):
        assert list(from_table(describer(batch))) == [
            replace(plain["cat.jpg"], path=None),
            plain["cat.jpg"],
            Result(None, error="the row holds no picture"),
        ]
    with pytest.raises(DataError, match="'bytes' or 'path'"):
        describer({"image": [b""]})
    lost = f"file://{examples}/gone.jpg"
    (result,) = from_table(Describer(column="uri")({"uri": [lost]}))
    assert result == Result(lost, error="no such file or directory")


def test_a_prefix_is_searched_as_a_folder_is(tmp_path):
    names = "a.JPG a/b.png a-b.jpg a/._b.png .c/d.jpg @eaDir/e.jpg a/#recycle/f.jpg g.txt none/h"
    for name in names.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [f"file://{path}" for path in expand([tmp_path])]
    assert len(found) == 3
    assert storage.listing(f"file://{tmp_path}") == storage.listing(f"file://{tmp_path}/") == found
    assert storage.listing(f"file://{tmp_path}", ["a"]) == found[1:]
    (nothing,) = storage.listing(f"file://{tmp_path}/none")
    assert "no images" in nothing.cause


def test_the_driver_holds_only_so_much_of_a_shard(monkeypatch):
    monkeypatch.setattr(job, "ROUND_BYTES", 10)
    members = [Member(str(i), b"1234") for i in range(7)]
    assert list(job._rounds(members)) == [members[:3], members[3:6], members[6:]]


def test_a_key_in_a_uri_is_refused_and_not_shown():
    with pytest.raises(SightwordError, match="environment") as caught:
        storage.listing("made-up://name:sec/ret@bucket/photos")
    assert "sec/ret" not in str(caught.value)


def test_a_path_after_the_option_is_not_taken_for_an_address(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["describe", "--ray", "photos", "more"])
    assert "before --ray" in capsys.readouterr().err
