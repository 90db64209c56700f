"""Adding marks by their words, from the command line and with the client."""

from pathlib import Path

import pytest

from counterform.client import Client
from tests.stack import collection_path


@pytest.fixture(autouse=True)
def with_words(served, api, collection):
    api.run("PUT", collection_path(collection), json={"signals": ["shape", "words"]})


@pytest.fixture
def stored(api, collection):
    """Gives each id's words, whether it has an image, and its metadata."""
    return lambda: {
        logo["id"]: (logo["text"], bool(logo["sha256"]), logo["metadata"])
        for logo in api.listed(collection)
    }


@pytest.mark.parametrize("arguments", ["names.csv", "--csv names.csv", "metadata.csv"])
def test_a_csv_alone_adds_word_marks(run, stored, arguments):
    Path(arguments.split()[-1]).write_text("text;id;nice\n1.1.1.1;w1;9\nAC/DC;;\n")
    assert run("add", *arguments.split(), "--json")["added"] == 2
    assert stored() == {"w1": ("1.1.1.1", False, {"nice": "9"}), "AC:DC": ("AC/DC", False, {})}
    assert run("add", *arguments.split(), "--json")["unchanged"] == 2


def test_a_csv_beside_a_folder_leaves_it_its_own_csv(run, stored):
    Path("names.csv").write_text("text\nBolt\n")
    Path("logos/metadata.csv").write_text("file,text\n1.png,Acme\n")
    assert run("add", "logos", "names.csv", "--json")["added"] == 5
    assert (stored()["1.png"], stored()["Bolt"]) == (("Acme", True, {}), ("Bolt", False, {}))


def test_a_csv_that_needs_files_says_so(run):
    Path("list.csv").write_text("file,id\n1.png,7\n")
    assert "column named text" in run("add", "list.csv", code=1).stderr


def test_text_adds_a_word_mark_or_gives_an_image_its_words(run, stored):
    run("add", "--text", "AC/DC", "--metadata", '{"nice": [9]}')
    run("add", "--text", "Bolt", "--id", "7")
    run("add", "--text", "Acme", "logos/1.png")
    run("add", "logos/1.png", "--metadata", '{"a": 1}')  # the words stay
    assert stored() == {
        "AC:DC": ("AC/DC", False, {"nice": [9]}),
        "7": ("Bolt", False, {}),
        "1.png": ("Acme", True, {"a": 1}),
    }


def test_words_alone_displace_an_image_only_with_replace(run, stored):
    run("add", "logos/1.png", "--id", "Acme", "--metadata", '{"a": 1}')
    assert "(id_taken)" in run("add", "--text", "Acme", code=1).stderr
    run("add", "--text", "Acme Ltd", "--id", "Acme")
    assert stored() == {"Acme": ("Acme Ltd", True, {"a": 1})}
    assert run("add", "--text", "Acme", "--replace", "--json")["replaced"] == 1
    assert stored() == {"Acme": ("Acme", False, {"a": 1})}


@pytest.mark.parametrize(
    "arguments", [[], ["--text", " "], ["--text", "A", "--page", "2"], ["--text", "A", "logos"]]
)
def test_words_need_one_mark(run, stored, arguments):
    run("add", *arguments, code=2)
    assert stored() == {}


def test_the_client_imports_a_csv_alone(stack, folder, stored, collection):
    Path("names.csv").write_text("text\nAcme\n")
    with Client(stack.url, stack.key) as client:
        assert client.import_files(collection, "names.csv").added == 1
        assert client.import_files(collection, csv=b"text\nBolt\n").added == 1
    assert list(stored()) == ["Acme", "Bolt"]
