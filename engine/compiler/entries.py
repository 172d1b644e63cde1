"""The C function by which Python calls a kernel.

It reads the arguments' objects directly, at the offsets that engine/jit/loading.py gives and
checks. If anything is not as the signature says, the kernel is not run: the entry hands its
arguments to a Python function that raises the error.
"""

# mypy: allow-untyped-calls

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils

from stepframe.engine.compiler.bundles import contiguous_array
from stepframe.engine.compiler.types import numba_type
from stepframe.engine.jit import loading
from stepframe.engine.jit.signatures import ArrayKind, Kind, Signature, TupleKind

_BIT, _INT, _WORD, _REAL = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
_POINTER = ir.IntType(8).as_pointer()
_EQUAL = 2  # CPython's Py_EQ.


class _Writer:
    """Writes the body of one function, which gives up at the first thing that is wrong."""

    def __init__(self, function: Any) -> None:
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.wrong = function.append_basic_block("wrong")

    def read(self, pointer: Any, offset: int, kind: Any = _POINTER) -> Any:
        at = self.builder.gep(pointer, [_WORD(offset)])
        return self.builder.load(self.builder.bitcast(at, kind.as_pointer()))

    def item(self, of_tuple: Any, index: int) -> Any:
        return self.read(of_tuple, loading.TUPLE_ITEMS_AT + 8 * index)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)

    def equal(self, one: Any, other: Any) -> Any:
        return self.builder.icmp_unsigned("==", one, other)

    def require(self, condition: Any) -> None:
        right = self.builder.append_basic_block()
        self.builder.cbranch(condition, right, self.wrong).set_weights([1000, 1])
        self.builder.position_at_end(right)

    def require_instance(self, value: Any, kind: Any) -> None:
        own = self.read(value, loading.TYPE_AT)
        with self.builder.if_then(self.builder.not_(self.equal(own, kind))):
            self.require(self.equal(self.call("PyType_IsSubtype", _INT, own, kind), _INT(1)))


