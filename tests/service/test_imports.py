import io
import tarfile

from tests.marks import mark, zipped
from tests.stack import collection_path, eventually, logo_path


def counts(result):
    return [result[name] for name in ("total", "added", "unchanged", "failed")]


def test_each_bad_file_is_listed_and_harms_no_other(api, collection):
    files = {"eu/a.png": mark(1), "eu/b.png": b"text", "Thumbs.db": b"x", "__MACOSX/._a": b"x"}
    job = api.ended(api.submit("POST", f"{collection_path(collection)}/imports", zipped(files)))
    assert counts(job["result"]) == [2, 1, 0, 1] and job["progress"] == {"done": 2, "total": 2}
    [failure] = job["result"]["failures"]
    assert (failure["file"], failure["error"]["code"]) == ("eu/b.png", "unsupported_format")
    assert api.get(f"/v1/jobs/{job['id']}/failures")["failures"] == [failure]
    assert [match["id"] for match in api.search(collection, mark(1))] == ["eu:a.png"]


def test_a_streamed_tar_of_several_chunks_is_passed_over_when_sent_again(api, collection):
    def tar(changed):
        file = io.BytesIO()
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            for number in range(300):
                data = mark(number % 5 + (number in changed))
                entry = tarfile.TarInfo(f"{number}.png")
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
        return iter([file.getvalue()])

    assert counts(api.imported(collection, tar(()))) == [300, 300, 0, 0]
    assert counts(api.imported(collection, tar({7, 250}), replace=True)) == [300, 2, 298, 0]
    assert api.request("GET", logo_path(collection, "7.png") + "/image").data == mark(3)
    assert api.request("GET", logo_path(collection, "8.png") + "/image").data == mark(3)
    assert api.get(collection_path(collection))["count"] == 300


def test_a_csv_gives_ids_and_metadata_that_filters_can_use(api, collection):
    sheet = b"File;ID;Vienna\r\na.png;007;26.10\r\nb.png;7;26.1\r\n"
    archive = zipped({"a.png": mark(1), "b.png": mark(2)})
    api.imported(collection, None, fields={"archive": ("a.zip", archive), "csv": ("a.csv", sheet)})
    [match] = api.search(collection, mark(1), filter={"vienna": {"under": "26.1"}})
    assert (match["id"], match["metadata"]) == ("7", {"vienna": "26.1"})
    assert api.get(logo_path(collection, "007"))["metadata"] == {"vienna": "26.10"}


def test_erasing_an_imported_logo_removes_its_bytes_and_no_others(stack, api, collection):
    api.imported(collection, zipped({"a": mark(9010), "b": mark(9011)}))
    api.run("DELETE", logo_path(collection, "a"))
    eventually(lambda: not stack.bucket_holds(mark(9010)))  # once the archive has gone too
    assert api.request("GET", logo_path(collection, "b") + "/image").data == mark(9011)


def test_a_canceled_import_stops_and_leaves_only_what_it_added(stack, api, collection):
    files = {f"{number:04d}": mark(1) + collection.encode() for number in range(3000)}
    job = api.submit("POST", f"{collection_path(collection)}/imports", zipped(files))
    eventually(lambda: api.get(f"/v1/jobs/{job['id']}")["progress"]["done"])
    assert api.request("DELETE", f"/v1/jobs/{job['id']}").json()["status"] == "canceled"
    stack.await_compacted()

    kept = {logo["id"] for logo in api.listed(collection, limit=1000)}
    assert 0 < len(kept) < len(files)
    assert {entry.id for entry in stack.stored_entries(collection)} == kept
    api.run("DELETE", collection_path(collection))


def test_writes_accepted_during_an_import_have_the_last_word(api, collection):
    files = {f"{number:03d}": mark(1) for number in range(260)}
    jobs = [
        api.submit("POST", f"{collection_path(collection)}/imports", zipped(files)),
        api.submit("DELETE", logo_path(collection, "259")),
        api.submit("PUT", logo_path(collection, "258"), mark(2)),
    ]
    assert [api.ended(job)["status"] for job in jobs] == ["succeeded"] * 3
    assert api.get(collection_path(collection))["count"] == 259
    assert api.request("GET", logo_path(collection, "258") + "/image").data == mark(2)
