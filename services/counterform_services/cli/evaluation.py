"""`counterform evaluate`"""

from pathlib import Path
from typing import Any

import click

from counterform_services.cli import output, parameters
from counterform_services.cli.progress import Bar


@click.command()
@click.argument("gallery", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("truth", metavar="TRUTH.csv", type=parameters.FILE)
@parameters.method
@parameters.as_json
def evaluate(gallery: Path, truth: Path, as_json: bool, **options: Any) -> None:
    """Measure how well a method ranks, with no server.

    GALLERY is a folder of logos. A truth file has the columns query, expected and perhaps track,
    and gives recall at 1 and 10. A class file has id and class, and gives normalised recall, mAP
    and the bull's-eye score.
    """
    from counterform import evaluation

    with Bar("Evaluating", "files") as bar:
        report = evaluation.evaluate(gallery, truth, progress=bar, **options)
    if as_json:
        output.print_json(report)
    else:
        click.echo(report.table())
