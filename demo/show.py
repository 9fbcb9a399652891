"""Tags a few sentences with a model: python -m demo.show MODEL."""

import sys

import lexitag

SENTENCES = [
    "President Lincoln sent General Grant from Washington to Virginia.",
    "The United Nations and NATO asked Congress to help the people of Portugal and Chile.",
    "Secretary Marshall told the Senate that French and Japanese ships had reached the Panama Canal.",
]

if __name__ == "__main__":
    for text, entities in zip(SENTENCES, lexitag.load(sys.argv[1]).iter_entities(SENTENCES), strict=True):
        for entity in reversed(entities):
            text = f"{text[: entity.start]}[{entity.text} {entity.label}]{text[entity.end :]}"
        print(text)
    print("The demo's sentences are model-labelled by dslim/bert-base-NER, so its F1 is agreement with that model.")
