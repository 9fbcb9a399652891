"""Turns settings and labelled files into a plan. Whatever cannot work is refused here, before any long work."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil

from lexitag import limits
from lexitag.data.formats.rounds import ROUND, corrected, extended
from lexitag.data.label_sources import types_in, with_source
from lexitag.data.overlap import Overlap
from lexitag.data.splits import DEV_SHARE, Splits, hold_out, joined, no_labels
from lexitag.data.tasks import Task
from lexitag.data.text.documents import text_key
from lexitag.data.text.labels import Scheme, units_of
from lexitag.data.text.sentence import Dataset, LabelSource, Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.judging import FEWEST_CHECKED
from lexitag.lexicon.lexicon import Lexicon
from lexitag.search.settings import EnsembleSettings
from lexitag.storage.model_folder import megabytes_of
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.crf.states import States
from lexitag.tagger.model import Model
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.preparing import check_teacher, needs_labels
from lexitag.teacher.settings import TrainingWithTeacher
from lexitag.training.budgets import fits
from lexitag.training.fitting import MANY_STATES
from lexitag.training.nesting import supported_depth, warn_of_unlearned_layers
from lexitag.training.output import check_output, with_output
from lexitag.training.plan import FEWEST_TO_TUNE, Plan, entity_count
from lexitag.training.units import with_units

log = logging.getLogger(__name__)

_FEWEST_BESIDE_A_TEACHER = 150
"""Beside a teacher that needs no labels, a part of the training file is held out only if it has so many entities. A
smaller file is mostly one of sentences that were picked for being hard, and would give a far too low score."""
_LIST_SHARE = 0.75
"""The most of a budget for size that lists may take."""
_SECTIONS_OF_TEMPLATES = ("features", "crf", "search", "ensemble")
_SECTIONS_OF_THE_CRF = ("network", "context")
_REQUESTS = ("search.max_size_mb", "search.min_speed", "ensemble.crfs")


def make_plan(
    settings: TrainingWithTeacher,
    splits: Splits,
    answers: Sequence[Task] = (),
    *,
    dev_share: float = DEV_SHARE,
    needs_score: bool = False,
    lexicon: Lexicon | None = None,
    units: str = "",
    modules: str = ".",
) -> Plan:
    """Give each labelled sentence its role, and check that the model which the settings ask for can be built.

    Args:
        settings: The sections that training reads.
        splits: The labelled files.
        answers: What people have answered to `lexitag check`.
        dev_share: The share of the training files to hold out if there is no dev file.
        needs_score: Whether to hold sentences out for a score, even if they are too few to tune on.
        lexicon: The lexicon, if it is there already. It helps to choose the units of a script without spaces.
        units: The units that the last build chose, which are then kept.
        modules: The folder that may hold the module of a teacher's function.
    """
    _refuse_unused_sections(settings)
    if settings.teacher.is_set:
        check_teacher(settings.teacher, splits, modules)
    plan = _hold_out(settings, splits, dev_share, needs_score)
    plan = with_units(plan, lexicon, units)
    answered = [each for each in answers if each.label is not None]
    plan = replace(plan, checked=[each for each in answered if each.role == "judge"])
    corrections = (each.sentence(plan.tokeniser) for each in answered if each.role == "teach")
    plan = _with_corrections(plan, {**splits.rounds, **{text_key(each.tokens): each for each in corrections}})
    plan = _without_taught_dev(plan)
    plan = replace(plan, model_labelled=no_labels()).with_model_labelled(plan.model_labelled)
    plan = _with_lists(plan, settings)

    _refuse_partial_labels(plan)
    _refuse_output(plan, settings)
    _refuse_ensemble(plan, settings)
    warn_of_unlearned_layers(plan.data, supported_depth(plan.data) if settings.kind.fit else 1)
    return plan


def served(plan: Plan, model: Model, before_refit: Model | None) -> Model:
    """Return the model with the [output] section, whose thresholds are fitted on the plan's checked sentences."""
    model = with_output(
        model, plan.settings.output, for_thresholds(plan.judging_a_model_of(model.labels)), before_refit
    )
    if not fits(model, plan.settings.search):
        raise LexitagError("with what [output] adds, the model outgrows search.max_size_mb. Raise that a little.")
    return model


