"""A run is a function of its seed and its number. The guard checks that by playing a few runs again, alone and here.

That shows runs that a batch has mixed, state that leaks between runs, and stale workers and pieces.
"""

import contextlib
import io
import logging
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from .._base.text import brief
from .._engine.outcome import BY_RUN, Outcome
from .._policies import Own, copies_of
from .._policies.own.fingerprint import digests, fingerprint
from .._policies.own.generators import TURN
from .._policies.own.reach import key, walk
from .snapshot import WRITTEN, Held, Snapshot, hold
from .tasks import Cell, Play, Report, Task, this_process

_SHARE, _BATCHED_SHARE = 50, 2000  # One more run in so many is played again.
_FEW = 16  # An index function plays this many runs for about the price of one.
_MORE = 4  # Runs, if the policy has written to something that its runs share.

_LEAK = "keeps state in a closure, a global, a default argument or a class attribute, so its runs are not independent"
_HIDDEN = (
    "does not play a run the same way twice. If it keeps state in an iterator, a cache, a file or a library, {}. "
    "If it reads the clock or makes an unseeded generator, draw from np.random or a rule's rng instead"
)

# What the last call that failed has changed, before and after. Nobody has checked whether that is only a record.
_unchecked: list[tuple[Held, Held]] = []
# Refusals by the policy's fingerprint, where its state could not be put back. Another call might pass on that state.
_refused: dict[str, str] = {}


