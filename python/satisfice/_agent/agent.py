"""`Agent`."""

import json
import os
import threading
import time
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from .. import _core
from .._base.checks import choice, whole
from .._base.files import PathLike
from .._base.seeds import Seed, resolve_seed
from .._base.text import brief
from .._policies import Policy
from .._problems.prices import Prices, checked_price, read_prices
from .._problems.target import Target
from .arguments import available_arms, batch
from .draft import MAX_PENDING, PROBE, draft
from .file import describe, read_options, reading_agent, write_agent
from .options import (
    Clock,
    arm_name,
    arm_names,
    check_room,
    check_sense,
    checked_clock,
    failure_reward,
    first_policy,
    is_guessed_share,
    is_usual_clock,
    live_policy,
    pinned,
    settled,
)
from .stated import FLAGS_AND_DURATIONS, Duration, Stated, seconds, state_target
from .status import Status, read_status

if TYPE_CHECKING:
    from .._logs import Log, Source

_OPTIONS = ("noise", "half_life", "window", "max_pending", "probe", "seed", "deadline", "prices", "clock")


class Agent(_core.Live):
    """Runs a built-in policy on live traffic among named `arms`. It is safe to share between threads.

    The target is stated as for a log: `level`, `minimize`, `within` and `failure_as`. `noise` is the
    rewards' scale, unless the policy sets its own. Without either,
    the largest of the arms' standard deviations is estimated as they come.

    A call from `route` fails when it is older than `deadline` on the `clock`, which by default counts seconds.
    Any time may be a `timedelta`, which counts in seconds too. `prices` gives each arm's price by name. Only `sat-route` and
    `cheapest-ucb` choose by them. `sat-route` also learns a limit on each arm's calls in flight.

    With a `half_life`, a reply's weight halves after that many updates, and a `window` keeps only so many replies.
    The policy's own serve too. An arm with `max_pending` calls since its last reply is passed over, but for a rare
    probe; calls with a deadline do not count. `probe` is the share of selections that go to any arm that is up,
    to notice one that has improved.
    """

    # The core calls these for what is not a plain list or number.
    _available_arms = staticmethod(available_arms)
    _batch = staticmethod(batch)
    _seconds = staticmethod(seconds)
    _flags_and_durations = FLAGS_AND_DURATIONS
    _clock: Clock = staticmethod(time.monotonic)

    def __init__(
        self,
        policy: Policy | str,
        arms: Iterable[str],
        level: Duration,
        *,
        minimize: bool | None = None,
        within: Duration | None = None,
        failure_as: Duration | None = None,
        noise: float | None = None,
        half_life: float | None = None,
        window: int | None = None,
        max_pending: int = MAX_PENDING,
        probe: float = PROBE,
        seed: Seed = None,
        deadline: Duration | None = None,
        prices: Prices = None,
        clock: Clock | None = None,
    ) -> None:
        given, names = locals(), arm_names(arms)
        if isinstance(arms, set | frozenset) and prices is not None and not hasattr(prices, "items"):
            raise TypeError("arms is a set, which has no order; give the prices by name")
        stated = state_target(level, minimize, within, failure_as)
        self._begin(policy, stated, names, None, **{key: given[key] for key in _OPTIONS})

    @classmethod
    def from_log(cls, policy: Policy | str, log: "Source", level: Duration, **options: Any) -> Self:
        """An agent that starts with a log's arms and replies.

        `options` are those of `Agent`, and those of `Problem.from_log` that say how to read the log and its prices.
        """
        from .._logs import LogOptions, read_log

        columns: Any = {key: options.pop(key) for key in LogOptions.__annotations__ if key in options}
        stated = state_target(
            level, *(options.pop(key, None) for key in ("minimize", "within", "failure_as"))
        )
        first_policy(policy, stated)  # It is checked before the log is read, which can take long.
        prices = options.pop("prices", None)
        read = read_log(log, stated.target, columns, directed=stated.is_directed, live=True, prices=prices)
        return cls._warm(policy, read, stated, prices=read.prices, **options)

    @classmethod
    def _warm(cls, policy: Policy | str, log: "Log", stated: Stated, /, **options: Any) -> Self:
        for key in options:
            choice("option", key, _OPTIONS)
        if stated.is_timed and log.is_finer_than_seconds:
            raise ValueError(
                "a timedelta counts in seconds, but the log's column is named for a smaller unit; "
                "give the target as a number in that unit, or convert the column"
            )
        agent = cls.__new__(cls)
        agent._begin(policy, stated, list(log.samples), log, **options)
        return agent

    def _begin(
        self,
        given: object,
        stated: Stated,
        names: list[str],
        log: "Log | None",
        seed: Seed = None,
        prices: Prices = None,
        clock: Clock | None = None,
        window: int | None = None,
        **options: Any,
    ) -> None:
        target, self._clock = stated.target, checked_clock(clock)
        samples = [log.samples[name] if log else None for name in names]
        is_wide = any(sample and (sample.values[0] < 0 or sample.values[-1] > 1) for sample in samples)
        policy = first_policy(given, stated, window, is_wide)
        check_sense(policy, target)
        is_finer = log is not None and log.is_finer_than_seconds
        doubt = stated.doubt(
            is_guessed_share(policy, target), options.get("deadline"), clock is not None, is_finer
        )
        rule, listed = settled(policy, target), read_prices(names, prices)
        first = draft(rule, target, samples, listed, seed is not None, doubt, **options)
        self._resume(policy, target, (names, []), self._first_state(first, resolve_seed(seed)))

    def _resume(
        self, policy: Policy, target: Target, arms: tuple[list[str], list[tuple[str, int]]], state: str
    ) -> None:
        # The core has a lock for each call. This one is for changes that take several calls.
        self._policy, self._target, self._lock = policy, target, threading.RLock()
        rule = settled(policy, target)
        spec, advice = rule._spec(target.lower_scores_win), str(rule._refuse_rewards("{}"))
        scoring = target.scoring, failure_reward(rule, target)
        self._start((spec, policy._level(target.level), advice, None), scoring, state, arms, is_usual_clock(self._clock))
        _agents[id(self)] = self

    def _after_fork(self) -> None:
        """A thread that the child lacks may have held the lock, half way through a change of level."""
        self._lock = threading.RLock()
        self._set_level(self._policy._level(self.level))
        self._part_from_parent(resolve_seed(None))

    @property
    def arms(self) -> tuple[str, ...]:
        """The arms' names."""
        return tuple(self._names())

    @property
    def level(self) -> float:
        """The target's level."""
        return self._target.level

    @property
    def policy(self) -> Policy:
        """The policy's options."""
        return self._policy

    @property
    def prices(self) -> dict[str, float] | None:
        """A copy of each arm's price by name, if they have prices."""
        with self._lock:
            return dict(zip(self._names(), self._prices(), strict=False)) or None

    def add_arm(self, arm: str, price: float | None = None) -> None:
        """Add an arm, with its `price` if the others have one.

        A policy with an opening then tries it, and one without treats it as any unplayed arm.
        """
        name = arm_name(arm)
        with self._lock:
            check_room(name, *self._find(name))
            self._add(name, None if price is None else checked_price(name, price))

    def remove_arm(self, arm: str) -> None:
        """Forget an arm. Replies to its calls in flight are ignored. To pause one, leave it out of `available`."""
        with self._lock:
            if self._find(arm) == (1, True):
                raise ValueError(f"{brief(arm)} is the last arm; add another first")
            self._remove(arm)

    def set_level(self, level: Duration) -> None:
        """Change the target's level and keep the data. The policy aims at it, even if it had its own."""
        with self._lock:
            old = self._target
            target = state_target(level, old.minimize, old.within, old.failure_as).target
            target.check_failures()
            rule = replace(settled(self._policy, old), level=None)
            policy = live_policy(pinned(replace(self._policy, level=None), target, rule), target)
            self._set_level(target.level)
            self._policy, self._target = policy, target

    def set_prices(self, prices: Mapping[str, float] | None) -> None:
        """Change the prices of all arms, or with `None` do without, and keep the data."""
        with self._lock:
            self._set_prices(read_prices(self.arms, prices) or ())

    def status(self) -> Status:
        """What is known of each arm, what the latest calls achieved, and whether the level is met."""
        with self._lock:
            names, _, state, traffic = self._snapshot()
            return read_status(names, json.loads(state), traffic, self._target)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return describe(self._policy, self._target, *self._snapshot()[:3])

    def __setstate__(self, stored: dict[str, Any]) -> None:
        policy, target = read_options(stored)
        removed = [
            (name, whole("a count", count, 1, 2**62)) for name, count in stored.get("removed", {}).items()
        ]
        self._resume(policy, target, (arm_names(stored["arms"]), removed), json.dumps(stored["state"]))

    def __deepcopy__(self, memo: object = None) -> Self:
        """Unlike a pickle, a copy has the same clock."""
        copy = type(self).__new__(type(self))
        copy._clock = self._clock
        copy.__setstate__(self.__getstate__())
        return copy

    __copy__ = __deepcopy__

    def save(self, path: PathLike) -> None:
        """Write the state as JSON, without the routed calls in flight. An old file survives a failed write."""
        # Held throughout, so that an earlier state cannot land on top of a later one.
        with self._lock:
            write_agent(path, self.__getstate__())

    @classmethod
    def load(
        cls, path: PathLike, *, keep_pending: bool = True, seed: Seed = None, clock: Clock | None = None
    ) -> Self:
        """The agent that `save` wrote, which goes on with the same choices under the same stream version.

        After a restart no reply to an earlier selection will come: `keep_pending=False` withdraws them. Workers that
        load one file should each give their own `seed`. A file holds no `clock`.
        """
        agent = cls.__new__(cls)
        agent._clock = checked_clock(clock)
        with reading_agent(path) as stored:
            agent.__setstate__(stored)
        if not keep_pending:
            agent._withdraw_all()
        if seed is not None:
            agent._reseed(resolve_seed(seed))
        return agent

    def __repr__(self) -> str:
        return f"Agent({str(self._policy)!r}, {len(self.arms)} arms, target: {self._target})"


_agents = weakref.WeakValueDictionary[int, Agent]()


def _after_fork() -> None:
    for agent in list(_agents.values()):
        agent._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
