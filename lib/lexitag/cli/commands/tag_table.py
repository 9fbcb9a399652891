import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lexitag.cli import corrections
from lexitag.cli.options import AsJson
from lexitag.tagger.calling import summary_of

if TYPE_CHECKING:
    from lexitag.integrations.table_tagging import Changes

log = logging.getLogger(__name__)

_SMALL_BYTES = 100_000_000


def command(
    model: Annotated[str, Argument(metavar="MODEL", help="A model folder's path or URI.")],
    source: Annotated[str, Argument(metavar="INPUT", help="A Delta or Parquet path, or a catalog table.")],
    target: Annotated[str, Argument(metavar="OUTPUT", help="The Delta table of entities: a path, or table:NAME.")],
    id_column: Annotated[str, Option(help="The column that names each document.")] = "id",
    text_column: Annotated[str, Option(help="The column that holds its text.")] = "text",
    retag: Annotated[bool, Option("--retag", help="Also tag again whatever another model tagged.")] = False,
    purge: Annotated[bool, Option("--purge", help="Delete the old files, which keep deleted documents' rows.")] = False,
    markup: Annotated[
        str | None,
        Option(
            "--markup", "--format", help="html, markdown, or text for none. By default it is recognised in each row."
        ),
    ] = None,
    min_confidence: corrections.MinConfidence = None,
    always: corrections.Always = None,
    never: corrections.Never = None,
    ids: corrections.Ids = None,
    alternatives: corrections.Alternatives = False,
    redact: Annotated[bool, Option("--redact", help="Add the column redacted, and keep no entity's text.")] = False,
    types: corrections.HiddenTypes = None,
    key_file: corrections.KeyFile = None,
    hide_above: corrections.HideAbove = None,
    teacher: corrections.TeacherOnCall = None,
    teacher_share: corrections.TeacherShare = None,
    assignments: corrections.TeacherSettings = None,
    as_json: AsJson = False,
) -> None:
    """Tag a table's new and changed documents in Spark, into Delta tables of entities and of mentions."""
    from lexitag.integrations.mentions import update_mentions
    from lexitag.integrations.table_tagging import is_catalog_table, read_documents, record_drift, update_entities
    from lexitag.spark import Options, call_for, load_through_spark
    from lexitag.spark_runtime.session import spark_session
    from lexitag.storage.failures import short_errors
    from lexitag.tables.names import CATALOG_PREFIX
    from lexitag.tables.outputs import OutputTable

    corrections.refuse_without_redact(redact, types=types, key_file=key_file, hide_above=hide_above)
    lists = corrections.Flags(always=always, never=never, ids=ids, hide_above=hide_above).lists()
    options = Options(corrections.markup_of(markup), redact, corrections.types_of(types), corrections.key_of(key_file))
    settings = corrections.teacher_settings(teacher, teacher_share, assignments)
    with short_errors("tagging"):
        spark = spark_session(
            catalog=is_catalog_table(source) or target.startswith(CATALOG_PREFIX), brief=_is_small(source)
        )
        documents = read_documents(spark, source)
        loaded = load_through_spark(spark, model).corrected(lists, min_confidence, alternatives)
        call = call_for(spark, loaded, options, teacher, teacher_share, settings)
        entities = OutputTable(spark, target)
        changes = update_entities(documents, loaded, entities, id_column, text_column, retag, options, call)
        mentions = update_mentions(entities)
        record_drift(entities, changes)
        if purge:
            entities.purge()
            mentions.purge()
    _print_changes(changes, as_json)


def _print_changes(changes: "Changes", as_json: bool) -> None:
    from lexitag.evaluation.drift import FEWEST_TOKENS

    drift = changes.drift
    if drift and drift.drifted:
        names = ", ".join(name.replace("_", " ") for name in drift.drifted)
        log.warning("these documents have drifted from the model's corpus, in: %s. Check some of their entities", names)
    if as_json:
        measures = drift and drift._asdict() | {"found": drift.found._asdict(), "expected": drift.expected._asdict()}
        counts = {name: getattr(changes, name) for name in ("tagged", "removed", "by_other_models")}
        counts |= {"on_call": changes.on_call} if changes.on_call else {}
        print(json.dumps(counts | {"drift": measures}, indent=1))
        return
    print(f"Tagged {changes.tagged:,} document(s), and removed {changes.removed:,} outdated row(s).")
    if changes.on_call:
        print(summary_of(changes.on_call))
    if changes.by_other_models:
        print(f"{changes.by_other_models:,} row(s) are still another model's. To tag them again, add --retag.")
    if drift and drift.tokens < FEWEST_TOKENS:
        print(f"{drift.tokens:,} tokens are too few to measure drift on.")
    elif drift:
        print(f"{f'Drift, on {drift.tokens:,} of their tokens':<34}{'found':>8}{drift.baseline or '':>13}")
        for name, style, *values in zip(
            drift.found._fields, (".1%", ".1f", ".3f"), drift.found, drift.expected, strict=True
        ):
            found, expected = ("-" if value is None else format(value, style) for value in values)
            print(f"{name.replace('_', ' '):<34}{found:>8}{expected:>13}")


def _is_small(source: str) -> bool:
    """Whether the input is a local path with so little data that a JVM tuned for short jobs is the faster one."""
    path = Path(source)
    return path.exists() and sum(file.stat().st_size for file in [path, *path.rglob("*.parquet")]) < _SMALL_BYTES
