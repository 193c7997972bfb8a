"""Policies as frozen options. Their rules are in Rust, and again in `satisfice.reference`."""

from .base import Policy
from .registry import POLICIES, PolicyLike, label_policies, parse_policy, resolve_policy

__all__ = ["POLICIES", "Policy", "PolicyLike", "label_policies", "parse_policy", "resolve_policy"]
