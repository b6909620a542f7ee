import json
import tomllib

import yaml
from hypothesis import given
from hypothesis import strategies as st

from cronledger.adoption import render
from cronledger.adoption.draft import Draft
from cronledger.adoption.sources import read_declared
from cronledger.config import Config
from cronledger.errors import UsageError

from support.fuzzing import altered, examples, json_values, mutated, odd_text

UUID = "31365bce-8da9-4729-8ff3-aaa71d56b712"
CRONTAB = f"""CRON_TZ=Europe/Berlin
*/5 * * * * root cd /app && flock -w 1 /tmp/l python3 -m app.sync # why
0 2 * * * cronledger run index --tenant acme --retries=2 -- sh -c 'index "$1"'
0 3 * * 1 cronledger run index --tenant globex -- index
@reboot nice -n 5 php artisan warm && curl https://hc-ping.com/{UUID}
"""
POD = {"containers": [{"command": ["sh", "-c"], "args": ["cronledger run index --retries 1 -- index"]}]}
CRONJOB = {
    "apiVersion": "batch/v1",
    "kind": "CronJob",
    "metadata": {"name": "index", "namespace": "prod"},
    "spec": {
        "schedule": "TZ=UTC 0 2 */2 * 1",
        "startingDeadlineSeconds": 900,
        "jobTemplate": {"spec": {"backoffLimit": 2, "activeDeadlineSeconds": 60, "template": {"spec": POD}}},
    },
}
CHECKS = {
    "checks": [
        {"name": "Index", "timeout": 86400, "grace": 600, "uuid": UUID},
        {"slug": "sync", "schedule": "Mon 08:30\nTue 08:30", "tz": "Europe/Riga", "ping_url": f"/{{{UUID}}}"},
    ]
}
values = json_values(odd_text | st.sampled_from([UUID, "@every 1h", "paused", "\ud800", "9999999999"]))
sources = st.one_of(
    mutated(CRONTAB, words=("--tenant ", "cronledger ", "sh -c ", "%", "(", "~", "''", "@daily ")),
    mutated(
        yaml.dump(CRONJOB),
        words=("&a ", "*a", "<<: ", "? ", "- ", "---\n", '"\\ud800"', '"\\UFFFFFFFF"', "!x "),
    ),
    mutated(json.dumps(CHECKS), json.dumps(CRONJOB)),
    altered(CRONJOB, values).map(yaml.dump),
    (altered(CRONJOB, values) | altered(CHECKS, values)).map(json.dumps),
    st.sampled_from([CRONTAB, json.dumps(CHECKS), json.dumps(CHECKS).replace("Index", "Other")]),
)


@examples(120)
@given(st.lists(sources, min_size=1, max_size=2))
def test_any_sources_give_a_config_that_loads_or_are_refused_by_name(shell, texts):
    draft = Draft()
    try:
        for text in texts:
            draft.take_in(read_declared(shell.write("source", text), "the source", "UTC") or Draft())
    except UsageError as error:
        refusal = str(error)
        assert refusal.startswith("the source")
    if draft.jobs:
        config = Config(tomllib.loads(render(draft).encode().decode()))
        config.check()
        assert list(config.jobs) == list(draft.jobs)
