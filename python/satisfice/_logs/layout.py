"""Works out which columns hold what."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .._base.checks import number, unknown
from .._base.text import as_typed, brief, listing
from .names import sense, sounds
from .numbers import is_number
from .options import LogOptions, as_cells, as_list
from .sheet import Sheet, fold

FILE_NAME = "filename"
WIDE_FAILURES = "leave the failed calls' values blank, and name their arms' columns with failed="


@dataclass
class Layout:
    """Column numbers. One of `reward`, `wide` and `tallies` says where the values are."""

    header: list[str]
    arm: int | None = None  # Without it or `wide`, the file's name is the arm.
    reward: int | None = None
    repeats: int | None = None  # How many calls a row stands for. Then `reward` is of one call.
    trials: int | None = None  # The same, where `reward` is their total.
    wide: list[int] = field(default_factory=list)  # A column for each arm.
    tallies: dict[int, float] = field(default_factory=dict)  # A column of counts for each value.
    failed: list[int] = field(default_factory=list)
    price: int | None = None
    where: dict[int, set[str]] = field(default_factory=dict)
    guessed: bool = False  # Whether `wide` or `repeats` is only a guess.

    @cached_property
    def folded(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for column, name in enumerate(self.header):
            found[fold(name)].append(column)
        return dict(found)

    def find(self, name: str) -> int:
        matches = self.folded.get(fold(name), [])
        matches = [i for i in matches if self.header[i] == name] or matches
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} columns are named {brief(name)}")
        if not matches:
            raise ValueError(unknown("column", name, self.header))
        return matches[0]

    def optional(self, name: str | None) -> int | None:
        return None if name is None else self.find(name)

    @property
    def kind(self) -> str:
        """What a row stands for."""
        counted = {
            "tallies": bool(self.tallies),
            "trials": self.trials is not None,
            "counts": self.repeats is not None,
        }
        return next((kind for kind, holds in counted.items() if holds), "call")

    @property
    def counts(self) -> list[int]:
        return _given(self.repeats, self.trials, *self.tallies)

    @property
    def values(self) -> list[int]:
        return _given(self.reward, *self.wide)

    @property
    def marks(self) -> list[int]:
        """The columns of failures, but for those of values, where a gap or a code is the mark."""
        return [column for column in self.failed if column not in self.values]

    @property
    def numeric(self) -> list[int]:
        return _given(*self.values, *self.counts, self.price)

    @property
    def used(self) -> list[int]:
        return _given(self.arm, *self.numeric, *self.failed)

    def __str__(self) -> str:
        roles = {"arms": self.arm, "values" if self.trials is None else "totals": self.reward}
        roles |= {"trials": self.trials, "counts": self.repeats}
        roles |= {f"counts of {as_typed(x)}": i for i, x in self.tallies.items()}
        parts = [f"{role} in {brief(self.header[i])}" for role, i in roles.items() if i is not None]
        parts[:0] = [] if self.arm is not None else ["one for each arm" if self.wide else "arms by file name"]
        for role, columns in {"failures": self.failed, "prices": _given(self.price)}.items():
            parts += [f"{role} in {' and '.join(brief(self.header[i]) for i in columns)}"] * bool(columns)
        picked = [
            f"only rows where {brief(self.header[i])} is {listing(sorted(c))}" for i, c in self.where.items()
        ]
        return "; ".join([", ".join(parts), *picked])


def _given(*columns: int | None) -> list[int]:
    return list(dict.fromkeys(column for column in columns if column is not None))


def plan_layout(sheet: Sheet, options: LogOptions, price: str | None, files: int) -> Layout:
    """`files` is how many there are in all."""
    layout = Layout(sheet.header)
    folded, failed = layout.folded, as_list(options.get("failed"))
    layout.where = {layout.find(name): as_cells(x) for name, x in (options.get("where") or {}).items()}
    long = [key for key in ("arm", "reward", "counts", "trials") if options.get(key) is not None]
    long += ["prices"] * (price is not None)
    is_own_file = files > 1 and ("reward" in folded or len(folded) == 1 or bool(failed))
    if columns := options.get("columns"):
        layout.wide = _given(*map(layout.find, columns))
        for key in long:
            raise ValueError(f"columns names a column for each arm, which does not go with {key}")
        if any(layout.find(name) not in layout.wide for name in failed):
            raise ValueError(f"with a column for each arm, failed can name only those; {WIDE_FAILURES}")
    elif long or "arm" in folded or is_own_file or any(map(sense, failed)):
        layout.arm, layout.price = _arm_column(layout, options.get("arm"), files), layout.optional(price)
    else:
        _guess_wide(layout, sheet.header_place)
    layout.failed = _given(*map(layout.find, failed))
    if not layout.wide:
        _plan_long(layout, options, sheet)
    if layout.kind == "call" and (options.get("cumulative") or options.get("price_per") == "row"):
        key = "cumulative" if options.get("cumulative") else "price_per"
        raise ValueError(
            f"{key} is for rows that stand for many calls; name their number with counts= or trials="
        )
    return layout


def _arm_column(layout: Layout, arm: str | None, files: int) -> int | None:
    """None if the file's name is the arm: on request, or among several with nothing like a column of arms."""
    if arm == FILE_NAME and files and FILE_NAME not in layout.folded:
        return None
    if arm or "arm" in layout.folded:
        return layout.find(arm or "arm")
    if files > 1 and not any(sounds(name, "arm") for name in layout.header):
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
    if len(layout.wide) < 2 or any(sounds(header[i], "no arm") or sense(header[i]) for i in layout.wide):
        raise no_arm_column(layout.header)
    name, uses = Counter(header).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"{uses} columns are named {brief(name)}")


