"""The manual's alert rules, run by Prometheus's own tool."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

RULES = Path(__file__).parents[3] / "docs" / "deploy" / "alerts.yml"
TROUBLES = {
    "GameodDown": ("up", "1+0x10", "1 0+0x9"),
    "GameodUnhealthy": ("gameod_healthy", "1+0x10", "1 0+0x9"),
    "GameodCannotWrite": ("gameod_write_failing", "0+0x10", "0 1+0x9"),
    "GameodLogLinesDropped": ("gameod_log_lines_dropped_total", "7+0x10", "0+5x10"),
    "GameodCertificateExpires": (
        "gameod_certificate_expiry_timestamp_seconds",
        f"{15 * 86400}+0x10",
        f"{13 * 86400}+0x10",
    ),
    "GameodMirrorMissing": ("gameod_mirrors", "1+0x10", "5 4+0x9"),
    "GameodSlowUpdates": ("gameod_sur", "30+0x10", "5+0x10"),
    "GameodBusy": ("process_cpu_seconds_total", "0+10x10", "0+29x10"),
    "GameodRoomFault": ("gameod_room_faults_total", "0+0x10", "0 1+0x9"),
    "GameodEtcdLost": ("gameod_etcd_up", "1+0x10", "1 0+0x9"),
}
"""For each alert a metric, and its samples while all is well and while it is not."""


def scenario(firing):
    series = [
        {"series": metric + '{job="gameod"}', "values": bad if alert == firing else good}
        for alert, (metric, good, bad) in TROUBLES.items()
    ]
    expected = [{"labels": f'{{alertname="{firing}"}}', "value": 1}] if firing else []
    check = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "5m",
        "exp_samples": expected,
    }
    return {"interval": "30s", "input_series": series, "promql_expr_test": [check]}


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, of Debian's prometheus")
def test_each_trouble_fires_its_alert_and_no_other(tmp_path):
    assert set(re.findall(r"alert: (\w+)", RULES.read_text())) == set(TROUBLES)
    tests = {
        "rule_files": [str(RULES)],
        "evaluation_interval": "30s",
        "tests": [scenario(firing) for firing in (None, *TROUBLES)],
    }
    (tmp_path / "tests.yml").write_text(json.dumps(tests))
    command = ["promtool", "test", "rules", tmp_path / "tests.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
