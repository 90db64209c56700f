from PIL import Image

from counterform.index import Index
from counterform.query import compare
from counterform.signals.shape import duplicates
from tests.index import logos


def with_copies(count, copied):
    index = Index()
    for seed in range(count):
        index.add(f"{seed}", logos.description(seed), {"kind": "original"})
    for seed in copied:
        drawing = logos.drawing(seed)
        index.add(f"{seed} jpeg", logos.encode(drawing, "JPEG", quality=70), {"kind": "copy"})
        index.add(f"{seed} large", logos.encode(drawing.resize((400, 400))), {"kind": "copy"})
    return index


def test_resaved_copies_are_grouped_and_nothing_else(monkeypatch):
    monkeypatch.setattr(duplicates, "_LARGEST_CELL", 64)  # so that there are several cells
    steps = []
    groups = with_copies(150, range(12)).duplicates(progress=lambda *step: steps.append(step))
    assert sorted(map(sorted, groups)) == sorted(
        [f"{seed}", f"{seed} jpeg", f"{seed} large"] for seed in range(12)
    )
    assert steps == sorted(steps)
    assert (steps[0], steps[-1]) == ((0, 174), (174, 174))


def test_a_shared_part_is_no_copy_but_reaches_a_lower_score():
    wider = Image.new("L", (330, 200), 255)
    wider.paste(logos.drawing(0))
    wider.paste(logos.drawing(1).resize((130, 130)), (200, 35))
    index = with_copies(1, [])
    index.add("wider", logos.encode(wider))
    assert index.duplicates() == []
    assert index.duplicates(min_score=0.05) == [["0", "wider"]]


def test_filtered_and_removed_logos_take_no_part():
    index = with_copies(5, [1, 2])
    index.remove("2 jpeg")
    assert list(map(sorted, index.duplicates(filter={"kind": "copy"}))) == [["1 jpeg", "1 large"]]


def test_a_crowd_of_copies_is_one_group(monkeypatch):
    monkeypatch.setattr(duplicates, "_LARGEST_CELL", 32)
    index = Index()
    for number in range(500):
        index.add(f"{number}", logos.description(0 if number < 400 else 1))
    assert [len(group) for group in index.duplicates()] == [400, 100]


def test_resemblance_is_not_passed_along_a_chain():
    groups = with_copies(150, []).duplicates(min_score=0.3)
    assert max(map(len, groups)) > 2
    for leader, *rest in groups:
        query = logos.query(int(leader))
        assert all(compare(query, logos.description(int(id))).score >= 0.3 for id in rest)


def test_too_few_logos_have_no_duplicates():
    assert Index().duplicates() == with_copies(1, []).duplicates() == []
