"""How well a method ranks, on a gallery whose right answers are known.

Read `run.py` first: `evaluate` scores every query against every logo. `answers.py` reads the CSV
of right answers, `metrics.py` measures one ranked list, and `reports.py` holds the results.
"""

from counterform.evaluation.reports import ClassReport, RecallReport
from counterform.evaluation.run import evaluate

__all__ = ["ClassReport", "RecallReport", "evaluate"]
