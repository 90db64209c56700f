import numpy as np
import pytest

from counterform.errors import CounterformError
from counterform.evaluation import count_false_matches, evaluate, metrics, scoring
from tests.index import logos


def test_ties_count_against_us():
    scores = np.array([0.9, 0.9, 0.9, 0.5, 0.7], np.float32)
    assert metrics.ranks_of([0], scores).tolist() == [3]
    assert metrics.ranks_of([3, 0, 1], scores).tolist() == [2, 3, 5]


def test_measures_of_a_known_list():
    ranks = np.array([1, 3, 8])
    assert metrics.normalised_recall(ranks) == 4 / 2
    assert metrics.average_precision(ranks) == pytest.approx((1 + 2 / 3 + 3 / 8) / 3)
    assert metrics.bulls_eye(ranks) == 2 / 3
    assert metrics.share_at_the_top(np.array([2, 3, 4, 5])) == 3 / 4


@pytest.mark.parametrize(
    ("read", "is_right"),
    [("SHOCKCOAT!", True), ("shock coa7", True), ("5hock coa7", False), ("", False)],
)
def test_a_reading_may_have_one_wrong_letter_in_five(read, is_right):
    assert metrics.is_read("Shock Coat", read) == is_right
    assert metrics.is_read("hawks", "hawk5")


@pytest.fixture
def run(tmp_path):
    """The gallery holds logos 0 to 5, and a twin of logo 0."""
    for folder in ("gallery", "queries"):
        (tmp_path / folder).mkdir()
        for seed in range(6):
            (tmp_path / folder / f"{seed}.png").write_bytes(logos.png(seed))
        (tmp_path / folder / "broken.png").write_bytes(b"no image")
    (tmp_path / "gallery" / "twin.png").write_bytes(logos.png(0))

    def run(text, **options):
        (tmp_path / "answers.csv").write_bytes(text.encode())
        return evaluate(tmp_path / "gallery", tmp_path / "answers.csv", **options)

    return run


def test_recall_by_track(run):
    steps = []
    report = run(
        "query,track,expected\n"
        "queries/1.png,easy,1.png\nqueries/2.png,easy,2.png\n"
        "queries/0.png,tied,0.png\nqueries/broken.png,lost,3.png\n",
        progress=lambda *step: steps.append(step),
    )
    figures = {name: (row.recall_at_1, row.recall_at_10) for name, row in report.tracks.items()}
    assert figures == {"easy": (1, 1), "tied": (0, 1), "lost": (0, 0)}
    assert (report.logos, report.overall.recall_at_1, len(report.unreadable)) == (7, 0.5, 2)
    assert report.table().splitlines()[6].split() == ["all", "4", "50.0%", "75.0%"]
    assert steps[-1] == (12, 12)


def test_either_of_two_right_answers_will_do(run):
    report = run("query,expected\nqueries/0.png,0.png\nqueries/0.png,twin.png\n")
    assert (report.overall.queries, report.overall.recall_at_1) == (1, 1)


def test_classes_are_judged_among_the_listed_logos(run):
    report = run("id,class\n0.png,pair\ntwin.png,pair\n1.png,\n2.png,\n", method="border-all")
    assert report.logos == 4
    assert report.classes["pair"].model_dump() == {
        "queries": 2,
        "normalised_recall": 1,
        "mean_average_precision": 1,
        "bulls_eye": 1,
        "mean_average_precision_of_others": 1,
        "by_subject": None,
    }


def test_a_query_is_no_help_to_itself_in_the_precision_of_others(run):
    report = run("id,class\n0.png,odd\n1.png,odd\ntwin.png,alone\n")
    odd = report.classes["odd"]
    # For 0.png its twin comes before 1.png, and for 1.png the two tie.
    assert odd.mean_average_precision_of_others == 1 / 2 < odd.mean_average_precision
    assert report.classes["alone"].mean_average_precision_of_others is None
    assert report.mean_over_logos.mean_average_precision_of_others == 1 / 2


def test_false_matches_are_counted_over_ordered_pairs(run, tmp_path):
    report = count_false_matches(tmp_path / "gallery")
    assert (report.logos, report.pairs, len(report.unreadable)) == (7, 42, 1)
    same = report.thresholds[0]
    assert (same.min_score, same.pairs, same.per_million) == (0.8, 2, pytest.approx(2e6 / 42))
    assert {pair.query for pair in report.closest[:2]} == {"0.png", "twin.png"}
    assert all(pair.query != pair.logo for pair in report.closest)


def test_several_processes_give_the_same_report(run, monkeypatch):
    truth = "query,expected\nqueries/1.png,1.png\nqueries/0.png,0.png\nqueries/broken.png,2.png\n"
    alone = run(truth)
    monkeypatch.setattr(scoring, "_MARKS_FOR_A_PROCESS", 1)
    monkeypatch.setattr("counterform.artwork.read_picture", None)  # only workers can decode now
    assert run(truth, processes=2) == alone


def test_a_class_is_one_however_it_is_typed(run):
    report = run("id,class\n0.png,Pair\ntwin.png,pair.\n1.png,\uff50air\n", method="border-all")
    assert {name: row.queries for name, row in report.classes.items()} == {"Pair": 3}


def test_a_spreadsheets_file_reads_like_a_clean_one(run):
    clean = run("query,track,expected\nqueries/1.png,easy,1.png\nqueries/2.png,easy,2.png\n")
    assert clean == run(
        "\ufeffOur test\r\n\r\nExpected;Query;Track\r\n"
        "1.PNG;queries\\1.png;easy\r\n;;\r\n2; queries/2.png ;Easy\r\n"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "query and expected"),
        ("query,expected\n", "no queries"),
        ("query,expected\nqueries/1.png,\n", "Line 2 .* nothing under expected"),
        ("query,expected\nqueries/1.png,9.png\n", "Line 2 .* not in the gallery"),
        ("query,expected\nqueries/9.png,1.png\n", "Line 2 .* not a file"),
        ("id,class\n1.png,a\n1.png,b\n", "Line 3 .* second class"),
        ("id,class\n1.png,a\nbroken.png,a\n", "'broken.png' cannot be read"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(run, text, cause):
    with pytest.raises(CounterformError, match=cause):
        run(text)
