"""A model's features, with their labels, units and date origins, as the JSON of a saved model."""

from datetime import datetime
from typing import Any

from symnagp.data.labels import Indicator
from symnagp.data.schema import FeatureSchema
from symnagp.data.units import Unit
from symnagp.model.json_field import JsonField


def encode_schema(schema: FeatureSchema) -> dict[str, Any]:
    return {
        "columns": schema.names,
        "indicators": {name: indicator._asdict() for name, indicator in schema.indicators.items()},
        "units": {name: _encode_unit(unit) for name, unit in schema.units.items()},
        "target_unit": None if schema.target_unit is None else _encode_unit(schema.target_unit),
    }


def decode_schema(document: JsonField, feature_count: int) -> FeatureSchema:
    names = document.get_member("columns").read_list(JsonField.read_string, feature_count)
    name_set = set(names)

    def read_by_feature(key: str) -> dict[str, JsonField]:
        members = document.get_member(key).read_members()
        for name, field in members.items():
            if name not in name_set:
                raise field.make_error("a feature that is listed in columns")
        return members

    return FeatureSchema(
        names,
        indicators={name: _decode_indicator(field) for name, field in read_by_feature("indicators").items()},
        units={name: _decode_unit(field) for name, field in read_by_feature("units").items()},
        target_unit=document.get_member("target_unit").read_optional(_decode_unit),
    )


def _encode_unit(unit: Unit) -> dict[str, Any]:
    return unit._asdict() | {"origin": None if unit.origin is None else unit.origin.isoformat()}


def _decode_unit(field: JsonField) -> Unit:
    field.check_keys(Unit._fields)
    return Unit(
        symbol=field.get_member("symbol").read_string(),
        origin=field.get_member("origin").read_optional(_decode_datetime),
        is_percent_format=field.get_member("is_percent_format").read_boolean(),
    )


def _decode_datetime(field: JsonField) -> datetime:
    try:
        return datetime.fromisoformat(field.read_string())
    except ValueError:
        raise field.make_error("an ISO 8601 date") from None


def _decode_indicator(field: JsonField) -> Indicator:
    field.check_keys(Indicator._fields)
    frequency = field.get_member("frequency")
    if not 0 <= frequency.read_float() <= 1:
        raise frequency.make_error("a number from 0 to 1")
    return Indicator(
        source=field.get_member("source").read_string(),
        label=field.get_member("label").read_string(),
        is_text=field.get_member("is_text").read_boolean(),
        frequency=frequency.read_float(),
    )
