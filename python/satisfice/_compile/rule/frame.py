"""The `Frame` of `rust/bindings/src/compiled/rule.rs`, as the machine code reads it."""

from typing import Any, NamedTuple

from ..._policies.rule import Stats
from ..linking import DISCOUNTED_T
from .kinds import BOUND, STATS, Kind, Number, Record, Row
from .writer import BYTE, DOUBLE, TYPES, WORD, Value, Writer, constant, number, record

_MEMBERS = ["now", "aim", "setting", "arms", "counts", "sums", "means", "news", "words", "heap", "rng"]
_MEMBERS += ["sources", "room", "switches", "latest", "unseen", "flags", "variances", "prices", "rewards"]
_MEMBERS += ["bar", "draws", "drawn"]
_SETTING = ["minimize", "horizon", "stride", "watched", "owner"]
FRAME_BYTES = 8 * len(_MEMBERS)
# What changes with each step. LLVM can hold it in registers, since it is copied in and out.
_NOW = {"t": "w", "last_arm": "w", "last_reward": "f", "news": "w", "is_withheld": "w"}
_FIXED: dict[str, tuple[str, int, type]] = {"level": ("aim", 0, float), "noise": ("aim", 1, float)}
_FIXED |= {"minimize": ("setting", 0, bool), "horizon": ("setting", 1, int)}
_WHOLE: Kind = (Number(int),)
_REAL: Kind = (Number(float),)


class Fading(NamedTuple):
    """If the rewards are `weighted`, the counts are floats. With a `gamma`, so is t."""

    weighted: bool
    gamma: float | None


class Frame:
    def __init__(self, w: Writer, address: Any, fading: Fading) -> None:
        self._w, self._fading = w, fading
        self._address = address
        self._settings = {
            name: number(kind, self._fixed(w.at(self.member(part), place, DOUBLE if kind is float else WORD)))
            for name, (part, place, kind) in _FIXED.items()
        }
        self._now = {name: w.variable(TYPES[letter]) for name, letter in _NOW.items()}
        for name, variable in self._now.items():
            w.b.store(w.b.load(self._place(name)), variable)

    def _fixed(self, pointer: Any) -> Any:
        """Loads what no rule changes. LLVM can then load it again, and need not find room for it meanwhile."""
        word, describe = self._w.b.load(pointer), self._w.b.module.add_metadata
        word.set_metadata("invariant.load", describe([]))
        return word

    def member(self, name: str) -> Any:
        """A word of the frame or of its setting. The owner and the flags come as pointers to them."""
        w = self._w
        if name in _SETTING:
            place = w.at(self.member("setting"), _SETTING.index(name))
            return w.b.ptrtoint(place, WORD) if name == "owner" else self._fixed(place)
        if name in ("has_unseen", "is_replay"):
            return w.b.inttoptr(
                w.b.add(self.member("flags"), WORD(int(name == "is_replay"))), BYTE.as_pointer()
            )
        place = w.b.gep(self._address, [WORD(_MEMBERS.index(name))])
        word = self._fixed(place)
        if name == "arms":
            word.set_metadata("range", w.b.module.add_metadata([WORD(1), WORD(2**32)]))
        return word

    def _place(self, name: str) -> Any:
        return self._w.at(self.member("now"), list(_NOW).index(name), TYPES[_NOW[name]])

    def get(self, name: str) -> Any:
        return self._w.b.load(self._now[name])

    def set(self, name: str, word: Any) -> None:
        self._w.b.store(word, self._now[name])

    def write_back(self) -> None:
        for name in ("t", "last_arm", "last_reward"):
            self._w.b.store(self.get(name), self._place(name))

    def history(self, arm: Any) -> list[Any]:
        """Pointers to the handle, the start and the count of a `History` of `rust/core/src/learner/history.rs`."""
        w, first = self._w, self._w.b.mul(arm, WORD(3))
        return [w.at(self.member("rewards"), w.b.add(first, WORD(at))) for at in range(3)]

    def stats(self, name: str) -> Value:
        """An attribute of `stats`."""
        w, arms = self._w, self.member("arms")
        match name:
            case "arms":
                return record(range, constant(0), number(int, arms, is_length=True), constant(1))
            case "counts" | "sums" | "means" | "variances" | "prices":
                entry = _WHOLE if name == "counts" and not self._fading.weighted else _REAL
                return Value((Row(name, entry),), (self.member(name), arms))
            case "news":
                return Value(
                    (Row(name, (Record(tuple, (_WHOLE, _REAL)),)),), (self.member(name), self.get(name))
                )
            case "bar" | "draws":
                bar = w.b.bitcast(self.member("bar"), DOUBLE)
                w.fail_if(w.b.fcmp_unordered("uno", bar, bar))
                draws = Row(name, (Record(tuple, (_WHOLE, _REAL, _REAL)),))
                return (
                    number(float, bar)
                    if name == "bar"
                    else Value((draws,), (self.member(name), self.member("drawn")))
                )
            case "rewards":
                return record(BOUND, constant(Stats.rewards), Value((STATS,)))
            case "t" if self._fading.gamma:
                given = DOUBLE(self._fading.gamma), w.b.sitofp(self.get(name), DOUBLE)
                return number(float, w.external(DISCOUNTED_T, DOUBLE, *given, traits=["readnone"]))
            case "t" | "last_arm":
                return number(int, self.get(name))
            case "last_reward":
                w.fail_if(w.is_set(self.get("is_withheld")))
                return number(float, self.get(name))
        return self._settings.get(name) or w.fail()
