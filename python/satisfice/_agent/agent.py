"""`Agent`."""

import contextlib
import json
import os
import threading
import time
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from .. import _core
from .._base.checks import choice, whole
from .._base.files import PathLike
from .._base.seeds import Seed, resolve_seed
from .._base.text import brief, counted
from .._policies import Own, Policy, PolicyLike, resolve_policy
from .._problems.prices import Prices, checked_price, read_prices
from .._problems.target import Target
from .arguments import available_arms, batch
from .draft import MAX_PENDING, PROBE, draft
from .file import check_same, describe, naming_file, read_agent, read_policy_and_target, write_agent
from .metrics import Collector
from .options import (
    Clock,
    arm_name,
    arm_names,
    check_new_arm,
    check_sense,
    checked_clock,
    checked_horizon,
    failure_reward,
    first_policy,
    is_guessed_share,
    is_usual_clock,
    live_policy,
    pinned,
    settled,
    split_policy,
)
from .own import LiveOwn, OwnState, as_live, first_fields, live_plan, read_own, start_own
from .service import Service
from .stated import FLAGS_AND_DURATIONS, Duration, Stated, seconds, state_target
from .status import Status, read_status
from .stored_fields import Picklable, convert_fields, copied_fields, read_fields, write_fields
from .terms import terms, whole_target

if TYPE_CHECKING:
    from .._logs import Log, Source

_TARGET = ("minimize", "within", "failure_as")
_OPTIONS = (
    "noise",
    "half_life",
    "window",
    "max_pending",
    "probe",
    "seed",
    "deadline",
    "prices",
    "clock",
    "horizon",
)


