"""Adding, browsing, watching and tidying a collection."""

import io

from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.marks import encoded, mark, zipped
from tests.stack import collection_path, logo_path
from tests.web.steps import add_filter, button, file, go_to, names, search_for


def test_an_import_is_followed_across_a_reload(sign_in):
    page = sign_in("Logos")
    expect(page.get_by_text("No logos yet")).to_be_visible()
    page.get_by_role("link", name="Add logos").click()
    archive = zipped({"a.png": mark(1), "b.png": mark(2), "notes.txt": b"Dear Sir"})
    page.get_by_label("Choose or drop a zip or tar").set_input_files(file("marks.zip", archive))
    sheet = b"file,id,owner\na.png,first,Acme\nb.png,second,Bolt\n"
    page.get_by_label("CSV of ids").set_input_files(file("marks.csv", sheet))
    button(page, "Import").click()
    expect(page.locator(".import")).to_contain_text("marks.zip")

    page.reload()
    expect(page.locator(".tally")).to_have_text("2 added 0 unchanged 1 failed")
    expect(page.locator(".failures li")).to_contain_text(["notes.txt"])
    go_to(page, "Logos")
    expect(names(page)).to_have_text(["first", "second"])
    add_filter(page, "owner", "is", "Bolt")
    expect(names(page)).to_have_text(["second"])
    page.get_by_label("Find by id").fill("first")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["first"])


def test_adding_replaces_a_logo_only_when_asked(sign_in, api, collection):
    api.add(collection, "logo.png", mark(1), metadata={"owner": "Acme", "Filed": "2024-05-06"})
    stored = f"{logo_path(collection, 'logo.png')}/image"
    page = sign_in("Add")
    files = [file("logo.png", mark(2)), file("new.png", mark(3))]
    page.get_by_label("Choose or drop images").set_input_files(files)
    button(page, "Add").click()
    expect(page.get_by_role("status")).to_have_text("1 logo added, 1 failed")
    assert api.request("GET", stored).data == mark(1)

    page.get_by_label("Replace logos").check()
    button(page, "Add a metadata field").click()
    page.get_by_label("Field", exact=True).fill("filed")
    page.get_by_label("Value").fill("31/01/2020")
    button(page, "Add").click()
    expect(page.get_by_role("status")).to_have_text("2 logos added (1 replaced)")
    assert api.request("GET", stored).data == mark(2)
    kept = {"owner": "Acme", "filed": "31/01/2020"}
    assert api.get(logo_path(collection, "logo.png"))["metadata"] == kept
    assert len(api.listed(collection, filter={"filed": {"lte": "2020-01-31"}})) == 2

    twins = [file("twin.png", mark(4)), file("twin.png", mark(5))]
    page.get_by_label("Choose or drop images").set_input_files(twins)
    button(page, "Add").click()
    expect(page.get_by_role("status")).to_have_text("0 logos added, 2 failed")


def test_an_import_replaces_a_different_image_only_when_asked(sign_in, api, collection):
    api.add(collection, "logo.png", mark(1))
    stored = f"{logo_path(collection, 'logo.png')}/image"
    page = sign_in("Add")
    archive = file("marks.zip", zipped({"logo.png": mark(2)}))
    page.get_by_label("Choose or drop a zip or tar").set_input_files(archive)
    button(page, "Import").click()
    expect(page.locator(".tally")).to_have_text("0 added 0 unchanged 1 failed")
    assert api.request("GET", stored).data == mark(1)

    page.get_by_label("Choose or drop a zip or tar").set_input_files(archive)
    page.get_by_label("Let a file replace").check()
    button(page, "Import").click()
    expect(page.get_by_text("1 of those added replaced a different image")).to_be_visible()
    assert api.request("GET", stored).data == mark(2)


def test_a_white_logo_lies_on_a_dark_tile(sign_in, api, collection):
    white = Image.new("LA", (128, 128), "white")
    white.putalpha(ImageOps.invert(Image.open(io.BytesIO(mark(1)))))
    api.add(collection, "white", encoded(white))
    page = sign_in("Logos")
    expect(page.locator(".tile img")).to_be_visible()

    shades = Image.open(io.BytesIO(page.locator(".tile").screenshot())).convert("L")
    assert shades.getpixel((10, shades.height // 2)) < 100
    inner = ImageOps.crop(shades, 12).histogram()
    assert sum(inner[230:]) > 0.05 * sum(inner)


def test_a_watch_raises_an_alert_that_stays_dismissed(sign_in, api, collection, four_logos):
    page = sign_in()
    search_for(page, mark(5), "ours.png")
    button(page, "Watch for this mark").click()
    button(page, "Set the watch").click()
    expect(page.locator(".rows .name")).to_have_text(["ours"])

    api.add(collection, "imitation", mark(5))
    go_to(page, "Alerts")
    expect(page.locator(".rows .name")).to_have_text(["imitation"])
    button(page, "Compare").click()
    expect(page.get_by_role("dialog").locator(".region")).to_have_count(2)
    button(page.get_by_role("dialog"), "Dismiss").press("Enter")
    expect(button(page.get_by_role("dialog"), "Reopen")).to_be_focused()
    page.keyboard.press("Escape")
    expect(button(page.locator(".rows"), "Reopen")).to_be_visible()
    assert [alert["dismissed"] for alert in api.listed(collection, "alerts")] == [True]

    page.reload()
    expect(page.get_by_text("No open alerts")).to_be_visible()
    page.get_by_label("Dismissed").check()
    button(page, "Reopen").click()
    expect(button(page, "Dismiss")).to_be_visible()
    assert [alert["dismissed"] for alert in api.listed(collection, "alerts")] == [False]


def test_a_duplicate_is_found_and_erased(sign_in, api, collection, four_logos):
    api.add(collection, "copy", encoded(Image.open(io.BytesIO(mark(2))), "JPEG"))
    page = sign_in("Duplicates")
    add_filter(page, "staus", "is not", "live")
    button(page, "Find duplicates").click()
    expect(names(page)).to_have_count(2)
    expect(page.get_by_text("5 logos searched")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("The nearest is “status”")

    page.get_by_text("copy", exact=True).click()
    button(page, "Erase").click()
    button(page.get_by_role("dialog", name="Erase this logo?"), "Erase").click()
    expect(names(page)).to_have_text(["mark 2"])
    assert api.get(collection_path(collection))["count"] == 4
