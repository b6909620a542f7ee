"""What a job's command line says about it. Arguments may be secrets, so none is ever passed on."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

#: Linux passes no longer text to `sh -c`.
_LONGEST_COMMAND = 128 << 10
#: How far a program's own arguments are followed.
_MOST_ARGUMENTS = 200
_SHELLS = ("sh", "bash", "dash", "zsh")
_PRELUDES = {"cd", "test", "[", "[[", "source", ".", "export", "sleep", "command", "umask", "set", "if", "fi"}
#: Programs that run another, with their options that take a value and their number of own arguments.
_LAUNCHERS = {
    **dict.fromkeys(("chronic", "cronic", "exec", "nohup", "run-one", "then", "time", "npx"), ("", 0)),
    "env": ("-u -C", 0),
    "flock": ("-w -E --timeout --wait", 1),
    "ionice": ("-c -n", 0),
    "nice": ("-n", 0),
    "sudo": ("-u -g", 0),
    "timeout": ("-k -s", 1),
}
_INTERPRETER = re.compile(r"(?:(?:ba|da|z)?sh|python|php|perl|ruby|node|java|Rscript)[\d.]*")
_SCRIPT = re.compile(r"\.(?:sh|bash|py|php|pl|rb|[cm]?js|ts|jar|R)$")
#: Their first argument names the task.
_DISPATCHERS = ("manage.py", "artisan", "rake", "run-parts")
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PING = re.compile(
    rf"(?i)(?:hc-ping\.com|/ping)/(?:{_UUID}|[\w${{}}-]+/(?!start\b|fail\b|log\b)([a-z][a-z0-9_-]*))"
)
_VALUE_OPTIONS = (
    "-c",
    "--config",
    "--tenant",
    "--retries",
    "--retry-delay",
    "--for",
    "--heartbeat",
    "--to",
    "--wait",
)


@dataclass(frozen=True)
class Wrapping:
    """A `cronledger run`."""

    job: str
    tenant: str
    retries: int


def words_of(command: str) -> list[str]:
    """With the text of any `sh -c` split too."""
    lexer = shlex.shlex(command[:_LONGEST_COMMAND], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return spread(list(lexer))
    except ValueError:
        return command.split()[:1]


def spread(words: list[str]) -> list[str]:
    for place, (program, option, text) in enumerate(zip(words, words[1:], words[2:], strict=False)):
        if _base(program) in _SHELLS and re.fullmatch(r"-[a-z]*c", option):
            return [*words[:place], *words_of(text)]
    return words


def wrapping(words: list[str]) -> Wrapping | None:
    for start in (place for place, word in enumerate(words) if _base(word) == "cronledger"):
        options, arguments, rest = {}, [], iter(words[start + 1 : start + _MOST_ARGUMENTS])
        for word in rest:
            name, equals, value = word.partition("=")
            if word == "--":
                break
            if name in _VALUE_OPTIONS:
                options[name] = value if equals else next(rest, "")
            else:
                arguments.append(word)
        if len(arguments) == 2 and arguments[0] == "run" and arguments[1].strip() and "$" not in arguments[1]:
            retries = options.get("--retries", "")
            return Wrapping(
                arguments[1],
                options.get("--tenant", ""),
                int(retries) if re.fullmatch(r"[0-9]{1,3}", retries) else 0,
            )
    return None


def pinged_slug(command: str) -> str | None:
    """None if it pings no Healthchecks URL, and '' if it pings one by its UUID."""
    found = _PING.search(command)
    return found and (found[1] or "")


def looks_like_program(word: str) -> bool:
    name = _base(word)
    known = name in _PRELUDES or name in _LAUNCHERS or _INTERPRETER.fullmatch(name)
    return bool(known or "bin/" in word or _SCRIPT.search(word) or name == "cronledger")


def program_name(words: list[str]) -> str:
    """A name for the job, from the program or script that does its work, or ''."""
    for command in _simple_commands(words):
        command = _without_launchers(command[:_MOST_ARGUMENTS])
        if not command or _base(command[0]) in _PRELUDES:
            continue
        program, *rest = command
        if _INTERPRETER.fullmatch(_base(program)) and rest:
            if rest[0] in ("-m", "-jar", "-u", "-f", "-q"):
                rest = rest[1:] or rest
                program = rest[0] if command[1] == "-m" else program
            if _SCRIPT.search(rest[0]) or _base(rest[0]) in _DISPATCHERS:
                program, *rest = rest
        if _base(program) in _DISPATCHERS:
            program = next(iter(rest[1:] if rest[:1] == ["--report"] else rest), program)
        name = _SCRIPT.sub("", _base(program))
        return name if re.fullmatch(r"\w[\w.:+-]{0,79}", name) else ""
    return ""


def _simple_commands(words: list[str]) -> Iterator[list[str]]:
    command: list[str] = []
    for word in [*words, ";"]:
        if word and not word.strip("();|&{}"):
            yield command
            command = []
        else:
            command.append(word)


def _without_launchers(words: list[str]) -> list[str]:
    while words:
        if re.match(r"\w+=", words[0]):
            # After an assignment that runs a command, there is no telling where its value ends.
            words = [] if "`" in words[0] else words[1:]
        elif launcher := _LAUNCHERS.get(_base(words[0])):
            words = words[1:]
            while words and words[0].startswith("-"):
                words = words[2 if words[0] in launcher[0].split() else 1 :]
            words = words[launcher[1] :]
        else:
            break
    return words


def _base(word: str) -> str:
    return PurePosixPath(word).name
