"""numba's compiler with our rewriting and lowering, and with short errors."""

import re
from types import FunctionType
from typing import Any

import numba
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NativeLowering, NopythonRewrites
from numba.core.untyped_passes import WithLifting

from ..._policies.own.lines import Line, is_library
from ..refusal import Refusal
from .lowering import Strict
from .rewriting import rewrite
from .rows import JIT

# What numba says, and what that means.
_MEANINGS = {
    r"Untyped global name '(\w+)'": r"numba cannot use \1; a global must be a number, a text, a flat table or a function",
    r">>> setitem\(read-only list": "the lists of `stats` are not to be changed",
    r"Unknown attribute '(append|pop|extend)' of type (Uni)?Tuple": "it changes a global list; keep state on self",
    r"Cannot infer the type.*list\(undefined\)": "numba cannot tell what an empty list will hold; start it with an entry",
    r"Type of variable '[^']*' cannot be determined": "numba loses track of a value here, as it can with :=",
    r"format spec in f-strings": "numba cannot format a number in an f-string",
    r">>> ((?:add|sub|mul|truediv|pow|[lg][te])\([^\n]*list\([^\n]*)": r"numba has no \1; wrap a list in np.array()",
    r"No implementation of function .*?>>> ([^\n]*)": r"numba has no \1",
    r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'": r"numba has no \2.\1",
    r"Unknown attribute '(\w+)' of type ([^\n]*)": r"numba has no attribute \1 on \2",
    r"Cannot unify (.*?) and (.*?) for '([^\s.']*)": r"\3 is both a \1 and a \2",
    r"Cannot cast list\((\w+)\).*? to .*?list\((\w+)\)": r"a field that holds a list of \2 is given a list of \1",
    r"unsupported opcode \(STORE_GLOBAL\)": "it changes a global; keep state on self",
    r"unsupported opcode \(IMPORT_\w+\)": "it imports inside a function; import at the top of the file",
}
_NOISE = r"\x1b\[[\d;]*m|<iv=[^>]*>|#\d+|reflected |Failed in \w+ mode pipeline \(step: [^\n]*\)\n"


def _refusal(error: Exception, function: FunctionType) -> Refusal:
    text = re.sub(_NOISE, "", str(error))
    meanings = (
        found.expand(meaning) for said, meaning in _MEANINGS.items() if (found := re.search(said, text, re.S))
    )
    reason = next(meanings, None) or "numba says: " + (
        text.strip().partition("\n")[0] or type(error).__name__
    )
    places = re.findall(r'File "([^"]*)", line (\d+)', text) + re.findall(r"Raised from (.*) \((\d+)", text)
    lines = [Line(file, int(number)) for file, number in places]
    if (place := getattr(error, "loc", None)) and place.line:
        lines.insert(0, Line(place.filename, place.line))
    code = function.__code__
    theirs = (
        line for line in lines if line.number and (line.file == code.co_filename or not is_library(line.file))
    )
    return Refusal(reason[:200], next(theirs, Line(code.co_filename, code.co_firstlineno)))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Rewriting(FunctionPass):
    _name = "satisfice_rewriting"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        rewrite(state.func_ir, state.args)
        # The rewriting may have registered a function.
        state.typingctx.refresh()
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "satisfice_lowering"
    lowering_class = Strict


class _Compiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if kind is NativeLowering else kind, text) for kind, text in manager.passes
        ]
        # It would fuse array operations into one loop, out of the lowering's sight.
        manager.passes = [(kind, text) for kind, text in manager.passes if kind is not NopythonRewrites]
        manager.add_pass_after(_Rewriting, WithLifting)
        manager.finalize()
        return [manager]

    def compile_extra(self, function: FunctionType) -> Any:
        """The innermost function that fails ends the whole compilation, before any caller adds its pages."""
        try:
            return super().compile_extra(function)
        except Exception as error:
            raise _refusal(error, function) from None


OPTIONS = {"pipeline_class": _Compiler, **JIT}


def jit(function: FunctionType, **more: bool) -> Any:
    return numba.njit(function, **OPTIONS, **more)
