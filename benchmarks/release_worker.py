"""One side of `benchmarks.release`, run as a script by the Python of either checkout.

It reads a line of JSON with a function's name and arguments, and answers with a line that holds
the CPU seconds and the result. It imports only the `counterform` that its Python has installed.
"""

import json
import sys
import time
from pathlib import Path

from counterform import Description, Index, describe

HAS_SIGNALS = hasattr(Index, "of_keys")  # release 0.1.0 has none
KEY = "shape.1"  # the version that both have
if HAS_SIGNALS:
    from counterform.artwork import Artwork
    from counterform.description import describe_artwork
NEWER_FIELDS = {"scores", "text", "has_image", "others"}  # of a match

indexes = {}
logos = []  # each an id, the bytes of `shape`, and metadata


def timed(run):
    before = time.process_time()
    result = run()
    return time.process_time() - before, result


def describe_files(paths):
    images = [Path(path).read_bytes() for path in paths]
    seconds, made = timed(lambda: [described(image) for image in images])
    return seconds, [data.hex() for data in made]


def described(image):
    if HAS_SIGNALS:
        return describe_artwork(Artwork(image), [KEY]).signals[KEY]
    return describe(image).to_bytes()


def receive(more):
    logos.extend((id, bytes.fromhex(data), metadata) for id, data, metadata in more)
    return 0, None


def apply(name, start, stop):
    index, changes = (
        indexes.setdefault(name, Index.of_keys([KEY]) if HAS_SIGNALS else Index()),
        logos[start:stop],
    )
    if HAS_SIGNALS:
        changes = ((id, Description({KEY: data}), fields) for id, data, fields in changes)
    return timed(lambda: index.apply(changes))


def save(name, folder):
    return timed(lambda: indexes[name].save(folder))


def open_saved(name, folder):
    seconds, indexes[name] = timed(lambda: Index.open(folder))
    return seconds, len(indexes[name])


def duplicates(name, min_score):
    return timed(lambda: indexes[name].duplicates(min_score=min_score))


def search(name, path, options):
    image = Path(path).read_bytes()
    seconds, matches = timed(lambda: indexes[name].search(image, **options))
    return seconds, [match.model_dump(mode="json", exclude=NEWER_FIELDS) for match in matches]


if __name__ == "__main__":
    for line in sys.stdin:
        function, *arguments = json.loads(line)
        print(json.dumps(globals()[function](*arguments)), flush=True)
