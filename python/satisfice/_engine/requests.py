"""The measures that a simulation is asked for: their text form, their labels, and what can measure them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from .. import _core
from .._base import limits
from .._base.checks import choice
from .._base.forms import read_options
from .._base.text import brief, listing
from .._policies.base import option_text
from .._problems.problem import Problem
from ..reference.regrets import REGRETS
from .outcome import COLUMNS

Measures: TypeAlias = str | Iterable[str] | None

# To ask for one of these changes nothing.
_ALWAYS = {*COLUMNS["curves"], *COLUMNS["events"], "mean_reward", "floor_deficit", "mean_price"} - {*REGRETS}


class Request(NamedTuple):
    """A regret with all of its options."""

    name: str
    options: dict[str, Any]

    def __str__(self) -> str:
        """It names the regret's columns. It has the first option, and any other that is not at its default."""
        known = REGRETS[self.name].options
        shown = [key for at, key in enumerate(known) if not at or self.options[key] != known[key].default]
        text = ",".join(f"{key}={option_text(self.options[key])}" for key in shown)
        return f"{self.name}:{text}" if text else self.name

    def for_core(self) -> tuple[str, str]:
        return self.name, json.dumps(self.options)

    def reads(self, what: str) -> bool:
        return _core.regret_reads(*self.for_core())[what]

    def terms(self) -> list[str]:
        """Its options, in the words of a caption."""
        options = " and ".join(f"{key} = {option_text(value)}" for key, value in self.options.items())
        return [f"{REGRETS[self.name].title.lower()}'s {options}"] * bool(options)


def kind_of(measure: str) -> str:
    """The name without the options. As with policies, case, spaces and the choice of - or _ do not matter."""
    return "_".join(measure.partition(":")[0].lower().replace("-", " ").split())


@lru_cache(maxsize=1024)
def parse_request(text: str) -> Request:
    if len(text) > limits.POLICY_TEXT:
        raise ValueError(f"a measure's text can have at most {limits.POLICY_TEXT:,} characters")
    known = REGRETS[name := choice("measure", kind_of(text), REGRETS)].options
    if (rest := text.lower().partition(":")[2]).strip() and not known:
        raise ValueError(f"{name} has no options")
    if name == "lenient_regret" and re.search(r"=\s*[\d.]", rest):
        raise ValueError("lenient_regret takes its ε from lenience=, and its gap is hinge, linear or count")
    given = read_options(name, rest, known)
    try:
        options = {key: check(key, given.get(key, default)) for key, (default, check) in known.items()}
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from None
    return Request(name, options)


def _parted(texts: Iterable[object]) -> Iterator[str]:
    """A comma parts two measures, unless an option follows it."""
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f'a measure is text such as "belief_regret:delta=0.05", not {brief(text)}')
        yield from (part.strip() for part in re.split(r",(?![\s\w]*=|\s*$)", text))


def read_measures(measures: Measures) -> tuple[str, ...]:
    """The text of each that is not measured anyway, once."""
    measures = () if measures is None else measures
    if not isinstance(measures, Iterable) or isinstance(measures, Mapping | bytes):
        raise TypeError(f"measures must be a list of texts, not {brief(measures)}")
    texts: dict[str, None] = {}
    for count, text in enumerate(_parted([measures] if isinstance(measures, str) else measures)):
        if count == limits.MEASURES:
            raise ValueError(f"ask for at most {limits.MEASURES} measures")
        if text not in _ALWAYS:
            texts[str(parse_request(text))] = None
    return tuple(sorted(texts) if isinstance(measures, Set) else texts)


def check_measures(measures: Sequence[str], problem: Problem, engine: str) -> None:
    for request in map(parse_request, measures):
        if request.reads("prices") and not problem.prices:
            raise ValueError(f"{request.name} needs a problem with prices")
        if request.reads("rewards") and engine == "leap":
            raise ValueError(
                f'the leap engine draws no single rewards, and so cannot measure {request.name}; use engine="fast"'
            )


def labels(measures: Sequence[str]) -> list[str]:
    """What tables call them: the name alone, unless several have it, or a measure of every result does."""
    counts = Counter([*map(kind_of, measures), *COLUMNS["curves"]])
    return [text if counts[kind_of(text)] > 1 else kind_of(text) for text in measures]


def find_measure(name: object, measures: Sequence[str]) -> str | None:
    """The column that is meant. A name without options means the only one of its kind among these."""
    if not isinstance(name, str) or kind_of(name) not in REGRETS:
        return None
    if ":" in name:
        if (text := str(request := parse_request(name))) in measures:
            return text
        # With its defaults, it may be one that every result has.
        is_usual = request.name in COLUMNS["curves"] and request == parse_request(request.name)
        return request.name if is_usual else None
    if len(kin := [text for text in measures if kind_of(text) == kind_of(name)]) > 1:
        raise ValueError(f"{kind_of(name)} was measured in {len(kin)} ways; name one of {listing(kin)}")
    return next(iter(kin), None)
