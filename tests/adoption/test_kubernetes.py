import json
from datetime import timedelta

import pytest
import yaml

from cronledger.errors import UsageError

MANIFESTS = """
apiVersion: v1
kind: Secret
stringData: {password: hunter2}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: eu}
spec:
  schedule: "0 2 */2 * 1"
  timeZone: Europe/Berlin
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 5400
      backoffLimit: 1
      template:
        spec:
          containers:
            - command: [sh, -c, "cronledger run reports --retries 2 -- report hunter2"]
---
---
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: "007"}
spec: {schedule: "CRON_TZ=Asia/Tokyo @daily"}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: idle}
spec: {schedule: "@hourly", suspend: true, jobTemplate: {spec: {backoffLimit: 0}}}
"""


def test_cronjobs_give_their_schedule_zone_and_limits(adopt):
    jobs, text = adopt(MANIFESTS)
    assert {name: (job.schedule, job.timezone, job.max_attempts) for name, job in jobs.items()} == {
        "reports": ("0 2 1-31/2 * 1", "Europe/Berlin", 6),
        "007": ("@daily", "Asia/Tokyo", 7),
        "idle": (None, "UTC", 1),
    }
    assert (jobs["reports"].grace, jobs["reports"].timeout) == (timedelta(minutes=11), timedelta(minutes=90))
    assert "hunter2" not in text


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_a_list_gives_the_same_as_documents(adopt, dump):
    items = list(filter(None, yaml.safe_load_all(MANIFESTS)))
    assert adopt(dump({"apiVersion": "v1", "kind": "List", "items": items}))[0] == adopt(MANIFESTS)[0]


def test_namesakes_are_told_apart_by_namespace(adopt):
    manifest = "kind: CronJob\nmetadata: {{name: a, namespace: {}}}\nspec: {{schedule: '@every 90m'}}\n"
    jobs, _ = adopt("---\n".join(map(manifest.format, ["eu", "us"])))
    assert {name: job.every for name, job in jobs.items()} == dict.fromkeys(
        ["eu-a", "us-a"], timedelta(minutes=90)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kind: CronJob\nspec: hunter2: x", r"line 2: not valid YAML\.$"),
        ('kind: CronJob\nmetadata: {name: "\\UFFFFFFFF"}', "line 2: not valid YAML"),
        ('kind: CronJob\nmetadata: {name: "\\ud800"}', "line 2: not valid YAML"),
        ("kind: CronJob\n# \x1b[0m", "has a control character"),
        ("apiVersion: " + "[" * 5000, "nested too deeply"),
    ],
)
def test_broken_yaml_is_refused_without_quoting_it(adopt, text, cause):
    with pytest.raises(UsageError, match=cause):
        adopt(text)
