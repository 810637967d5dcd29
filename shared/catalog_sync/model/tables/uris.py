"""Resolves any spelling of a table's URI to one identity.

An identity is assembled from the platform, the server and the path that the URI's grammar yields.
It never contains a login, or a parameter that is not known to identify a table.
"""

import re
from urllib.parse import quote, unquote

from catalog_sync.model.names import Name
from catalog_sync.model.tables.addresses import Address, parse_address, parse_plain_name
from catalog_sync.model.tables.identity import TableIdentity
from catalog_sync.model.tables.platforms import BIGQUERY, DIALECTS, Dialect, get_platform

PLAIN_NAME = "airflow"  # the platform of a URI without a scheme; Airflow reserves this scheme
MAX_URI_LENGTH = 4096  # above Airflow's own limit

_SCHEME = re.compile(r"(jdbc(?::[a-z][\w-]*)+|[a-z][\w+.-]*)://", re.IGNORECASE | re.ASCII)
_JDBC_WITHOUT_SLASHES = re.compile(
    r"(jdbc:oracle:\w+|jdbc:sybase:tds|jdbc:[a-z][\w-]*):", re.IGNORECASE | re.ASCII
)
_FILE_WITHOUT_HOST = re.compile(r"\Afile:/(?!/)", re.IGNORECASE)
_BIGQUERY_PREFIX = re.compile(
    r"(?:bigquery|bq)(?:://|:sharded:|[:/])|(?:https:)?//bigquery\.googleapis\.com/(?:bigquery/v2/)?",
    re.IGNORECASE,
)
_BIGQUERY_JDBC_ENDPOINT = re.compile(r"\Ahttps?://[^;]*")
_BIGQUERY_PROJECT = r"(?:[\w-]+(?:[./][\w-]+)+:)?[\w-]+"  # it may begin with a domain
_BIGQUERY_TABLE = r"([^/.$?#@:;=`]+)(?:\$\w+|@-?\d+(?:--?\d*)?)?/*"  # with any decorator
_BIGQUERY_PATHS = (
    re.compile(rf"projects/({_BIGQUERY_PROJECT})/datasets/(\w+)/tables/{_BIGQUERY_TABLE}"),
    re.compile(rf"({_BIGQUERY_PROJECT})[/.:](\w+)[/.]{_BIGQUERY_TABLE}"),
)
_QUOTED_IDENTIFIER = r'"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]'
_ENCODED_QUOTE = re.compile(r"%(?:22|60|5B|5D)", re.IGNORECASE)
_ENCODED_IDENTIFIER = re.compile(r"%22.+?%22")
# What would be read differently if a decoded segment were resolved again.
_RESERVED_IN_SEGMENT = re.compile(r"[/?#\x00-\x1f]|%(?=[\dA-Fa-f]{2})")
_NESTED_LOGIN = re.compile(r"://[^/]*:.*@")


def resolve_uri(uri: str) -> TableIdentity | None:
    """Returns the identity of the table or location that `uri` names.

    For BigQuery and the platforms in `DIALECTS`, the path has one part for each level. For any
    other platform it is a single part, in canonical encoding. A BigQuery date shard keeps its date,
    and `NameIndex` matches it with the table of all shards.

    Returns None if `uri` is malformed, or if it cannot be separated from a password in it.
    """
    uri = _FILE_WITHOUT_HOST.sub("file:///", uri.strip())
    if len(uri) > MAX_URI_LENGTH:
        return None
    if identity := _resolve_bigquery_table(uri):
        return identity
    if not (scheme := _SCHEME.match(uri) or _JDBC_WITHOUT_SLASHES.match(uri)):
        name = parse_plain_name(uri)
        return TableIdentity(PLAIN_NAME, "", (name,)) if name else None
    platform, text = get_platform(scheme[1]), uri[scheme.end() :]
    is_jdbc = scheme[1].lower().startswith("jdbc:")
    if platform == BIGQUERY:
        text = _BIGQUERY_JDBC_ENDPOINT.sub("", text)
    elif is_jdbc and scheme.re is _JDBC_WITHOUT_SLASHES and platform not in ("oracle", "sybase"):
        text = f"/{text.removeprefix('/')}"  # an embedded or local database has no server
    if not (address := parse_address(platform, text, is_jdbc=is_jdbc)):
        return None
    if platform in DIALECTS and (address.path.strip("/") or address.parameters):
        return _resolve_database_table(platform, address)
    if platform == BIGQUERY:
        parts = (address.server, address.path, *_get_parameter_values(address))
        if identity := _resolve_bigquery_table(f"bigquery:{'/'.join(filter(None, parts))}"):
            return identity
    return _resolve_location(platform, address)


