"""What a column's name suggests. It chooses between readings that the cells leave open."""

import re
from functools import lru_cache

_SENSES = {
    "share": r"(.+_)?(err(or)?|fail(ure|ed)?)s?_(rate|ratio|share|pct|percent(age)?)",
    "hit rate": r"(.+_)?((success|ok|pass)_(rate|ratio|share|pct|percent(age)?)|(availability|uptime)(_pct)?)",
    "count": r"(.+_)?((num|n|total)_?(err(or)?s|fail(ure)?s|failed)|(err(or)?|fail(ure|ed)?)s?_?count)"
    r"|errors|fail(ure)?s|failed_(requests|calls)|(.+_)?[45]xx(_count)?|ko",
    "error": r"(?!.*_on_err|(ignore|on|raise|allow|max|retry_on|std|standard|abs|absolute|rel|relative|mean|squared)_)"
    r"((.+_)?(err|errors?|fail(ed|ures?)?|exception)|(is_|has_)?timed?_?out)"
    r"(_?(code|msg|message|type|reason|str|class|name|kind|text|info|details?|description|status))?"
    r"|(exit|return|grpc)_?(codes?|status)|exit|errno|rc|throttled",
    "success": r"(.+_)?(ok|success(ful)?|succeeded)|passed",
    "status": r"(.+_)?(status(_?code)?|(http|response|result)_?code|state)|code|result|outcome|http",
}
_ARM = r"variant|group|bucket|provider|model|action|item|option|server|host|backend|label|name"
_BOOKKEEPING = r"|unnamed_.*|t|time|timestamp|datetime|date|day|step|round|trial|run|row|index|(.*_)?id"
_DURATION = r".*(latency|duration|elapsed|response_?time|seconds|ttf[tb]|rtt).*|(?!.*per_m?s$).*_m?s|times?"
_CALLS = r"((num|n|total|api)_(\w+_)?)?(req(uest)?s?|calls|samples|invocations)(?<!^req)(?<!^request)|(.*_)?request_count"
_KINDS = {
    "arm": rf"(.*_)?({_ARM})",
    "bookkeeping": _BOOKKEEPING,
    # These belong to a log with a row for each observation, even if all its cells are numbers.
    "no arm": rf"{_BOOKKEEPING}|{_ARM}|episode|epoch|iter(ation)?|seed|idx|no"
    r"|ts|.*_tokens|reward|successes|trials|count|total"
    r"|value|score|outcome|result|converted|click(ed|s)?|(latency|duration|elapsed|response_time)(_m?s)?",
    "duration": rf"(?!.*per_sec(ond)?s?$)({_DURATION})",
    "loss": r"(.*_)?(cost|spend|loss|errors?|fail(ed|ures?))(_(rate|count|usd|eur))?",
    "average": r"(.*_)?(avg|average|mean|median|p\d\d|\d\d_pct)(_.*)?",
    "calls": rf"counts?|n|weight|freq(uency)?|trials|{_CALLS}",
    "requests": rf"(?!.*samples)({_CALLS})",
    "trials": rf"trials|impressions|impr|views|n|{_CALLS}",
    "code": r".*(code|status|errno|rc)s?",
    "rate": r"(.*_)?(rate|ratio|ctr|pct|per)(_.*)?",
    "sum": r"(.*_)?(spend|spent|total|sum|amount|billed)(_.*)?",
    "money": r"(.*_)?(spend|spent|cost|revenue|usd|eur)(_.*)?",
    "each": r"(.*_)?(price|per|unit|avg|average|mean|cp[acv])(_.*)?",
    "percent": r"(.*_)?(pct|percent(age)?)(_.*)?",
    "quantity": r"(.*_)?(tokens?|bytes|size|length|len|limit|count|max|min|ms|timeout|id|port|width|height)(_.*)?",
    "day": r"(.*_)?(date|day|week|month|hour|period|datetime|timestamp)",
    "clock": r"(.*_)?(date|day|week|month|hour|time|time_?stamp|ts)|t",
    "item": r"(.*_)?(id|idx|index|hash|item|question|task)",
    "metric": r"(metric|measure(ment)?|variable|statistic)(_(name|type))?",
    "measure": rf"{_DURATION}|(.*_)?(bytes|size|count|tokens|sent|received|waiting|blocked|cpu|memory|m?s|[kmg]b)",
    "place": r"(.*_)?(region|zone|country|city|location|continent|datacenter|site|pop|cached?|cache_.*|endpoint|path|route)",
}
_FINE_UNIT = re.compile(
    r"(?i:(?<![a-z])([mµμun]s(ecs?)?|(milli|micro|nano)(s|sec(ond)?s?))(?![a-z]))|(?<=[a-z])(Ms|Millis)\b"
)


def _spelled(name: str) -> str:
    """'Error %', 'errorPct' and 'error_pct' are one name, and so are 'tokens/s' and 'tokens_per_s'."""
    name = name[:200].replace("%", " pct").replace("/", " per ")
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).strip("_").lower()


def sounds(name: str, *kinds: str) -> bool:
    """Whether the name suggests any of these `_KINDS`."""
    return any(re.fullmatch(_KINDS[kind], _spelled(name)) for kind in kinds)


@lru_cache(1024)
def sense(name: str) -> str:
    """What the name says of failures: a key of `_SENSES`, or an empty text."""
    return next((kind for kind, pattern in _SENSES.items() if re.fullmatch(pattern, _spelled(name))), "")


def sounds_finer_than_seconds(name: str) -> bool:
    return bool(_FINE_UNIT.search(name))
