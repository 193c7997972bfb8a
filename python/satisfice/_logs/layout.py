"""Works out which columns hold what."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._base.checks import number, unknown
from .._base.text import as_typed, brief, listing
from .failures import sense
from .numbers import is_number
from .options import LogOptions, as_cells
from .sheet import Sheet, fold

_DAY = r"(.*_)?(date|day|week|month|hour|period|datetime|timestamp)"
_BOOKKEEPING = r"|unnamed:.*|#|t|time|timestamp|datetime|date|day|step|round|trial|run|row|index|(.*_)?id"
_ARM = r"variant|group|bucket|provider|model|action|item|option|server|host|backend|label|name"
# Such names belong to a log with a row for each observation, even if all its cells are numbers.
_NOT_AN_ARM = (
    rf"{_BOOKKEEPING}|{_ARM}|episode|epoch|iter(ation)?|seed|idx|no\.?|reward|successes|trials|count|total"
    r"|value|score|outcome|result|converted|click(ed|s)?|(latency|duration|elapsed|response_time)(_m?s)?"
)
_AVERAGE = r"(.*_)?(avg|average|mean|median|p\d\d|\d\d%)([_.(].*)?"
_COUNT_COLUMN = ("count", "counts", "n", "weight", "frequency", "trials")
_LONG = ("arm", "reward", "failed", "counts", "trials")
FILE_NAME = "filename"


@dataclass
class Layout:
    """Column numbers. One of `reward`, `wide` and `tallies` says where the values are."""

    header: list[str]
    arm: int | None = None  # Without it or `wide`, the file's name is the arm.
    reward: int | None = None
    repeats: int | None = None  # How many observations a row stands for.
    trials: int | None = None  # Then `reward` counts the successes among them.
    wide: list[int] = field(default_factory=list)  # A column for each arm.
    tallies: dict[int, float] = field(default_factory=dict)  # A column of counts for each value.
    failed: int | None = None
    price: int | None = None
    day: int | None = None  # Groups the rows that have `repeats`.
    where: dict[int, set[str]] = field(default_factory=dict)
    spare: list[int] = field(default_factory=list)
    guessed: bool = False  # Whether `wide` is only a guess.

    def find(self, name: str) -> int:
        matches = [i for i, own in enumerate(self.header) if own == name]
        matches = matches or [i for i, own in enumerate(self.header) if fold(own) == fold(name)]
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} columns are named {brief(name)}")
        if not matches:
            raise ValueError(unknown("column", name, self.header))
        return matches[0]

    def optional(self, name: str | None) -> int | None:
        return None if name is None else self.find(name)

    @property
    def holds_averages(self) -> bool:
        """Whether a row sums up many calls, which then look alike and were not."""
        return (
            self.repeats is not None
            and self.reward is not None
            and bool(re.fullmatch(_AVERAGE, fold(self.header[self.reward])))
        )

    def numeric(self) -> list[int]:
        columns = (self.reward, self.repeats, self.trials, self.price, *self.wide, *self.tallies)
        return [column for column in columns if column is not None]

    def __str__(self) -> str:
        value = "values" if self.trials is None else "successes"
        roles = {"arms": self.arm, value: self.reward, "trials": self.trials, "counts": self.repeats}
        roles |= {f"counts of {as_typed(x)}": i for i, x in self.tallies.items()}
        roles |= {"failures": self.failed, "prices": self.price}
        parts = [f"{role} in {brief(self.header[i])}" for role, i in roles.items() if i is not None]
        parts[:0] = [] if self.arm is not None else ["one for each arm" if self.wide else "arms by file name"]
        picked = [
            f"only rows where {brief(self.header[i])} is {listing(sorted(c))}" for i, c in self.where.items()
        ]
        return "; ".join([", ".join(parts), *picked])


def plan_layout(sheet: Sheet, options: LogOptions, price: str | None, files: int) -> Layout:
    """`files` is how many there are in all."""
    layout, folded = Layout(sheet.header), list(map(fold, sheet.header))
    layout.where = {layout.find(name): as_cells(x) for name, x in (options.get("where") or {}).items()}
    long_options = [key for key in _LONG if options.get(key) is not None] + ["prices"] * (price is not None)
    if columns := options.get("columns"):
        if long_options:
            raise ValueError(f"columns names a column for each arm, which does not go with {long_options[0]}")
        layout.wide = list(dict.fromkeys(map(layout.find, columns)))
    elif long_options or "arm" in folded or (files > 1 and ("reward" in folded or len(folded) == 1)):
        layout.arm, layout.price = _arm_column(layout, options.get("arm"), files), layout.optional(price)
        _long(layout, options, sheet.notes)
    else:
        _guess_wide(layout, sheet.header_place)
    used = {layout.arm, layout.failed, *layout.numeric()}
    layout.spare = [i for i in range(len(folded)) if i not in used]
    if layout.repeats is not None:
        layout.day = next((i for i in layout.spare if re.fullmatch(_DAY, folded[i])), None)
    return layout


def _arm_column(layout: Layout, arm: str | None, files: int) -> int | None:
    """None if the file's name is the arm: on request, or among several with nothing like a column of arms."""
    folded = list(map(fold, layout.header))
    if arm == FILE_NAME and files and FILE_NAME not in folded:
        return None
    if arm or "arm" in folded:
        return layout.find(arm or "arm")
    if files > 1 and not any(re.fullmatch(rf"(.*_)?({_ARM})", name) for name in folded):
        return None
    hint = f", or take each file for an arm with arm={FILE_NAME!r}" * (files > 1)
    raise ValueError(f"{unknown('column', 'arm', layout.header)}; name the arms' column with arm={hint}")


