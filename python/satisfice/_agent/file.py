"""The stored form of an agent: see docs/formats.md.

Each version adds something:

2. The generator's `tickets`, which is its place in the Beta draws.
3. The `window`, a ring of the latest arms and rewards, with which each arm's `sum` and `mean` must agree.
4. `removed` arms' selections; the `deadline`, `seeded`, `prices` and `recent` calls; each arm's `health` and `burst`.
5. Sat-Route's `target`, `limits`, `slip` and `overall` record; each arm's `withdrawn`; any `doubt` of the target.
6. Each arm's `last` reward, and under `own` the name and changed fields of a user's policy.
7. Each arm's `totals`, and its number of `comebacks`.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

from .. import _core
from .._base import limits
from .._base.checks import choice, whole
from .._base.files import PathLike, check_format, write_text
from .._base.text import brief, printable
from .._policies import POLICIES, Own, Policy
from .._policies.own.policy import Shared
from .._problems.target import Target
from .options import live_policy, pinned, reward_range, settled

_FORMAT, _VERSION = "satisfice agent", 7


def describe(
    policy: Policy, target: Target, names: list[str], removed: list[tuple[str, int]], state: str
) -> dict[str, Any]:
    return {
        "format": _FORMAT,
        "version": _VERSION,
        "stream_version": _core.STREAM_VERSION,
        "policy": policy._options(),
        "target": vars(target).copy(),
        "arms": names,
        "removed": dict(removed),
        "state": json.loads(state),
    }


def read_policy_and_target(stored: dict[str, Any]) -> tuple[Policy, Target]:
    """It checks them as for a new agent, since a file may have been edited."""
    check_format(stored, _FORMAT, _VERSION)
    if whole("stream_version", stored["stream_version"], 1, 2**32) > _core.STREAM_VERSION:
        raise ValueError("its random streams are newer than this release's; upgrade satisfice")
    options, target = dict(stored["policy"]), Target(**stored["target"])
    name = options.pop("name")
    policy = (Shared if "own" in stored else POLICIES[choice("policy", name, POLICIES)])(**options)
    if stored["version"] < 5:
        policy = pinned(policy, target, policy._settled(lambda: True))  # Sat-Route then knew only shares.
    policy = live_policy(policy, target)
    settings, window = stored["state"]["settings"], stored["state"].get("window") or {}
    forgets_alike = policy._half_life in (None, settings["half_life"]) and policy.window == window.get("size")
    if settings["range"] != reward_range(settled(policy, target), target) or not forgets_alike:
        raise ValueError("its state does not fit its policy")
    return policy, target


def check_same(stored: dict[str, Any], saved: Policy, given: Policy | None, own: Own | None) -> None:
    """Refuses a `policy=` that does not fit the file. `saved` has the file's options, and `given` those of that policy."""
    name = brief(stored["own"]["name"] if "own" in stored else str(saved))
    if given is None:
        if "own" in stored:
            raise ValueError(
                f"it was saved with your own policy {name}, and holds no code; pass that as policy="
            )
    elif own is None or "own" not in stored:
        if given != saved or own is not None:
            raise ValueError(f"it was saved with the policy {name}, not with {brief(str(own or given))}")
    elif own.kind != stored["own"]["name"]:
        raise ValueError(f"it was saved with the policy {name}, not with {brief(own.kind)}")
    elif any(getattr(saved, option) != value for option, value in own._given().items()):
        raise ValueError(
            f"its policy was saved {_options(saved)}, which load restores; leave out with_options"
        )


def _options(saved: Policy) -> str:
    return f"with {options}" if (options := str(saved).partition(":")[2]) else "with no options of its own"


def write_agent(path: PathLike, stored: dict[str, Any]) -> None:
    # JSON's escapes leave only ASCII, so a character is a byte.
    if len(text := json.dumps(stored) + "\n") > limits.AGENT_BYTES:
        raise ValueError(
            f"cannot save to {os.fspath(path)!r}: the agent takes {len(text):,} bytes, and load would refuse more "
            f"than {limits.AGENT_BYTES:,}; use shorter names, fewer arms or a shorter window"
        )
    write_text(path, text)


def read_agent(path: PathLike) -> Any:
    with open(path, "rb") as file:
        data = file.read(limits.AGENT_BYTES + 1)
    with naming_file(path):
        if len(data) > limits.AGENT_BYTES:
            raise ValueError(f"it is larger than the limit of {limits.AGENT_BYTES:,} bytes")
        return json.loads(data)


@contextlib.contextmanager
def naming_file(path: PathLike) -> Iterator[None]:
    """Turns an error that a damaged file can cause into a ValueError that names the file."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        cause = (
            error if type(error) is ValueError else f"it is damaged, or not a {_FORMAT} ({brief(str(error))})"
        )
        raise ValueError(f"cannot load {os.fspath(path)!r}: {printable(str(cause))[:500]}") from None
