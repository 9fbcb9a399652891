"""Scores as a table, as JSON, or as conlleval prints them."""

import json

from lexitag.evaluation.scores import Counts, Scores


def print_scores(scores: Scores, as_json: bool, muc: Counts | None = None) -> None:
    if as_json:
        values = scores.to_values() | ({"accuracy": scores.accuracy, "tokens": scores.tokens} if scores.tokens else {})
        values["types"] = {name: counts.to_values() for name, counts in scores.by_type.items()}
        print(json.dumps(values | ({"muc": muc.to_values()} if muc else {}), ensure_ascii=False, indent=1))
        return
    rows = [*scores.by_type.items(), ("all", scores)]
    width = max(len(name) for name, _ in rows)
    print(f"{'':{width}}  precision  recall      F1     gold")
    for name, each in rows:
        print(
            f"{name:{width}}  {100 * each.precision:9.2f}  {100 * each.recall:6.2f}  {100 * each.f1:6.2f}  "
            f"{each.gold:7}"
        )
    if scores.tokens:
        print(f"token accuracy {100 * scores.accuracy:.2f} of {scores.tokens}")
    if muc:
        print(f"MUC: precision {100 * muc.precision:.2f}, recall {100 * muc.recall:.2f}, F1 {100 * muc.f1:.2f}")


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