def _hold_out(settings: TrainingWithTeacher, splits: Splits, share: float, needs_score: bool) -> Plan:
    """The plan in which the dev file tunes or, if there is none of any use, a part of the training files does."""
    unchecked = with_source(splits.model_labelled, checked=False)
    plan = Plan(settings, splits.train, model_labelled=unchecked, dev=splits.dev, test=splits.test)
    known = {span.label for labels in plan.data.labels for span in units_of(labels, plan.data.scheme)}
    is_ready_made = settings.teacher.is_set and not needs_labels(settings.teacher)
    if entity_count(splits.dev, None if is_ready_made else known) >= FEWEST_TO_TUNE:
        return replace(plan, tuning=splits.dev)
    if not settings.kind.fit and (splits.dev.sentences or not settings.output.targets):
        return plan
    if splits.dev.sentences:
        advice = "so it is not used to fit weights or confidences. Label more of it"
        log.warning("the dev set has under %d labelled spans of known types, %s", FEWEST_TO_TUNE, advice)
    if len(plan.main_set.sentences) < 2 or (is_ready_made and not plan.has_training_file):
        return plan
    rest, held = hold_out(plan.main_set, share)
    count = entity_count(held)
    if is_ready_made:
        is_of_use = count >= _FEWEST_BESIDE_A_TEACHER
    elif needs_score and not splits.dev.sentences:
        is_of_use = True
    else:
        is_quick = len(States.of(plan.data)) <= MANY_STATES or settings.search.has_budget
        is_of_use = count >= FEWEST_TO_TUNE and is_quick
    if not is_of_use and not settings.output.targets:
        return plan
    plan = replace(plan, held_out=held, tuning=held if count >= FEWEST_TO_TUNE else no_labels())
    return replace(plan, train=rest) if plan.has_training_file else replace(plan, model_labelled=rest)


def _with_corrections(plan: Plan, newer: Mapping[str, Sentence]) -> Plan:
    """A corrected sentence keeps its role, and the test set never changes. Any other only teaches, being a hard one."""
    if not newer:
        return plan
    if plan.data.column_count != len(next(iter(newer.values())).columns):
        raise LexitagError("checked sentences of raw text lack this file's further columns.", plan.data.source)
    own = {text_key(each.tokens) for each in plan.train.sentences}
    teaching = {key: each for key, each in newer.items() if key in own or each.tokens not in plan.judging_text}
    if plan.train.sentences:
        train = extended(plan.train, teaching, [])
    else:
        picked = [replace(each, document=n, source=LabelSource(ROUND)) for n, each in enumerate(teaching.values())]
        train = Dataset(picked, plan.data.scheme if plan.data.sentences else Scheme.IOB2, ROUND)
    others = {name: corrected(getattr(plan, name), dict(newer)) for name in ("tuning", "held_out", "dev")}
    return replace(plan, train=train, tuning=others["tuning"], held_out=others["held_out"], dev=others["dev"])


def _without_taught_dev(plan: Plan) -> Plan:
    """Keep the training file's own sentences from judging, unless nothing else is there."""
    if not plan.dev.sentences and not plan.checked:
        return plan
    taught = Overlap(each.tokens for each in joined(plan.train, plan.held_out).sentences)
    unseen = [each for each in plan.dev.sentences if each.tokens not in taught] or plan.dev.sentences
    checked = [each for each in plan.checked if each.sentence(plan.tokeniser).tokens not in taught]
    if count := len(plan.dev.sentences) - len(unseen) + len(plan.checked) - len(checked):
        log.info("%s sentence(s) are in the training file too, and so do not judge", f"{count:,}")
    return replace(plan, dev=replace(plan.dev, sentences=unseen), checked=checked)


def _with_lists(plan: Plan, settings: TrainingWithTeacher) -> Plan:
    """Make room for the lists that the model will hold. A list that is the only source of labels is one of them."""
    output, teacher = settings.output, settings.teacher
    sizes = {"the lists of [output]": _megabytes(Corrections.read(output.always, output.never, output.ids))}
    if teacher.names:
        names = ListTeacher(teacher.names, teacher.label_map)
        if len({label for _, label in names.entries}) > limits.ENTITY_TYPES:
            message = f"this list has over {limits.ENTITY_TYPES} types. Merge some with teacher.label_map."
            raise LexitagError(message, teacher.names)
        if not plan.has_training_file and teacher.is_only_a_list:
            plan = replace(plan, tokeniser=names.tokeniser(settings.tokeniser))
            sizes["the names of teacher.names"] = _megabytes(Corrections(always=names.entries))
    if not (most := settings.search.max_size_mb):
        return plan
    if sum(sizes.values()) > _LIST_SHARE * most:
        largest = max(sizes, key=sizes.__getitem__)
        message = f"the model holds {largest}, which take {sizes[largest]:g} MB and leave no room for the tagger."
        raise LexitagError(f"{message} Shorten them, or raise search.max_size_mb.")
    return replace(plan, list_megabytes=sizes["the lists of [output]"])