class Agent(_core.Live):
    """Runs a policy on live traffic among named `arms`. It is safe to share between threads.

    The policy is a built-in one, or your own index function or `Rule`, plain or compiled. A rule that reads
    `stats.horizon` needs a `horizon`, though the agent goes on beyond it.

    The target is stated as for a log: `level`, `minimize`, `within` and `failure_as`. `noise` is the rewards' scale,
    unless the policy sets its own. If neither does, it is estimated from the replies, as under `noise=estimate`.

    A call from `route` fails when it is older than `deadline` on the `clock`, which by default counts seconds.
    Any time may be a `timedelta`, which counts in seconds too. `prices` gives each arm's price by name. Of the built-in
    policies, `sat-route` and `cheapest-ucb` choose by them. `sat-route` also learns a limit on each arm's calls in flight.

    With a `half_life`, a reply's weight halves after that many updates, and a `window` keeps only so many replies.
    Either may be set on the policy instead, and so may `gamma`.

    An arm with `max_pending` calls since its last reply is passed over, but for a rare probe; calls with a deadline do
    not count. `probe` is the share of selections that go to any arm that is up, to notice one that has improved.
    """

    # The core calls these for what is not a plain list or number.
    _available_arms = staticmethod(available_arms)
    _batch = staticmethod(batch)
    _seconds = staticmethod(seconds)
    _flags_and_durations = FLAGS_AND_DURATIONS
    _clock: Clock = staticmethod(time.monotonic)

    def __init__(
        self,
        policy: PolicyLike,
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
        horizon: int | None = None,
    ) -> None:
        given, names = locals(), arm_names(arms)
        if isinstance(arms, set | frozenset) and prices is not None and not hasattr(prices, "items"):
            raise TypeError("arms is a set, which has no order; give the prices by name")
        stated = state_target(level, minimize, within, failure_as)
        self._begin(policy, stated, names, None, **{key: given[key] for key in _OPTIONS})

    @classmethod
    def from_log(cls, policy: PolicyLike, log: "Source", level: Duration, **options: Any) -> Self:
        """An agent that starts with a log's arms and replies.

        `options` are those of `Agent`, and those of `Problem.from_log` that say how to read the log and its prices.
        """
        from .._logs import LogOptions, read_log

        for key in options:
            choice("option", key, (*_TARGET, *_OPTIONS, *LogOptions.__annotations__))
        columns: Any = {key: options.pop(key) for key in LogOptions.__annotations__ if key in options}
        stated = state_target(level, *(options.pop(key, None) for key in _TARGET))
        # The policy is checked before the log is read, which can take long.
        first_policy(split_policy(policy)[0], stated)
        prices = options.pop("prices", None)
        read = read_log(log, stated.target, columns, directed=stated.is_directed, live=True, prices=prices)
        return cls._warm(policy, read, stated, prices=read.prices, **options)

    @classmethod
    def _warm(
        cls, policy: PolicyLike, log: "Log", stated: Stated, outdated: Collection[str] = (), /, **options: Any
    ) -> Self:
        """The log's rows of the `outdated` arms are left out."""
        for key in options:
            choice("option", key, _OPTIONS)
        if stated.is_timed and log.is_finer_than_seconds:
            raise ValueError(
                "a timedelta counts in seconds, but the log's column is named for a smaller unit; "
                "give the target as a number in that unit, or convert the column"
            )
        agent = cls.__new__(cls)
        current = {name: sample for name, sample in log.samples.items() if name not in outdated}
        agent._begin(policy, stated, list(log.samples), replace(log, samples=current), **options)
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
        horizon: int | None = None,
        **options: Any,
    ) -> None:
        """Starts a new agent, with the replies of any `log`. `given` is the policy as the user gave it."""
        target, self._clock = stated.target, checked_clock(clock)
        samples = [log.samples.get(name) if log else None for name in names]
        is_wide = any(sample and (sample.values[0] < 0 or sample.values[-1] > 1) for sample in samples)
        policy, own = split_policy(given)
        policy, horizon = first_policy(policy, stated, window, is_wide), checked_horizon(horizon, own)
        check_sense(policy, target)
        is_finer = log is not None and log.is_finer_than_seconds
        doubt = stated.doubt(
            is_guessed_share(policy, target), options.get("deadline"), clock is not None, is_finer
        )
        rule, listed = settled(policy, target), read_prices(names, prices)
        first = draft(rule, target, samples, listed, seed is not None, doubt, **options)
        state = self._first_state(first, resolve_seed(seed))
        live = (
            start_own(as_live(own, policy, json.loads(state)), target, names, horizon, OwnState())
            if own
            else None
        )
        self._resume(policy, live, target, (names, []), state)

    def _resume(
        self,
        policy: Policy,
        own: LiveOwn | None,
        target: Target,
        arms: tuple[list[str], list[tuple[str, int]]],
        state: str,
    ) -> None:
        """Starts the core from a new or a stored `state`. For a policy of one's `own`, `policy` has only the options."""
        self._policy, self._own, self._target = policy, own, target
        # The core has a lock for each call, and `_lock` is for changes that take several. A user's code runs under
        # neither. It holds only the `_turn`, which keeps its fields from other choices, and is always taken first.
        self._turn, self._lock = threading.RLock(), threading.RLock()
        rule = settled(policy, target)
        code = own.for_core() if own else rule._spec(target.lower_scores_win)
        learner = (
            code,
            policy._level(target.level),
            str(rule._refuse_rewards("{}")),
            own.stored_for_core() if own else None,
        )
        scoring = target.scoring, failure_reward(rule, target)
        self._start(learner, scoring, state, arms, is_usual_clock(self._clock))
        self._service = Service()
        self._service.set_target(whole_target(self._policy, self._target))
        _agents[id(self)] = self

    def _take_turn(self, available: Any, is_routed: bool) -> Any:
        """The core calls this for `route` and `select`, if the policy is one's own."""
        with self._turn:
            try:
                return self._send_own(available, is_routed)
            except _core.Failed as raised:
                failed = raised
            assert self._own is not None
            raise self._own.explain(self, failed)

    @contextlib.contextmanager
    def _between_choices(self) -> Iterator[None]:
        with self._turn:
            if self._is_choosing():
                raise ValueError("a policy cannot change the arms or the level of its own agent")
            yield

    def _remade(self, names: Iterable[str], level: float) -> LiveOwn | None:
        """One's own policy for these arms and this level. This may fail, so it comes before anything is changed."""
        return self._own and self._own.remade(live_plan(list(names), self._target, level, self._own.horizon))

    def _adopt(self, own: LiveOwn | None) -> None:
        if own is not None and own is not self._own:
            self._replace_learner(own.for_core())
            self._own = own

    def _after_fork(self) -> None:
        """A thread that the child lacks may have been half way through a choice, or through a change of the agent."""
        was_busy = not self._turn.acquire(blocking=False) or self._is_choosing()
        self._turn, self._lock = threading.RLock(), threading.RLock()
        self._set_level(self._aim)
        self._part_from_parent(resolve_seed(None))
        if (
            was_busy
            and (own := self._remade(self.arms, self._aim))
            and (own is not self._own or self._is_choosing())
        ):
            self._replace_learner(own.for_core())
            self._own = own
        self._service.after_fork(self._turn)

    @property
    def _aim(self) -> float:
        """The level that the policy aims at, which is its own if it has one."""
        return self._policy._level(self.level)

    @property
    def arms(self) -> tuple[str, ...]:
        """The arms' names."""
        return tuple(self._names())

    @property
    def level(self) -> float:
        """The target's level."""
        return self._target.level

    @property
    def policy(self) -> PolicyLike:
        """A built-in policy's options, or your own policy as you gave it. The agent plays a copy of that."""
        if self._own is None:
            return self._policy
        own = Own(self._own.policy.code, self._policy)
        return own if own._given() else own.code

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
        with self._between_choices():
            check_new_arm(name, *self._find(name))
            own = self._remade([*self.arms, name], self._aim) if self._own else None
            with self._lock:
                self._add(name, None if price is None else checked_price(name, price))
            self._adopt(own)
        if courier := self._service.courier:
            courier.rejoin()

    def remove_arm(self, arm: str) -> None:
        """Forget an arm. Replies to its calls in flight are ignored. To pause one, leave it out of `available`."""
        with self._between_choices():
            if self._find(arm) == (1, True):
                raise ValueError(f"{brief(arm)} is the last arm; add another first")
            arms = self.arms if self._own else ()
            own = self._remade((name for name in arms if name != arm), self._aim)
            with self._lock:
                self._remove(arm)
            if own is not None:
                own.retire(arms.index(arm))
                self._adopt(own)

    def set_level(self, level: Duration) -> None:
        """Change the target's level and keep the data. The policy aims at it, even if it had its own."""
        with self._between_choices():
            if self._service.courier:
                raise ValueError(
                    "agents that share a record must have one target; close this one, set its level, and share it "
                    "under a new name"
                )
            old = self._target
            target = state_target(level, old.minimize, old.within, old.failure_as).target
            target.check_failures()
            rule = replace(settled(self._policy, old), level=None)
            policy = live_policy(pinned(replace(self._policy, level=None), target, rule), target)
            own = self._remade(self.arms if self._own else (), target.level)
            with self._lock:
                self._set_level(target.level)
                self._policy, self._target = policy, target
                self._service.set_target(whole_target(self._policy, self._target))
            self._adopt(own)

    def set_prices(self, prices: Mapping[str, float] | None) -> None:
        """Change the prices of all arms, or with `None` do without, and keep the data."""
        with self._lock:
            self._set_prices(read_prices(self.arms, prices) or ())
            self._service.record_prices(self.prices or dict.fromkeys(self.arms))

    def status(self) -> Status:
        """What is known of each arm, what the latest calls achieved, and whether the level is met."""
        with self._lock:
            names, _, state, traffic = self._snapshot()
            return self._service.complete(read_status(names, json.loads(state), traffic, self._target))

    def share(self, url: str, *, name: str = "default") -> None:
        """Keep one record with every agent that gives the same Redis `url` and `name`, in any process or host.

        It takes over what that record knows, or starts it with what it knows itself. From then on a thread trades
        replies with the others, and no call waits for Redis. Another target or policy, or a wrong password, is a
        `ValueError`. If Redis is only away, the agent routes by itself, and `status()` says so until it has caught up.
        """
        self._service.share(self, self._turn, url, name, self._terms())

    def _terms(self) -> dict[str, Any]:
        half_life = json.loads(self._snapshot()[2])["settings"]["half_life"]
        return terms(self._policy, self._own, self._target, half_life)

    def record(self, path: PathLike) -> None:
        """Append a line of JSON to `path` as each call ends, as an arm goes down or comes back, and for each price.

        Many processes can write to one file, and `advise` reads it as it is. A line that cannot be written fails no
        call, and shows in `status()`.
        """
        self._service.record(self, path)
        with self._lock:
            self._service.record_prices(self.prices or {})

    def collector(self, namespace: str = "satisfice") -> Any:
        """The running totals, limits and arms that are down, to register with `prometheus_client`.

        The metrics' names start with the `namespace`, so give each agent of a registry its own.
        """
        return Collector(self._status_in_step, self._service.metrics_id, namespace)

    def _status_in_step(self) -> Status:
        """It catches up first, since another worker may have shown later totals, and a counter must never fall."""
        if courier := self._service.courier:
            courier.flush_unless_away()
        return self.status()

    def close(self) -> None:
        """Send the last replies to the shared record, and stop sharing and recording. The agent can still route."""
        self._service.close(self)

    def _describe(self) -> dict[str, Any]:
        """What a file or a pickle stores. The caller holds the turn, since the fields of one's own policy are not copied."""
        with self._lock:
            stored = describe(self._policy, self._target, *self._snapshot()[:3])
        if own := self._own:
            state = replace(own.without_lambdas(own.state(self, len(stored["arms"]))), news=self._news([]))
            stored["own"] = {"name": own.policy.kind, "horizon": own.horizon, **vars(state)}
        return stored

    def __getstate__(self) -> dict[str, Any]:
        with self._turn:
            stored = self._describe()
            if self._own:
                stored["own"] = Picklable(copied_fields(stored["own"]), code=self._own.policy.code)
            return stored

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self._restore(stored, Own(stored["own"]["code"]) if "own" in stored else None, contextlib.nullcontext)

    def _restore(self, stored: dict[str, Any], own: Own | None, reading: Any) -> None:
        """`reading` makes a context for all that can fail because of what was stored."""
        with reading():
            (policy, target), names = read_policy_and_target(stored), arm_names(stored["arms"])
            removed = [
                (name, whole("a count", count, 1, 2**62)) for name, count in stored.get("removed", {}).items()
            ]
            state = json.dumps(stored["state"])
            if own is not None:
                own, kept = as_live(own, policy, stored["state"]), read_own(stored["own"], own, len(names))
        live = start_own(own, target, names, *kept) if own else None
        with reading():
            self._resume(policy, live, target, (names, removed), state)
        if own is not None:
            self._news(kept[1].news)

    def __deepcopy__(self, memo: object = None) -> Self:
        """Unlike a pickle, a copy has the same clock."""
        twin = type(self).__new__(type(self))
        twin._clock = self._clock
        twin.__setstate__(self.__getstate__())
        return twin

    __copy__ = __deepcopy__

    def save(self, path: PathLike) -> None:
        """Write the state as JSON, without the routed calls in flight. An old file survives a failed write.

        Of your own policy it holds the name, and the fields that have changed since it started. Those may hold
        numbers, text, arrays, and lists, tuples, sets and dicts of those, or be an enum's member, a `deque` or a
        `defaultdict` from the start. Anything else is refused, as is a list that two fields share.
        """
        # Choices wait only while the state is read. The lock keeps an earlier state from landing on top of a later one.
        with contextlib.ExitStack() as held:
            with self._turn:
                stored = self._describe()
                if self._own:
                    first = first_fields(self._own.policy, len(stored["arms"]))
                    stored["own"] |= convert_fields(write_fields, stored["own"], first)
                held.enter_context(self._lock)
            write_agent(path, stored)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        keep_pending: bool = True,
        seed: Seed = None,
        clock: Clock | None = None,
        policy: PolicyLike | None = None,
    ) -> Self:
        """The agent that `save` wrote, which goes on with the same choices under the same stream version.

        After a restart no reply to an earlier selection will come: `keep_pending=False` withdraws them. Workers that
        load one file should each give their own `seed`. A file holds no code, so give a `clock` or a `policy` of your
        own again.
        """
        agent, (given, own) = cls.__new__(cls), (None, None) if policy is None else split_policy(policy)
        agent._clock, stored = checked_clock(clock), read_agent(path)
        with naming_file(path):
            check_same(stored, read_policy_and_target(stored)[0], given, own)
            if own is not None:
                first = first_fields(own, len(stored["arms"]))
                stored["own"] |= convert_fields(read_fields, stored["own"], first)
        agent._restore(stored, own, partial(naming_file, path))
        if not keep_pending:
            agent._withdraw_all()
        if seed is not None:
            agent._reseed(resolve_seed(seed))
        return agent

    def __repr__(self) -> str:
        return f"Agent({str(resolve_policy(self.policy))!r}, {counted(len(self.arms), 'arm')}, target: {self._target})"


_agents = weakref.WeakValueDictionary[int, Agent]()


def _after_fork() -> None:
    for agent in list(_agents.values()):
        agent._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
