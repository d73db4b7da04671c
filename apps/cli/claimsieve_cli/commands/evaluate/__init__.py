from typer import Typer

from claimsieve_cli.commands.evaluate import analysis, stages

app = Typer(
    help="Measure the models, the whole pipeline or a search on labelled posts.", no_args_is_help=True
)
for module in (stages, analysis):
    app.add_typer(module.app)
