"""`counterform demo`"""

import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlencode

import click
from click.core import ParameterSource

from counterform.client import Client
from counterform.client.discovery import find_running, is_claimed
from counterform.errors import CounterformError
from counterform_services.cli import parameters
from counterform_services.cli.adding import import_with_progress, print_import
from counterform_services.cli.output import say
from counterform_services.cli.search import print_matches
from counterform_services.local.machine import free_port

_COLLECTION = "demo"
_QUERY = "square-twitter.svg"  # left out of the collection, so that it cannot find itself
_KEY_NAME = "counterform demo"
_CREDIT = (
    "Sample logos: the brand icons of Font Awesome Free, by Fonticons, Inc. (CC BY 4.0, "
    "https://fontawesome.com/license/free). The marks belong to their owners."
)


@click.command()
@parameters.data
@parameters.port
@click.option("--exit", "then_exit", is_flag=True, help="Stop once the search is printed.")
def demo(data: Path, port: int, then_exit: bool) -> None:
    """Run `up`, add sample logos, and print one search.

    The logos go into the collection `demo`. It also prints a link that opens the web page.
    """
    from counterform_services.local.up import run_up

    brands = _brands_folder()

    def on_ready(url: str, key: str) -> None:
        _demonstrate(url, key, brands)
        if then_exit:
            say("The link works while `counterform up` runs on this folder.")
            raise KeyboardInterrupt

    if is_claimed(data) and (running := find_running(data)):
        _demonstrate(running.url, running.key, brands)
    else:
        is_chosen = (
            click.get_current_context().get_parameter_source("port") != ParameterSource.DEFAULT
        )
        run_up(data, port if is_chosen else free_port(preferred=port), on_ready)


def _brands_folder() -> Path:
    package = find_spec("fontawesomefree")
    if package is None or package.origin is None:
        raise CounterformError(
            "not_found", "The sample logos are missing. Run `pip install fontawesomefree`."
        )
    return Path(package.origin).parent / "static" / "fontawesomefree" / "svgs" / "brands"


def _demonstrate(url: str, key: str, brands: Path) -> None:
    with Client(url, key) as client:
        say(_CREDIT)
        samples = sorted(path for path in brands.glob("*.svg") if path.name != _QUERY)
        print_import(import_with_progress(client, _COLLECTION, samples), _COLLECTION)
        say()
        say(f"The logos that look most like {_QUERY}, which is not among them:")
        print_matches(client.search(_COLLECTION, brands / _QUERY, limit=5))
        say()
        say(f"Search from another terminal:  counterform search IMAGE -c {_COLLECTION}")
        sign_in = urlencode({"key": _link_key(client), "collection": _COLLECTION})
        say(f"Open the web page, signed in:  {url}/#{sign_in}")


def _link_key(client: Client) -> str:
    """A link ends up in a browser's history, or unattended in a log, so it gets a lesser key."""
    for key in client.keys.list():
        if key.name == _KEY_NAME:
            client.keys.revoke(key.id)
    collections = None if sys.stderr.isatty() and sys.stdout.isatty() else [_COLLECTION]
    return client.keys.create("write", name=_KEY_NAME, collections=collections).key
