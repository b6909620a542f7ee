"""Takes secrets out of text before it is stored or sent.

The rules are written in what Python's `re` and the engine's RE2 have in common, and both run them. They work
on plain text and on the text of a JSON line, which stays valid: inside a string, no rule passes its end.
"""

import re
from functools import cache

MASK = "[redacted]"

_WORDS = ("passw", "passphrase", "secret", "cookie", "authorization", "credential")
_KEYS = r"(?:api|access|private|signing|encryption)[-_. ]?key"
_STEM = rf"(?:{'|'.join(_WORDS)}|{_KEYS})"
_PART = r"(?:[-_.]?(?:value|string|key|id|hash|v?[0-9]+))?"
# `token` must end its name, or `token_count` and `tokenizer` would go too.
_NAME = rf"(?:{_STEM}[a-z0-9_.-]{{0,40}}|tokens?{_PART}|[-_]pass|pwd)"
# Where a name is weak evidence it must be the secret's own: not `secrets_rotated` or `BadPasswordError`.
_EXACT = rf"(?:(?:{_STEM}(?:o?r?d)?|token){_PART}|password[a-df-z_-][a-z0-9_-]{{0,40}}|[-_]pass|pwd)"
# A key that is `pass` or `dbPass`, and not `bypass`.
_PASS = r'"pass|(?-i:[a-z]Pass)'
_OPTION = r"--(?:[a-z][a-z_-]{0,40})?"
# Names that the next item of a list is the value of: in a command's arguments, or a pair of headers.
_LISTED = rf"(?:{_OPTION}{_EXACT}|authorization|(?:set-)?cookie|x-api-key)"

# .NET and Gson escape quotes, apostrophes and equals signs by their numbers.
_ESCAPED_QUOTE = r'\\(?:\\\\)*(?:"|u0022)'
_APOSTROPHE = r"(?:'|\\u0027)"
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_INSIDE_ESCAPED_STRING = r'(?:[^"\\\n]|\\[^"\\\n]|\\\\(?:\\.|[^"\\\n])?)*'
_REST_OF_LINE = r'(?:[^"\\\r\n]|\\[^nr\n])+'
_WORD = r"""(?:[^ \t\r\n"\\&;']|\\[\\/u])(?:[^ \t\r\n"\\&;]|\\[\\/u])*"""
_GAP = r"[ \t]*"
_IS = rf"{_GAP}(?::|=>)[ \t\r\n]*"
# What comes before a value in text. A bare colon must follow a word of its own: `auth:token:17` is an id.
_GIVEN = (
    rf"(?:{_NAME}{_APOSTROPHE}?\]?{_GAP}(?:=>?|\\u003d){_GAP}|{_NAME}{_APOSTROPHE}:{_GAP}"
    rf"|(?:{_EXACT}s?|{_STEM}(?:ord)?_[a-z0-9_]{{1,40}}){_GAP}:[ \t]+"
    rf'|(?:(?:^|[ {{\[(])[a-z_]{{0,40}}{_EXACT}|"password):|{_OPTION}{_NAME}[ \t]+'
    r"|(?:--pass| -passw(?:or)?d)[ \t]+"
    rf"|<(?:[a-z]+:)?{_EXACT}>|(?:[?&]|\\u0026)(?:sig|key|x-[a-z]{{3,4}}-signature)=|accountkey=)"
)
_BEFORE_QUOTED = rf"(?:{_GIVEN}|{_NAME}{_GAP}:[ \t]+)"
# Also in a Python list, in SQL, and in the pair that `requests` takes.
_BEFORE_APOSTROPHE = rf"""'{_LISTED}', |(?:password|identified by) |auth=\('[^'"\\\n]{{0,100}}', """
_SLASHES = r":(?://|\\/\\/)"
_NO_PORT = r'(?:[^0-9 \t\r\n"\\@]|[0-9]+[a-z+#])'
# A ping's UUID or key lets whoever reads it report for the job. Healthchecks' keys have 22 characters.
_PING, _PING_SECRET = r"(?:/ping|hc-ping\.com)\\?/", "[a-z0-9_-]{22,}"
_USER = r"""[^ \t\r\n/"\\?#]"""

