"""Normalises file paths, and derives a logo's default id from its path or its words.

A file gets the same id whether it comes from a folder or from an archive made on any system.
"""

import re
import unicodedata

# Named one by one: a leading dot alone does not make clutter, as ".NET.png" is a logo.
_CLUTTER = re.compile(
    r"""(?:^|/)(?:
        __MACOSX | \._[^/]* | \.DS_Store | \.AppleDouble | \.Spotlight-V100 | \.fseventsd
      | \.TemporaryItems | \.localized | Icon\r | \.Trashes | \.Trash(?:-\d+)? | \.directory
      | (?:eh)?Thumbs\.db | desktop\.ini | \$RECYCLE\.BIN | System\ Volume\ Information
      | [^/]*:Zone\.Identifier | ~\$[^/]* | \.~lock\.[^/]* | @eaDir | \.thumbnails | \.picasa\.ini
      | \.git(?:ignore|attributes|keep|modules)? | \.hg | \.svn | \.ipynb_checkpoints
    )(?:/|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # how Python holds a byte that is not UTF-8


def clean_path(name: str) -> str:
    r"""Normalise a path: `.\eu\a.png` becomes `eu/a.png`.

    Accents are composed (NFC), since macOS stores them apart from their letters. A byte that is
    not UTF-8 is spelt as `%E9`, so that the result can be shown in a message.
    """
    steps = name.replace("\\", "/").split("/")
    path = "/".join([step for step in steps if step not in ("", ".")])
    if path.isascii():
        return path
    path = _STRAY_BYTE.sub(lambda stray: f"%{ord(stray[0]) & 0xFF:02X}", path)
    return unicodedata.normalize("NFC", path)


def bytes_unless_utf8(name: str) -> bytes:
    """The bytes of a name that was decoded with `surrogateescape`, or b"" if they were UTF-8."""
    return name.encode(errors="surrogateescape") if _STRAY_BYTE.search(name) else b""


def default_id(path: str) -> str:
    """The id of the file at `path` below its folder or archive: `eu/a.png` is `eu:a.png`."""
    return clean_path(path).replace("/", ":")


def word_mark_id(text: str) -> str:
    """The id of a word mark that is given none: its words on one line, with `:` for `/`."""
    return unicodedata.normalize("NFC", " ".join(text.split())).replace("/", ":")


def is_clutter(path: str) -> bool:
    """Whether a system or a tool left `path`, or a folder on it, beside the user's files."""
    return _CLUTTER.search(path) is not None
