"""SigLIP 2's tokenizer, with its 256,000 pieces left on disk.

Loading them all takes over a second and 360 MB. Only pieces that occur in a text can take part in
its merges, so a tokenizer made of just those splits it the same way.
"""

import json
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.models import BPE

from sightword.encoder import hub
from sightword.encoder.convert import TEXT_LENGTH
from sightword.encoder.prepare import cached, damaged
from sightword.runtime.cache import atomic

LONGEST = 31  # characters in a piece
SCHEMA = """
CREATE TABLE pieces (piece TEXT PRIMARY KEY, id INTEGER, merges TEXT) WITHOUT ROWID;
CREATE TABLE tokenizer (json TEXT)"""


class LabelTokenizer:
    def __init__(self) -> None:
        self._path, self._lock = cached("tokenizer.sqlite", _index), threading.Lock()
        [(bare,)] = self._rows("SELECT json FROM tokenizer")
        self._tokenizer, self._always = Tokenizer.from_str(bare), json.loads(bare)["model"]["vocab"]
        # The tower reads its last position, and was trained with padding: less ruins the vector.
        self._tokenizer.enable_padding(length=TEXT_LENGTH)
        self._tokenizer.enable_truncation(TEXT_LENGTH)

    def __call__(self, text: str) -> list[int]:
        plain = self._tokenizer.normalizer.normalize_str(text)
        parts = {plain[i : i + n + 1] for i in range(len(plain)) for n in range(LONGEST)}
        query = "SELECT * FROM pieces WHERE piece IN (SELECT value FROM json_each(?))"
        rows = self._rows(query, json.dumps(list(parts), ensure_ascii=False))
        pieces = self._always | {piece: number for piece, number, _ in rows}
        ranked = sorted(
            (rank, x[:cut], x[cut:]) for x, _, ways in rows for rank, cut in json.loads(ways)
        )
        model = BPE(pieces, [(a, b) for _, a, b in ranked], unk_token="<unk>", byte_fallback=True)
        with self._lock:
            self._tokenizer.model = model
            return self._tokenizer.encode(text).ids

    def _rows(self, query: str, *values: str) -> list[tuple]:
        try:
            with closing(
                sqlite3.connect(f"{self._path.resolve().as_uri()}?immutable=1", uri=True)
            ) as index:
                return index.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise damaged(self._path) from error


def _index(path: Path) -> None:
    """Each piece with the merges that make it, and the tokenizer with only its bytes and marks."""
    with hub.open_file("tokenizer.json") as file:
        whole = json.load(file)
    pieces, ways = whole["model"]["vocab"], defaultdict(list)
    for rank, (left, right) in enumerate(whole["model"]["merges"]):
        ways[left + right].append((rank, len(left)))
    always = [x["content"] for x in whole["added_tokens"]] + [f"<0x{x:02X}>" for x in range(256)]
    whole["model"] |= {"vocab": {x: pieces[x] for x in always if x in pieces}, "merges": []}
    with atomic(path) as draft, closing(sqlite3.connect(draft)) as index, index:
        index.executescript(SCHEMA)
        index.execute("INSERT INTO tokenizer VALUES (?)", [json.dumps(whole)])
        rows = ((x, pieces[x], json.dumps(ways.get(x, []))) for x in sorted(pieces))
        index.executemany("INSERT INTO pieces VALUES (?, ?, ?)", rows)
