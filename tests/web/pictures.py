"""Takes the docs' pictures of the page: `python -m tests.web.pictures`. Needs the extra `demo`."""

import io
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

import pypdfium2
import resvg_py
from PIL import Image
from playwright.sync_api import sync_playwright

from counterform.signals import registry
from tests.marks import encoded, zipped
from tests.stack import Stack
from tests.web.steps import button, download, search_for

BRANDS = files("fontawesomefree") / "static/fontawesomefree/svgs/brands"
PICTURES = Path(__file__).parents[2] / "docs/pictures"
WORD_MARKS = ("SPOTTIFY", "Spot & Fly", "SPORTIFY PRO")  # made up


def brand(name, colour="black", width=256):
    drawing = (BRANDS / f"{name}.svg").read_text().replace("<path", f'<path fill="{colour}"')
    return bytes(resvg_py.svg_to_bytes(svg_string=drawing, width=width))


def samples():
    """An archive of every brand's icon, with its name as its words, and of a few word marks."""
    names = [entry.name.removesuffix(".svg") for entry in BRANDS.iterdir()]
    rows = [f"{name},{name.removeprefix('square-').split('-')[0].upper()}" for name in names]
    sheet = "\n".join(["file,text", *rows, *(f",{words}" for words in WORD_MARKS)])
    return zipped({name: brand(name) for name in names} | {"metadata.csv": sheet})


def query():
    """A mark that is turned, light on dark, and has other things beside it."""
    label = Image.new("RGB", (1000, 760), "#16324f")
    for name, colour, width, turn, corner in (
        ("github-alt", "#f6efe0", 400, -20, (40, 130)),
        ("git", "#f2a541", 320, 0, (610, 250)),
    ):
        mark = Image.open(io.BytesIO(brand(name, colour, width)))
        mark = mark.rotate(turn, Image.Resampling.BICUBIC, expand=True)
        label.paste(mark, corner, mark)
    return encoded(label)


def save(image, name):
    image.convert("RGB").quantize(dither=Image.Dither.NONE).save(PICTURES / name, optimize=True)


def shot(page):
    page.mouse.move(0, 0)
    page.locator("[aria-busy]").first.wait_for(state="detached")
    page.wait_for_function(
        """() => [...document.querySelectorAll(".tile.pending")]
            .every((tile) => tile.getBoundingClientRect().top > innerHeight)"""
    )
    page.wait_for_timeout(500)  # for transitions
    return Image.open(io.BytesIO(page.screenshot()))


def searched(browser, stack, **device):
    page = browser.new_context(device_scale_factor=1.5, **device).new_page()
    page.goto(f"{stack.url}/#key={stack.key}")
    search_for(page, query(), "label.png")
    page.locator(".results button.card").first.wait_for()
    return page


def take_pictures(browser, stack, folder):
    page = searched(browser, stack, viewport={"width": 1340, "height": 850})
    save(shot(page), "web-search.png")
    report = download(page, "Report", folder)
    page.get_by_text("github-alt", exact=True).click()
    save(shot(page), "web-match.png")
    page.goto(report.as_uri())
    with pypdfium2.PdfDocument(page.pdf(format="A4")) as printed:
        save(printed[0].render(1.5).to_pil(), "web-report.png")

    page.goto(stack.url)
    page.get_by_label("Words").fill("Spotifai")
    button(page, "Search").click()
    page.get_by_label("Lowest score").fill("0.5")
    page.get_by_label("Lowest score").blur()
    save(shot(page), "web-words.png")

    size = {"width": 390, "height": 844}
    page = searched(browser, stack, viewport=size, is_mobile=True, has_touch=True)
    left = shot(page)
    page.locator(".results button.card").first.click()
    both = Image.new("RGB", (2 * left.width + 12, left.height), "#bdb9ae")
    both.paste(left)
    both.paste(shot(page), (left.width + 12, 0))
    save(both, "web-phone.png")


def main():
    signals = ",".join(registry.names())
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), signals=signals) as stack:
        stack.api.imported("brands", samples())
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            take_pictures(browser, stack, Path(folder))


if __name__ == "__main__":
    main()