class Guard:
    """It is made before any run is played, and is the context in which they are."""

    def __init__(self, play: Play[Any], cells: Sequence[Cell]) -> None:
        self._play, self._plain = play, [cell for cell in cells if cell.is_plain]
        # The processes that each label has been tried on, and each policy's digests here.
        self._vetted, self._digests = dict[str, set[str]](), dict[int, dict[str, bytes]]()
        # While runs are played again: what the real ones have changed, and what those things are to hold afterwards.
        self._dirt, self._after = list[Held](), list[Held]()
        # The cell whose first run is known to start from the state before the call.
        self._opener = self._plain[0] if self._plain else None
        self.refused: Cell | None = None
        policies = {id(cell.policy): cell for cell in self._plain}.values()
        with TURN if policies else contextlib.nullcontext():
            for cell in policies if _refused else ():
                if message := _refused.get(fingerprint(cell.own_code)):
                    raise ValueError(f"{brief(cell.label)} {message}")
            self._before = Snapshot(node for cell in policies for node in copies_of(cell.policy).reached)
            if met := [pair for pair in _unchecked if key(pair[0].thing) in self._before.held]:
                self._before.held |= {
                    key(first.thing): first for first, left in met if not left.has_changed()
                }
                self._opener = None
                _unchecked.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        # The user may want the record of a call that failed. So it stays, and the next guard looks behind it.
        if kind is not None and (dirt := self._before.changed()):
            _unchecked[:] = [(held, hold(held.place, held.thing)) for held in dirt]

    def vouches(self, cell: Cell, runs: range, outcome: Any) -> bool:
        """Whether a kept piece has what its policy plays now."""
        with self._aside(cell):
            return all(self._repeats(cell, few, runs, outcome) for few in _samples(cell, runs))

    def vet(self, task: Task, outcome: Any, report: Report | None) -> None:
        """Hears of each task from an executor before it is kept."""
        (cell, runs), self._opener = task, None
        if report is None:
            return
        if report.batch_drew:
            copies_of(cell.policy).batch_drew = True
        if report.process == this_process():
            return
        is_sound = report.process in (vetted := self._vetted.setdefault(cell.label, set()))
        if not is_sound:
            with self._aside(cell):
                if not vetted and cell.is_plain:
                    self._refuse_a_leak(cell, runs[-1:])
                is_sound = self._repeats(cell, runs[-1:], runs, outcome)
            vetted.add(report.process)
        # A value that differs may matter in only a few runs, or in none, as a time of import does.
        if (places := self._unlike(cell, report)) or not is_sound:
            with self._aside(cell):
                if not self._repeats(cell, runs, runs, outcome):
                    raise RuntimeError(
                        f"a worker plays {brief(cell.label)} otherwise than this process does, so it has other code "
                        f"or values{_listed(', as in ', places)}; restart the workers, and pass values that you "
                        "change as fields or arguments of the policy"
                    )

    def check(self, outcomes: Mapping[Cell, Any], tasks: Mapping[Cell, range], first: int = 0) -> list[Cell]:
        """Returns the cells that must be played anew, or refuses one.

        `tasks` has the first task of each cell that was played, and `outcomes` all its runs, from run `first`.
        """
        if not (plain := [cell for cell in self._plain if cell in tasks]):
            return []
        with self._aside(plain[0], large_too=True):
            mixed = [
                cell.policy
                for cell in plain
                if self._depends_on_batch(
                    cell, range(first, first + cell.plan.runs), outcomes[cell], tasks[cell]
                )
            ]
            # What the batches have recorded is taken back, and with it what the other policies have.
            anew = [cell for cell in self._plain if cell.policy in mixed or (mixed and self._dirt)]
            self._after = [] if anew else self._after
        for policy in mixed:
            assert isinstance(policy, Own)
            policy.plays_alone = True
        return anew

    def _depends_on_batch(self, cell: Cell, runs: range, outcome: Any, task: range) -> bool:
        """Whether it is an index function whose runs depend on their batch. Any other fault is refused."""
        samples = _samples(cell, runs, _MORE if self._dirt else 0)
        odd = next((few for few in samples if not self._repeats(cell, few, runs, outcome)), None)
        if odd is None:
            # The next call would meet what the runs leave behind.
            if self._dirt or self._before.changed_again():
                for held in self._after:
                    held.put_back()
                if (again := self._replay_on_top(cell, samples[0])) is None:
                    self._refuse_a_leak(cell, samples[0])
                elif not _agree(again, samples[0], outcome, runs):
                    raise self._refusal(cell, samples[0])
            return cell.drew
        if cell.is_batched and len(runs) > 1:
            self._refuse_a_leak(cell, samples[0])
            # The batches are to blame only if they themselves come out the same again.
            if self._repeats(cell, odd := task, runs, outcome):
                return True
        raise self._refusal(cell, odd[:1], is_hidden=cell is self._opener and odd.start == runs.start)

    @contextlib.contextmanager
    def _aside(self, cell: Cell, large_too: bool = False) -> Iterator[None]:
        """Replays in here leave the user's variables as the real runs did."""
        with TURN if cell.is_plain else contextlib.nullcontext():
            self._dirt = self._before.changed(large_too) if cell.is_plain else []
            self._after = [hold(held.place, held.thing) for held in self._dirt]
            try:
                yield
            finally:
                for held in [*(self._before.changed() if cell.is_plain else ()), *self._after]:
                    held.put_back()

    def _restore(self, cell: Cell) -> None:
        """Machine code changes nothing, and may be replayed while threads play plain policies."""
        for held in self._before.changed_again() if cell.is_plain else ():
            held.put_back()

    def _replay(self, cell: Cell, runs: range) -> Any:
        """Plays the runs again, from the state before the call."""
        self._restore(cell)
        try:
            with _quiet():
                return self._play(cell.plan, cell.policy, runs, 1, lambda _: None)
        except Exception as error:
            error.add_note(
                "this came up when runs were checked, by playing them again alone and in this process"
            )
            raise

    def _replay_on_top(self, cell: Cell, runs: range) -> Any:
        """Plays the runs again, from the state as it is. It gives None if the policy raises, which misleads nobody."""
        with contextlib.suppress(Exception), _quiet():
            return self._play(cell.plan, cell.policy, runs, 1, lambda _: None)
        return None

    def _repeats(self, cell: Cell, few: range, runs: range, outcome: Any) -> bool:
        return _agree(self._replay(cell, few), few, outcome, runs)

    def _refuse_a_leak(self, cell: Cell, run: range) -> None:
        """State leaks if a run comes out otherwise when it is played right after itself."""
        first, again = self._replay(cell, run), self._replay_on_top(cell, run)
        if again is not None and not _agree(again, run, first, run):
            raise self._refusal(cell, run, is_hidden=not self._before.changed())

    def _unlike(self, cell: Cell, report: Report) -> list[str]:
        """The places that hold something else on a worker."""
        if id(cell.policy) not in self._digests:
            self._digests[id(cell.policy)] = digests(walk(cell.own_code))
        ours = self._digests[id(cell.policy)]
        return [
            x for x, digest in report.digests.items() if ours.get(x, digest) != digest and x not in WRITTEN
        ]

    def _refusal(self, cell: Cell, run: range, is_hidden: bool = False) -> ValueError:
        """The user's variables go back to what they were before the call. `is_hidden` says that they are not the cause."""
        dirt, self._after, self.refused = [*self._dirt, *self._before.changed()], [], cell
        is_lost = any(held.content is None for held in dirt)
        if not is_lost:
            is_hidden = is_hidden or not self._repeats(cell, run, run, self._replay(cell, run))
        self._restore(cell)
        if dirt and (is_lost or not is_hidden):
            places = _listed(". They change ", list(map(str, dirt)))
            message = f"{_LEAK}{places}; {_remedy(cell)}"
        elif is_hidden or not self._vetted:
            message, is_lost = _HIDDEN.format(_remedy(cell)), True
        else:
            message = (
                f"{_HIDDEN.format(_remedy(cell))}. If the workers may have other code or values, restart them"
            )
        if is_lost:
            _refused[fingerprint(cell.own_code)] = f"{message}. An earlier call found this"
        return ValueError(f"{brief(cell.label)} {message}")


