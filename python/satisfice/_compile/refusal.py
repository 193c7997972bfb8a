"""Why a policy cannot be compiled."""

from .._policies.own.lines import Line


class Refusal(BaseException):
    """It is no `Exception`, so that neither the policy nor numba swallows it."""

    def __init__(self, reason: str, line: Line | None = None) -> None:
        self.reason, self.line = reason, line
