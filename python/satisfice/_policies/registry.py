"""Finds policies by name, and reads their text form."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from .._base import limits
from .._base.checks import choice, unknown
from .._base.containers import as_mapping
from .._base.forms import read_options
from .._base.text import brief
from . import baselines, paper, rivals
from .base import Policy
from .learner import Learner
from .mdp import LEARNERS
from .own import IndexFunction, Own
from .own.fields import Fields
from .rule import Rule
from .samplers import SAMPLERS

if TYPE_CHECKING:
    from .own.copies import Copies

PolicyLike: TypeAlias = Policy | str | Own | Rule | Learner | type[Rule | Learner] | IndexFunction
Policies: TypeAlias = PolicyLike | Iterable[PolicyLike] | Mapping[str, PolicyLike]
Player: TypeAlias = Policy | Own

# Every class with a name, in the order in which they are written.
POLICIES: dict[str, type[Policy]] = {
    kind.name: kind
    for kind in (*vars(paper).values(), *vars(rivals).values(), *vars(baselines).values())
    if isinstance(kind, type) and issubclass(kind, Policy) and "name" in vars(kind)
}
BUILT_IN = POLICIES | LEARNERS | SAMPLERS


@lru_cache(maxsize=1024)
def parse_policy(text: str, sampling: bool = False) -> Policy:
    """Read `name:key=value,key=value`. Case, spaces and the choice of - or _ do not matter.

    With `sampling`, the rules that only `identify` runs are known too.
    """
    if len(text) > limits.POLICY_TEXT:
        raise ValueError(f"a policy's text can have at most {limits.POLICY_TEXT:,} characters")
    name, _, rest = text.lower().partition(":")
    if "greedy" in name and name.strip() != "greedy":
        raise ValueError(f"unknown policy {brief(name)}; ε-greedy is written greedy:epsilon=0.1")
    name, kinds = name.strip().replace("_", "-"), (SAMPLERS if sampling else {}) | POLICIES | LEARNERS
    if name in SAMPLERS and not sampling:
        raise ValueError(
            f"{name} looks for good arms and does not earn from them; it is a sampler for identify"
        )
    kind = kinds[choice("sampler" if sampling else "policy", name, kinds)]
    options = read_options(kind.name, rest, [spec.name for spec in fields(kind)])
    try:
        return kind(**options)
    except TypeError as error:
        raise ValueError(str(error)) from None


def resolve_policy(policy: object, sampling: bool = False) -> Player:
    if isinstance(policy, str):
        return parse_policy(policy, sampling)
    if isinstance(policy, Own):
        return Own(policy.code, policy._shared)
    if isinstance(policy, type) and policy in POLICIES.values():
        policy = policy()
    if type(policy) in POLICIES.values() and isinstance(policy, Policy):
        return policy
    if type(policy) in BUILT_IN.values():
        return parse_policy(str(policy), sampling)
    if not isinstance(policy, Rule) and isinstance(policy, Policy) and not callable(policy):
        raise TypeError(
            f"{type(policy).__name__} is no built-in policy. Their rules are in Rust, where a subclass cannot "
            "change them: pass options to the built-in one, or subclass Rule"
        )
    if isinstance(policy, Rule | Learner) or callable(policy):
        return Own(policy)
    raise TypeError(
        f'a policy must be text such as "sat-ucb", an object such as SatUCB(), a Rule, a Learner or an '
        f"index function, not {brief(policy)}"
    )


def with_options(
    policy: PolicyLike,
    *,
    level: float | None = None,
    noise: float | Literal["estimate"] | None = None,
    half_life: float | None = None,
    window: int | None = None,
    gamma: float | None = None,
) -> Player:
    """Any policy, be it your own, with the options that every built-in `Policy` has. What you pass is left as it is.

    The engine then does the forgetting and the estimating, and the policy sees the outcome in its counts, means and noise.
    """
    given: dict[str, Any] = {
        "level": level,
        "noise": noise,
        "half_life": half_life,
        "window": window,
        "gamma": gamma,
    }
    player = resolve_policy(policy, sampling=True)
    options = replace(player._shared, **{name: value for name, value in given.items() if value is not None})
    return Own(player.code, options) if isinstance(player, Own) else options


def with_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """Stored options, and those that the policy has gained since."""
    kind = None if "own" in options else BUILT_IN.get(options["name"])
    return options if kind is None else kind()._options() | options


def fields_of(policy: Player) -> Fields:
    """The fields of a user's rule whose final values come back with a result."""
    return policy.fields if isinstance(policy, Own) else {}


def own_code(policy: Player) -> object:
    """What of the policy is the user's Python, or None."""
    return policy.code if isinstance(policy, Own) else getattr(policy, "psi", None)


def copies_of(policy: Player) -> "Copies":
    """What makes each run's copy of the user's Python in it."""
    from .own.copies import Copies

    return policy.copies if isinstance(policy, Own) else Copies(own_code(policy))


def as_list(policies: Any) -> list[Any]:
    """One policy may stand for a list of them."""
    return list(policies) if isinstance(policies, Iterable) and not isinstance(policies, str) else [policies]


def label_policies(
    policies: Policies,
    beside: Mapping[str, Player] | None = None,
    may_be_empty: bool = False,
    sampling: bool = False,
) -> dict[str, Player]:
    """Each policy under its key in a result, after those that it stands `beside`."""
    if isinstance(policies := as_mapping(policies), Mapping):
        pairs = [(str(label), resolve_policy(policy, sampling)) for label, policy in policies.items()]
    else:
        players = (resolve_policy(item, sampling) for item in as_list(policies))
        pairs = [(str(policy), policy) for policy in players]
    labelled = dict(beside or {})
    for label, policy in pairs:
        if label in labelled:
            raise ValueError(f"two policies are both {brief(label)}; drop one, or label them with a mapping")
        labelled[label] = policy
    if not labelled and not may_be_empty:
        raise ValueError("give at least one policy")
    return labelled


def find_label(policy: PolicyLike, known: Mapping[str, dict[str, Any]], sampling: bool = False) -> str:
    """`known` has each label's options. Any spelling of a policy finds it, and so does its object."""
    if isinstance(policy, str) and policy in known:
        return policy
    try:
        options = resolve_policy(policy, sampling)._options()
    except (TypeError, ValueError):
        options = None
    matches = [label for label in known if known[label] == options]
    # Own policies and potentials are known by name only, and two of one name may differ.
    if len(matches) == 1 or (matches and "own" not in known[matches[0]] and not known[matches[0]].get("psi")):
        return matches[0]
    raise KeyError(unknown("sampler" if sampling else "policy", str(policy), known))
