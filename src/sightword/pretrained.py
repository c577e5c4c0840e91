"""Models that `transformers` loads, from the hub or a folder. Needs the `train` extra."""

from typing import Any

from sightword.errors import ModelError

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DETECTOR = "google/owlvit-base-patch32"

# The shipped weights and the published figures depend on these very files.
REVISIONS = {
    LANGUAGE_MODEL: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    DETECTOR: "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
}


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, which never runs a repository's own code."""
    from transformers.utils import logging

    logging.set_verbosity_error()  # else it lists every tensor of the blocks that are left out
    logging.disable_progress_bar()
    try:
        revision = REVISIONS.get(name, "main")
        return kind.from_pretrained(name, revision=revision, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load {name} from a folder or the hub: {error}") from error
