"""NOTICE is shipped, and names what it must."""

import re
import zipfile
from importlib import metadata
from pathlib import Path

from hatchling.build import build_wheel

from tools.fit_parts.artwork import FAMILIES

ROOT = Path(__file__).parents[1]


def words_of_notice():
    return set(re.findall(r"[\w-]+", (ROOT / "NOTICE").read_text(encoding="utf-8")))


def test_the_wheel_holds_the_notice_and_the_fonts_licence(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        (name,) = (name for name in wheel.namelist() if name.endswith("/licenses/NOTICE"))
        assert wheel.read(name) == (ROOT / "NOTICE").read_bytes()
        assert b"SIL OPEN FONT LICENSE" in wheel.read("counterform/imaging/fonts/LICENSE")


def test_the_image_is_given_the_notice():
    assert "!NOTICE" in (ROOT / ".dockerignore").read_text().split()
    *_, build, final = (ROOT / "deploy/Dockerfile").read_text().split("\nFROM ")
    for stage in (build, final):
        assert re.search(r"^COPY .*\bNOTICE\b", stage, re.MULTILINE)


def test_every_locked_package_with_compiled_code_is_credited():
    locked = re.findall(r"^([\w-]+)==", (ROOT / "requirements/runtime.txt").read_text(), re.M)
    compiled = {
        name
        for name in locked
        for package in metadata.distributions(name=name)
        if any(file.suffix in (".so", ".dylib") for file in package.files)
    }
    assert "pillow" in compiled
    assert compiled - words_of_notice() == set()


def test_every_icon_set_behind_the_fitted_file_is_credited():
    assert {prefix for family in FAMILIES for prefix in family} - words_of_notice() == set()
