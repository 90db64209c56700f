"""Generated marks with known text, on which the reader is measured.

    python -m tools.fit_words.specimens ICONIFY_PACKAGE FONTS FOLDER

writes JPEG files named `LAYOUT-NUMBER.jpg` and a `truth.csv`. The icons are those of
`tools/fit_parts`, without brands, and the names are made of pieces of English words.
"""

import csv
import io
import math
import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from benchmarks.drawings import read_set
from tools.fit_parts.artwork import UNWANTED
from tools.fit_words.__main__ import english_words
from tools.fit_words.registers import coin

LAYOUTS = ("word", "beside", "above", "tagline", "plate", "ring", "arch", "figure")
EACH = 25
INKS = ["black", "#123a7a", "#b01818", "#14683a", "#e07800", "#707070", "#58a8d8"]


def write(text: str, font: Path, size: int, ink: str, spacing: float = 0) -> Image.Image:
    face = ImageFont.truetype(font, size)
    image = Image.new("RGBA", (2 * size * len(text), 2 * size))
    x = size / 2
    for letter in text:
        ImageDraw.Draw(image).text((x, size / 4), letter, ink, face)
        x += face.getlength(letter) + spacing * size
    return image.crop(image.getbbox())


def write_around(
    image: Image.Image, text: str, font: Path, size: int, radius: float, ink: str, below: bool
) -> None:
    """Upright text on a circle about the image's centre, at its top or its bottom."""
    face = ImageFont.truetype(font, size)
    steps = [(face.getlength(letter) + 0.12 * size) / radius for letter in text]
    angle, side = -sum(steps) / 2, -1 if below else 1
    for letter, step in zip(text, steps, strict=True):
        tile, middle = Image.new("RGBA", (2 * size, 2 * size)), angle + step / 2
        ImageDraw.Draw(tile).text((size, size), letter, ink, face, anchor="mm")
        x = image.width / 2 + radius * math.sin(middle)
        y = image.height / 2 - side * radius * math.cos(middle)
        tile = tile.rotate(-side * math.degrees(middle), Image.Resampling.BICUBIC)
        image.alpha_composite(tile, (round(x - size), round(y - size)))
        angle += step


def draw(
    layout: str, icon: Image.Image, font: Path, words: list[str], chance: random.Random
) -> tuple[Image.Image, str]:
    image, ink = Image.new("RGBA", (1400, 1400)), chance.choice(INKS)
    text = chance.choice([str.upper, str.upper, str.title, str.lower])(coin(words, chance))
    name = write(text, font, chance.randint(60, 120), ink, chance.choice([0, 0, 0.1, 0.5]))

    def place(part: Image.Image, x: float, y: float) -> None:
        image.alpha_composite(
            part, (round(700 + x - part.width / 2), round(700 + y - part.height / 2))
        )

    if layout in ("ring", "arch"):
        size = chance.randint(42, 64)
        text = f"{text} {chance.choice(words[:2000])}".upper()[:15].strip()
        if layout == "ring":
            fill, ink = chance.choice([(ink, "white"), ("white", ink)])
            for radius, colour in ((260, fill), (175, "white")):
                ImageDraw.Draw(image).circle((700, 700), radius, colour, "black", 5)
        write_around(image, text, font, size, 218, ink, below=False)
        if chance.random() < 0.7:
            lower = coin(words, chance).upper()
            write_around(image, lower, font, size, 218, ink, below=True)
            text += f" {lower}"
        place(icon, 0, 0)
    elif layout == "figure":
        place(icon, 0, 0)
        text = ""
    elif layout == "beside":
        place(icon.resize((130, 130)), -name.width / 2 - 10, 0)
        place(name, 70, 0)
    else:
        if layout == "plate":
            width = name.width / 2 + 40
            ImageDraw.Draw(image).rounded_rectangle((700 - width, 610, 700 + width, 790), 50, ink)
            name = Image.merge(
                "RGBA", (*Image.new("RGB", name.size, "white").split(), name.split()[3])
            )
        place(name, 0, 0)
        if layout == "above":
            place(icon, 0, -name.height / 2 - 135)
        if layout == "tagline":
            tagline = " ".join(chance.sample(words[:2000], 3))
            place(write(tagline, font, chance.randint(22, 40), ink), 0, name.height / 2 + 30)
            text += f" {tagline}"
    image = image.crop(image.getbbox())
    sheet = Image.new("RGB", (image.width + 20, image.height + 20), "white")
    sheet.paste(image, (10, 10), image)
    sheet.thumbnail((chance.choice([128, 200, 320, 800]),) * 2)
    return sheet, text


def main(package: Path, fonts: Path, folder: Path) -> None:
    chance, words = random.Random(0), [word for word in english_words()[:20_000] if len(word) > 3]
    faces = sorted(fonts.rglob("*.[ot]tf"))
    sets = ("game-icons", "material-symbols", "twemoji", "pinhead")
    icons = [
        [one for one in read_set(package, name) if not UNWANTED.search(one.name)] for name in sets
    ]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "truth.csv").open("w", newline="") as file:
        truth = csv.writer(file)
        truth.writerow(["query", "text"])
        for layout in LAYOUTS:
            for number in range(EACH * (4 if layout == "figure" else 1)):
                icon = Image.open(io.BytesIO(chance.choice(chance.choice(icons)).render(230)))
                image, text = draw(
                    layout, icon.convert("RGBA"), chance.choice(faces), words, chance
                )
                image.save(folder / f"{layout}-{number}.jpg", quality=85)
                truth.writerow([f"{layout}-{number}.jpg", text])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
