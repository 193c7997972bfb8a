"""`Agent`."""

import json
import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from .. import _core
from .._base import limits
from .._base.checks import choice, whole
from .._base.files import PathLike, check_format, write_text
from .._base.seeds import Seed, resolve_seed
from .._base.text import brief, printable
from .._policies import POLICIES, Policy
from .._problems.target import Target
from .arguments import available_arms, batch
from .options import arm_names, draft, live_policy, reward_range
from .status import Status, read_status

if TYPE_CHECKING:
    from .._logs import Log, Sample, Source

_FORMAT, _VERSION = "satisfice agent", 3


class Agent(_core.Live):
    """Runs a built-in policy on live traffic among named `arms`. It is safe to share between threads.

    The target is stated as for a log: `level`, `minimize`, `within` and `failure_as`. `noise` is the
    rewards' scale, unless the policy sets its own. Without either,
    the largest of the arms' standard deviations is estimated as they come.

    With a `half_life`, a reply's weight halves after that many updates; the policy's own `half_life` or
    `window` serves too. An arm with `max_pending`
    selections since its last reply is passed over, but for a rare probe. `probe` is the share of
    selections that go to any arm, to notice one that has recovered.
    """

    # The core calls these for what is not a plain list.
    _available_arms = staticmethod(available_arms)
    _batch = staticmethod(batch)

    def __init__(
        self,
        policy: Policy | str,
        arms: Iterable[str],
        level: float,
        *,
        minimize: bool = False,
        within: float | None = None,
        failure_as: float | None = None,
        noise: float | None = None,
        half_life: float | None = None,
        max_pending: int = 20,
        probe: float = 0.0,
        seed: Seed = None,
    ) -> None:
        names, target = arm_names(arms), Target(level, minimize, within, failure_as)
        options: dict[str, Any] = {
            "noise": noise,
            "half_life": half_life,
            "max_pending": max_pending,
            "probe": probe,
        }
        self._begin(policy, target, names, [None] * len(names), seed=seed, **options)

    @classmethod
    def from_log(cls, policy: Policy | str, log: "Source", level: float, **options: Any) -> Self:
        """An agent that starts with a log's arms and replies.

        `options` are those of `Agent`, and those of `Problem.from_log` that say how to read the log.
        """
        from .._logs import LogOptions, read_log

        columns: Any = {key: options.pop(key) for key in LogOptions.__annotations__ if key in options}
        stated = {key: options.pop(key, None) for key in ("minimize", "within", "failure_as")}
        target = Target(level, **{key: value for key, value in stated.items() if value is not None})
        read = read_log(log, target, columns, directed=stated["minimize"] is not None, live=True)
        return cls._warm(policy, read, target, **options)

    @classmethod
    def _warm(cls, policy: Policy | str, log: "Log", target: Target, **options: Any) -> Self:
        for key in options:
            choice("option", key, ("noise", "half_life", "max_pending", "probe", "seed"))
        if any(sample.suspects for sample in log.samples.values()):
            doubt = next(note for note in log.notes if "failed calls" in note)
            raise ValueError(f"an agent would trust failed calls: {doubt}")
        agent = cls.__new__(cls)
        agent._begin(policy, target, list(log.samples), list(log.samples.values()), **options)
        return agent

    def _begin(
        self,
        given: object,
        target: Target,
        names: list[str],
        samples: "Sequence[Sample | None]",
        seed: Seed = None,
        **options: Any,
    ) -> None:
        policy = live_policy(given, target)
        self._resume(
            policy,
            target,
            names,
            self._first_state(draft(policy, target, samples, **options), resolve_seed(seed)),
        )

    def _resume(self, policy: Policy, target: Target, names: list[str], state: str) -> None:
        # The core has a lock for each call. This one is for changes that take several calls.
        self._policy, self._target, self._lock = policy, target, threading.RLock()
        spec = policy._spec(target.lower_scores_win), policy._level(target.level)
        self._start(spec, state, names, target.scoring, str(policy._refuse_rewards("{}")))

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

    def fail(self, arm: str) -> None:
        """Report a failed call. It counts as `failure_as`, or as a miss if the target is a share."""
        self._fail(arm, self._target.sign * self._target.failure_score())

    def add_arm(self, arm: str) -> None:
        """Add an arm. A policy with an opening then tries it, and one without treats it as any unplayed arm."""
        with self._lock:
            self._add(arm_names([*self.arms, arm])[-1])

    def remove_arm(self, arm: str) -> None:
        """Forget an arm. A later reply from it is an error; to pause one, leave it out of `available`."""
        with self._lock:
            if self.arms == (arm,):
                raise ValueError(f"{brief(arm)} is the last arm; add another first")
            self._remove(arm)

    def set_level(self, level: float) -> None:
        """Change the target's level and keep the data. The policy aims at it, even if it had its own."""
        with self._lock:
            target = replace(self._target, level=level)
            policy = live_policy(replace(self._policy, level=None), target)
            self._set_level(target.level)
            self._policy, self._target = policy, target

    def status(self) -> Status:
        """What is known of each arm, and whether any meets the level."""
        with self._lock:
            names, state, silent = self._snapshot()
            return read_status(names, json.loads(state), silent, self._target)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            names, state, _ = self._snapshot()
            return {
                "format": _FORMAT,
                "version": _VERSION,
                "stream_version": _core.STREAM_VERSION,
                "policy": self._policy._options(),
                "target": vars(self._target).copy(),
                "arms": names,
                "state": json.loads(state),
            }

    def __setstate__(self, stored: dict[str, Any]) -> None:
        check_format(stored, _FORMAT, _VERSION)
        if whole("stream_version", stored["stream_version"], 1, 2**32) > _core.STREAM_VERSION:
            raise ValueError("its random streams are newer than this release's; upgrade satisfice")
        options, target = dict(stored["policy"]), Target(**stored["target"])
        policy = live_policy(POLICIES[choice("policy", options.pop("name"), POLICIES)](**options), target)
        settings, window = stored["state"]["settings"], stored["state"].get("window") or {}
        forgets_alike = policy.half_life in (None, settings["half_life"]) and policy.window == window.get(
            "size"
        )
        if settings["range"] != reward_range(policy, target) or not forgets_alike:
            raise ValueError("its state does not fit its policy")
        self._resume(policy, target, arm_names(stored["arms"]), json.dumps(stored["state"]))

    def save(self, path: PathLike) -> None:
        """Write the state as JSON. An old file survives a failed write."""
        # Held throughout, so that an earlier state cannot land on top of a later one.
        with self._lock:
            write_text(path, json.dumps(self.__getstate__()) + "\n")

    @classmethod
    def load(cls, path: PathLike, *, keep_pending: bool = True) -> Self:
        """The agent that `save` wrote, which goes on with the same choices under the same stream version.

        After a restart no reply to an earlier selection will come: `keep_pending=False` withdraws them.
        """
        agent = cls.__new__(cls)
        with open(path, "rb") as file:
            data = file.read(limits.AGENT_BYTES + 1)
        try:
            if len(data) > limits.AGENT_BYTES:
                raise ValueError(f"it is larger than the limit of {limits.AGENT_BYTES:,} bytes")
            check_format(stored := json.loads(data), _FORMAT, _VERSION)
            for arm in () if keep_pending else stored["state"]["arms"]:
                arm.update(pending=0, unanswered=0)
            agent.__setstate__(stored)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            cause = (
                error
                if type(error) is ValueError
                else f"it is damaged, or not a {_FORMAT} ({brief(str(error))})"
            )
            raise ValueError(f"cannot load {os.fspath(path)!r}: {printable(str(cause))[:500]}") from None
        return agent

    def __repr__(self) -> str:
        return f"Agent({str(self._policy)!r}, {len(self.arms)} arms, target: {self._target})"
