"""Splits the text after a URI's scheme into its server, its path and its identifying parameters.

Only text that the grammar recognises as one of these three is returned. A login, a fragment and
every other parameter are never copied, whatever they are called. If the end of a login cannot be
determined, the address is rejected.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from catalog_sync.model.tables.platforms import (
    BIGQUERY,
    CONTAINER_PLATFORMS,
    DIALECTS,
    FILE_SERVERS,
    OBJECT_STORES,
    format_server,
)

# The only parameters that are read, in lower case and without separators, by the part they name.
_PARAMETER_PARTS = frozendict(
    (parameter, part)
    for part, parameters in {
        "host": "host hostname server servername datasource account",
        "port": "port portnumber dbsport",
        "instance": "instancename",
        "database": "database databasename db dbname initialcatalog catalog conncatalog "
        "servicename sid project projectid",
        "schema": "schema currentschema connschema dataset defaultdataset",
        "table": "table tablename dbtable collection topic",
    }.items()
    for parameter in parameters.split()
)
# Outside databases, `sid` is a session id, and more parameters select what an address returns.
_SELECTORS = "entity file filename gid id index queue report sheet stream view"
_LOCATION_PARAMETER_PARTS = frozendict(
    {parameter: part for parameter, part in _PARAMETER_PARTS.items() if parameter != "sid"}
    | {parameter: parameter for parameter in _SELECTORS.split()}
)
_KEY = r"[A-Za-z_][\w.-]*+(?: [\w.-]++)?"
_QUOTED_VALUE = r"""\{(?:[^}]|\}\})*+\}|'(?:[^'\\]|\\.)*+'|"[^"]*+\""""
_IDENTIFIER_VALUE = re.compile(r'[\w.$" -]+')

_OBJECT_PARAMETERS = re.compile(r"[?#]")
_PATH_PARAMETERS = re.compile(rf"[?#]|[;&,\s]\s*+{_KEY}\s*=")
_PLAIN_NAME_PARAMETERS = re.compile(rf"[?#;&,\s]\s*+{_KEY}\s*=")
_DATABASE_PARAMETERS = re.compile(rf"[?#;]|(?:\A|[:,&/(\s])\s*+{_KEY}\s*=")

_HOST = re.compile(r"(\[[\dA-Fa-f:.]+\]|[\w.${}~*+ -]+)(?:\\([\w$]+))?(?::([0-9]{0,5}))?")
_LOGIN_WITH_COLON = re.compile(r"[^/]*:")
_HOST_WITH_PORT = re.compile(r"/*[\w.-]+:\d+(?:[/:]|\Z)")
_ORACLE_SID = re.compile(r"\A([^/:]+:\d+):")
_QUOTED_PASSWORD = re.compile(r'\A[^/@"]+/"[^"]*"@')
_ORACLE_PROTOCOL = re.compile(r"\A(?:tcps?:)?//")


class Address(NamedTuple):
    """The parts of an address that can identify a table."""

    server: str  # empty if the address names none
    path: str  # still percent-encoded, without the slash after the server
    parameters: Mapping[str, str]  # "database", "schema", "table", or a selector such as "id"


def parse_address(
    platform: str, text: str, *, is_jdbc: bool = False, needs_path: bool = True
) -> Address | None:
    """Returns None if `text` has no valid server, or if a part of it may belong to a password.

    With `needs_path`, a database's address without a path is not taken for a server.
    """
    is_database = is_jdbc or platform in (*DIALECTS, BIGQUERY)
    pattern = _DATABASE_PARAMETERS if is_database else _PATH_PARAMETERS
    if platform in OBJECT_STORES:
        pattern = _OBJECT_PARAMETERS
    location, parameter_text = _split_at(pattern, _QUOTED_PASSWORD.sub("@", text))
    if "@" in parameter_text and _may_be_login_start(platform, location):
        return None
    if (without_login := _skip_login(platform, location, is_database=is_database)) is None:
        return None
    if platform == "oracle":
        without_login = _ORACLE_SID.sub(r"\1/", _ORACLE_PROTOCOL.sub("", without_login))
    authority, _, path = without_login.partition("/")
    parts = _PARAMETER_PARTS if is_database else _LOCATION_PARAMETER_PARTS
    parameters = dict(_read_parameters(parameter_text, parts))
    host, port, instance = (parameters.pop(part, "") for part in ("host", "port", "instance"))
    if is_database and not authority:
        authority = host
    if needs_path and platform in DIALECTS and not (path.strip("/") or parameters):
        return _parse_bare_authority(authority)
    server = _parse_authority(platform, authority, *((port, instance) if is_database else ("", "")))
    if server is None:
        return None
    # Airflow cuts `oracle://user/pass#word@host` at the `#`, which leaves what looks like a host.
    is_bare_name = location == without_login and not re.search(r"[.:]", authority)
    is_single_word = bool(path.strip("/")) and "/" not in path.strip("/") and path.count(".") < 2
    if platform == "oracle" and is_bare_name and is_single_word:
        return None
    return Address(server, path, parameters)


