import os
import pty
import re
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from tests.marks import mark, zipped

pytestmark = pytest.mark.usefixtures("served")


def stored(run):
    return {logo["id"]: logo["metadata"] for logo in run("logos", "--json")}


def test_files_folders_and_archives_are_added_and_then_passed_over(run, collection):
    Path("more.ZIP").write_bytes(zipped({"eu/5.png": mark(5)}))
    Path("6.png").write_bytes(mark(6))
    result = run("add", "logos", "more.ZIP", "6.png")
    assert result.stdout == f"Added 6 logos to {collection}; 0 unchanged, 0 failed.\n"
    assert "\r" not in result.stderr
    assert list(stored(run)) == ["0.png", "1.png", "2.png", "3.png", "6.png", "eu:5.png"]
    assert run("add", "logos/", "--json")["unchanged"] == 4


def test_a_csv_gives_ids_and_metadata(run):
    Path("list.csv").write_text("file;id;vienna\n1.png;007;26.10\n")
    run("add", "logos", "--csv", "list.csv")
    assert stored(run)["007"] == {"vienna": "26.10"}


def test_one_image_takes_its_own_id_and_metadata(run):
    run("add", "logos/1.png", "--id", "..", "--metadata", '{"nice": [9]}', "--crop", "0,0,99,99")
    assert stored(run) == {"..": {"nice": [9]}}
    assert run("logos", "get", "..", "--json")["crop"] == [0, 0, 99, 99]


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def test_an_empty_file_cell_fails_only_its_own_row(run):
    write({"b/images/a.jpg": mark(1), "b/list.csv": "file,id\nimages/a.jpg,1\n,2\n"})
    result = run("add", "b/images", "--csv", "b/list.csv", "--json", code=3)
    assert [failure["id"] for failure in result["failures"]] == ["2"]
    assert list(stored(run)) == ["1"]


def test_an_empty_file_does_not_replace_a_logo(run):
    run("add", "logos/1.png")
    write({"logos/1.png": b""})
    assert "(empty_file)" in run("add", "logos", code=3).stderr
    assert run("logos", "get", "1.png", "--json")["size_bytes"] == len(mark(1))


def test_each_folder_has_its_own_csv(run):
    write({"eu/a.png": mark(1), "eu/metadata.csv": "file,owner\na.png,Acme\n"})
    write({"us/b.png": mark(2), "us/metadata.csv": "file,id,status\nb.png,2,live\n"})
    run("add", "eu/", "us/")
    assert stored(run) == {"2": {"status": "live"}, "a.png": {"owner": "Acme"}}


@pytest.mark.parametrize("bolt", ["bolt", "bolt/logo.png", "bolt.zip"])
def test_a_file_of_the_same_name_replaces_a_logo_only_on_request(run, collection, bolt):
    write({"acme/logo.png": mark(1), "acme/metadata.csv": "file,owner\nlogo.png,Acme\n"})
    write({"bolt/logo.png": mark(2), "bolt.zip": zipped({"logo.png": mark(2)})})
    run("add", "acme")
    acme = run("logos", "get", "logo.png", "--json")

    refusal = run("add", bolt, code=1).stderr
    assert "(id_taken)" in refusal
    assert "--replace" in refusal
    assert run("logos", "get", "logo.png", "--json") == acme

    result = run("add", bolt, "--replace")
    assert result.stdout == f"Added 1 logo to {collection} (1 replaced); 0 unchanged, 0 failed.\n"
    assert run("logos", "get", "logo.png", "--json")["sha256"] != acme["sha256"]


def test_an_explicit_id_replaces_and_a_csv_sets_only_its_own_columns(run):
    write({"first.csv": "file,id,owner,status\n1.png,007,Acme,live\n"})
    write({"second.csv": "file,id,status,note\n2.png,007,,redrawn\n"})
    run("add", "logos/1.png", "--csv", "first.csv")
    result = run("add", "logos/2.png", "--csv", "second.csv", "--json")
    assert (result["added"], result["replaced"]) == (1, 1)
    assert stored(run) == {"007": {"owner": "Acme", "note": "redrawn"}}