class _Entry(_Writer):
    def __init__(self, module: Any, name: str, context: Any) -> None:
        kind = ir.FunctionType(_POINTER, [_POINTER, _POINTER, _WORD])
        function = ir.Function(module, kind, name)
        super().__init__(function)
        self.constants, self.arguments, self.count = function.args
        self._context = context
        self._arrays = 0

    def unpack(self, kind: Kind, value: Any) -> Any:
        """numba's value for a Python object."""
        if isinstance(kind, ArrayKind):
            return self._array(kind, value)
        if not isinstance(kind, TupleKind):
            return self._scalar(kind, value)
        self.require_instance(value, self.item(self.constants, loading.TUPLE_TYPE))
        size = self.read(value, loading.TUPLE_SIZE_AT, _WORD)
        self.require(self.equal(size, _WORD(len(kind.parts))))
        parts = [self.unpack(part, self.item(value, i)) for i, part in enumerate(kind.parts)]
        return self._context.make_tuple(self.builder, numba_type(kind), parts)

    def _array(self, kind: ArrayKind, value: Any) -> Any:
        dtype = self.item(self.constants, loading.FIRST_DTYPE + self._arrays)
        self._arrays += 1
        flags = loading.CONTIGUOUS | loading.ALIGNED | loading.WRITABLE * kind.writable
        wanted = self.item(self.constants, loading.ARRAY_TYPE), dtype, _INT(kind.dimensions)
        self.require(
            self.builder.call(_is_array(self.builder.module), [value, *wanted, _INT(flags)])
        )
        lengths = self.read(value, loading.SHAPE_AT)
        shape = [self.read(lengths, 8 * axis, _WORD) for axis in range(kind.dimensions)]
        start = self.read(value, loading.DATA_AT)
        return contiguous_array(self._context, self.builder, numba_type(kind), start, shape)

    def _scalar(self, kind: type, value: Any) -> Any:
        if kind is bool:
            truth = self.call("PyObject_IsTrue", _INT, value)
            self.require(self.builder.icmp_signed(">=", truth, _INT(0)))
            return self.builder.trunc(truth, _BIT)
        if kind is int:
            number = self.call("PyLong_AsLongLong", _WORD, value)
            may_be_error = self.equal(number, _WORD(-1))
        else:
            number = self.call("PyFloat_AsDouble", _REAL, value)
            may_be_error = self.builder.fcmp_ordered("==", number, _REAL(-1))
        with self.builder.if_then(may_be_error):
            self.require(self.equal(self.call("PyErr_Occurred", _POINTER), _POINTER(None)))
        return number

    def give(self, kind: Kind | None, value: Any) -> None:
        kinds: tuple[Kind, ...] = ()
        values = []
        if isinstance(kind, TupleKind):
            kinds, values = kind.parts, cgutils.unpack_tuple(self.builder, value)
        elif kind is not None:
            kinds, values = (kind,), [value]
        for index, part in enumerate(kinds):
            if part is bool:
                truth = self.builder.zext(values[index], _WORD)
                values[index] = self.call("PyBool_FromLong", _POINTER, truth)
        letters: dict[Any, str] = {int: "L", float: "d", bool: "N"}
        form = "".join(letters[part] for part in kinds)
        module = self.builder.module
        text = self._context.insert_const_string(module, f"({form})" if len(form) > 1 else form)
        variadic = ir.FunctionType(_POINTER, [_POINTER], var_arg=True)
        build = cgutils.get_or_insert_function(module, variadic, "Py_BuildValue")
        self.builder.ret(self.builder.call(build, [text, *values]))

    def refuse(self) -> None:
        self.builder.position_at_end(self.wrong)
        self.call("PyErr_Clear", ir.VoidType())
        refuse = self.item(self.constants, loading.REFUSE)
        given = self.arguments, self.count, _POINTER(None)
        self.builder.ret(self.call("PyObject_Vectorcall", _POINTER, refuse, *given))


def add_entry(module: Any, name: str, signature: Signature, lowered: Any) -> None:
    """`lowered` is numba's result for the kernel."""
    context, described = lowered.target_context, lowered.fndesc
    entry = _Entry(module, name, context)
    entry.require(entry.equal(entry.count, _WORD(len(signature.kinds))))
    arguments = [
        entry.unpack(kind, entry.read(entry.arguments, 8 * index))
        for index, kind in enumerate(signature.kinds)
    ]
    kernel = context.declare_function(module, described)
    status, result = context.call_conv.call_function(
        entry.builder, kernel, described.restype, described.argtypes, arguments
    )
    entry.require(status.is_ok)
    entry.give(signature.result, result)
    entry.refuse()


def _is_array(module: Any) -> Any:
    """The function that says whether an object is an array of a dtype, dimensions and flags."""
    if "is_array" in module.globals:
        return module.globals["is_array"]
    kind = ir.FunctionType(_BIT, [_POINTER, _POINTER, _POINTER, _INT, _INT])
    function = ir.Function(module, kind, "is_array")
    function.attributes.add("noinline")
    value, array_type, dtype, dimensions, flags = function.args
    writer = _Writer(function)
    builder = writer.builder
    writer.require_instance(value, array_type)
    writer.require(writer.equal(writer.read(value, loading.DIMENSIONS_AT, _INT), dimensions))
    writer.require(
        writer.equal(builder.and_(writer.read(value, loading.FLAGS_AT, _INT), flags), flags)
    )
    own = writer.read(value, loading.DTYPE_AT)
    with builder.if_then(builder.not_(writer.equal(own, dtype))):  # Equal ones need not be one.
        is_equal = writer.call("PyObject_RichCompareBool", _INT, own, dtype, _INT(_EQUAL))
        writer.require(writer.equal(is_equal, _INT(1)))
    builder.ret(_BIT(1))
    builder.position_at_end(writer.wrong)
    builder.ret(_BIT(0))
    return function
