"""The passes that take one Python function to LLVM's IR."""

import inspect
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import types
from numba.core import compiler, ir, postproc, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.ir_utils import fixup_var_define_in_scope

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler import records, vocabulary
from bandit_abm.engine.compiler.analysis import bytecode, rewrites
from bandit_abm.engine.compiler.analysis.doubts import parts_of
from bandit_abm.engine.compiler.analysis.inference import Attribute
from bandit_abm.engine.compiler.analysis.origins import part, statements_of
from bandit_abm.engine.compiler.codegen.lowering import Lower
from bandit_abm.engine.compiler.codegen.operations import NUMBERS, item_of, plain
from bandit_abm.engine.compiler.functions import MARKS, Function, is_form, refusal
from bandit_abm.engine.compiler.target import CONTEXT, TYPING

ENGINE = Path(__file__).parents[1]
# Users cannot extend these, and an arm is checked as it is chosen.
PHASES = tuple(f"bandit_abm.world.{name}" for name in ("world", "seat", "payment", "delivery", "neighbors", "samples"))
# What has been compiled, by function and types: the engine's own forms for good, and all else for one unit.
FORMS: dict[Any, Any] = {}
OTHERS: dict[Any, Any] = {}


@dataclass
class Source:
    """Whose a function is. The engine and the world's phases run without checks of indexes, overflow or division."""

    is_engines: bool
    is_checked: bool
    is_users: bool
    is_rare: bool
    writes: bool
    doubts: tuple[Any, ...]

    @classmethod
    def of(cls, python: Any, doubts: tuple[Any, ...]) -> "Source":
        file, marks = Path(python.__code__.co_filename), vars(python)
        return cls(
            file.is_relative_to(ENGINE),
            not file.is_relative_to(ENGINE) and not str(python.__module__).startswith(PHASES),
            not file.is_relative_to(ENGINE.parent),
            "rare" in marks,
            "writes" in marks,
            doubts,
        )


def compile_function(python: Any, kinds: tuple[Any, ...], doubts: tuple[Any, ...] = ()) -> Any:
    if is_form(python):
        kinds = tuple(kind.type if isinstance(kind, types.Optional) else kind for kind in kinds)
    if "by_types" not in vars(python):
        kinds = tuple(map(types.unliteral, kinds))
    known = FORMS if is_form(python) and not any(isinstance(kind, records.Ref) for kind in kinds) else OTHERS
    if (key := (python, kinds, doubts)) not in known:
        known[key] = None
        try:
            if "by_types" in vars(python):
                known[key] = compile_function(chosen(python, kinds), kinds)
            else:
                known[key] = translate(python, kinds, Source.of(python, doubts))
        except BaseException:
            del known[key]
            raise
    if known[key] is None:
        raise refusal(f"calls {python.__name__} from within itself")
    return known[key]


def chosen(choose: Any, kinds: tuple[Any, ...]) -> Any:
    form = choose(**dict(zip(inspect.signature(choose).parameters, kinds, strict=True)))
    if form is None:
        raise refusal(f"gives {choose.__name__.rstrip('_')} arguments of a kind that is not compiled")
    return form


Function.compile = staticmethod(compile_function)


def translate(python: Any, kinds: tuple[Any, ...], source: Source) -> Any:
    flags = compiler.Flags()
    flags.nrt = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.boundscheck = source.is_checked
    try:
        return compiler.compile_extra(
            TYPING, CONTEXT, twin_of(python, source), kinds, None, flags, {}, pipeline_class=Pipeline
        )
    except Uncompilable as error:
        if Path(error.line).is_relative_to(ENGINE.parent):  # a line of ours is of no use to the user
            error.line = ""
        raise
    except Exception as error:  # numba fails with many kinds, AssertionError among them
        if source.is_users:
            raise explained(error, python) from error
        raise


def explained(error: Exception, python: Any) -> Uncompilable:
    """One line from numba's many."""
    code, text = python.__code__, str(error)
    places = re.findall(rf"at {re.escape(code.co_filename)} \((\d+)\)", text)
    line = getattr(getattr(error, "loc", None), "line", None) or (places[0] if places else code.co_firstlineno)
    if ours := re.search("(.*?)".join(MARKS), text):
        reason = ours[1]
    elif clash := re.search(r"(?:Cannot unify|Can't unify return type from the following types:) ?(.*)", text):
        reason = f"gives one variable or list values of different types ({clash[1].partition(', defined')[0]})"
    elif oddity := bytecode.first_oddity(code):
        return oddity
    else:
        reason = "has a line that cannot be compiled"
    return Uncompilable(reason, f"{code.co_filename}:{line}")


