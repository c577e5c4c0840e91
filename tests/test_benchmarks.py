"""The speed benchmark runs. What it measures is not judged here."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.skipif(sys.platform == "win32", reason="it reads peak memory as Unix gives it")
def test_a_feature_is_timed_through_each_interface_and_only_once(examples, tmp_path):
    call = [sys.executable, ROOT / "benchmarks" / "speed.py", examples, "-o", tmp_path]
    call += ["--features", "tags", "--counts", "2", "--sizes", "small", "--peers", "0"]
    subprocess.run([*call, "--interfaces", "python"], check=True, capture_output=True)
    printed = subprocess.run(call, check=True, capture_output=True, text=True).stdout
    rows = [json.loads(line) for line in (tmp_path / "features.jsonl").read_text().splitlines()]
    assert [row["interface"] for row in rows] == ["python", "command", "http"]
    assert all(
        f"{row['seconds']:.2f} / {row['megabytes']:.0f} |" in printed or row["seconds"] >= 10
        for row in rows
    )