def _remedy(cell: Cell) -> str:
    if not isinstance(cell.policy, Own):
        return "let psi depend on its argument alone"
    if cell.policy.is_index:
        return "set it in __init__ of an object with __call__, of which each batch gets a copy"
    return "set it on self in __init__, since each run gets a copy of the object"


def _listed(opening: str, places: Sequence[str]) -> str:
    return opening + " and ".join(list(dict.fromkeys(places))[:3]) if places else ""


def _samples(cell: Cell, runs: range, more: int = 0) -> list[range]:
    """The runs to play again, evenly spread. An index function also gets a batch that no real one is like."""
    if cell.is_batched and len(runs) > 1:
        # A function that reads only the first row would pass on run 0.
        return [*(runs[at : at + 1] for at in range(1, len(runs), _BATCHED_SHARE)), runs[-_FEW - 1 : -1]]
    places = np.linspace(0, len(runs) - 1, 2 + more + len(runs) // _SHARE).astype(int).tolist()
    return [runs[at : at + 1] for at in dict.fromkeys(places)]


def _agree(replayed: Any, few: range, outcome: Any, runs: range) -> bool:
    """Whether the rows of a `few` of the `runs` are those that were `replayed`."""
    if few != runs:
        rows = slice(few.start - runs.start, few.stop - runs.start)
        names = BY_RUN if isinstance(outcome, Outcome) else outcome._fields
        outcome = [getattr(outcome, name).reshape(len(runs), -1)[rows].ravel() for name in names]
        replayed = [getattr(replayed, name) for name in names]
    return all(np.array_equal(*pair, equal_nan=True) for pair in zip(outcome, replayed, strict=True))


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The real runs have already printed, logged, warned and stopped in the debugger."""
    kept = sys.stdout, sys.stderr, sys.breakpointhook, logging.root.manager.disable
    try:
        sys.stdout, sys.stderr, sys.breakpointhook = io.StringIO(), io.StringIO(), lambda *_, **__: None
        logging.disable()
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.stdout, sys.stderr, sys.breakpointhook, level = kept
        logging.disable(level)
