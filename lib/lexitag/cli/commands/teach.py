from typing import TYPE_CHECKING, Annotated

from typer import Option

from lexitag.cli import options
from lexitag.cli.projects import bring_up_to_date, job_of
from lexitag.errors import LexitagError

if TYPE_CHECKING:
    from lexitag.data.text.sentence import Sentence


def command(
    project: options.ProjectFile,
    count: Annotated[
        int | None,
        Option("--try", metavar="N", min=1, help="Only show the labels of N sentences, a score and the whole cost."),
    ] = None,
    assignments: options.Assignments = None,
) -> None:
    """Have the teacher label the raw text, or try it on a few sentences first."""
    job = job_of(project, assignments)
    settings = job.project.teacher
    if not settings.is_set or not job.project.has_corpus:
        raise LexitagError("teaching needs a [teacher], and raw text in corpus.paths.", project)
    if count is None:
        bring_up_to_date(job, "teach")
        return

    from lexitag.storage.failures import short_errors
    from lexitag.teacher.trial import try_teachers

    plan = job.plan
    job.workspace.brief = job.has_small_corpus
    with short_errors("reading the corpus"):
        documents = job.raw_sample(2 * settings.tokens)  # some of it is reserved, or repeated
    trial = try_teachers(plan, settings, documents, count, job.modules)
    print(*map(_marked_up, trial.sentences), "", sep="\n")
    if trial.score:
        print(f"The teacher's {trial.score}.")
    else:
        print("The teacher has no score yet. A dev file gives one, and so does `lexitag check` after a run.")
    print(*trial.costs, sep="\n")


def _marked_up(sentence: "Sentence") -> str:
    """The sentence on one line, with each entity as `[Ada](PER)`, and each token that is left open as `[Ada](?)`."""
    from lexitag.data.tasks import text_spans
    from lexitag.data.text.labels import OUTSIDE, Span
    from lexitag.data.text.nesting import in_order, pieces_of
    from lexitag.data.text.printing import printed

    text, places = printed(sentence)
    if not sentence.labels:
        return " ".join(f"(no usable answer) {text}".split())
    doubts = [Span(*places[position], "?") for position in sentence.open_tokens if sentence.labels[position] == OUTSIDE]
    pieces = pieces_of(text, in_order([*text_spans(sentence), *doubts]))
    line = "".join(piece + ("[" if opens else f"]({label})" if label else "") for piece, label, opens in pieces)
    return " ".join(line.split())
