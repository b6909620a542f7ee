import pytest
from click.testing import CliRunner

from cronledger.cli import main

LATIN = "caf\udce9"


@pytest.mark.parametrize(
    "words",
    [
        ["ack", LATIN],
        ["ack", "job", "--by", LATIN],
        ["resolve", "job", "--tenant", LATIN],
        ["pause", "job", "--for", "1h", "--reason", LATIN],
        ["pause", "--list", LATIN],
        ["incidents", "--job", LATIN],
        ["ship", "--follow", "app.log", "--name", LATIN],
        ["resume", LATIN],
        ["retire", LATIN],
        ["purge", "--yes", "--tenant", LATIN],
        ["channels", "drop", LATIN],
    ],
    ids=ascii,
)
def test_text_that_is_not_utf8_is_refused_as_bad_usage(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, words)
    assert (result.exit_code, "is not valid UTF-8" in result.stderr) == (2, True)
