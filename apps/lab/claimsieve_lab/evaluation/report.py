"""An evaluation as one HTML page that needs no network and runs no script."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from claimsieve_lab.evaluation import tables, wording
from claimsieve_lab.evaluation.plots import plots
from claimsieve_lab.evaluation.result import Evaluation


def report(found: Evaluation) -> str:
    environment = Environment(
        loader=PackageLoader("claimsieve_lab.evaluation", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        found=found, wording=wording, tables=tables.breakdowns(found), plots=list(plots(found))
    )
