"""Typed access to an untrusted JSON document. Each error names the path of the value and what was expected."""

import reprlib
from collections.abc import Callable, Collection
from typing import Any, NamedTuple


class UnknownKeyError(ValueError):
    """An object has a key that a later release may have added. Its argument is the key's path."""


class JsonField(NamedTuple):
    value: Any
    path: str = ""

    def get_member(self, key: str) -> JsonField:
        path = f"{self.path}.{key}" if self.path else key
        if key not in self._require_type(dict, "an object"):
            raise ValueError(f"{path}: the key is missing.")
        return JsonField(self.value[key], path)

    def get_optional_member(self, key: str) -> JsonField:
        """The member `key`, whose value is None if the key is absent."""
        return JsonField({key: None} | self._require_type(dict, "an object"), self.path).get_member(key)

    def check_keys(self, known_keys: Collection[str]) -> None:
        for key in self._require_type(dict, "an object"):
            if key not in known_keys:
                raise UnknownKeyError(reprlib.repr(key) + (f" in {self.path}" if self.path else ""))

    def get_element(self, index: int) -> JsonField:
        return JsonField(self.value[index], f"{self.path}[{index}]")

    def read_members(self) -> dict[str, JsonField]:
        members = self._require_type(dict, "an object")
        return {key: JsonField(value, f"{self.path}[{reprlib.repr(key)}]") for key, value in members.items()}

    def read_list[T](self, read_element: Callable[[JsonField], T], length: int | None = None) -> tuple[T, ...]:
        elements = self.read_raw_list()
        if length is not None and len(elements) != length:
            raise self.make_error(f"a list of {length}")
        return tuple(read_element(self.get_element(index)) for index in range(len(elements)))

    def read_raw_list(self) -> list:
        return self._require_type(list, "a list")

    def read_optional[T](self, read_value: Callable[[JsonField], T]) -> T | None:
        return None if self.value is None else read_value(self)

    def read_string(self) -> str:
        return self._require_type(str, "a string")

    def read_boolean(self) -> bool:
        return self._require_type(bool, "true or false")

    def read_integer(self) -> int:
        return self._require_type(int, "an integer")

    def read_float(self) -> float:
        """A number, or a string such as "nan" or "inf", for which JSON has no literal."""
        try:
            return float(self.value)
        except TypeError, ValueError, OverflowError:
            raise self.make_error("a number") from None

    def make_error(self, expected: str) -> ValueError:
        return ValueError(f"{self.path}: expected {expected}, got {reprlib.repr(self.value)}.")

    def _require_type(self, expected_type: type, description: str) -> Any:
        if type(self.value) is not expected_type:
            raise self.make_error(description)
        return self.value
