"""Policies as frozen options. Their rules are in Rust, and again in `satisfice.reference`."""

from .base import Policy
from .own import Own
from .registry import (
    POLICIES,
    Player,
    Policies,
    PolicyLike,
    as_list,
    copies_of,
    fields_of,
    find_label,
    label_policies,
    own_code,
    parse_policy,
    resolve_policy,
    with_defaults,
    with_options,
)

__all__ = [
    "POLICIES",
    "Own",
    "Player",
    "Policies",
    "Policy",
    "PolicyLike",
    "as_list",
    "copies_of",
    "fields_of",
    "find_label",
    "label_policies",
    "own_code",
    "parse_policy",
    "resolve_policy",
    "with_defaults",
    "with_options",
]