def _guess_wide(layout: Layout, header_place: str) -> None:
    header = layout.header[: max(i + 1 for i, name in enumerate(["x", *layout.header[1:]]) if name)]
    if header_place and any(map(is_number, header)):
        raise ValueError(
            f"{header_place} holds numbers, not a header; add one, or name the arms with columns="
        )
    layout.guessed, layout.wide = True, [i for i in range(len(header)) if i not in layout.where]
    if len(layout.wide) < 2 or any(re.fullmatch(_NOT_AN_ARM, fold(header[i])) for i in layout.wide):
        raise no_arm_column(layout.header)
    name, uses = Counter(header).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"{uses} columns are named {brief(name)}")


def no_arm_column(header: list[str], more: str = "") -> ValueError:
    return ValueError(
        f"there is no column 'arm' among {listing(header)}{more}; name the columns with arm= and reward=, "
        "or, for a column for each arm, with columns="
    )


def _long(layout: Layout, options: LogOptions, notes: list[str]) -> None:
    layout.failed = layout.optional(options.get("failed"))
    layout.trials = layout.optional(options.get("trials"))
    if isinstance(counts := options.get("counts"), Mapping):
        if options.get("reward") or layout.failed is not None or layout.trials is not None or not counts:
            raise ValueError(
                "counts must give each column's value, and does not go with reward, trials or failed"
            )
        layout.tallies = {layout.find(name): number(f"counts[{name!r}]", x) for name, x in counts.items()}
        return
    layout.repeats = layout.optional(counts)
    if layout.trials is not None and (layout.repeats is not None or layout.failed is not None):
        raise ValueError("trials does not go with counts or failed")
    used = (layout.arm, layout.repeats, layout.trials, layout.price)
    spare = {
        fold(name): i
        for i, name in enumerate(layout.header)
        if name and i not in (*used, layout.failed, *layout.where)
    }
    if options.get("reward") or "reward" in map(fold, layout.header):
        layout.reward = layout.find(options.get("reward") or "reward")
    elif spare.keys() >= {"successes", "trials"} and layout.repeats is None and layout.failed is None:
        layout.reward, layout.trials = spare["successes"], spare.pop("trials")
    elif len(spare) == 1 and not re.fullmatch(_BOOKKEEPING, next(iter(spare))):
        [layout.reward] = spare.values()
    elif not spare and layout.failed is not None and not sense(layout.header[layout.failed]):
        layout.reward = layout.failed
    else:
        raise ValueError(
            f"there is no column 'reward' among {listing(layout.header)}; name it with reward=, "
            "or, for a column of counts for each value, give the values with counts="
        )
    if not options.get("reward") and is_number(layout.header[layout.reward]):
        raise ValueError(
            f"its first row holds the number {layout.header[layout.reward]}, not a header; add one"
        )
    if layout.reward in used[:3]:
        raise ValueError(f"the column {brief(layout.header[layout.reward])} is named for two things")
    spare.pop(fold(layout.header[layout.reward]), None)
    if layout.repeats is None and layout.trials is None:
        if set(spare) == {"count"}:
            layout.repeats = spare.pop("count")
        notes += [
            f"each row was read as one observation; if {name!r} counts them, name it with counts= or trials="
            for name in spare
            if name in _COUNT_COLUMN or name.endswith(("request_count", "requests"))
        ]
    elif layout.failed is not None and sense(layout.header[layout.failed]) == "count":
        raise ValueError(
            f"{brief(layout.header[layout.failed])} counts some of a row's calls, but failed= marks whole rows; "
            "for the share that failed, name it with reward= and the count of calls with trials="
        )
