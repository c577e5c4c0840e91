import os
import subprocess
import sys


def test_onnx_runtime_keeps_no_device_id_or_events_to_upload(tmp_path):
    environment = {x: y for x, y in os.environ.items() if not x.startswith(("ORT_", "XDG_"))}
    load = "from sightword.checkpoint import *; Decoder.load(SHIPPED / 'decoder')"
    program = f"from sightword.nxtp.decoder import Decoder; {load}"
    environment["HOME"] = str(tmp_path)
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert not list(tmp_path.rglob("*"))
