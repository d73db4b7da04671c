"""Converts between the dataclasses used inside and the protobuf messages used on the wire.

A dataclass and its message have the same field names, so the conversion is derived from the two, once
for each class. An unset or UNSPECIFIED field is None, and dates travel as YYYY-MM-DD.
"""

from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from claimsieve.arguments import encodable
from claimsieve.errors import InvalidArgumentError

T = TypeVar("T")
Converter = Callable[[Any], Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def encode(value: object, descriptor: Descriptor) -> bytes:
    try:
        message = GetMessageClass(descriptor)(**_writer(cast(type, type(value)), descriptor)(value))
    except (ValueError, TypeError) as error:
        raise InvalidArgumentError(f"cannot be sent: {error}", descriptor.name) from None
    return message.SerializeToString()


def decode(data: bytes, kind: type[T], descriptor: Descriptor) -> T:
    try:
        message = GetMessageClass(descriptor).FromString(data)
    except DecodeError:
        raise malformed(descriptor) from None
    return cast(T, _reader(cast(type, kind), descriptor)(message))


def malformed(descriptor: Descriptor) -> InvalidArgumentError:
    return InvalidArgumentError(f"is not a well-formed {descriptor.full_name}", "request")


def _fields(kind: type, descriptor: Descriptor) -> list[tuple[FieldDescriptor, Any, bool]]:
    """Each field's descriptor, its type without any `| None`, and whether it had one."""
    found = []
    for name, hint in get_type_hints(kind).items():
        optional = isinstance(hint, UnionType)
        inner = next(arg for arg in get_args(hint) if arg is not NoneType) if optional else hint
        found.append((descriptor.fields_by_name[name], inner, optional))
    return found


def _enum_numbers(kind: type[StrEnum], field: FieldDescriptor) -> dict[StrEnum, int]:
    assert field.enum_type is not None
    prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
    return {member: field.enum_type.values_by_name[prefix + member.name].number for member in kind}


def _map_values(field: FieldDescriptor) -> FieldDescriptor:
    assert field.message_type is not None
    return field.message_type.fields_by_name["value"]


def _same(value: T) -> T:
    return value


@cache
def _writer(kind: type, descriptor: Descriptor) -> Callable[[Any], dict[str, Any]]:
    plan = [(field.name, _write_value(hint, field)) for field, hint, _ in _fields(kind, descriptor)]
    return lambda value: {
        name: write(item) for name, write in plan if (item := getattr(value, name)) is not None
    }


def _write_value(hint: Any, field: FieldDescriptor) -> Converter:
    if get_origin(hint) is tuple:
        write = _write_value(get_args(hint)[0], field)
        return lambda items: [write(item) for item in items]
    if get_origin(hint) is not None and is_dataclass(get_args(hint)[1]):
        write = _write_value(get_args(hint)[1], _map_values(field))
        return lambda items: {key: write(item) for key, item in items.items()}
    if isinstance(hint, type) and is_dataclass(hint):
        return _writer(hint, field.message_type)
    if field.enum_type is not None:
        numbers = _enum_numbers(hint, field)
        return lambda member: numbers[hint(member)]
    writers: dict[type, Converter] = {date: date.isoformat, str: encodable}
    return writers.get(hint, _same)


@cache
def _reader(kind: type, descriptor: Descriptor) -> Callable[[Message], Any]:
    plan = [
        (field.name, _read_value(hint, field), optional and field.has_presence)
        for field, hint, optional in _fields(kind, descriptor)
    ]

    def read_message(message: Message) -> Any:
        values = []
        for name, read, may_be_absent in plan:
            try:
                values.append(
                    None if may_be_absent and not message.HasField(name) else read(getattr(message, name))
                )
            except InvalidArgumentError as error:
                raise InvalidArgumentError(error.reason, f"{name}.{error.field}".rstrip(".")) from None
        return kind(*values)

    return read_message


def _read_value(hint: Any, field: FieldDescriptor) -> Converter:
    if get_origin(hint) is tuple:
        read = _read_value(get_args(hint)[0], field)
        return lambda items: tuple(map(read, items))
    if get_origin(hint) is not None and is_dataclass(get_args(hint)[1]):
        read = _read_value(get_args(hint)[1], _map_values(field))
        return lambda items: {key: read(items[key]) for key in sorted(items)}
    if get_origin(hint) is not None:
        return dict
    if isinstance(hint, type) and is_dataclass(hint):
        return _reader(hint, field.message_type)
    if field.enum_type is not None:
        return _enum_reader(
            {0: None} | {number: member for member, number in _enum_numbers(hint, field).items()}
        )
    readers: dict[type, Converter] = {datetime: _read_time, date: _read_date}
    return readers.get(hint, _same)


def _enum_reader(members: dict[int, StrEnum | None]) -> Converter:
    def read(number: int) -> StrEnum | None:
        if number not in members:
            raise InvalidArgumentError(f"is {number}; it must be from 0 to {max(members)}")
        return members[number]

    return read


def _read_time(stamp: Any) -> datetime:
    try:
        return _EPOCH + timedelta(seconds=stamp.seconds, microseconds=stamp.nanos // 1000)
    except OverflowError:
        # Left for the post's own check to refuse, so that it fails alone in a batch.
        return datetime.max.replace(tzinfo=UTC)


def _read_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InvalidArgumentError(f"is {text[:40]!r}; write a day as YYYY-MM-DD") from None