# A command's arguments, as a shell's line or as the items of a list.
_QUOTE = rf"""(?:["']|{_ESCAPED_QUOTE})"""
_THEN = rf"(?:[ \t]+|{_QUOTE}, ?{_QUOTE})"
_LETTER = r"""[^ \t\r\n"'\\|;&]"""
_PLAIN = rf"""(?:[^ \t\r\n"'\\|;&-]{_LETTER}*|{_QUOTE}[^"'\\\n,:][^"'\\\n]*{_QUOTE})"""
# Prose that names a program is no command: it has too many words in a row.
_OPTIONS = rf"(?:{_THEN}{_PLAIN})?(?:{_THEN}-{_LETTER}*(?:{_THEN}{_PLAIN}){{0,3}})*?"
#: Programs, and the option that takes a password from them. To other programs it means something else.
_PASSWORD_OPTIONS = {
    "(?:mysql|mariadb)(?:-?(?:dump|admin|import|check|pump|binlog|show|backup|sh))?": "-p",
    "curl": rf"(?:-[fsSLkviI]{{0,6}}[uU]{_THEN}?|--(?:proxy-)?user(?:=|{_THEN}))",
    "mongo(?:dump|restore|export|import|sh)?|(?:docker|podman|az|oc) login": f"-p{_THEN}?",
    "(?:redis|valkey)-cli": f"-a{_THEN}",
}
_COMMANDS = "|".join(f"(?:{name}){_OPTIONS}{_THEN}{flag}" for name, flag in _PASSWORD_OPTIONS.items())
_QUOTED = (
    rf"""'[^'"\\\n, ][^'"\\\n]*'|{_ESCAPED_QUOTE}[^"\\\n,\]][^"\\\n]*{_ESCAPED_QUOTE}"""
    r'|"[^",:\]} \t\r\n][^"\n]*"'
)
_BARE = r"""[^ \t\r\n"'\\-](?:[^ \t\r\n"'\\]|\\[\\/u])*"""
# A command may end in its option, and then JSON's next key is not its value. The groups hold what follows.
_ARGUMENT = rf"""(?:(?:{_QUOTED})([^a-z0-9_"@-]|"[^:]|"?$)|{_BARE}([ \t\r\n'\\]|"[^:]|"?$))"""

# `auth` as often holds a method or a result, such as oauth2. A secret has a colon, or looks random.
_AUTH = r"(?:(?:^|[^a-z]|\\[nt]|\\u0022)(?:auth|jwt)|(?-i:[a-z](?:Auth|Jwt)))"
_AUTH_IS = rf"""(?:"{_GAP}:{_GAP}"|{_ESCAPED_QUOTE}: ?{_ESCAPED_QUOTE}|'?: ?'|=(?:'|{_ESCAPED_QUOTE})?)"""
_SIGN = r"""(?:[^ \t\r\n"'\\&;,]|\\/)"""
_CREDENTIAL = (
    rf"""(?:basic {_SIGN}|{_SIGN}{_SIGN}*?(?::[^ \t\r\n"'\\/]|=|[0-9][a-z0-9]{{7}}|[a-z0-9]{{11}}[0-9]"""
    rf"|(?-i:[a-z][A-Z][A-Z][a-z]))){_SIGN}*"
)
# Tokens that say what they are: a JWT, and those of GitHub, GitLab, Slack and Stripe.
_GITHUB = ("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_")
_ISSUERS = (*_GITHUB, "glpat-", "xoxb-", "xoxp-", "sk_live_", "rk_live_")
_TOKEN = rf"(?-i:eyJ)[a-z0-9_-]+\.(?-i:eyJ)[a-z0-9_.-]+|(?-i:{'|'.join(_ISSUERS)})[a-z0-9_-]{{20,}}"
_SLACK_HOOK = r"hooks\.slack\.com\\?/services\\?/"


def _nested(depth: int) -> str:
    inner = f"|{_nested(depth - 1)}" if depth else ""
    return rf'[\[{{](?:[^"\[\]{{}}]|{_STRING}{inner})*[\]}}]'


