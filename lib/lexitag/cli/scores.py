"""Scores as a table, as JSON, or as conlleval prints them."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lexitag.evaluation.scores import Counts, Scores

if TYPE_CHECKING:
    from lexitag.evaluation.leaks import Leaks
    from lexitag.evaluation.thresholds import Row


def print_scores(scores: Scores, as_json: bool, muc: Counts | None = None, thresholds: Sequence["Row"] = ()) -> None:
    if as_json:
        values = scores.to_values() | ({"accuracy": scores.accuracy, "tokens": scores.tokens} if scores.tokens else {})
        values["types"] = {name: counts.to_values() for name, counts in scores.by_type.items()}
        if scores.layers:
            values |= {"layers": scores.layers, "by_layer": [counts.to_values() for counts in scores.by_layer]}
        if thresholds:
            values["thresholds"] = list(map(_threshold_values, thresholds))
        print(json.dumps(values | ({"muc": muc.to_values()} if muc else {}), ensure_ascii=False, indent=1))
        return
    rows = [
        *scores.by_type.items(),
        (f"{scores.layers} layer{'s' * bool(scores.by_layer)}" if scores.layers else "all", scores),
    ]
    rows += [(f"layer {number}", counts) for number, counts in enumerate(scores.by_layer, 1)]
    width = max(len(name) for name, _ in rows)
    print(f"{'':{width}}  precision  recall      F1     gold")
    for name, each in rows:
        print(
            f"{name:{width}}  {100 * each.precision:9.2f}  {100 * each.recall:6.2f}  {100 * each.f1:6.2f}  "
            f"{each.gold:7}"
        )
    if scores.tokens:
        print(f"token accuracy {100 * scores.accuracy:.2f} of {scores.tokens}" + " in layer 1" * bool(scores.layers))
    if muc:
        print(f"MUC: precision {100 * muc.precision:.2f}, recall {100 * muc.recall:.2f}, F1 {100 * muc.f1:.2f}")
    thresholds = [row for row in thresholds if row.counts.predicted or not row.min_confidence]
    for place, (label, least, alternatives, counts) in enumerate(thresholds):
        if place == 0 or label != thresholds[place - 1].label:
            print(f"\n{'all' if label is None else label}: {counts.gold} gold\nprecision  recall      F1  with")
        flags = f"--min-confidence {least:g}" + " --alternatives" * alternatives
        print(f"{100 * counts.precision:9.2f}  {100 * counts.recall:6.2f}  {100 * counts.f1:6.2f}  {flags}")


def _threshold_values(row: "Row") -> dict[str, Any]:
    rule = {"type": row.label, "min_confidence": row.min_confidence, "alternatives": row.alternatives}
    return rule | row.counts.to_values()


def print_leaks(leaks: "Leaks", curve: Sequence[tuple[float, "Leaks"]], as_json: bool) -> None:
    if as_json:
        rows = [{"hide_above": threshold} | each.to_values() for threshold, each in curve]
        print(json.dumps(leaks.to_values() | ({"thresholds": rows} if rows else {}), indent=1))
        return
    names = "identifiers wholly or partly readable", "  wholly readable", "documents with a leak", "other tokens hidden"
    print(f"{'':37}    share      95% interval")
    for name, (share, low, high, part, whole) in zip(names, leaks, strict=True):
        print(f"{name:37}  {share:7.2%}  {low:6.2%} to {high:6.2%}  {part:,} of {whole:,}")
    if curve:
        print("\n readable  documents  other tokens  with")
    for threshold, each in curve:
        shares = f"{each.identifiers.share:9.2%}  {each.documents.share:9.2%}  {each.other_text.share:12.2%}"
        print(f"{shares}  --hide-above {threshold:g}")


def print_conlleval(scores: Scores) -> None:
    def measures(each: Counts) -> str:
        return f"precision: {100 * each.precision:6.2f}%; recall: {100 * each.recall:6.2f}%; FB1: {100 * each.f1:6.2f}"

    print(
        f"processed {scores.tokens} tokens with {scores.gold} phrases; "
        f"found: {scores.predicted} phrases; correct: {scores.correct}."
    )
    print(f"accuracy: {100 * scores.accuracy:6.2f}%; {measures(scores)}")
    for name, counts in scores.by_type.items():
        print(f"{name:>17}: {measures(counts)}  {counts.predicted}")
