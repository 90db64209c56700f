"""An option that is given twice is refused by name, so that neither value is dropped in silence."""

import pytest

from tests.marks import mark

HERE = "/v1/collections/repeated"
IMAGE = ("image", ("a.png", mark(1)))
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize(
    ("method", "path", "given", "name"),
    [
        ("GET", "logos?limit=1&limit=2", {}, "limit"),
        ("POST", "searches?logo_id=a&filter=%7B%7D&filter=%7B%7D", {}, "filter"),
        ("POST", "searches", {"body": b"logo_id=a&limit=1&limit=2", "headers": FORM}, "limit"),
        ("POST", "searches", {"fields": [IMAGE, ("filter", "{}"), ("filter", "{}")]}, "filter"),
        ("POST", "searches?limit=1", {"fields": [IMAGE, ("limit", "2")]}, "limit"),
        ("POST", "searches?limit=1", {"json": {"logo_id": "a", "limit": 2}}, "limit"),
        ("POST", "searches", {"fields": [IMAGE, IMAGE]}, "image"),
        ("POST", "searches", {"body": b'{"limit": 1, "limit": 2}', "headers": JSON}, "limit"),
        ("POST", "searches", {"logo_id": "a", "filter": '{"class": 9, "class": 35}'}, "class"),
    ],
)
def test_it_is_refused_by_name(api, method, path, given, name):
    problem = api.refused(method, f"{HERE}/{path}", **given)
    assert problem["code"] == "invalid_option"
    assert problem["detail"].startswith(f"{name}: ") and "once" in problem["detail"]
