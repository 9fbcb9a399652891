"""The tables of docs/accuracy.md and docs/papers.md."""

from benchmarks.accuracy import (
    adaptation,
    combined,
    documents,
    fields,
    hmm,
    linking,
    main_job,
    redaction,
    review,
    scorers,
    scripts,
    search,
    skip_gram,
    trust,
)
from benchmarks.tables import run_parts

run_parts(
    __doc__,
    {
        "scorers": scorers.main_sets,
        "scorers-others": scorers.other_sets,
        "search": search.gains,
        "whole-models": search.whole_models,
        "vectors": skip_gram.compare,
        "main": main_job.scores,
        "curves": main_job.curves,
        "classes": main_job.classes,
        "class-links": main_job.class_links,
        "ensemble": main_job.ensemble,
        "text": documents.from_text,
        "suggest": review.active_learning,
        "audit": review.audit,
        "names": hmm.names,
        "fields": fields.compare,
        "pos": hmm.parts_of_speech,
        "adaptation": adaptation.compare,
        "more-em": adaptation.more_em,
        "combined": combined.compare,
        "redaction": redaction.curve,
        "redaction-speed": redaction.speed,
        "ids": linking.ids,
        **trust.PARTS,
        **scripts.PARTS,
    },
)
