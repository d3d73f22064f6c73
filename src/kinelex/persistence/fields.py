"""The words in which the schema is written. Each kind of field writes a value as plain data, and reads it back."""

import inspect
from collections.abc import Callable, Collection, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from kinelex.core.errors import KinelexError


class Field(Protocol):
    def write(self, value: Any) -> Any: ...

    def read(self, data: Any) -> Any: ...


@dataclass(frozen=True)
class Scalar:
    kind: Callable[[Any], Any]

    def read(self, data: Any) -> Any:
        return self.kind(data)

    write = read


@dataclass(frozen=True)
class Array:
    kinds: str  # the letters of the NumPy types that it may have
    axes: str  # a name for each of its dimensions

    def read(self, data: Any) -> Any:
        if data.dtype.kind not in self.kinds or data.ndim != len(self.axes.split(",")):
            raise TypeError(f"an array of {data.dtype} and shape {data.shape} in place of ({self.axes})")
        return data

    write = read


@dataclass(frozen=True)
class OrNone:
    inner: Field

    def write(self, value: Any) -> Any:
        return None if value is None else self.inner.write(value)

    def read(self, data: Any) -> Any:
        return None if data is None else self.inner.read(data)


@dataclass(frozen=True)
class Many:
    """A list in the file, and a tuple in memory."""

    inner: Field

    def write(self, value: Any) -> Any:
        return [self.inner.write(item) for item in value]

    def read(self, data: Any) -> Any:
        return tuple(self.inner.read(item) for item in data)


class Record:
    """An object. The keys stand for its constructor's parameters in order, so either can be renamed by itself."""

    def __init__(self, kind: type, /, **keys: Field) -> None:
        self.kind = kind
        self.keys = keys
        # Reading options are kept beside the model, as the file's metadata.
        parameters = [name for name in inspect.signature(kind).parameters if name != "read_options"]
        self.attributes = dict(zip(keys, parameters, strict=True))

    def write(self, value: Any) -> dict[str, Any]:
        return {key: self.keys[key].write(getattr(value, name)) for key, name in self.attributes.items()}

    def read(self, data: Any) -> Any:
        return self.kind(**{name: self.keys[key].read(data[key]) for key, name in self.attributes.items()})


@dataclass(frozen=True)
class Either:
    """One of two records, which their keys tell apart."""

    usual: Record
    other: Record

    def write(self, value: Any) -> Any:
        return (self.other if isinstance(value, self.other.kind) else self.usual).write(value)

    def read(self, data: Any) -> Any:
        return (self.other if data.keys() == self.other.keys.keys() else self.usual).read(data)


@dataclass(frozen=True)
class Tagged:
    """One of several records, which the key "kind" tells apart."""

    records: dict[str, Record] = field(default_factory=dict)

    def write(self, value: Any) -> Any:
        for tag, record in self.records.items():
            if type(value) is record.kind:
                return {"kind": tag, **record.write(value)}
        raise KinelexError("A model that was trained with your own code cannot be saved. Fit it again, or pickle it.")

    def read(self, data: Any) -> Any:
        return self.records[data["kind"]].read(data)


@dataclass(frozen=True)
class UserValue:
    """What a user may give an estimator: a plain value, several, such values by label, or another estimator."""

    estimators: Mapping[str, Callable[[], type]]  # by public name; each is imported only when it is needed

    def is_estimator(self, value: Any) -> bool:
        name = type(value).__name__
        return name in self.estimators and type(value) is self.estimators[name]()

    def write(self, value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case Mapping():
                return {"by_label": [[self.write(label), self.write(item)] for label, item in value.items()]}
            case Set():
                return self.write(sorted(value))
            case Collection():
                return [self.write(item) for item in value]
            case _ if self.is_estimator(value):
                settings = {name: self.write(item) for name, item in value.get_params(deep=False).items()}
                return {"name": type(value).__name__, "settings": settings}
        raise KinelexError(
            f"A model that holds a {type(value).__name__} cannot be saved, since a model file holds no code. "
            "Use only Kinelex's own estimators and plain settings, or pickle it."
        )

    def read(self, data: Any) -> Any:
        match data:
            case {"by_label": pairs}:
                return {label: self.read(item) for label, item in pairs}
            case {"name": name, "settings": settings}:  # a setting that is newer than the file gets its default
                return self.estimators[name]()(**{key: self.read(item) for key, item in settings.items()})
        return data
