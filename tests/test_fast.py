"""Token merging, the GPU's encoder, and the shortcuts that must change nothing."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import loky.backend.context
import numpy as np
import pytest
import torch

import sightword
from sightword.cli.main import main
from sightword.encoder import gpu, merging
from sightword.encoder.vision import ImageEncoder
from sightword.inputs.images import read_picture
from sightword.layers import Linear, attend
from sightword.runtime.graph import Graph
from sightword.runtime.parallel import cores
from sightword.training.export import export, int8_weights


@pytest.fixture(scope="module")
def pixels(examples):
    return [read_picture(path).pixels for path in sorted(examples.glob("*.jpg"))]


def test_merging_finds_planted_groups_of_any_size():
    planted = torch.tensor([0] * 20 + [1] * 9 + [2] * 2 + [3])[torch.randperm(32)]
    x = (10 * torch.randn(4, 16))[planted] + 0.1 * torch.randn(2, 32, 16)
    _, groups = merging.merge(x, None, 4)
    for owners in groups.owners:
        assert torch.equal(owners[:, None] == owners, planted[:, None] == planted)


def test_after_two_merges_each_patch_gets_the_mean_of_its_group():
    x = torch.randn(3, 40, 8)
    merged, groups = merging.merge(*merging.merge(x, None, 25), 7)
    back = merging.spread(merged, groups)
    for i, owners in enumerate(groups.owners):
        assert groups.sizes[i].tolist() == owners.bincount().tolist()
        means = torch.stack([x[i, owners == owner].mean(0) for owner in owners])
        torch.testing.assert_close(back[i], means)


def test_tokens_that_are_all_the_same_leave_no_group_empty():
    merged, groups = merging.merge(torch.full((1, 20, 4), 3000.0).half(), None, 8)
    assert groups.sizes.min() == 1 and groups.sizes.sum() == 20 and (merged == 3000).all()


def test_at_full_pull_a_group_draws_the_attention_of_its_patches(monkeypatch):
    monkeypatch.setattr(merging, "PULL", 1)
    merged, groups = merging.merge(torch.randn(2, 30, 8), None, 9)
    every = merging.spread(merged, groups)
    torch.testing.assert_close(
        attend(merged, merged, merged, 2, groups.bias), attend(merged, every, every, 2, None)
    )


@pytest.mark.parametrize("hint", ["sparse", "upward"])
def test_an_int8_hint_changes_no_bit(hint, tmp_path):
    x = torch.nn.functional.gelu(torch.randn(1, 12, 200) - 4 * torch.rand(200))
    x[..., ::3] *= 1e-4
    x[0, :, 1], x[0, 5, 3] = 20, 0.05  # the second is just large enough to count
    network, outputs = torch.nn.Sequential(Linear(200, 16)), []
    for on in (False, True):
        setattr(network[0], hint, on)
        export(network, "forward", [x], tmp_path / f"{on}.onnx")
        outputs += Graph(tmp_path / f"{on}.onnx", int8_weights(network))(x.numpy())
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 2
    np.testing.assert_array_equal(*outputs)


def test_a_graph_outlives_the_weights_that_it_was_given(tmp_path):
    network, x = torch.nn.Sequential(Linear(64, 64)), torch.randn(1, 3, 64)
    network[0].sparse = True  # so that it reads the matrix itself, not a packed copy
    export(network, "forward", [x], tmp_path / "a.onnx")
    weights = {name: w.copy() for name, w in int8_weights(network).items()}
    graph = Graph(tmp_path / "a.onnx", weights)
    for array in weights.values():
        array[...] = 0
    np.testing.assert_allclose(graph(x.numpy())[0], network(x).detach(), atol=0.05)


def test_fast_names_and_finds_the_same_subjects(examples, model, capsys):
    assert main(["describe", str(examples), "--fast", "--boxes", "--format", "jsonl"]) == 0
    fast = [sightword.Result.from_dict(json.loads(x)) for x in capsys.readouterr().out.splitlines()]
    for ours, usual in zip(fast, model.describe_many(examples), strict=True):
        assert usual.tags[0].label in [tag.label for tag in ours.tags] and ours.tags[0].boxes
        assert [tag.score for tag in ours.tags] != [tag.score for tag in usual.tags]
    assert sightword.describe(fast[1].path, fast=True, boxes=True) == fast[1]


def test_fast_takes_a_blank_picture_for_one():
    blank = sightword.describe(np.full((50, 50, 3), 255, np.uint8), fast=True)
    assert blank.tags == () and "blank" in blank.caption


def test_a_word_is_taught_alike_with_fast_and_is_found_by_it(examples, model, home):
    fast, kept = sightword.load(fast=True), []
    for teacher in (model, fast):
        teacher.teach("Zorblax", examples / "cat.jpg")
        kept.append(sightword.words.taught.read_word(next(home.glob("taught/*.s*")), None).images)
        assert "Zorblax" in [tag.label for tag in fast.describe(examples / "cat.jpg").tags]
        sightword.forget("Zorblax")
    np.testing.assert_array_equal(*kept)


@pytest.mark.parametrize("fast", [False, True])
def test_half_precision_in_a_batch_gives_each_caller_its_own_picture(pixels, fast):
    """On a GPU if there is one. The CPU runs the same code, slowly."""
    encoder = gpu.GpuEncoder(fast, "cuda" if torch.cuda.is_available() else "cpu")
    sizes = []
    encoder._tower.register_forward_pre_hook(lambda _, x: sizes.append(len(x[0])))
    with ThreadPoolExecutor(2) as pool, encoder._lock:
        answers = [pool.submit(encoder.features, x) for x in pixels[1:]]
        while encoder._waiting.qsize() < 2:
            pass
    assert sizes == [2]
    for answer, picture in zip(answers, pixels[1:], strict=True):
        regions, patches = answer.result()
        assert regions.dtype == patches.dtype == np.float32 and patches.shape == (196, 768)
        assert regions[0] @ ImageEncoder(fast)(picture)[0] > 0.98


def test_a_failure_on_the_gpu_is_a_message_and_the_next_call_is_tried(pixels):
    encoder, calls = gpu.GpuEncoder(device="cpu"), []

    def tower(batch):
        calls.append(len(batch))
        raise torch.OutOfMemoryError("out of memory")

    encoder._tower = tower
    for _ in range(2):
        with pytest.raises(sightword.ModelError, match="the GPU failed: out of memory"):
            encoder.features(pixels[0])
    assert calls == [1, 1]


def test_cuda_without_a_gpu_or_without_pytorch_says_so(examples, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    call = ["describe", str(examples), "--device", "cuda"]
    assert main(call) == 1 and "finds no CUDA GPU" in capsys.readouterr().err
    script = "import sys; sys.modules['torch'] = None; from sightword.cli.main import main; "
    script += f"main({call})"
    assert (
        b"the 'cuda' extra"
        in subprocess.run([sys.executable, "-c", script], capture_output=True).stderr
    )
    with pytest.raises(ValueError, match="device must be one of cpu, cuda"):
        sightword.load(device="gpu")


@pytest.mark.skipif(sys.platform != "linux", reason="containers' quotas are Linux's")
def test_threads_follow_a_containers_quota(monkeypatch, tmp_path):
    (quota := tmp_path / "cpu.max").write_text("100000 100000\n")
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr("os.path.exists", lambda path: path == "/sys/fs/cgroup/cpu.max")
    monkeypatch.setattr(loky.backend.context, "open", lambda _: quota.open(), raising=False)
    assert cores.__wrapped__() == 1
    quota.write_text("max 100000\n")
    assert cores.__wrapped__() == 64
