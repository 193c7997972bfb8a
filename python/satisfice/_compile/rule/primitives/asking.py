"""Leaves a call to Python itself. That is slower than plain Python, but cannot differ from it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...._policies.own.lines import Line
from ...hints import hint
from ...refusal import Refusal
from .. import kinds, samples
from ..kinds import Kind
from ..listing import listed
from ..storage import Storage
from ..writer import BIT, TYPES, WORD, Value, Writer, constant, record


class Question(NamedTuple):
    """A call that machine code leaves to Python. The last of the arguments are passed by keyword, under `names`."""

    function: Callable[..., Any]
    given: Kind
    names: tuple[str, ...]
    result: Kind
    # What the user called, and where. Both are for a message.
    called: str
    line: Line | None

    def answer(self, storage: Storage, words: list[int]) -> list[int]:
        given, count = storage.read(self.given, words), len(self.names)
        result = self.function(
            *given[: len(given) - count], **dict(zip(self.names, given[len(given) - count :], strict=True))
        )
        return storage.write(result, self.result)


def result_kind(w: Writer, function: Any, given: list[Value], names: tuple[str, ...] = ()) -> Kind:
    kind: Kind = ()
    try:
        for result in samples.results(function, given, names):
            if getattr(result, "dtype", None) == np.dtype(object) and kinds.NONE in (x.shape for x in given):
                # A field that starts as None is seldom still that here.
                w.fail(f"{w.called} is given None")
            kind = kinds.join(kind, samples.kind_of_result(w, result))
    except samples.NoSample:
        taken = ", ".join(kinds.describe(value.shape) for value in given)
        raise Refusal(
            f"{w.called} is not on the list of what can be compiled for: {taken}; {hint(w.called)}"
        ) from None
    return kind or w.fail(f"{w.called} is not compiled for arguments of these kinds and sizes")


def _put(w: Writer, question: Question, given: Value) -> Value:
    letters, b = kinds.words(question.result), w.b
    count = max(len(given.words), len(letters), 1)
    start = b.ptrtoint(w.variable(WORD, count), WORD)
    for place, (letter, word) in enumerate(zip(kinds.words(given.kind), given.words, strict=True)):
        b.store(word, w.at(start, place, TYPES[letter]))
    w.questions.append(question)
    site = WORD(len(w.questions) - 1)
    is_answered = w.external(
        "satisfice_ask", WORD, w.member("owner"), w.member("heap"), site, start, WORD(count)
    )
    w.fail_if(
        b.not_(w.is_set(is_answered)),
        f"{w.called} gives a result of another type than it did when it was compiled",
    )
    return w.keep(
        Value(question.result, tuple(b.load(w.at(start, at, TYPES[x])) for at, x in enumerate(letters)))
    )


@listed("ask")
@listed()
def ask(w: Writer, called: Any, /, *given: Any, **named: Any) -> Value:
    values = [*given, *named.values()]
    result, whole = result_kind(w, called.constant, values, tuple(named)), record(tuple, *values)
    return _put(w, Question(called.constant, whole.kind, tuple(named), result, w.called, w.line), whole)


@listed(print)
def _print(w: Writer, *given: Any, **named: Any) -> Value:
    whole = record(tuple, *given, *named.values())
    for shape in kinds.parts(whole.kind):
        if kinds.python_type(shape) in (kinds.Function, kinds.Generator, kinds.Marker, kinds.Minimum):
            raise Refusal(f"print cannot be compiled for this {kinds.describe(shape)}")
    question = Question(print, whole.kind, tuple(named), (kinds.NONE,), w.called, w.line)
    return w.either(
        w.b.trunc(w.b.load(w.member("is_replay")), BIT),
        lambda: constant(None),
        lambda: _put(w, question, whole),
    )
