"""`counterform add`: sends files, folders and archives as imports, or one image with options."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from counterform.api.jobs import BatchResult, Failure, Job
from counterform.api.resources import Logo
from counterform.client import Client
from counterform.client.uploads import read_file
from counterform.errors import CounterformError
from counterform.files.ids import bytes_unless_utf8, default_id
from counterform.options import ImageOptions, parse_options
from counterform_services.cli import parameters
from counterform_services.cli.connection import connect
from counterform_services.cli.following import canceling_on_interrupt
from counterform_services.cli.output import counted, exit_for, note, print_json, say
from counterform_services.cli.progress import Bar

# By name and not by content: an .svgz is gzip, and many documents are zips.
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=parameters.FILE_OR_FOLDER)
@parameters.collection
@click.option("--csv", type=parameters.FILE, help="A CSV that gives files their ids and metadata.")
@click.option(
    "--replace", is_flag=True, help="Let a file replace a different image that had the same name."
)
@click.option("--id", metavar="ID", help="For one image: its id, in place of its file's name.")
@click.option("--metadata", type=parameters.Json(), help="For one image: a JSON object.")
@parameters.image
@parameters.as_json
def add(
    paths: Sequence[Path],
    collection: str,
    csv: Path | None,
    replace: bool,
    as_json: bool,
    **for_one: Any,
) -> None:
    """Add files, folders or archives to a collection.

    A logo's id is its path below the folder or archive, with : for /. Running it again adds only
    what has changed. If a different image has that id already, the file fails, unless --replace
    is given. Ctrl-C cancels the import, and keeps what was added.
    """
    imports = [[path] for path in paths if _is_archive(path)]
    if loose := [path for path in paths if not _is_archive(path)]:
        imports.insert(0, loose)
    if csv and len(imports) > 1:
        raise click.UsageError("--csv describes one archive, or files and folders, but not both.")
    if given := [name for name, value in for_one.items() if value is not None]:
        if csv or len(paths) > 1 or not loose or loose[0].is_dir():
            raise click.UsageError(f"--{given[0]} is for a single image. For several, use --csv.")
        result = _add_one(connect(), collection, paths[0], replace, **for_one)
    else:
        client = connect()
        result = _sum(
            [_import(client, collection, some, csv, replace, len(imports)) for some in imports]
        )
    if as_json:
        print_json(result)
    else:
        print_import(result, collection)
    exit_for(result.failed, result.total)


def import_with_progress(
    client: Client,
    collection: str,
    paths: Sequence[Path],
    csv: Path | None = None,
    replace: bool = False,
) -> BatchResult:
    """Import one archive, or any files and folders, with progress bars. Ctrl-C cancels it."""
    is_archive = _is_archive(paths[0])
    with (
        canceling_on_interrupt(client) as remember,
        Bar("Sending", "bytes" if is_archive else "files") as sending,
        Bar("Adding", "logos") as adding,
    ):

        def on_poll(job: Job[Any]) -> None:
            sending.close()
            remember(job)
            adding.follow(job)

        options: dict[str, Any] = {
            "csv": csv,
            "replace": replace,
            "on_upload": sending,
            "on_poll": on_poll,
        }
        if is_archive:
            return client.import_archive(collection, paths[0], **options)
        return client.import_files(collection, paths, **options)


def print_import(result: BatchResult, collection: str) -> None:
    print_failures(result.failures)
    if any(failure.error.code == "id_taken" for failure in result.failures):
        note("To replace the stored images, run it again with --replace.")
    replaced = f" ({result.replaced:,} replaced)" if result.replaced else ""
    say(
        f"Added {counted(result.added, 'logo')} to {collection}{replaced}; "
        f"{result.unchanged:,} unchanged, {result.failed:,} failed."
    )


def print_failures(failures: Sequence[Failure]) -> None:
    for failure in failures:
        note(f"{failure.file or failure.id}: {failure.error.detail} ({failure.error.code})")


def _is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_ARCHIVES) and not path.is_dir()


def _import(
    client: Client,
    collection: str,
    paths: Sequence[Path],
    csv: Path | None,
    replace: bool,
    import_count: int,
) -> BatchResult:
    """Run one of `import_count` imports. Among several, a bad archive counts as one failure."""
    try:
        return import_with_progress(client, collection, paths, csv, replace)
    except CounterformError as error:
        if import_count == 1 or error.status not in (400, 413, 422):
            raise
        failure = Failure(file=paths[0].name, id="", error=error.problem())
        return BatchResult(total=1, added=0, unchanged=0, failed=1, failures=[failure])


def _add_one(
    client: Client,
    collection: str,
    path: Path,
    replace: bool,
    id: str | None,
    metadata: Any,
    **image_options: Any,
) -> BatchResult:
    """Add one image with options that an import cannot carry, under an import's rules.

    Only an explicit `id` or `replace` may displace a different image, and stored metadata is kept
    unless `id` and `metadata` give the whole logo anew. An upload replaces all of a logo, so the
    stored one is read first.
    """
    if id is None and bytes_unless_utf8(path.name):
        raise click.UsageError("The file's name is not UTF-8. Rename it, or give it an --id.")
    logo_id, data = default_id(path.name) if id is None else id, read_file(path)
    chosen = parse_options(ImageOptions, image_options)
    image = (hashlib.sha256(data).hexdigest(), chosen.page, chosen.crop)
    stored = _stored_logo(client, collection, logo_id)
    differs = stored is not None and (stored.sha256, stored.page, stored.crop) != image
    if differs and id is None and not replace:
        detail = f"A different image has the id {logo_id!r}. Give this one its own with --id."
        problem = CounterformError("id_taken", detail).problem()
        failure = Failure(file=path.name, id=logo_id, error=problem)
        return BatchResult(total=1, added=0, unchanged=0, failed=1, failures=[failure])
    if stored and metadata is None:
        metadata = stored.metadata
    elif stored and id is None and isinstance(metadata, dict):  # the gateway refuses other types
        metadata = stored.metadata | metadata
    client.add(collection, logo_id, data, metadata=metadata, **image_options)
    return BatchResult(total=1, added=1, replaced=int(differs), unchanged=0, failed=0, failures=[])


def _stored_logo(client: Client, collection: str, id: str) -> Logo | None:
    try:
        return client.logos.get(collection, id)
    except CounterformError as error:
        if error.code not in ("logo_not_found", "collection_not_found"):
            raise
        return None


def _sum(results: Sequence[BatchResult]) -> BatchResult:
    counts = ("total", "added", "replaced", "unchanged", "failed")
    return BatchResult(
        **{name: sum(getattr(result, name) for result in results) for name in counts},
        failures=[failure for result in results for failure in result.failures],
    )
