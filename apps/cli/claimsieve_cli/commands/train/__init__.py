from claimsieve_cli.commands.train import embedders, signals
from claimsieve_cli.commands.train.pairs import app

for module in (embedders, signals):
    app.add_typer(module.app)

__all__ = ["app"]
