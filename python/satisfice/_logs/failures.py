"""Which columns and cells mark failed calls. Column names are folded."""

import re

_ERROR = re.compile(
    r"(is_|has_)?(err|errors?|fail(ed|ure)?|exception|timed?_?out)(_?(code|msg|message|type|reason))?"
)
_STATUS = re.compile(r"(http_|response_)?status(_?code)?|(http|response)_?code")
_SUCCESS = re.compile(r"(is_)?(ok|success(ful)?|succeeded)")

_FINE = re.compile(
    r"|0([.,]0)?|2\d\d(\.0| [a-z ]+)?|false|no|ok|success|succeeded|completed|done|none|null|n/?a|nan|-"
)
_PLAINLY_BAD = re.compile(r"[45]\d\d\b.*|.*(error|fail|timeout|timed).*")
_FALSE = re.compile(r"0([.,]0)?|false|no")


def may_mark_failures(column: str) -> bool:
    return any(pattern.fullmatch(column) for pattern in (_ERROR, _STATUS, _SUCCESS))


def marks_failure(column: str, cell: str, named: bool) -> bool:
    """A status column that the user has not `named` may hold anything, so only plain failures count there."""
    cell = cell.strip().lower()
    if _SUCCESS.fullmatch(column):
        return bool(_FALSE.fullmatch(cell))
    if _STATUS.fullmatch(column) and not named:
        return bool(_PLAINLY_BAD.fullmatch(cell))
    return not _FINE.fullmatch(cell)
