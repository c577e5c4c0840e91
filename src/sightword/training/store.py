"""Vectors that were costly to compute, kept by name in small files so that a job can resume."""

import hashlib
import json
from collections.abc import Callable, Sequence

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file
from tqdm import tqdm

from sightword.encoder.prepare import IDENTITY
from sightword.runtime.cache import atomic, cache_folder
from sightword.runtime.parallel import ordered_map

SHARD = 256


class VectorStore:
    def __init__(self, name: str) -> None:
        self._folder = cache_folder() / IDENTITY / name
        self._vectors: dict[str, np.ndarray] = {}
        for path in sorted(self._folder.glob("[!.]*.safetensors")):
            with safe_open(path, "np") as shard:
                keys = json.loads(shard.metadata()["keys"])
                self._vectors.update(zip(keys, shard.get_tensor("vectors"), strict=True))

    def __contains__(self, key: str) -> bool:
        return key in self._vectors

    def __getitem__(self, key: str) -> np.ndarray:
        return self._vectors[key]

    def fill(self, keys: Sequence[str], compute: Callable[[str], np.ndarray]) -> None:
        missing = [key for key in dict.fromkeys(keys) if key not in self]
        results = ordered_map(compute, missing)
        with tqdm(desc=f"Encoding {self._folder.name}", total=len(missing)) as progress:
            for start in range(0, len(missing), SHARD):
                names = missing[start : start + SHARD]
                vectors = np.stack([next(results) for _ in names]).astype(np.float16)
                listing = json.dumps(names)
                stem = hashlib.sha256(listing.encode()).hexdigest()[:16]
                with atomic(self._folder / f"{stem}.safetensors") as draft:
                    save_file({"vectors": vectors}, draft, {"keys": listing})
                self._vectors.update(zip(names, vectors, strict=True))
                progress.update(len(names))
