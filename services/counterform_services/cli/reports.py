"""The reports of `counterform search`. The gateway writes them; this saves and joins them."""

import csv
import io
import os
import sys
from pathlib import Path

import click

from counterform.client import Client, Outcome
from counterform.terminal import printable
from counterform_services.cli.output import note, say

_LONGEST_TITLE = 250


def check_report_path(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Refuse a report's path before any search is run, unless it can be written.

    Asking for .html or .csv also keeps `--report a.png b.png` from writing over an image.
    """
    if path and path.suffix.lower() not in (".html", ".htm", ".csv"):
        raise click.BadParameter("give a name that ends in .html or .csv.")
    if path and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise click.BadParameter(f"{path.parent} is not a folder that you can write to.")
    return path


class Reports:
    """Writes an HTML file for each of `count` searches, or one CSV for them all.

    Call `add` with each search that succeeded, and then `finish`.
    """

    def __init__(
        self,
        client: Client,
        path: Path | None,
        prints_csv: bool,
        count: int,
        page: int | None,
        has_images: bool,
    ) -> None:
        self._client, self._prints_csv, self._count = client, prints_csv, count
        self._page, self._has_images = page, has_images
        self._csv_path = path if path and path.suffix.lower() == ".csv" else None
        self._html_path = None if self._csv_path else path
        self._columns: dict[str, None] = {}
        self._rows: list[dict[str, str]] = []

    def add(self, number: int, outcome: Outcome) -> None:
        assert outcome.job_id
        jobs, title = self._client.jobs, printable(str(outcome.image))[-_LONGEST_TITLE:]
        if path := self._html_path:
            preview = None
            if self._has_images:
                preview = self._client.submit.preview(outcome.image, page=self._page).id
            if self._count > 1:
                path = path.with_stem(f"{path.stem}-{number:0{len(str(self._count))}}")
            path.write_bytes(jobs.report(outcome.job_id, preview=preview, title=title))
            note(f"Wrote {path}")
        if self._csv_path or self._prints_csv:
            text = jobs.report(outcome.job_id, "csv", title=title).decode("utf-8-sig")
            reader = csv.DictReader(io.StringIO(text, newline=""))
            self._rows += reader
            self._columns |= dict.fromkeys(reader.fieldnames or ())

    def finish(self) -> None:
        if not self._columns:
            return
        file = io.StringIO()
        writer = csv.DictWriter(file, self._columns)
        writer.writeheader()
        writer.writerows(self._rows)
        data = file.getvalue().encode("utf-8-sig")  # the mark tells Excel that it is UTF-8
        if self._csv_path:
            self._csv_path.write_bytes(data)
            note(f"Wrote {self._csv_path}")
        if self._prints_csv and sys.stdout.isatty():
            for line in file.getvalue().split("\r\n")[:-1]:
                say(line)
        elif self._prints_csv:
            click.echo(data, nl=False)