def no_arm_column(header: list[str], more: str = "") -> ValueError:
    return ValueError(
        f"there is no column 'arm' among {listing(header)}{more}; name the columns with arm= and reward=, "
        "or, for a column for each arm, with columns="
    )


def _plan_long(layout: Layout, options: LogOptions, sheet: Sheet) -> None:
    """Finds the columns of values and counts, in a log whose rows are each of one arm."""
    layout.trials = layout.optional(options.get("trials"))
    if isinstance(counts := options.get("counts"), Mapping):
        if options.get("reward") or layout.failed or layout.trials is not None or not counts:
            raise ValueError(
                "counts must give each column's value, and does not go with reward, trials or failed"
            )
        layout.tallies = {layout.find(name): number(f"counts[{name!r}]", x) for name, x in counts.items()}
        return
    layout.repeats = layout.optional(counts)
    if layout.trials is not None and layout.repeats is not None:
        raise ValueError("trials does not go with counts")
    taken = {*layout.used, *layout.where}
    spare = {name: i for name, same in layout.folded.items() for i in same if name and i not in taken}
    if options.get("reward") or "reward" in layout.folded:
        layout.reward = layout.find(options.get("reward") or "reward")
    elif spare.keys() >= {"successes", "trials"} and layout.repeats is None:
        layout.reward, layout.trials = spare["successes"], spare.pop("trials")
    elif len(spare) == 1 and not sounds(next(iter(spare)), "bookkeeping"):
        [layout.reward] = spare.values()
    elif not spare and len(layout.failed) == 1 and not sense(layout.header[layout.failed[0]]):
        [layout.reward] = layout.failed
    else:
        raise ValueError(
            f"there is no column 'reward' among {listing(layout.header)}; name it with reward=, "
            "or, for a column of counts for each value, give the values with counts="
        )
    if not options.get("reward") and is_number(layout.header[layout.reward]):
        raise ValueError(
            f"its first row holds the number {layout.header[layout.reward]}, not a header; add one"
        )
    for column in (i for i in (layout.reward, *layout.marks) if i in (layout.arm, *layout.counts)):
        raise ValueError(f"the column {brief(layout.header[column])} is named for two things")
    spare.pop(fold(layout.header[layout.reward]), None)
    if layout.kind == "call" and "count" in spare and not sheet.is_harmless(spare["count"]):
        layout.repeats, layout.guessed = spare["count"], len(spare) > 1
