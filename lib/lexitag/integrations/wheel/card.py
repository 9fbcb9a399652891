"""The model card: what a model does and where it came from, as Markdown."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from lexitag.extras import installed_distribution
from lexitag.storage.model_folder import MANIFEST
from lexitag.tagger.model import Model

_CARD = """\
# {name}

A tagger that was trained with lexitag. It runs on a CPU, and needs neither Java nor a network.

```python
import {name}

model = {name}.load()
{example}
```

| Fact | Value |
|---|---|
{facts}

## Limits

- It knows the language and the kind of text that it was trained on. Score it on labelled text of your own before you
  rely on it.
- It holds words from the text and the lists that it was built from. Share it only as you would share those words.
- The licences of its training data, and of any teacher or pretrained vectors, may apply to it.
"""


def model_card(name: str, model: Model, folder: Path) -> str:
    """The card of the package `name`, whose model was loaded from `folder`."""
    example = 'model.entities("Some text.")'
    if model.column_count:
        example = f'model.tag(["Some", "tokens"], columns)  # and {model.column_count} further column(s) of values'
    rows = (f"| {fact} | {' '.join(value.split()).replace('|', '&#124;')} |" for fact, value in _facts(model, folder))
    return _CARD.format(name=name, example=example, facts="\n".join(rows))


def _facts(model: Model, folder: Path) -> Iterator[tuple[str, str]]:
    yield "Labels", ", ".join(model.labels)
    yield "Kind", model.tagger.kind
    yield "Model version", model.version
    yield "Size", f"{sum(file.stat().st_size for file in folder.glob('*.npy')) / 1e6:.1f} MB"
    yield "Packaged with", f"lexitag {installed_distribution().version}"
    record = folder.with_name(f"{folder.name}.json")  # a workspace keeps one beside each published model
    if record.is_file() and (folder.parent.parent / "workspace.json").is_file():
        release = json.loads(record.read_bytes())
        yield "Published", release["published"]
        if release["dev_f1"] is not None:
            yield "F1 against the project's dev labels", f"{release['dev_f1']:.2f}"
    if model.teacher:
        yield "Teacher", _describe_source(model.teacher)
    for origin in _pretrained_origins(json.loads((folder / MANIFEST).read_bytes())):
        yield "Pretrained vectors", _describe_source(origin)
    if model.corrections.to_values():
        yield "Corrections", "it applies the lists, patterns or thresholds that are stored in it"


def _pretrained_origins(values: Any) -> Iterator[Mapping[str, str | None]]:
    """Each kind of model keeps its pretrained vectors at another depth of the manifest."""
    for key, value in values.items() if isinstance(values, dict) else ():
        yield from [value["origin"]] if key == "pretrained" and isinstance(value, dict) else _pretrained_origins(value)


def _describe_source(origin: Mapping[str, str | None]) -> str:
    return f"{origin['source']}, revision {origin['revision'] or 'unknown'}, licence {origin['licence'] or 'unknown'}"