def twin_of(python: Any, source: Source) -> FunctionType:
    """A copy of the function that numba can read."""
    code, supers = bytecode.without_super(bytecode.readable(python.__code__))
    scope = dict(python.__globals__)
    for name in supers:
        owner = python.__closure__[code.co_freevars.index("__class__")].cell_contents
        scope[f"super.{name}"] = records.Inherited(owner, name)
    # Arguments arrive one for each parameter, so *rest and keywords are plain ones here.
    code = code.replace(
        co_argcount=code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & 4),
        co_kwonlyargcount=0,
        co_flags=code.co_flags & ~4,
    )
    twin = FunctionType(code, scope, python.__name__, None, python.__closure__)
    vars(twin)["source"] = source
    return twin


def step(work: Any) -> Any:
    """A pass of numba's, from a function of its state."""
    members = {
        "_name": f"bandit_abm_{work.__name__}",
        "__init__": lambda self: FunctionPass.__init__(self),
        "run_pass": lambda _, state: work(state) or True,
    }
    return register_pass(mutates_CFG=True, analysis_only=False)(type(work.__name__, (FunctionPass,), members))


@step
def simplify(state: Any) -> None:
    function, is_engines = state.func_ir, state.func_id.func.source.is_engines
    rewrites.drop_error_states(function)
    rewrites.simplify_raises(function, is_engines)
    state.metadata["may_stop"] = rewrites.check_generators(function)
    rewrites.replace_globals(function, is_engines)
    rewrites.replace_nones(function, state.args)
    if not is_engines:
        rewrites.check_shared_arrays(function, state.args)
        rewrites.check_before_reading(function)
    if any(part(each.value, "code") or part(each.value, "kws") for each in rewrites.assignments(function)):
        rewrites.Inliner(function, state.flags.auto_parallel).run()
        fixup_var_define_in_scope(function.blocks)
        rewrites.reindex(function)
        rewrites.replace_globals(function, is_engines)
    rewrites.simplify_calls(function)
    rewrites.check_constructs(function)
    postproc.PostProcessor(function).run()


@step
def replace_operators(state: Any) -> None:
    rewrites.replace_operators(state.func_ir)
    is_engines = state.func_id.func.source.is_engines
    for statement in rewrites.assignments(state.func_ir):
        if name := part(statement.value, "attr"):
            statement.value.attr = Attribute(name)
            statement.value.attr.form = partial(vocabulary.attribute, name=name, is_engines=is_engines)


@step
def audit(state: Any) -> None:
    """Refuse what has a type, but would not mean the same."""
    if state.func_id.func.source.is_engines:
        return
    code = state.func_id.code
    names = (*code.co_varnames, *code.co_cellvars) if state.metadata["may_stop"] else ()
    for statement in statements_of(state.func_ir):
        try:
            if isinstance(statement, ir.SetAttr):
                records.check_assignment(
                    state.typemap[statement.target.name], statement.attr, state.typemap[statement.value.name]
                )
            elif isinstance(statement, ir.Assign):
                kind = state.typemap[statement.target.name]
                if isinstance(item := item_of(kind), types.Number) and item not in NUMBERS:
                    raise Uncompilable(f"uses numbers of type {item}")
                if isinstance(kind, types.Array) and kind.ndim == 0:
                    raise Uncompilable("uses an array with no axes")
                if statement.target.unversioned_name in names and holds_iterator(kind):
                    raise Uncompilable("keeps an iterator that any or all may leave unfinished: make it a list")
        except Uncompilable as error:
            raise rewrites.refuse(str(error), statement) from None


def holds_iterator(kind: Any) -> bool:
    return isinstance(kind := plain(kind), types.IteratorType) or any(map(holds_iterator, parts_of(kind)))


@register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(typed_passes.NativeLowering):
    _name = "bandit_abm_lowering"
    lowering_class = Lower


PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    simplify,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    replace_operators,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    audit,
    typed_passes.InlineOverloads,
    typed_passes.IRLegalization,
    Lowering,
    typed_passes.NoPythonBackend,
)


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("bandit_abm")
        for each in PASSES:
            manager.add_pass(each, each._name)
        manager.finalize()
        return [manager]
