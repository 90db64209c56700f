import pytest

from tests.faults import altered
from tests.stack import Stack, collection_path


@pytest.fixture(scope="package")
def expendable_stack(tmp_path_factory):
    with Stack(
        tmp_path_factory.mktemp("expendable"),
        commands=altered.commands(["extractor"]),
        lease_seconds=2,
        stall_seconds=3,
        max_waiting_jobs=40,
    ) as running:
        yield running


@pytest.fixture
def stack(expendable_stack):
    """A system that a test may break, if it leaves it working. It starts out empty."""
    api = expendable_stack.api
    yield expendable_stack
    expendable_stack.await_ready()
    for collection in api.get("/v1/collections")["collections"]:
        api.run("DELETE", collection_path(collection["name"]))
