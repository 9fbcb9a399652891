"""The report: one HTML page that needs no other file."""

from lexitag.evaluation.judging import FEWEST_EXAMPLES
from lexitag.report import plots
from lexitag.report.data import ReportData
from lexitag.report.marking import TEMPLATES


def report_page(data: ReportData) -> str:
    return TEMPLATES.get_template("report.html").render(e=data, plots=plots, fewest=FEWEST_EXAMPLES).lstrip()
