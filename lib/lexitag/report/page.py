"""The report: one HTML page that needs no other file."""

from lexitag.report import plots
from lexitag.report.evidence import Evidence
from lexitag.report.marking import TEMPLATES


def report_page(evidence: Evidence) -> str:
    return TEMPLATES.get_template("report.html").render(e=evidence, plots=plots).lstrip()
