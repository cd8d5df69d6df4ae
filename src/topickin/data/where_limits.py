"""What a condition may hold. The service takes them from its clients, so they are checked before Polars."""

import re

from topickin.errors import UsageError

MAX_CHARACTERS = 100_000
MAX_OPERATORS = 200  # Polars recurses over an expression, so a very deep one would overflow the stack
MAX_TERMS = 3_000

# None of these reads a file or makes a value much larger than its input.
_FUNCTIONS = (
    "abs|avg|cast|ceil|coalesce|date|ends_with|extract|floor|greatest|least|left|length|ln|log10|lower|"
    "max|median|min|nullif|regexp_like|right|round|starts_with|strpos|substr|trim|upper"
)
_KEYWORDS = "and|between|case|else|ilike|in|like|not|or|then|when|xor"
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")
_OPERATOR = re.compile(rf"[-+*/%|&^(\[<>=!~:]|\b(?:is|{_KEYWORDS})\b")
_LITERAL = r"(?:(?:date\s*)?'\s*)+|[-+]?[0-9.]+|null|true|false"
_LITERAL_LIST = re.compile(rf"\bin\s*\((?:\s*(?:{_LITERAL})\s*[,)])+?(?<=\))")
# How many times Polars may repeat the arguments of these in the expression that it builds.
_COPIES = {"nullif": 2, "strpos": 2, "extract": 2, "left": 6, "right": 6, "substr": 6}


def check_condition(expression: str, option: str) -> None:
    """Raise unless the text can only be worked out on the table, in bounded time and memory."""
    if len(expression) > MAX_CHARACTERS:
        raise UsageError(f"`{option}` is too long: the limit is {MAX_CHARACTERS:,} characters.")
    code = _QUOTED.sub(lambda quoted: " ' " if quoted[0][0] == "'" else " name ", expression).lower()
    # Comments and other ways of quoting could hide a call from the checks below.
    if re.search(r"\bselect\b|\(\s*from\b|--|/\*|[;$]", code) or "\\'" in expression:
        raise UsageError(f"`{option}` takes one condition: no subquery, file or comment.")
    code = _LITERAL_LIST.sub("in list", code)
    if len(_OPERATOR.findall(code)) > MAX_OPERATORS:
        raise UsageError(f"`{option}` is too long. For many values, write: column in ('a', 'b', ...).")
    for name in re.findall(r"\b(\w+)\s*\(", code):
        if not re.fullmatch(f"{_FUNCTIONS}|{_KEYWORDS}", name):
            raise UsageError(f"`{option}` has no function {name}. It has {_FUNCTIONS.replace('|', ', ')}.")
    if _terms(code) > MAX_TERMS:
        raise UsageError(
            f"`{option}` is nested too deeply: written out, it has more than {MAX_TERMS:,} terms.\n"
            f"Put fewer of between, in, like, case, {', '.join(_COPIES)} inside one another."
        )


def _terms(code: str) -> int:
    """A bound on the size of Polars' expression. `x between 1 and 2` holds x twice, so nesting doubles it."""
    code = re.sub(r"\bend\b", ")", re.sub(r"\bcase\b", " case(", code.replace("#", " ").replace("@", " ")))
    code = code.replace("[", " (").replace("]", ")")

    def collapse(group: re.Match[str]) -> str:
        """The innermost parentheses become `#size`. A list adds `@n`: what precedes it is held n times."""
        name, inside = group[1], group[2]
        copies = _COPIES.get(name, 1)
        if name == "case" and not re.match(r"\s*when\b", inside):
            copies = len(re.findall(r"\bwhen\b", inside))
        size = f"#{min(1 + copies * _flat_terms(inside), 10 * MAX_TERMS)}"
        if name == "in":
            return f" @{inside.count(',') + 1} {size} "
        return f" {name if re.fullmatch(_KEYWORDS, name) and name != 'case' else ''} {size} "

    collapsed = 1
    while collapsed:
        code, collapsed = re.subn(r"(?<!\w)(\w*)\s*\(([^()]*)\)", collapse, re.sub(r"\s+", " ", code))
    return _flat_terms(code)


def _flat_terms(code: str) -> int:
    total = 0
    code = re.sub(r"\bbetween\b(.*?)\band\b", r" @2 \1", code)
    for operand in re.split(
        r",|\b(?:and|or|when|then|else)\b", re.sub(r"\bi?like\b|\bbetween\b", " @2 ", code)
    ):
        size = 0
        for mark, word in re.findall(r"([#@]?)(\w+|')", operand):
            size = size * int(word) if mark == "@" else size + (int(word) if mark else 1)
        total += size
    return total
