"""What an asset's `extra` says of its columns."""

import pytest

from catalog_sync.systems.airflow.columns import columns_in


@pytest.mark.parametrize(
    ("extra", "columns"),
    [
        ({"columns": ["a", "a", " ", None]}, [("a", "")]),
        ({"columns": {"a": "INT", "b": {"type": "DATE"}}}, [("a", "INT"), ("b", "DATE")]),
        ({"schema": {"fields": [{"name": "a", "fields": ["b"]}]}}, [("a", ""), ("a.b", "")]),
        ({"columns": []}, []),
        ({"columns": 12, "schema": "public"}, None),
        ("no mapping", None),
    ],
)
def test_columns(extra, columns):
    found = columns_in(extra)
    assert (found and [(column.name, column.data_type) for column in found]) == columns
