"""Which reads of a field need a reference of their own.

Most lists that a rule reads from `self` are used up within one expression, while the field still holds them. A reference
would only stop the code that made such a list from using its block again.
"""


class Borrowing:
    """Reads go by their sites. A pass that writes nothing finds those that need one."""

    def __init__(self) -> None:
        self.lasting = set[int]()
        # The reads whose values may still be on a stack, oldest first.
        self.open = list[int]()

    def needs_reference(self, site: int) -> bool:
        self.open.append(site)
        return site in self.lasting

    def close(self, first: int) -> None:
        """The values of the open reads from this one on are gone."""
        del self.open[first:]

    def outlast(self, first: int = 0) -> None:
        """Their values may be in use when their fields are set."""
        self.lasting.update(self.open[first:])
