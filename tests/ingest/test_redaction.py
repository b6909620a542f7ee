import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cronledger.config.ingest import Ingest
from cronledger.ingest import load
from cronledger.redaction import CLUES, RULES, redact, redact_part

TEXTS = [
    "password=hunter2",
    "DB_PASSWORD = hunter2",
    'password="hunter2 hunter2" user=a',
    "password='hunter2 hunter2'",
    "{'api_key': 'hunter2'}",
    "{ token: 'hunter2' }",
    "passwd: hunter2",
    "passwordConfirmation: hunter2",
    "db-pass: hunter2",
    "Server=db;Pwd=hunter2;User=a",
    "GET /x?access_token=hunter2&page=2",
    "Authorization: Basic hunter2",
    "authorization: Digest user=a, response=hunter2",
    "Cookie: a=hunter2; b=hunter2",
    "sent bearer hunter2.hunter2",
    "X-Api-Key: hunter2",
    "AWS_SECRET_ACCESS_KEY=hunter2/hunter2",
    "mysql --password hunter2",
    "postgres://app:hunter2@db/app",
    "redis://:hunter2@cache",
    "amqp://app:hunter2/hunter2@mq",
    "amqp://app:hunter2@hunter2@mq",
    "https://hunter2@git.example.com/a.git",
    'body was {"password": "hunter2", "user": "a"}',
    'body was {"password": "a\\"hunter2"}',
    'body was {"cookies": {"a": "hunter2"}}',
    "{User:app Password:hunter2}",
    'main.Config{Password:"hunter2"}',
    "map[Authorization:[Basic hunter2]]",
    "app:hunter2@tcp(db:3306)/app",
    "Command '['mysql', '--password', 'hunter2']' returned non-zero exit status 1",
    "[('Authorization', 'Basic hunter2')]",
    "{b'authorization': b'Basic hunter2'}",
    "{'cookies': {'sid': 'hunter2'}}",
    "env['PASSWORD'] = 'hunter2'",
    '{"password"=>"hunter2"}',
    "user[password]=hunter2",
    "<password>hunter2</password>",
    "--db_password hunter2",
    "Bearer 12|hunter2",
    "postgres://app:1hunter2/x@db/app",
    "https://files.example.com/a?se=1&sig=hunter2",
    "https://files.example.com/a?X-Amz-Signature=hunter2",
    "+ curl -fsS http://ledger:8787/ping/hunter2a-d4c7-4bf5-bcc8-b8d8a82ea278/start",
    "curl https://hc-ping.com/hunter2_OOd6-F4MMNuCEg/backup",
    "AccountName=a;AccountKey=hunter2",
    "-----BEGIN RSA PRIVATE KEY-----\nhunter2\nhunter2\n-----END RSA PRIVATE KEY-----",
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB\n\nhunter2",
    "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nhunter2\n-----END PGP PRIVATE KEY BLOCK-----",
    "+ /usr/bin/mysql -h db -P3306 -u root -phunter2 app",
    "mysqldump app --single-transaction -p'a hunter2'",
    "mariadb-dump -e 'select 1; -- a' -phunter2",
    'mysql -uroot -p"a hunter2"',
    "Command '['mysql', '-u', 'root', '-phunter2']' returned non-zero exit status 1",
    'curl -sS -H "Accept: text/plain" -u app:hunter2 https://example.com',
    'curl -u "app:hunter2"',
    "curl https://example.com --user=app:hunter2",
    "curl -fsSu hunter2:",
    "sshpass -p hunter2 ssh -p 22 db",
    "redis-cli -h cache -a hunter2 ping",
    "docker login -u app -p hunter2",
    "mongodump -u app -p hunter2",
    "tool --pass hunter2",
    "tool -password hunter2",
    "auth=app:hunter2",
    "jwt=hunter2hunter2",
    "get(url, auth=('app', 'hunter2'))",
    "refused eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.hunter2_a-b",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.hunter2",
    "cloning as ghp_" + "hunter2" * 5,
    "POST https://hooks.slack.com/services/T0000/B0000/hunter2hunter2",
    "ALTER ROLE app PASSWORD 'hunter2'",
    "CREATE USER app IDENTIFIED BY 'hunter2'",
]
ESCAPED = [
    r"{\u0022password\u0022:\u0022hunter2\u0022}",
    r"password\u003dhunter2",
    r"password=\u0027a hunter2\u0027",
    r"Bearer a\u002Bhunter2",
    r"http:\/\/ledger\/ping\/hunter2a-d4c7-4bf5-bcc8-b8d8a82ea278",
]
OBJECTS = [
    {"password": "hunter2"},
    {"accessToken": 'a"hunter2\\'},
    {"Set-Cookie": ["a=hunter2", "b=hunter2"]},
    {"secrets": {"a": {"b": ["}", "hunter2"]}}},
    {"req": {"headers": {"Authorization": "hunter2", "x-api-key": "hunter2"}}},
    {"env": [{"name": "DB_PASSWORD", "value": "hunter2"}]},
    {"body": json.dumps({"body": json.dumps({"token": "hunter2"})})},
    {"auth": {"user": "a", "pass": "hunter2"}, "dbPass": "hunter2", "API_TOKEN_PROD": "hunter2"},
    {"spawnargs": ["--password", "hunter2"], "headers": [["Cookie", "a=hunter2"]]},
    {"auth": "app:hunter2", "X-Auth": "Basic hunter2", "basicAuth": "hunter2hunter2", "jwt": "hunter2="},
    {"argv": ["curl", "-H", "Accept: */*", "-u", "app:hunter2"], "args": ["mysql", "-phunter2"]},
    *({"msg": text} for text in TEXTS),
]
HARMLESS = [
    '{"job": "rotate-secrets", "run_id": "auth:token:refresh", "stage": "password", "token_count": 5}',
    '{"msg": "password=", "next": "kept", "token": null, "bypass": "x"}',
    '{"url": "https://example.com:8443/users/a@b.c?to=d@e.f", "msg": "wrong password for a@b.c"}',
    '{"error": "NoCredentialsError: Unable to locate", "msg": "token-refresh: ok"}',
    '{"msg": "GET /ping/database", "path": "/shipping/5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278"}',
    '{"flag": "--password", "next": "kept", "msg": "no cookie today"}',
    '{"tenant": "Torchbearer Inc", "run_id": "reset-password:17", "secrets_rotated": 4, "total_tokens": 55}',
    '{"msg": "mkdir -p out; ssh -p2222 db; docker run -u 1000:1000 -p8080:80 app; ffmpeg -pass 1"}',
    '{"msg": "mysql -P3306 -p app < a.sql && find . -print | curl --user-agent a:b -o u:v --url http://a"}',
    '{"db": "mysql", "msg": "cp -pr a b", "note": "mysql is slow, so find -print; sshpass -e ssh -p 22"}',
    '{"auth": "oauth2_client_credentials", "jwt": "expired", "oauth": "a:b", "author": "a:b"}',
    '{"auth": {"tenant": "acme"}, "x_auth": "https://login.example.com/a", "msg": "auth=mTLS auth: failed"}',
    '{"command": "mongosh -u app -p", "run_id": "r1"}',
    '{"cmd": "curl -u", "log.level": "info", "args": "mongodump -p", "job/name": "j"}',
    '{"cursor": "eyJpZCI6MTIzfQ", "job": "ghp_sync", "msg": "monkeyJump.eyJ"}',
]


