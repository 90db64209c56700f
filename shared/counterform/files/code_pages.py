"""File names that an archive stores in some legacy code page, without saying which.

Windows writes a zip's names in the code page of the machine's language, and the same bytes are
good letters in several: 0x82 is an accented e in cp437 and a Cyrillic Ve in cp866. A wrong guess
would become a logo's id for good, so a name is decoded only if the import's CSV, which is UTF-8,
shows the code page by naming such a file.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from counterform.files.ids import clean_path
from counterform.files.members import Member
from counterform.files.sheets import MetadataSheet

UNKNOWN_ENCODING = (
    "The file's name is not stored as UTF-8, and its encoding is not recorded, so its id would be "
    "garbled. Unpack the archive where it was made and add the folder, or pack it again with "
    "UTF-8 names (in 7-Zip, with the parameter cu=on), or send a CSV that names the file."
)

_ENCODINGS = (
    "utf-8",  # some tools write it without setting the zip's flag
    *(f"cp{page}" for page in (437, 720, 737, 775, 850, 852, 855, 857, 862, 866)),  # DOS
    *(f"cp{page}" for page in (874, 932, 949, 950, *range(1250, 1259))),  # Windows
    *("gb18030", "euc_jp", "koi8_r", "iso8859_2"),  # gb18030 includes GBK
)


def decode_names(
    files: list[Member], sheets: Sequence[MetadataSheet], on_progress: Callable[[], None]
) -> None:
    """Give each of `files` its true name, in place, if the CSVs show its encoding.

    The encodings under which the CSVs name the most files or folders are taken to be the
    archive's. A name that they do not all read alike stays undecoded. The sheets that are packed
    in a folder with such a name have their own paths decoded too.
    """
    names = [file.undecoded_name for file in files if file.undecoded_name]
    if not names or not (encodings := _best_encodings(names, sheets, on_progress)):
        return
    files[:] = [_decoded(file, encodings) for file in files]
    for sheet in sheets:
        sheet.member = sheet.member and _decoded(sheet.member, encodings)


def _best_encodings(
    names: Sequence[bytes], sheets: Sequence[MetadataSheet], on_progress: Callable[[], None]
) -> list[str]:
    named_steps = {
        step
        for sheet in sheets
        for file in sheet.named_files(on_progress)
        for step in clean_path(file).casefold().split("/")
        if not step.isascii()
    }
    hits: Counter[str] = Counter()
    for count, name in enumerate(names if named_steps else ()):
        if count % 1000 == 0:
            on_progress()
        for encoding in _ENCODINGS:
            if path := _read_as(name, encoding):
                hits[encoding] += len(named_steps.intersection(path.casefold().split("/")))
    most = max(hits.values(), default=0)
    return [encoding for encoding, count in hits.items() if count == most > 0]


def _decoded(member: Member, encodings: Sequence[str]) -> Member:
    if not member.undecoded_name:
        return member
    path, *others = {_read_as(member.undecoded_name, encoding) for encoding in encodings}
    return member._replace(path=path, undecoded_name=b"") if path and not others else member


def _read_as(name: bytes, encoding: str) -> str | None:
    try:
        return clean_path(name.decode(encoding))
    except UnicodeDecodeError:
        return None
