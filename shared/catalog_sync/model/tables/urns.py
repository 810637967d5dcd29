"""Turns a DataHub dataset URN into the identity of a table."""

import re
from typing import NamedTuple, Self

from catalog_sync.model.names import Name
from catalog_sync.model.tables.identity import TableIdentity

# The number of parts in a table's path, by platform.
_PART_COUNTS = {
    "bigquery": 3,
    "bigtable": 3,
    "cloudsql": 5,
    "pubsub": 2,
    "snowflake": 3,
    "spanner": 5,
    "vertexai": 3,
}
# Only DataHub's Dataplex source ingests the other platforms, and it adds no instance prefix.
_PLATFORMS_WITH_INSTANCES = ("bigquery", "snowflake")
_DATASET_URN = re.compile(r"urn:li:dataset:\(urn:li:dataPlatform:([^,]+),(.+),(\w+)\)", re.S)
_DOMAIN = re.compile(r"[\w-]+(?:\.[\w-]+)+:")
_ESCAPES = {"(": "%28", ")": "%29", ",": "%2C"}


class DatasetUrn(NamedTuple):
    """The three parts of a dataset URN. `name` is decoded, and may start with an instance."""

    platform: str
    name: str
    environment: str

    @classmethod
    def parse(cls, urn: str) -> Self | None:
        match = _DATASET_URN.fullmatch(urn)
        return cls(match[1], decode_urn_part(match[2]), match[3]) if match else None

    def __str__(self) -> str:
        name = encode_urn_part(self.name)
        return f"urn:li:dataset:(urn:li:dataPlatform:{self.platform},{name},{self.environment})"

    def get_identity(
        self, instance: str = "", table_name: str = "", schema_path: Name = ()
    ) -> TableIdentity | None:
        """Returns the table that the URN names, with its platform instance as `server`.

        Leading parts beyond the platform's own count are the instance. Names that contain dots
        need a hint from the dataset's aspects: the declared `instance`, the `table_name`, or the
        database and schema of its container as `schema_path`.
        Returns None if the platform is unknown or the name has too few parts.
        """
        if not (part_count := _PART_COUNTS.get(self.platform)):
            return None
        server, name = "", self.name
        has_prefix = bool(instance) and name.lower().startswith(f"{instance.lower()}.")
        # BigQuery's source may declare the project as the instance without prefixing the name.
        if has_prefix and name.count(".") - instance.count(".") >= part_count:
            server, name = name[: len(instance)], name[len(instance) + 1 :]
        if self.platform == "snowflake":
            parts = _split_snowflake_name(name, table_name, schema_path)
        else:
            parts = _split_google_name(name)
        if not server and self.platform in _PLATFORMS_WITH_INSTANCES:
            server, parts = ".".join(parts[:-part_count]), parts[-part_count:]
        path = (*parts[: part_count - 1], ".".join(parts[part_count - 1 :]))
        return TableIdentity(self.platform, server, path) if all(path) else None


def encode_urn_part(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))


def decode_urn_part(text: str) -> str:
    for character, escape in _ESCAPES.items():
        text = text.replace(escape, character)
    return text


def _split_snowflake_name(name: str, table_name: str, schema_path: Name) -> list[str]:
    """Splits at dots, except inside `table_name` and the two parts of `schema_path`."""
    parts = name.split(".")
    table_index = len(parts) - 1 - table_name.count(".")
    is_table_name = table_index >= 2 and ".".join(parts[table_index:]).lower() == table_name.lower()
    if is_table_name:
        parts[table_index:] = [".".join(parts[table_index:])]
    expected = ".".join(schema_path).lower().split(".")
    # Without a matching `table_name`, the rest of the name after the schema is the table.
    for end in [table_index] if is_table_name else range(len(expected), len(parts)):
        start = end - len(expected)
        if schema_path and start >= 0 and [part.lower() for part in parts[start:end]] == expected:
            middle = start + schema_path[0].count(".") + 1
            path = map(".".join, (parts[start:middle], parts[middle:end], parts[end:]))
            return [*parts[:start], *path]
    return parts


def _split_google_name(name: str) -> list[str]:
    """Splits at dots, except in the domain of a project id such as `example.com:sales`."""
    match = _DOMAIN.match(name)
    domain = match[0] if match else ""
    first, *rest = name.removeprefix(domain).split(".")
    return [domain + first, *rest]
