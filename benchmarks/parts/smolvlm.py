"""SmolVLM-256M-Instruct as a captioner, for the benchmarks to compare with."""

import re
from collections.abc import Sequence

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from sightword.inputs.images import read_picture
from sightword.results import File

REPOSITORY = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPT = "Write a short caption for this image."
LONGEST = 40  # tokens


class SmolVLM:
    """Greedy, in float32, on one tile of 512 pixels. Its default of 17 tiles is far slower."""

    def __init__(self) -> None:
        self._processor = AutoProcessor.from_pretrained(REPOSITORY, do_image_splitting=False)
        self._processor.tokenizer.padding_side = "left"
        self._model = AutoModelForImageTextToText.from_pretrained(REPOSITORY, dtype=torch.float32)

    def __call__(self, paths: Sequence[File], prompt: str = PROMPT) -> list[str]:
        """The first sentence of each answer, as one batch."""
        answers = self._answers([read_picture(path).upright for path in paths], prompt)
        return [re.split(r"(?<=\.)\s", answer.strip())[0] for answer in answers]

    @torch.inference_mode()
    def _answers(self, images: Sequence[Image.Image], prompt: str) -> list[str]:
        content = [{"type": "image"}, {"type": "text", "text": prompt}]
        text = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self._processor(
            text=[text] * len(images), images=[[x] for x in images], return_tensors="pt"
        )
        stop = {"stop_strings": ["."], "tokenizer": self._processor.tokenizer}
        tokens = self._model.generate(**inputs, max_new_tokens=LONGEST, do_sample=False, **stop)
        answers = tokens[:, inputs["input_ids"].shape[1] :]
        return self._processor.batch_decode(answers, skip_special_tokens=True)
