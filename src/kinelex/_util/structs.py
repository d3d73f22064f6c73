"""Objects that kernels read and change in place, and that cost next to nothing to pass to one.

A Struct is a row of 64-bit words. A number takes one, and so does the address of another Struct. An array takes its
address and then its shape, and a tuple takes the words of its members. That is the same on every machine, so the
export has only to put in other addresses.
"""

import hashlib
import struct as binary
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, repeat
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import imputils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)
_NUMBERS = {bool: types.boolean, int: types.int64, float: types.float64}


class Struct:
    """A subclass sets its attributes, and then calls this constructor. From then on only kernels set them.

    They may be numbers, arrays, other Structs, and NamedTuples of numbers, arrays and NamedTuples. Arrays are not
    copied. Those in a NamedTuple belong to the frozen model, and all others to this object.
    """

    def __init__(self) -> None:
        words: list[int] = []
        packed = {name: _pack(value, words) for name, value in vars(self).items()}
        fields = {name: value for name, (value, _) in packed.items()}
        # Numbers are taken out, so that Python too finds their present values.
        kept = {name: value for name, value in fields.items() if isinstance(value, np.ndarray | Struct)}
        vars(self).clear()
        vars(self).update(kept)
        self._words = np.array(words, np.int64)
        self._address = self._words.ctypes.data
        self._numba_type_ = _struct_type(type(self).__name__, tuple(fields), tuple(form for _, form in packed.values()))
        self._fields = fields

    def __setattr__(self, name: str, value: Any) -> None:
        if "_fields" in vars(self):
            raise AttributeError(f"Once a {type(self).__name__} is made, only kernels set its {name}.")
        vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_fields", ()):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        kinds = self._numba_type_.kinds
        return _present(self._fields[name], kinds[name], self._words[self._numba_type_.places[name] :])

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        Struct.__init__(self)


def addresses_in(struct: Struct) -> Iterator[tuple[int, Any, bool]]:
    """For each address among its words: the place, the array or Struct there, and whether that is frozen."""
    for name, field in struct._fields.items():
        for place, value in _addresses(field, struct._numba_type_.kinds[name], struct._numba_type_.places[name]):
            yield place, value, isinstance(field, tuple)


def words_of(struct: Struct) -> np.ndarray:
    return struct._words


def _pack(value: Any, words: list[int], annotation: Any = None) -> tuple[Any, Any]:
    """Add its words. Gives it as kernels are compiled for it, and a `form` that is quicker to look up than a type."""
    if isinstance(value, np.ndarray):
        array = np.ascontiguousarray(value)
        words += (array.ctypes.data, *array.shape)
        return array, (array.dtype, array.ndim)
    if isinstance(value, Struct):
        words.append(value._address)
        return value, value._numba_type_
    if isinstance(value, tuple):
        named: Any = type(value)
        annotations = named.__annotations__.values()
        members, forms = zip(*map(_pack, value, repeat(words), annotations), strict=True)
        return named._make(members), (named, forms)
    number = value.item() if isinstance(value, np.generic) else value
    if annotation is float or isinstance(number, float):
        words += binary.unpack("q", binary.pack("d", number))
        return float(number), float
    words.append(number)
    return number, type(number)


def _kind(form: Any) -> Any:
    """Numba's type."""
    match form:
        case (np.dtype() as dtype, ndim):
            return types.Array(from_dtype(dtype), ndim, "C")
        case (named, forms):
            return types.BaseTuple.from_types([_kind(member) for member in forms], named)
    return _NUMBERS.get(form, form)


def _present(first: Any, kind: Any, words: np.ndarray) -> Any:
    """What has become of a field's `first` value."""
    if isinstance(first, tuple):
        named: Any = type(first)
        return named._make(map(_present, first, kind, (words[place:] for place in _places(kind))))
    if isinstance(first, np.ndarray | Struct):
        return first
    return type(first)(words.view(np.float64)[0] if isinstance(first, float) else words[0])


def _addresses(value: Any, kind: Any, place: int) -> Iterator[tuple[int, Any]]:
    if isinstance(value, tuple):
        for member, own_kind, own_place in zip(value, kind, _places(kind), strict=True):
            yield from _addresses(member, own_kind, place + own_place)
    elif isinstance(value, np.ndarray | Struct):
        yield place, value


def _places(kinds: Any) -> list[int]:
    """Where each starts, if they follow one another."""
    return list(accumulate(map(_size, kinds), initial=0))[:-1]


def _size(kind: Any) -> int:
    """In words."""
    if isinstance(kind, types.BaseTuple):
        return sum(map(_size, kind))
    return int(1 + kind.ndim) if isinstance(kind, types.Array) else 1


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, fields: tuple[str, ...], forms: tuple[Any, ...]) -> None:
        self.kinds = dict(zip(fields, map(_kind, forms), strict=True))
        self.places = dict(zip(fields, _places(self.kinds.values()), strict=True))
        super().__init__(f"{name}_{hashlib.sha256(repr(self.kinds).encode()).hexdigest()[:12]}")


_struct_type = cache(_StructType)
register_model(_StructType)(models.OpaqueModel)


@infer_getattr
class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.kinds.get(name)


@unbox(_StructType)  # type: ignore[untyped-decorator]
def _unbox(_struct: _StructType, instance: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(instance, "_address")
    pointer = call.pyapi.long_as_voidptr(address)
    call.pyapi.decref(address)
    return NativeValue(pointer)


@imputils.lower_getattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, struct: _StructType, pointer: Any, name: str) -> Any:
    return _load(context, builder, struct.kinds[name], _cells(builder, pointer, struct.places[name]))


@imputils.lower_setattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    struct, kind = signature.args
    pointer, value = arguments
    _store(context, builder, kind, value, _cells(builder, pointer, struct.places[name]))


def _cells(builder: Any, pointer: Any, place: int) -> Iterator[Any]:
    """Pointers to the words from `place` on."""
    words = builder.bitcast(pointer, _WORD.as_pointer())
    while True:
        yield builder.gep(words, [_WORD(place)], inbounds=True)
        place += 1


def _load(context: Any, builder: Any, kind: Any, cells: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_load(context, builder, member, cells) for member in kind])
    word = builder.load(next(cells))
    if isinstance(kind, types.Array):
        shape = [builder.load(next(cells)) for _ in range(kind.ndim)]
        strides = [_WORD(np.dtype(str(kind.dtype)).itemsize)]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        array = context.make_array(kind)(context, builder)
        populate_array(array, builder.inttoptr(word, array.data.type), shape, strides, strides[-1], meminfo=None)
        return array._getvalue()
    if isinstance(kind, _StructType):
        return builder.inttoptr(word, context.get_value_type(kind))
    if kind == types.float64:
        return builder.bitcast(word, ir.DoubleType())
    return context.cast(builder, word, types.int64, kind)


def _store(context: Any, builder: Any, kind: Any, value: Any, cells: Iterator[Any]) -> None:
    """Of a number, or a tuple of them."""
    if isinstance(kind, types.BaseTuple):
        for index, member in enumerate(kind):
            _store(context, builder, member, builder.extract_value(value, index), cells)
    elif kind == types.float64:
        builder.store(builder.bitcast(value, _WORD), next(cells))
    else:
        builder.store(context.cast(builder, value, kind, types.int64), next(cells))
