from dataclasses import fields, is_dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from enum import StrEnum
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimsieve import calls, types
from claimsieve.errors import InvalidArgumentError
from claimsieve.rpc.convert import decode, encode
from claimsieve.types import ClassifyOptions, Entry, Post
from claimsieve.v1 import bank_pb2, common_pb2, gateway_pb2, retriever_pb2, stance_pb2

FILES = [module.DESCRIPTOR for module in (bank_pb2, common_pb2, gateway_pb2, retriever_pb2, stance_pb2)]
MESSAGES = {name: message for file in FILES for name, message in file.message_types_by_name.items()}
ENUMS = {name: enum for file in FILES for name, enum in file.enum_types_by_name.items()}
SCALARS = {
    str: st.text(max_size=5),
    bytes: st.binary(max_size=5),
    bool: st.booleans(),
    int: st.integers(-(2**31), 2**31 - 1),
    float: st.floats(allow_nan=False),
    date: st.dates(),
    datetime: st.datetimes(timezones=st.just(UTC)),
}


def class_named(name: str) -> Any:
    return getattr(calls, name, None) or getattr(types, name)


def values_of(hint: Any) -> st.SearchStrategy[Any]:
    if isinstance(hint, UnionType):
        return values_of(get_args(hint)[0]) | st.none()
    if get_origin(hint) is tuple:
        return st.lists(values_of(get_args(hint)[0]), max_size=2).map(tuple)
    if get_origin(hint):
        return st.dictionaries(*map(values_of, get_args(hint)), max_size=2)
    if hint is calls.ClassifyResult:
        answered = st.builds(hint, SCALARS[str], response=values_of(calls.ClassifyResponse))
        return answered | st.builds(hint, SCALARS[str], error=values_of(types.ItemError))
    if is_dataclass(hint):
        return st.builds(hint, **{name: values_of(inner) for name, inner in get_type_hints(hint).items()})
    return st.sampled_from(hint) if issubclass(hint, StrEnum) else SCALARS[hint]


def round_trip(value: Any) -> Any:
    descriptor = MESSAGES[type(value).__name__]
    return decode(encode(value, descriptor), type(value), descriptor)


@pytest.mark.parametrize("name", MESSAGES)
def test_a_message_and_its_dataclass_have_the_same_fields(name: str) -> None:
    assert {field.name for field in fields(class_named(name))} == set(MESSAGES[name].fields_by_name)


@pytest.mark.parametrize("name", ENUMS)
def test_an_enum_has_the_same_members_on_both_sides(name: str) -> None:
    unspecified, *members = (value.name for value in ENUMS[name].values)
    prefix = unspecified.removesuffix("UNSPECIFIED")
    assert {prefix + member.name for member in class_named(name)} == set(members)


@pytest.mark.parametrize("name", MESSAGES)
@settings(max_examples=15)
@given(data=st.data())
def test_every_message_survives_the_wire(name: str, data: st.DataObject) -> None:
    value = data.draw(values_of(class_named(name)))
    assert round_trip(value) == value


def test_a_threshold_of_zero_is_not_taken_for_none() -> None:
    assert round_trip(ClassifyOptions(threshold=0.0)).threshold == 0


def test_a_time_in_another_zone_keeps_its_instant() -> None:
    time = datetime(2024, 1, 1, 1, 30, tzinfo=timezone(timedelta(hours=9)))
    assert round_trip(Post("Hello", time=time)).time == time


def test_half_an_emoji_is_sent_without_moving_offsets() -> None:
    assert round_trip(Post("a\ud83db")).text == "a?b"


def test_days_travel_as_iso_text() -> None:
    sent = encode(Entry(false_from=date(2020, 2, 29)), bank_pb2.Entry.DESCRIPTOR)
    assert bank_pb2.Entry.FromString(sent) == bank_pb2.Entry(false_from="2020-02-29")


def test_a_value_that_its_field_cannot_hold_is_an_invalid_argument() -> None:
    with pytest.raises(InvalidArgumentError, match="cannot be sent"):
        round_trip(ClassifyOptions(max_matches=2**40))
