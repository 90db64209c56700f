"""Commands that run the system: all of it on this machine, or one service of a deployment."""

from importlib import import_module
from pathlib import Path

import click

from counterform.settings import PREFIX
from counterform.signals import registry
from counterform_services.cli import parameters


@click.command()
@parameters.data
@parameters.port
def up(data: Path, port: int) -> None:
    """Run the whole system on this machine, until Ctrl-C."""
    from counterform_services.local.up import run_up

    run_up(data, port)


@click.command()
def models() -> None:
    """Fetch the models that the signals need, if they are not there.

    They go into the folder COUNTERFORM_MODELS, which can then be copied to a machine that has no
    network. COUNTERFORM_SIGNALS says for which signals; by default it is all.
    """
    from counterform.description import keys_of

    for key in keys_of(None):
        registry.load(key).fetch()


def _service(name: str, summary: str) -> click.Command:
    def run() -> None:
        import_module(f"counterform_services.{name}.main").main()

    help = f"{summary}, in a deployment.\n\nIts settings are {PREFIX}* variables."
    return click.Command(name, callback=run, help=help)


gateway = _service("gateway", "Serve the HTTP API and the web page")
extractor = _service("extractor", "Run the workers that read images")
matcher = _service("matcher", "Run the workers that rank logos")
sweeper = _service("sweeper", "Resend lost jobs, compact, and send webhooks")
