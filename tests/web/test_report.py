import csv
import io
from datetime import UTC, datetime

import pytest

from counterform.api.requests import SearchRequest
from counterform.results import Explanation, Match
from counterform_services.gateway.reports.search import Search
from counterform_services.gateway.reports.spreadsheet import MOST_METADATA_COLUMNS, as_csv
from tests.marks import mark
from tests.stack import Api, collection_path, logo_path
from tests.web.hostile import FORMULA_ID, MARKUP_ID, METADATA


def searched(api, collection, image=None, **options):
    path = f"{collection_path(collection)}/searches"
    return api.ended(api.submit("POST", path, image, wait=30, **options))


def report(api, job, **options):
    return api.request("GET", f"/v1/jobs/{job['id']}/report", **options)


def rows_of(text, **dialect):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline=""), **dialect))


def csv_of(*metadata):
    why = Explanation(
        summary="Alike.", query_region=(0, 0, 1, 1), logo_region=(0, 0, 1, 1), components=[]
    )
    matches = [Match(rank=1, id="a", score=1, metadata=each, explanation=why) for each in metadata]
    return as_csv(Search("job", "", "marks", datetime.now(UTC), SearchRequest(), matches, 2, []))


def test_csv_has_the_matches_with_formulas_as_text(api, collection):
    api.add(collection, FORMULA_ID, mark(1), metadata=METADATA)
    api.add(collection, MARKUP_ID, mark(2), metadata={"nice": [9, 42], "debt": -5})
    job = searched(api, collection, mark(1))

    answer = report(api, job, format="csv", title="+query.png")

    assert answer.headers["Content-Type"] == "text/csv; charset=utf-8"
    assert answer.data.startswith(b"\xef\xbb\xbfrank,id,score,")
    first, second = rows_of(answer.data.decode())
    assert (first["id"], second["id"]) == ("'" + FORMULA_ID, MARKUP_ID)
    assert float(second["score"]) == pytest.approx(job["result"]["matches"][1]["score"], abs=1e-6)
    assert first["query"] == "'+query.png"
    assert first["metadata.=key"] == "'@SUM(A1:A9)"
    assert first["metadata.__proto__"] == METADATA["__proto__"]
    assert (second["metadata.nice"], second["metadata.debt"]) == ("9; 42", "-5")


@pytest.mark.parametrize(
    "value", ["=1", "+1", "-1+1", "@A", " =1", "\t=1", "\r=1", "\uff1d1", "a;=1", "a\n=1", [-1, 2]]
)
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_cell_is_a_formula_whatever_the_list_separator(value, delimiter):
    text = csv_of({"field": value, f"x;{value}": 1})
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    assert [
        cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@\uff1d"))
    ] == []


def test_plain_text_is_left_alone():
    values = {"a": 'Smith, "Jones" - Sons', "b": "007", "c": "two\nlines", "d": "x@example.org"}
    [row] = rows_of(csv_of(values))
    assert {name: row[f"metadata.{name}"] for name in values} == values


def test_rare_fields_share_a_column_when_there_are_too_many():
    common = {f"field {number}": number for number in range(MOST_METADATA_COLUMNS)}
    first, second = rows_of(csv_of({"rare": 1} | common, common))
    assert (first["other_metadata"], second["other_metadata"]) == ('{"rare":1}', "")


def test_report_says_what_has_changed_since_the_search(api, collection):
    for number in (1, 2, 3):
        api.add(collection, f"logo {number}", mark(number))
    job = searched(api, collection, mark(1))
    api.run("DELETE", logo_path(collection, "logo 2"))
    api.add(collection, "logo 3", mark(4))

    html = report(api, job).data.decode()

    assert html.count("Erased since the search") == html.count("Replaced since the search") == 1
    assert "The image was not kept" in html
    assert html.count("data:image/png") == 2


def test_reports_say_what_the_filter_left_to_search(api, collection):
    api.add(collection, "one", mark(1), metadata={"<b>Status": "live"})
    html = report(api, searched(api, collection, mark(1), filter={"<b>staus": 1})).data.decode()
    assert "<dt>Logos searched</dt><dd>0</dd>" in html
    assert "The nearest is &#34;&lt;b&gt;Status&#34;." in html
    assert "No logo passed the filter" in html

    job = searched(api, collection, mark(1), filter={"ownr": {"not": "Acme"}})
    [row] = rows_of(report(api, job, format="csv").data.decode())
    assert (row["searched"], row["unknown_fields"]) == ("1", "ownr")


def test_report_needs_ones_own_search_and_preview(stack, api, collection):
    api.add(collection, "one", mark(1))
    job = searched(api, collection, logo_id="one")
    preview = api.submit("POST", "/v1/previews", mark(1))
    other = Api(stack.url, api.request("POST", "/v1/keys", json={"role": "search"}).json()["key"])
    own = searched(other, collection, mark(1))

    assert report(other, job).json()["code"] == "job_not_found"
    assert report(other, own, preview=preview["id"]).json()["code"] == "job_not_found"
    assert "needs a search" in report(api, preview).json()["detail"]
    assert "needs a preview" in report(api, job, preview=job["id"]).json()["detail"]
    assert report(api, job, preview=preview["id"]).status == 200
