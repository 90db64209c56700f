"""Release 0.1.0's own `Client`, taken from the repository's history, against today's service."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.docs.conftest import files  # noqa: F401 (a fixture: what the docs' examples read)
from tests.docs.examples import examples_of

RELEASE = "6de48f1"
# What the client's page lists in its tables, but shows in no example.
THE_REST = Path(__file__).with_name("client_program.py")


@pytest.fixture
def released(tmp_path):
    """A folder with that release's `shared/` and `docs/`."""
    command = ["git", "-C", Path(__file__).parents[2], "archive", RELEASE, "shared", "docs"]
    packed = shutil.which("git") and subprocess.run(command, capture_output=True).stdout
    if not packed:
        pytest.skip(f"This copy of the repository has no commit {RELEASE}.")
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(tmp_path / "released")
    return tmp_path / "released"


@pytest.mark.usefixtures("files")
def test_the_first_releases_client_does_all_that_its_docs_show(released, stack, collection):
    examples = [e.code for e in examples_of(released / "docs/client.md") if e.language == "python"]
    assert len(examples) == 5
    program = "\n".join([*examples, THE_REST.read_text()]).replace('"register"', repr(collection))
    variables = {
        "PYTHONPATH": str(released / "shared"),
        "COUNTERFORM_URL": stack.url,
        "COUNTERFORM_API_KEY": stack.key,
    }

    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | variables, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("1 018000007 ")
    assert done.stdout.splitlines()[-1] == str(released / "shared/counterform/__init__.py")
    assert "018000007" in Path("report.html").read_text()