def parse_plain_name(text: str) -> str | None:
    """Returns the name for a URI without a scheme, which may be a word, a path or a DSN."""
    if re.match(rf"{_KEY}\s*=", text):
        parameters = dict(_read_parameters(text, _PARAMETER_PARTS))
        return ";".join(f"{part}={value}" for part, value in sorted(parameters.items())) or None
    name, parameter_text = _split_at(_PLAIN_NAME_PARAMETERS, text)
    login, _, address = name.rpartition("@")
    if "@" in parameter_text and re.search(r"[:/]", name):
        return None
    if ":" in login or ("/" in login and _HOST_WITH_PORT.match(address)):
        return address or None
    return None if "/" in login else name or None


def _split_at(pattern: re.Pattern[str], text: str) -> tuple[str, str]:
    match = pattern.search(text)
    return (text[: match.start()], text[match.start() :]) if match else (text, "")


def _may_be_login_start(platform: str, location: str) -> bool:
    """Whether an `@` in the parameters may end a password that begins in `location`."""
    authority = location.partition("/")[0]
    if not location or (platform == "oracle" and location.endswith("@")):
        return False
    if "@" in location:
        return platform not in CONTAINER_PLATFORMS or ":" in location
    if ":" in authority:
        return platform in OBJECT_STORES or not re.fullmatch(
            r"[^:]*\.[^:]*:\d{2,5}|.*:\d{4,5}", authority
        )
    return platform == "oracle" and "." not in authority


def _skip_login(platform: str, location: str, *, is_database: bool) -> str | None:
    """Returns the text after the login, whose password may contain `@` and `/`."""
    login, separator, address = location.rpartition("@")
    authority, slash, _ = login.partition("/")
    if not separator or (platform in CONTAINER_PLATFORMS and ":" not in authority):
        return location
    if is_database or not slash:
        return address
    # The last `@` follows a slash, so it either ends a password or is part of the path.
    user, _, host = authority.rpartition("@")
    if platform in FILE_SERVERS and user:
        return None if ":" in user else location.removeprefix(f"{user}@")
    if platform in FILE_SERVERS and not _may_be_login_start(platform, host):
        return location
    has_files = platform in FILE_SERVERS or platform in OBJECT_STORES
    if _LOGIN_WITH_COLON.match(login) or (not has_files and _HOST_WITH_PORT.match(address)):
        return address
    return location.removeprefix(f"{user}@")


def _parse_bare_authority(authority: str) -> Address | None:
    """Without a path, the authority is any name, such as `snowflake://orders`, and is kept whole.

    With a port, it may be what Airflow left of a login that it cut at `#` or `?`.
    """
    match = _HOST.fullmatch(unquote(authority))
    if not match or (match[3] is not None and "." not in match[1]):
        return None
    return Address(match[0].lower(), "", {})


def _parse_authority(platform: str, authority: str, port: str, instance: str) -> str | None:
    container, separator, hosts = authority.rpartition("@")
    servers = set()
    for host in hosts.split(",") if hosts else ():
        if not (match := _HOST.fullmatch(unquote(host))):
            return None
        port_text, instance_name = match[3] or port, match[2] or instance
        server = format_server(
            platform, match[1], int(port_text) if port_text.isdecimal() else None
        )
        servers.add(f"{server}\\{instance_name.lower()}" if instance_name else server)
    return container.lower() + separator + ",".join(sorted(servers))


def _read_parameters(text: str, parts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yields the identifying parameters. Each value is consumed whole, so none is searched."""
    is_query = text.startswith("?")
    if text.startswith("#"):
        return
    if is_query:
        text, separators = text.partition("#")[0], "&"
    elif ";" in text:
        separators = ";"
    elif re.match(r"\W*(?:address=)?\(", text):
        separators = "(),"
    else:
        separators = ",&" if text.startswith(("/", ",", "&")) else r"\s"
    for match in re.finditer(rf"(?<!\w)({_KEY})\s*=\s*({_QUOTED_VALUE}|[^{separators}]*)", text):
        part = parts.get(re.sub(r"[\s_]", "", match[1].lower()))
        value = (unquote_plus(match[2]) if is_query else match[2]).strip().strip("{}'")
        if part and _IDENTIFIER_VALUE.fullmatch(value):
            yield part, value