@pytest.mark.parametrize("text", TEXTS)
def test_secrets_in_plain_text_are_masked(text):
    assert "hunter2" not in redact(text)


@pytest.mark.parametrize("secret", OBJECTS, ids=json.dumps)
def test_secrets_in_a_json_line_are_masked_and_the_rest_stays(secret):
    redacted = redact(json.dumps({**secret, "job": "nightly"}))
    assert "hunter2" not in redacted
    assert json.loads(redacted)["job"] == "nightly"
    assert redact(redacted) == redacted


@pytest.mark.parametrize("text", ESCAPED)
def test_signs_that_are_escaped_by_number_hide_no_secret(text):
    assert "hunter2" not in json.loads(redact(f'{{"msg": "{text}"}}'))["msg"]


def test_a_number_or_a_value_that_is_cut_off_is_masked():
    assert redact('{"password": 1234, "token": "hunt') == '{"password": "[redacted]", "token": "[redacted]"'


@pytest.mark.parametrize("text", HARMLESS)
def test_what_only_resembles_a_secret_stays(text):
    assert redact(text) == text


PIECES = [
    *("password", "token", "cookie", "Bearer ", ": ", "://", "--", "value", "@tcp(", "=>", "auth", "auth=("),
    *(
        "mysql",
        "curl",
        "sshpass",
        " -p",
        "-p",
        " -u ",
        "-u",
        "eyJa.eyJa",
        "identified by ",
        "ghp_" + "a" * 20,
    ),
    *"=:\"'\\\n @a1{[],é/-",
]
fragments = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
values = st.recursive(
    fragments | st.integers() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(fragments, inner, max_size=3) | inner.map(json.dumps)
    ),
    max_leaves=6,
)


