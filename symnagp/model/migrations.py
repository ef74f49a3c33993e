"""Conversions of a saved model from each released format version to the next."""

from collections import defaultdict
from collections.abc import Callable

from symnagp.data.labels import have_distinct_values
from symnagp.model.json_field import JsonField


def _migrate_version_1(document: JsonField) -> JsonField:
    """Version 1 has no units, and only the spelling of each label.

    The labels of a column are taken to be text unless they spell distinct values. Those that occurred in training get
    equal frequencies.
    """
    labels_by_source: dict[str, dict[str, str]] = defaultdict(dict)
    for name, field in document.get_member("indicators").read_members().items():
        source, label = field.read_list(JsonField.read_string, length=2)
        labels_by_source[source][name] = label

    zero_features = _find_zero_features(document)
    indicators = {}
    for source, labels in labels_by_source.items():
        is_text = not have_distinct_values(list(labels.values()))
        seen_names = (labels.keys() - zero_features) or labels.keys()
        for name, label in labels.items():
            frequency = 1 / len(seen_names) if name in seen_names else 0.0
            indicators[name] = {"source": source, "label": label, "is_text": is_text, "frequency": frequency}
    return JsonField(document.value | {"indicators": indicators, "units": {}, "target_unit": None})


def _find_zero_features(document: JsonField) -> set[str]:
    """The names of the features that were 0 in every training row."""
    names = document.get_member("columns").read_list(JsonField.read_string)
    ranges = document.get_member("ranges").read_optional(JsonField.read_raw_list) or []
    return {name for name, bounds in zip(names, ranges, strict=False) if bounds == [0, 0]}


MIGRATIONS: dict[int, Callable[[JsonField], JsonField]] = {1: _migrate_version_1}  # by the version that each reads