def test_options_for_one_image_lose_no_image_and_no_metadata(run, collection):
    write({"acme/logo.png": mark(1), "bolt/logo.png": mark(2)})
    run("add", "acme/logo.png", "--metadata", '{"owner": "Acme"}')
    run("add", "acme/logo.png", "--metadata", '{"status": "live"}')
    acme = run("logos", "get", "logo.png", "--json")
    assert acme["metadata"] == {"owner": "Acme", "status": "live"}

    for other in (["bolt/logo.png", "--metadata", "{}"], ["acme/logo.png", "--crop", "0,0,99,99"]):
        assert "(id_taken)" in run("add", *other, code=1).stderr
    assert run("logos", "get", "logo.png", "--json") == acme

    result = run("add", "bolt/logo.png", "--id", "logo.png")
    assert result.stdout == f"Added 1 logo to {collection} (1 replaced); 0 unchanged, 0 failed.\n"
    assert stored(run) == {"logo.png": acme["metadata"]}
    assert run("add", "acme/logo.png", "--crop", "0,0,99,99", "--replace", "--json")["replaced"]
    run("add", "bolt/logo.png", "--id", "logo.png", "--metadata", '{"owner": "Bolt"}')
    assert stored(run) == {"logo.png": {"owner": "Bolt"}}


def test_failures_are_listed_and_set_the_exit_code(run):
    Path("logos/notes.txt").write_text("not a logo")
    Path("cut.zip").write_bytes(zipped({"a.png": mark(1)})[:-30])
    result = run("add", "cut.zip", "logos", code=3)
    assert "4 logos" in result.stdout
    assert re.search(r"^notes.txt: .* \(unsupported_format\)$", result.stderr, re.MULTILINE)
    assert re.search(r"^cut.zip: .* \(invalid_archive\)$", result.stderr, re.MULTILINE)

    job_id = re.search(r"Job (\w+)", result.stderr)[1]
    assert [item["file"] for item in run("jobs", "failures", job_id, "--json")] == ["notes.txt"]
    assert "4 added" in run("jobs", "wait", job_id, code=3).stdout
    assert run("jobs", "get", job_id, "absent", "--json", code=3)[0]["status"] == "succeeded"
    assert run("add", "logos/notes.txt", "--json", code=1)["failed"] == 1


def test_two_folders_do_not_overwrite_each_other(run):
    Path("others").mkdir()
    Path("others/1.png").write_bytes(mark(9))
    failures = run("add", "logos", "others", "--json", code=3)["failures"]
    assert [(item["id"], item["error"]["code"]) for item in failures] == [
        ("1.png", "duplicate_id")
    ] * 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent"], "does not exist"),
        (["logos", "--id", "one"], "single image"),
        (["logos/1.png", "--metadata", "{nice: 9}"], "not valid JSON"),
        (["logos", "a.zip", "--csv", "a.zip"], "--csv describes one"),
    ],
)
def test_a_wrong_command_line_sends_nothing(run, api, collection, arguments, words):
    Path("a.zip").touch()
    assert words in run("add", *arguments, code=2).stderr
    assert api.request("GET", f"/v1/collections/{collection}").status == 404


@pytest.mark.parametrize("size", [(24, 100), (0, 0)])
def test_a_terminal_gets_a_bar_and_ctrl_c_cancels_the_job(folder, api, size):
    Path("many.zip").write_bytes(zipped({f"{number}.png": mark(1) for number in range(5000)}))
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, size)
    command = [sys.executable, "-m", "counterform_services", "add", "many.zip"]
    with subprocess.Popen(command, stderr=terminal, preexec_fn=allow_interrupts) as process:
        os.close(terminal)
        shown = b""
        while not re.search(rb"Adding: +\d+%", shown):
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # the terminal has closed
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert process.returncode == 130
    assert re.search(rb"\rAdding: +\d+%\|.*/5000 \[.*<.* logos/s\]", shown)
    job_id = re.search(rb"Job (\w+) was canceled", shown)[1].decode()
    assert api.get(f"/v1/jobs/{job_id}")["status"] == "canceled"


def allow_interrupts():
    """A shell that runs the tests in the background has them ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