def _megabytes(lists: Corrections) -> float:
    """The room that lists take in a model, rounded up, so that a few more phrases seldom change it."""
    return ceil(100 * megabytes_of(StateDict({"corrections": lists.to_values()}))) / 100 if lists else 0.0


def for_thresholds(plan: Plan) -> Dataset:
    """The checked sentences that a threshold is fitted on, which no tuned model has learned from."""
    if plan.is_tuned_on_checked:
        return plan.tuning
    if len(plan.checked) >= FEWEST_CHECKED and not plan.dev.sentences:
        sentences = [each.sentence(plan.tokeniser, n) for n, each in enumerate(plan.checked)]
        return Dataset(sentences, Scheme.IOB2)
    data = plan.dev if plan.dev.sentences else plan.held_out
    return replace(data, sentences=[each for each in data.sentences if each.source.checked])


def _refuse_unused_sections(settings: TrainingWithTeacher) -> None:
    """A project file may serve several kinds in turn, so there only a budget or an ensemble is refused."""
    kind = settings.model.kind
    unused = ["hmm"] if settings.kind.fit else list(_SECTIONS_OF_TEMPLATES)
    if kind != "crf":
        unused += _SECTIONS_OF_THE_CRF
    given = settings.model_dump(include=set(unused), exclude_defaults=True)
    keys = [f"{name}.{key}" for name, own in given.items() for key, value in own.items() if value not in (False, 0)]
    for key in keys:
        if type(settings) is TrainingWithTeacher or key in _REQUESTS:
            raise LexitagError(f"the kind {kind} has no use for {key}. Leave that setting out.")
    if keys:
        log.warning("the kind %s has no use for %s", kind, ", ".join(keys))


def _partial_sources(plan: Plan) -> list[tuple[str, str]]:
    """The files whose labels only the default trainer can learn from rightly, each with the reason."""
    sources = dict.fromkeys(each.source for each in plan.data.sentences)
    faults = [(each.name, "labels only some types") for each in sources if each.types]
    faults += [(each.name, "has a weight") for each in sources if each.weight != 1]
    if plan.train.sentences:
        faults += [(each.name, "is model-labelled, beside checked labels") for each in sources if not each.checked]
    return faults


def _refuse_partial_labels(plan: Plan) -> None:
    if plan.settings.model.kind != "crf" or plan.settings.crf.engine != "compiled":
        for name, fault in _partial_sources(plan):
            raise LexitagError(f"this file {fault}. Only the kind crf, with its default engine, can use that.", name)


def _refuse_output(plan: Plan, settings: TrainingWithTeacher) -> None:
    output = settings.output
    check_output(output, no_labels() if settings.teacher.is_set else plan.undivided().data)
    if output.alternatives and (not settings.kind.fit or (plan.data.sentences and plan.data.scheme is Scheme.PLAIN)):
        raise LexitagError("output.alternatives is only for a model of spans, of the kind crf, maxent or svm.")
    if not output.targets:
        return
    if not (data := for_thresholds(plan)).sentences:
        raise LexitagError(
            f"output.{output.targets[0][0]} is fitted on checked sentences that do not teach. Name a dev file, "
            "or leave it out until you have checked some with `lexitag check`."
        )
    found = types_in(data.sentences).keys() | {span.label for each in data.sentences for span in each.inner}
    for measure, label, _ in output.targets:
        if not entity_count(data) or (label and data.scheme is not Scheme.PLAIN and label not in found):
            what = f"output.{measure} for {label}" if label else f"output.{measure}"
            raise LexitagError(f"{what} cannot be fitted: the held-out sentences have no such entity. Label more.")


def _refuse_ensemble(plan: Plan, settings: TrainingWithTeacher) -> None:
    if not getattr(settings, "ensemble", EnsembleSettings()).crfs:
        return
    obstacles = {
        "a teacher": settings.teacher.is_set,
        "a budget for size or speed": settings.search.has_budget,
        "output.alternatives": settings.output.alternatives,
        f"fewer than {FEWEST_TO_TUNE} held-out entities to choose it by": not plan.tuning.sentences,
        **{f"{name}, which {fault}": True for name, fault in _partial_sources(plan)},
    }
    if found := [name for name, is_there in obstacles.items() if is_there]:
        raise LexitagError(f"an ensemble cannot be built with {found[0]}. Set ensemble.crfs = 0, or change that.")