def encode_segment(segment: str) -> str:
    """Percent-encodes only the characters that would end `segment` or be decoded in a URI."""
    return _RESERVED_IN_SEGMENT.sub(lambda match: quote(match[0], safe=""), segment)


def _resolve_bigquery_table(uri: str) -> TableIdentity | None:
    if not (prefix := _BIGQUERY_PREFIX.match(uri)):
        return None
    path, *parameters = re.split(r"[?#;]", uri[prefix.end() :], maxsplit=1)
    if ":" in path and any("@" in text for text in parameters):  # it may be `user:password`
        return None
    path = unquote(path).replace("`", "").strip("/")
    for pattern in _BIGQUERY_PATHS:
        if match := pattern.fullmatch(path):
            project, dataset, table = match.groups()
            if "sharded" in prefix[0].lower():
                table = f"{table.removesuffix('*')}*"
            return TableIdentity(BIGQUERY, "", (project.lower().replace("/", "."), dataset, table))
    return None


def _resolve_database_table(platform: str, address: Address) -> TableIdentity | None:
    dialect, server = DIALECTS[platform], address.server
    segments = _split_identifiers(_decode_quotes(address.path), "/")
    if platform == "mssql" and len(segments) == 4 and "\\" not in server:
        server = f"{server}\\{unquote(segments.pop(0)).lower()}"
    # A parameter replaces the level that it names, and a table's may be qualified.
    for level_index, level in enumerate(("database", "schema")[: dialect.level_count - 1]):
        if value := address.parameters.get(level):
            segments[level_index : level_index + 1] = [value]
    if table := address.parameters.get("table"):
        qualified_name = _split_identifiers(table, ".")
        segments[max(dialect.level_count - len(qualified_name), 0) :] = qualified_name
    path = tuple(_fold_identifier(part, dialect) for part in _fit_levels(segments, dialect))
    if platform == "oracle" and path:  # a service name has no letter case
        path = (path[0].lower(), *path[1:])
    return TableIdentity(platform, server, path) if path and all(path) else None


def _decode_quotes(path: str) -> str:
    """Cosmos encodes a quoted identifier, and then replaces the dots in it with slashes."""
    path = _ENCODED_IDENTIFIER.sub(lambda match: match[0].replace("/", "."), path)
    return _ENCODED_QUOTE.sub(lambda match: unquote(match[0]), path)


def _split_identifiers(text: str, separator: str) -> list[str]:
    return re.findall(rf"(?:{_QUOTED_IDENTIFIER}|[^{separator}])+", text)


def _fit_levels(segments: list[str], dialect: Dialect) -> Name:
    """Dots separate levels only where slashes give too few. Surplus parts belong to the table."""
    parts: list[str] = []
    for index, segment in enumerate(segments):
        missing_count = dialect.level_count - len(parts) - len(segments[index:])
        pieces = _split_identifiers(segment, ".") if missing_count > 0 else []
        parts += pieces or [segment]
    table_index = dialect.level_count - 1
    if len(parts) <= table_index:
        return tuple(segments)
    return *parts[:table_index], ".".join(parts[table_index:])


def _fold_identifier(identifier: str, dialect: Dialect) -> str:
    if not re.fullmatch(_QUOTED_IDENTIFIER, identifier):
        return dialect.fold_case(_decode_segment(identifier))
    name = _decode_segment(identifier[1:-1].replace('""', '"'))
    return name if dialect.quotes_keep_case else dialect.fold_case(name)


def _decode_segment(segment: str) -> str:
    """Bytes that are not UTF-8 stay encoded, so that different segments stay different."""
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        return segment


def _resolve_location(platform: str, address: Address) -> TableIdentity | None:
    if _NESTED_LOGIN.search(unquote(address.path)):
        return None
    segments = address.path.rstrip("/").split("/")
    path = "/".join(encode_segment(_decode_segment(segment)) for segment in segments)
    if address.parameters:
        path += "?" + "&".join(f"{k}={v}" for k, v in sorted(address.parameters.items()))
    return TableIdentity(platform, address.server, (path,)) if address.server or path else None


def _get_parameter_values(address: Address) -> list[str]:
    return [address.parameters.get(part, "") for part in ("database", "schema", "table")]
