"""Pixels to regions and patches, in batches and in half precision, through PyTorch."""

import threading
from concurrent.futures import Future
from queue import SimpleQueue

import numpy as np
import torch

from sightword.encoder.network import VisionTower
from sightword.encoder.prepare import vision_tower
from sightword.encoder.vision import Features
from sightword.errors import ModelError
from sightword.runtime.int8 import dequantise

BATCH = 32


class GpuEncoder:
    """Callers bring a picture each, and whichever gets the GPU takes all that are waiting."""

    workers = 2 * BATCH  # one batch is decoded while the last is encoded

    def __init__(self, fast: bool = False, device: str = "cuda") -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise ModelError(
                f"PyTorch {torch.__version__} finds no CUDA GPU. Check the driver and that this "
                "is a CUDA build of PyTorch, or use the CPU."
            )
        # The CPU's own weights, which the heads were trained on, and which need no download.
        weights = {x: torch.tensor(w) for x, w in dequantise(vision_tower(fast)).items()}
        self._tower = VisionTower(fast)
        self._tower.load_state_dict(weights)
        self._tower.to(device, torch.float16)
        self._device, self._lock = device, threading.Lock()
        self._waiting: SimpleQueue[tuple[np.ndarray, Future[Features]]] = SimpleQueue()

    def features(self, pixels: np.ndarray, threads: int = 1) -> Features:
        self._waiting.put((pixels, answer := Future[Features]()))
        with self._lock:
            while not answer.done():
                count = min(self._waiting.qsize(), BATCH)
                self._encode([self._waiting.get() for _ in range(count)])
        return answer.result()

    @torch.inference_mode()
    def _encode(self, batch: list[tuple[np.ndarray, Future[Features]]]) -> None:
        try:
            pixels = torch.from_numpy(np.stack([x for x, _ in batch])).to(self._device)
            regions, patches = (x.cpu().float().numpy() for x in self._tower(pixels))
            for i, (_, answer) in enumerate(batch):
                answer.set_result(Features(regions[i].copy(), patches[i].copy()))
        except BaseException as error:  # Ctrl-C too: every caller in the batch needs an answer
            if isinstance(error, RuntimeError):
                error = ModelError(f"the GPU failed: {error}")
            for _, answer in batch:
                if not answer.done():
                    answer.set_exception(error)
