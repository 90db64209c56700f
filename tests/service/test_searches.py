import base64
import io

import pytest
from PIL import Image

from counterform import CounterformError, Index
from counterform.options import METHOD_NAMES
from tests.marks import encoded, mark
from tests.stack import collection_path, logo_path

NAME = "searched"
LOGOS = {f"m{seed:02d}": (mark(seed), {"n": seed, "odd": seed % 2 == 1}) for seed in range(24)}


@pytest.fixture(scope="module")
def index(stack):
    """The same logos in the service and in a library index."""
    index = Index()
    for id, (image, metadata) in LOGOS.items():
        stack.api.add(NAME, id, image, metadata=metadata)
        index.add(id, image, metadata)
    return index


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in METHOD_NAMES),
        {"limit": 1000},
        {"min_score": 0.5},
        {"filter": {"odd": False, "n": {"gte": 10}}, "limit": 5},
        {"crop": "0,0,150,120"},
        {"method": "border-one", "component": 2},
        {"method": "border-all", "weights": {"circularity": 0, "hole_area": 9}},
    ],
    ids=str,
)
def test_the_service_and_the_library_return_the_same_list(api, index, options):
    expected = [match.model_dump(mode="json") for match in index.search(mark(5, 200), **options)]
    assert expected
    assert api.search(NAME, mark(5, 200), **options) == expected


def test_a_copy_ranks_first_and_scores_fall(api, index):
    matches = api.search(NAME, mark(7, 300))
    assert matches[0]["id"] == "m07" and matches[0]["explanation"]["summary"]
    assert [match["rank"] for match in matches] == list(range(1, 11))
    scores = [match["score"] for match in matches]
    assert scores == sorted(scores, reverse=True)


def test_a_stored_logo_can_be_the_query(api, index):
    by_image = api.search(NAME, mark(3))
    assert api.search(NAME, logo_id="m03") == by_image
    as_json = api.run("POST", f"{collection_path(NAME)}/searches", json={"logo_id": "m03"})
    assert as_json["matches"] == by_image


def test_a_large_query_passes_through_the_bucket(api, index):
    large = encoded(Image.open(io.BytesIO(mark(4, 700))), "BMP")
    assert api.search(NAME, large)[0]["id"] == "m04"


def test_ties_are_ordered_by_id(api, collection):
    for id in "cab":
        api.add(collection, id, mark(1))
    assert [match["id"] for match in api.search(collection, mark(1))] == ["a", "b", "c"]


def test_each_search_reflects_the_write_just_before_it(api, collection):
    for seed in range(8):
        api.add(collection, "a", mark(seed))
        assert api.search(collection, mark(seed))[0]["score"] == 1
        api.run("DELETE", logo_path(collection, "a"))
        assert api.search(collection, mark(seed)) == []


def test_filters_read_values_sent_by_http_and_leave_their_spelling(api, collection):
    sent = {"Status": "LIVE", "nice": "009; 042", "vienna": "03.01.01", "filed": "31/01/2020 14:30"}
    api.add(collection, "a", mark(1), metadata=sent)
    api.add(collection, "b", mark(2), metadata={"filed": "2019"})
    for filter in (
        {"status": "live"},
        {"nice": 9},
        {"vienna": {"under": "3.1"}},
        {"filed": {"lte": "2020-01-31"}},
    ):
        result = api.run("POST", f"{collection_path(collection)}/searches", mark(1), filter=filter)
        assert [match["metadata"] for match in result["matches"]] == [sent]
        assert (result["searched"], result["unknown_fields"]) == (1, [])
        assert [logo["id"] for logo in api.listed(collection, filter=filter)] == ["a"]


@pytest.mark.parametrize(
    ("date", "cause"),
    [("01/02/2024", "could be 2024-01-02 or 2024-02-01"), ("31/02/2024", "is not a date")],
)
def test_an_unclear_date_is_refused_wherever_it_is_typed(api, index, date, cause):
    metadata, filter, path = {"Filed": date}, {"Filed": {"gte": date}}, collection_path(NAME)
    message = f"Filed: {date!r} {cause}. Write it as YYYY-MM-DD"
    for problem in (
        api.refused("PUT", logo_path(NAME, "unclear"), mark(1), metadata=metadata),
        api.refused("PATCH", logo_path(NAME, "m01"), json={"metadata": metadata}),
        api.refused("POST", f"{path}/searches", mark(1), filter=filter),
        api.refused("POST", f"{path}/duplicates", filter=filter),
        api.refused("PUT", f"{path}/watches/unclear", mark(1), filter=filter),
        api.refused("GET", f"{path}/logos", filter=filter),
    ):
        assert problem["status"] == 400 and problem["detail"].endswith(message)
    for call in (
        lambda: index.add("unclear", mark(1), metadata),
        lambda: index.search(mark(1), filter=filter),
        lambda: index.duplicates(filter=filter),
    ):
        with pytest.raises(CounterformError, match=cause):
            call()


@pytest.mark.parametrize("depth", [65, 252, 253, 254, 1000])
def test_metadata_or_a_filter_that_nests_too_deep_is_refused(api, index, depth):
    deep = '{"a":' * depth + "1" + "}" * depth
    body = {"body": f'{{"metadata":{deep}}}', "headers": {"Content-Type": "application/json"}}
    for problem in (
        api.refused("PUT", logo_path(NAME, "deep"), mark(1), metadata=deep),
        api.refused("PATCH", logo_path(NAME, "m01"), **body),
        api.refused("GET", f"{collection_path(NAME)}/logos", filter=deep),
    ):
        assert problem["status"] == 400


def test_a_comparison_gives_what_a_search_gives(api, index):
    [match] = api.search(NAME, mark(5, 200), filter={"n": 6})
    files = {"image": ("a", mark(5, 200)), "other": ("b", mark(6))}
    comparison = api.run("POST", "/v1/comparisons", fields=files)
    assert comparison == {
        name: match[name] for name in ("score", "scores", "distance", "explanation")
    }


def test_a_segmentation_numbers_the_components_and_draws_them(api, index):
    found = api.run("POST", "/v1/segmentations", mark(2))
    numbers = [component["number"] for component in found["components"]]
    assert numbers == list(range(1, len(numbers) + 1)) and found["components"][0]["negative"]
    assert base64.b64decode(found["picture"].partition(",")[2]).startswith(b"\x89PNG")
    assert api.run("POST", "/v1/segmentations", collection=NAME, logo_id="m02") == found


def test_duplicates_are_grouped(api, collection):
    for id, image in {"a": mark(1), "b": mark(2), "a2": mark(1, 200), "c": mark(3)}.items():
        api.add(collection, id, image)
    groups = api.run("POST", f"{collection_path(collection)}/duplicates")["groups"]
    assert [sorted(group) for group in groups] == [["a", "a2"]]
