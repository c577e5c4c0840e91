"""An exported network on ONNX Runtime. Graphs hold no weights, so several can share one file."""

import os
from pathlib import Path

import numpy as np

from sightword.errors import ModelError
from sightword.runtime.int8 import Weights

# ONNX Runtime's official builds report to Microsoft. Only the variable stops the uploader, and
# only if it is set first; only the call stops Windows' own tracing.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()


class Graph:
    """Called like the PyTorch method that it was exported from, with arrays. Thread-safe."""

    def __init__(self, path: Path, weights: Weights, threads: int = 1) -> None:
        """The session copies what it needs of the weights, so the caller may let them go."""
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(w) for w in weights.values()]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Planning a run's memory holds 20 MB for no speed, and an arena as much again for 1%,
        # which is worth it only in the graphs that work through many pictures.
        options.enable_mem_pattern, options.enable_cpu_mem_arena = False, threads == 1
        options.log_severity_level = 4  # failures arrive as exceptions
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            options.add_external_initializers(list(weights), values)
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(),
                options,
                providers=["CPUExecutionProvider"],
                enable_fallback=False,  # which would read the weights again
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"cannot load {path} with its weights: {error}") from error
        self._inputs = [node.name for node in self._session.get_inputs()]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return list(self._session.run(None, dict(zip(self._inputs, inputs, strict=True))))
