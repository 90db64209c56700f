"""The deployment's files agree with each other and with the code."""

import re
import subprocess
import sys
from importlib.metadata import version

import pytest
import yaml

from counterform.settings import PREFIX, ClientSettings, Settings
from counterform.store.jobs.types import QUEUES
from tests.deploy.compose import ROOT, compose_file
from tests.marks import mark

MANIFESTS = "\n".join(file.read_text() for file in ROOT.glob("deploy/kubernetes/**/*.yaml"))
SERVICES = compose_file()["services"]


def run(*command, **options):
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def test_only_the_gateway_is_published_and_only_on_loopback():
    ports = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert ports == {"gateway": ["127.0.0.1:8000:8000"]}


def test_compose_and_kubernetes_pin_the_same_images():
    images = {service["image"] for service in SERVICES.values()}
    assert images == set(re.findall(r"image: (\S+)", MANIFESTS))
    assert f"counterform:{version('counterform')}" in images
    assert all(re.search(r":\D*\d+[.-]\d+[.-]\d+", image) for image in images)


def test_every_variable_that_is_named_is_a_setting():
    files = ["docker-compose.yml", "deploy/Dockerfile", "deploy/nginx.conf", "docs/deploy.md"]
    text = MANIFESTS + "".join((ROOT / file).read_text() for file in files)
    named = {name.lower() for name in re.findall(rf"{PREFIX}(\w+)", text)}
    assert named <= {*Settings.model_fields, *ClientSettings.model_fields}


def test_every_queue_scales_its_workers_by_a_series_that_exists(api):
    scraped = api.request("GET", "/metrics").data.decode()
    documents = yaml.safe_load_all((ROOT / "deploy/kubernetes/services/scaling.yaml").read_text())
    triggers = {
        trigger["metadata"]["valueLocation"]: document["spec"]["scaleTargetRef"]["name"]
        for document in documents
        for trigger in document["spec"].get("triggers", [])
    }
    assert triggers == {
        f'counterform_queue_depth{{queue="{queue}"}}': (
            "matcher" if queue.startswith("match") else "extractor"
        )
        for queue in QUEUES
    }
    assert all(f"\n{series} " in scraped for series in triggers)


def test_the_manual_lists_every_metric_and_the_rules_use_no_other(api):
    scraped = set(re.findall(r"# TYPE (\w+)", api.request("GET", "/metrics").data.decode()))
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"^\| `(counterform_\w+)`", manual, re.MULTILINE)) == scraped
    rules = (ROOT / "deploy/alerts.yml").read_text()
    assert set(re.findall(r"counterform_\w+", rules)) <= scraped


def test_secrets_are_random_private_and_kept(tmp_path):
    def generate(folder):
        run(sys.executable, "-I", "-S", "deploy/generate_secrets.py", folder)
        return {file.name: file.read_text() for file in folder.iterdir()}

    first, other = generate(tmp_path / "first"), generate(tmp_path / "other")
    assert len({*first.values(), *other.values()}) == 10
    assert generate(tmp_path / "first") == first
    assert (tmp_path / "first").stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_compose_reads_its_file_as_the_tests_do(tool):
    config = run(tool("docker-compose"), "--env-file", "/dev/null", "config", env={})
    for name, service in yaml.safe_load(config)["services"].items():
        assert service["command"] == SERVICES[name]["command"]
        assert (
            service.get("environment", {}).items() >= SERVICES[name].get("environment", {}).items()
        )


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["deploy/kubernetes", "deploy/kubernetes/services"])
def test_every_pod_has_probes_requests_and_no_root(tool, folder):
    documents = yaml.safe_load_all(run(tool("kubectl"), "kustomize", folder))
    pods = [d["spec"]["template"]["spec"] for d in documents if "template" in d.get("spec", {})]
    assert len(pods) >= 4
    for pod in pods:
        [container] = pod["containers"]
        assert {"image", "readinessProbe", "livenessProbe"} <= container.keys()
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert pod["securityContext"]["runAsNonRoot"]


@pytest.mark.slow
def test_prometheus_accepts_the_metrics_and_fires_the_right_alerts(tool, api):
    api.run("POST", "/v1/segmentations", mark(1))
    run(tool("promtool"), "check", "metrics", input=api.request("GET", "/metrics").data.decode())
    run(tool("promtool"), "test", "rules", "tests/deploy/alert_cases.yml")
