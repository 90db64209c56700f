import subprocess
import sys

BROKEN_SERVICE = """
from counterform_services.runtime.pool import run_pool
from counterform_services.runtime.startup import run_service

run_service("extractor", lambda settings: run_pool(settings, [lambda name: __import__("absent")]))
"""


def test_a_service_whose_workers_cannot_start_ends_with_the_cause(stack):
    command = [sys.executable, "-c", BROKEN_SERVICE]
    done = subprocess.run(command, env=stack.environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "No module named 'absent'" in done.stderr
    assert "The extractor cannot start. Its worker processes keep failing" in done.stderr