@given(st.dictionaries(fragments, values, max_size=4))
def test_a_json_line_stays_valid(fields):
    assert json.loads(redact(json.dumps({**fields, "job": "nightly"})))["job"] == "nightly"


@given(st.dictionaries(fragments, values, max_size=4).map(json.dumps) | fragments)
def test_the_clues_miss_nothing_that_the_rules_would_mask(text):
    masked = text
    for pattern, replacement in RULES:
        masked = re.sub(pattern, replacement, masked)
    assert redact(text) == masked
    assert masked == text or any(re.search(clue, text) for clue in CLUES)


@given(st.sampled_from(TEXTS), st.text("ab ,.é", max_size=8), st.integers(0, 2), st.booleans())
def test_a_secret_is_masked_wherever_it_stands(text, prose, depth, only_ascii):
    text = f"{prose} {text} {prose}" if "://" not in text else text
    for _ in range(depth):
        text = json.dumps({"before": prose, "msg": text}, ensure_ascii=only_ascii)
    assert "hunter2" not in redact(text)


@pytest.mark.parametrize("secret", [{"pass": "hunter2"}, {"dbPass": "hunter2"}], ids=json.dumps)
def test_a_secret_that_is_alone_in_an_envelope_is_neither_sent_nor_stored(store, secret):
    line = json.dumps({"log": json.dumps({**secret, "job": "nightly", "time": 1786500060})})
    assert "hunter2" not in redact(line)
    load(store, Ingest(), line.encode(), "container.log")
    assert "hunter2" not in store.value("SELECT line FROM events")


def test_an_envelope_hides_no_clue():
    lines = (json.dumps({"log": json.dumps({key: value})}) for item in OBJECTS for key, value in item.items())
    assert [line for line in lines if not any(re.search(clue, line) for clue in CLUES)] == []


def test_a_url_that_is_cut_off_in_its_password_is_masked():
    assert redact_part('{"dsn": "postgres://app:hunt') == '{"dsn": "postgres://[redacted]'
    assert redact_part('{"dsn": "postgres://db:5432/ap') == '{"dsn": "postgres://db:5432/ap'


def test_the_engine_redacts_exactly_as_python_does(store):
    chance = random.Random(1)
    noise = [
        {"a": "".join(chance.choices(PIECES, k=8)), "b": chance.choices(PIECES, k=3)} for _ in range(2000)
    ]
    lines = [
        json.dumps({**fields, "job": "nightly", "time": 1786500060})
        for fields in [*OBJECTS, *map(json.loads, HARMLESS), *noise]
    ]
    load(store, Ingest(), "\n".join(lines).encode(), "app.log")
    assert sorted(store.column("SELECT line FROM events")) == sorted(map(redact, lines))
