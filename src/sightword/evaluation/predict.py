"""What a model says of a suite's photos, or of a detector's view of them."""

from dataclasses import replace

from tqdm import tqdm

from sightword.checkpoint import home
from sightword.datasets.features import Detected
from sightword.datasets.predictions import Prediction
from sightword.errors import DataError
from sightword.evaluation.suite import Predictions, Suite
from sightword.pipeline import Model
from sightword.results import File, Options
from sightword.runtime.parallel import ordered_map
from sightword.vivo.captioner import Captioner
from sightword.vocabulary.vocabulary import Vocabulary


def from_photos(suite: Suite, model: Model, options: Options) -> Predictions:
    photos, predictions = suite.photos(), {}
    options = replace(options, min_score=0, taught=False)  # the figures are the model's alone
    results = model.describe_many(photos.values(), **vars(options))
    for name, result in zip(photos, tqdm(results, total=len(photos), leave=False), strict=True):
        if result.error:  # leaving it out would change the figures without a word
            raise DataError(f"{result.path}: {result.error}")
        predictions[name] = Prediction(tuple(x.label for x in result.tags), result.caption)
    return predictions


def from_detector(
    suite: Suite, model: File | None, options: Options, detected: Detected
) -> Predictions:
    vocabulary = Vocabulary.load(home(model, "vocabulary") / "vocabulary")
    captioner = Captioner(home(model, "captioner") / "captioner", vocabulary)
    ids = {name: x for x, name in suite.ids.items()}
    keys = [detected.key(ids.get(name, name), name) for name in suite.files]

    def predict(key: str) -> Prediction:
        tags = detected.tags(key)
        caption = captioner(detected.regions(key), tags, options, detected.detections(key))
        return Prediction(tuple(tag.label for tag in tags), caption)

    predictions = tqdm(ordered_map(predict, keys), total=len(keys), leave=False)
    return dict(zip(suite.files, predictions, strict=True))
