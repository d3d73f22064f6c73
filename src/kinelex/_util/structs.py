"""Objects that kernels read and change in place, and that cost next to nothing to pass to one.

A Struct is a row of 64-bit words. A number takes one, and so does the address of another Struct. An array takes its
address and then its shape, and a tuple takes the words of its members. That is the same on every machine, so the
export has only to put in other addresses.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import imputils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)
_NUMBERS = {"b": types.boolean, "i": types.int64, "f": types.float64}


class Struct:
    """A subclass sets its attributes, and then calls this constructor. From then on only kernels set them.

    They may be numbers, arrays, other Structs, and NamedTuples of numbers, arrays and NamedTuples. Arrays are not
    copied. Those in a NamedTuple belong to the frozen model, and all others to this object.
    """

    def __init__(self) -> None:
        fields = {name: _plain(value) for name, value in vars(self).items()}
        words = [word for value in fields.values() for word in _words(value)]
        # Numbers are taken out, so that Python too finds their present values.
        kept = {name: value for name, value in fields.items() if isinstance(value, np.ndarray | Struct)}
        vars(self).clear()
        vars(self).update(kept)
        self._words = np.array(words, np.int64)
        self._address = self._words.ctypes.data
        self._numba_type_ = _struct_type(type(self).__name__, tuple(fields), tuple(map(_kind, fields.values())))
        self._fields = fields

    def __setattr__(self, name: str, value: Any) -> None:
        if "_fields" in vars(self):
            raise AttributeError(f"Once a {type(self).__name__} is made, only kernels set its {name}.")
        vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_fields", ()):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return _present(self._fields[name], self._words[self._numba_type_.places[name] :])

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        Struct.__init__(self)


def addresses_in(struct: Struct) -> Iterator[tuple[int, Any, bool]]:
    """For each address among its words: the place, the array or Struct there, and whether that is frozen."""
    place = 0
    for field in struct._fields.values():
        for value in _leaves(field):
            if isinstance(value, np.ndarray | Struct):
                yield place, value, isinstance(field, tuple)
            place += _size(_kind(value))


def words_of(struct: Struct) -> np.ndarray:
    return struct._words


def _plain(value: Any, annotation: Any = None) -> Any:
    """In the one form for which kernels are compiled."""
    if isinstance(value, tuple):
        named: Any = value
        return named._make(map(_plain, value, type(value).__annotations__.values()))
    if isinstance(value, np.ndarray):
        return np.ascontiguousarray(value)
    if isinstance(value, np.generic):
        value = value.item()
    return float(value) if annotation is float else value


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for member in value:
            yield from _leaves(member)
    else:
        yield value


def _words(field: Any) -> Iterator[int]:
    for value in _leaves(field):
        if isinstance(value, np.ndarray):
            yield from (value.ctypes.data, *value.shape)
        elif isinstance(value, Struct):
            yield value._address
        else:
            yield int(np.float64(value).view(np.int64) if isinstance(value, float) else value)


def _present(first: Any, words: np.ndarray) -> Any:
    """What has become of a field's `first` value."""
    if isinstance(first, tuple):
        named: Any = first
        places = np.cumsum([0, *(_size(_kind(member)) for member in first)])
        return named._make(_present(member, words[place:]) for member, place in zip(first, places, strict=False))
    if isinstance(first, np.ndarray | Struct):
        return first
    return type(first)(words.view(np.float64)[0] if isinstance(first, float) else words[0])


def _kind(value: Any) -> Any:
    """Numba's type for it."""
    if isinstance(value, tuple):
        return _tuple_type(type(value), *map(_kind, value))
    if isinstance(value, np.ndarray):
        return _array_type(value.dtype, value.ndim)
    return value._numba_type_ if isinstance(value, Struct) else _NUMBERS[np.dtype(type(value)).kind]


@cache
def _array_type(dtype: np.dtype[Any], ndim: int) -> Any:
    return types.Array(from_dtype(dtype), ndim, "C")


@cache
def _tuple_type(named: type, *members: Any) -> Any:
    return types.BaseTuple.from_types(members, named)


def _size(kind: Any) -> int:
    """In words."""
    if isinstance(kind, types.BaseTuple):
        return sum(map(_size, kind))
    return int(1 + kind.ndim) if isinstance(kind, types.Array) else 1


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, fields: tuple[str, ...], kinds: tuple[Any, ...]) -> None:
        self.kinds = dict(zip(fields, kinds, strict=True))
        self.places = dict(zip(fields, np.cumsum([0, *map(_size, kinds)]).tolist(), strict=False))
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
