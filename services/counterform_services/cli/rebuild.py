"""`counterform rebuild`"""

from pathlib import Path

import click

from counterform_services.cli import output, parameters
from counterform_services.cli.adding import print_failures
from counterform_services.cli.progress import Bar


@click.command()
@parameters.data
@click.option(
    "--afresh",
    is_flag=True,
    help="First discard all that Redis holds, jobs included, as after restoring a backup.",
)
@parameters.as_json
def rebuild(data: Path, afresh: bool, as_json: bool) -> None:
    """Restore Redis from the object store.

    It uses the Redis and the object store that the COUNTERFORM_* variables name, or else those
    of the data folder, which it starts if `counterform up` is not running.
    """
    from counterform_services.extractor import rebuild_command
    from counterform_services.local.stores import reach_stores
    from counterform_services.runtime.logs import configure_logs

    configure_logs("rebuild", "error")
    with reach_stores(data) as settings, Bar("Rebuilding", "files") as bar:
        result = rebuild_command.rebuild(settings, bar, afresh=afresh)
        bar(result.total, result.total)
    if as_json:
        output.print_json(result)
    else:
        print_failures(result.failures)
        output.say(
            f"Rebuilt {output.counted(result.total, 'file')}: {result.added:,} restored, "
            f"{result.unchanged:,} unchanged, {result.failed:,} failed."
        )
    output.exit_for(result.failed, result.total)