#: Patterns and their replacements, in order.
RULES = tuple(
    (f"(?i){pattern}", replacement)
    for pattern, replacement in (
        (r'(-----BEGIN[a-z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?:[^"\\-]|-[^"\\-]|\\.)+', rf"\1{MASK}"),
        # "password": any value, also as {"name": "password", "value": ...}. A value that is cut off, or
        # nested too deeply, takes the rest of the line.
        (
            rf'({_NAME}\]?"(?:{_GAP},{_GAP}"value")?{_IS})(?:{_STRING}|{_nested(8)}|["\[{{].*)',
            rf'\1"{MASK}"',
        ),
        (rf'({_EXACT}"(?:{_GAP},{_GAP}"value")?{_IS})-?[0-9][0-9.e+-]*', rf'\1"{MASK}"'),
        (rf'((?:{_PASS}|token_[a-z0-9_]{{1,40}})"{_IS}){_STRING}', rf'\1"{MASK}"'),
        (rf'("{_LISTED}",{_GAP}){_STRING}([,\]])', rf'\1"{MASK}"\2'),
        # The same, or password="...", inside a JSON string.
        (
            rf"((?:(?:{_NAME}|{_PASS}){_ESCAPED_QUOTE}{_IS}|{_BEFORE_QUOTED}){_ESCAPED_QUOTE})"
            + _INSIDE_ESCAPED_STRING,
            rf"\1{MASK}",
        ),
        (rf'({_NAME}{_ESCAPED_QUOTE}{_IS})(?:-?[0-9][0-9.]*|[\[{{](?:[^"\\\n]|\\.)*)', rf"\1{MASK}"),
        # password="..." in plain text. What follows the quote shows that it does not end a JSON string.
        (rf'({_BEFORE_QUOTED}")[^",:\]}} \t\r\n](?:[^"\\\n]|\\.)*', rf"\1{MASK}"),
        (
            rf"""((?:{_BEFORE_QUOTED}|{_BEFORE_APOSTROPHE})b?{_APOSTROPHE})(?:[^'"\\\n]|\\.)*""",
            rf"\1{MASK}",
        ),
        # Values with spaces in them: headers, and Python's or Node's dictionaries and lists.
        (
            r"((?:authorization|cookie)(?::[ \t\[]+|[=:]basic )"
            rf"|{_NAME}'?:{_GAP}(?:\{{|\[ ?')){_REST_OF_LINE}",
            rf"\1{MASK}",
        ),
        (r"((?:\b|\\[nt]|_)bearer[ \t]+)(?:[a-z0-9_.~+/=|:%-]|\\/|\\u00(?:2b|3d))+", rf"\1{MASK}"),
        (rf"({_GIVEN}(?:b')?){_WORD}", rf"\1{MASK}"),
        # user:password@ in a URL, also where the password holds a slash, and as Go's MySQL driver writes it.
        (
            rf"""({_SLASHES})(?:{_USER}+|[a-z0-9_.-]*:{_NO_PORT}[^ \t\r\n"\\@]{{0,200}})@""",
            rf"\1{MASK}@",
        ),
        (r'([a-z0-9_]:)[^ \t\r\n"\\]{1,200}(@tcp\()', rf"\1{MASK}\2"),
        (f"({_PING}){_PING_SECRET}", rf"\1{MASK}"),
        (rf"({_SLACK_HOOK})(?:[a-z0-9]|\\?/){{20,}}", rf"\1{MASK}"),
        (rf"(^|[^a-z0-9_\\-]|\\[nrt]|\\u00[0-9a-f][0-9a-f]|%[23][0-9a-f])(?:{_TOKEN})", rf"\1{MASK}"),
        (rf"({_AUTH}{_AUTH_IS}){_CREDENTIAL}", rf"\1{MASK}"),
        (rf"((?-i:{_COMMANDS}|sshpass{_THEN}-p{_THEN}?)){_ARGUMENT}", rf"\1{MASK}\2\3"),
    )
)

_PASS_WORDS = ("_pass", "-pass", 'pass"', "pwd", "identified by")
_CLUE_WORDS = (*_WORDS, *_PASS_WORDS, "token", "bearer", "sig=", "signature=", "@tcp")
_TOKEN_CLUES = (".eyj", "hooks.slack.com", *_ISSUERS)
_PROGRAMS = ("mysql", "mariadb", "curl", "mongo", " login", "-cli", "sshpass")


def _clues(span: str) -> dict[str, tuple[str, ...]]:
    """Each pattern, and words of which it holds one. `span` joins a pattern's start to its end."""
    return {
        **{re.escape(word): (word,) for word in _CLUE_WORDS},
        f"{_KEYS}|(?:[?&]|u0026|account)key=": ("key",),
        r'pass\\+(?:"|u0022)': ("pass\\",),
        _PING: ("/ping", "-ping"),
        r"""(?:auth|jwt)(?:=|["'\\ \t]*:|\\+u0022)""": ("auth", "jwt"),
        span.format(start=_SLASHES, gap='[^ "]') + "@": ("@",),
        span.format(start=f"(?:{'|'.join(_PROGRAMS)})", gap=r"[^\n]") + r"""(?:[ \t"']|u0022)-""": _PROGRAMS,
    }


#: Text that matches none of these has nothing to redact. Looking for them is far quicker than the rules.
CLUES = tuple(f"(?i){clue}" for clue in (*_clues("{start}{gap}*"), *map(re.escape, _TOKEN_CLUES)))
# Python would scan on from each start, in quadratic time. It is enough to scan up to the next.
_PYTHON_CLUES = [
    (word, clue) for clue, words in _clues("{start}(?:(?!{start}){gap})*").items() for word in words
]


def may_hold_secret(text: str) -> bool:
    lowered = text.lower()
    if any(clue in lowered for clue in _TOKEN_CLUES):
        return True
    if not (hinted := {clue for word, clue in _PYTHON_CLUES if word in lowered}):
        return False
    # A value that is one word, such as the job `token-refresh`, is no clue.
    rest = re.sub(r'": ?"[\w.-]+"(?![ \t]*,[ \t]*"value")(?=[,}])', '":""', lowered)
    return any(re.search(clue, rest) for clue in hinted)


def redact(text: str) -> str:
    if may_hold_secret(text):
        for pattern, replacement in _compiled():
            text = pattern.sub(replacement, text)
    return text


def redact_part(text: str) -> str:
    """For text that may be cut off, perhaps before the @ that would mark a URL's password."""
    return re.sub(
        rf"""(?i)({_SLASHES})[a-z0-9_.-]*:{_NO_PORT}[^ \t\r\n"\\@]{{0,200}}$""", rf"\1{MASK}", redact(text)
    )


@cache
def _compiled() -> list[tuple[re.Pattern[str], str]]:
    # Without a bound Python may take quadratic time over these, and with one RE2 needs a huge program.
    return [(re.compile(pattern.replace(")*?", "){0,100}?")), replacement) for pattern, replacement in RULES]
