"""Reads DataHub's entities: by URN from its store, and by search from an index that lags."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from more_itertools import chunked
from msgspec import Struct

from catalog_sync.errors import ServiceError, UnauthenticatedError
from catalog_sync.model.names import Name
from catalog_sync.runtime.http import Http
from catalog_sync.runtime.services import Services
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.datahub.entities import Entity
from catalog_sync.systems.datahub.names import get_object_name, is_name_ambiguous
from catalog_sync.systems.datahub.settings import DataHubConnection

ENTITY = "/openapi/v3/entity"
URNS_PER_CALL = 1000
CALLS_AT_ONCE = 4


class Page(Struct, rename="camel"):
    entities: list[Entity]
    total_count: int | None = None  # absent before DataHub 1.2.0.8
    scroll_id: str | None = None


class Client(Http):
    def __init__(self, connection: DataHubConnection, services: Services) -> None:
        def headers() -> dict[str, str]:
            token = connection.token and services.secrets.read(connection.token)
            return {"Authorization": f"Bearer {token}"} if token else {}

        caller = services.caller("datahub", connection.retry_wait, services.secrets.forget)
        super().__init__(connection.url, caller, connection.timeout, headers, connection.ca_bundle)
        self._schema_paths: dict[str, Name] = {}  # by container URN, which is a hash of the path

    def read(self, kind: str, urns: Iterable[str], aspects: Sequence[str]) -> list[Entity]:
        """Those that exist, soft-deleted ones too."""
        asked = {name: dict[str, str]() for name in _with_key(kind, aspects)}

        def read_chunk(chunk: list[str]) -> list[Entity]:
            body = [{"urn": urn, **asked} for urn in chunk]
            return self.request("POST", f"{ENTITY}/{kind}/batchGet", list[Entity], json=body)

        chunks = chunked(dict.fromkeys(urns), URNS_PER_CALL)
        entities = list(chain.from_iterable(in_parallel(read_chunk, chunks, CALLS_AT_ONCE)))
        self._set_schema_paths(entities)
        return entities

    def scroll(
        self,
        kind: str,
        aspects: Sequence[str],
        any_of: Mapping[str, Sequence[str]] | None = None,
        size: int = 1000,
        *,
        ignore_case: bool = False,
    ) -> Iterator[list[Entity]]:
        """Yields pages in URN order. A field of `any_of` without values only has to be set.

        Servers before 1.2.0.7 ignore `any_of`, so the pages can contain any entity of the kind.
        """
        scroll_id = None
        while True:
            page = self.search(kind, aspects, any_of, size, scroll_id, ignore_case=ignore_case)
            self._set_schema_paths(page.entities)
            yield page.entities
            if not (scroll_id := page.scroll_id):  # a short or empty page need not be the last
                return

    def urns(self, kinds: Mapping[str, Mapping[str, Sequence[str]]]) -> list[str]:
        """Of each kind, those that match any of its fields."""

        def find(kind: str) -> list[str]:
            pages = self.scroll(kind, [], kinds[kind], 5000)
            return [entity.urn for page in pages for entity in page]

        return [urn for found in in_parallel(find, kinds, CALLS_AT_ONCE) for urn in found]

    def search(
        self,
        kind: str,
        aspects: Sequence[str],
        any_of: Mapping[str, Sequence[str]] | None,
        size: int,
        scroll_id: str | None = None,
        *,
        ignore_case: bool = False,
    ) -> Page:
        body: dict[str, object] = {"entities": [kind], "aspects": _with_key(kind, aspects)}
        if any_of:
            equal = "IEQUAL" if ignore_case else "EQUAL"
            criteria = (
                {"field": field, "values": values, "condition": equal if values else "EXISTS"}
                for field, values in any_of.items()
            )
            # For all its name, DataHub ORs the members of `and`.
            body["filter"] = {"and": [{"criteria": [criterion]} for criterion in criteria]}
        query = {"count": size, "scrollId": scroll_id, "skipCache": "true"}
        try:
            return self.request("POST", f"{ENTITY}/scroll", Page, params=query, json=body)
        except UnauthenticatedError as error:
            raise ServiceError(f"{error}. Check the connection's token.") from None

    def _set_schema_paths(self, entities: Iterable[Entity]) -> None:
        """Reads the containers that tell an instance prefix from a dot inside a Snowflake name."""
        ambiguous = [
            (entity, entity.container.value.container)
            for entity in entities
            if entity.container and is_name_ambiguous(entity)
        ]
        if unread := sorted({urn for _, urn in ambiguous if urn not in self._schema_paths}):
            aspects = ["containerProperties", "dataPlatformInstance"]
            for container in self.read("container", unread, aspects):
                if name := get_object_name(container):
                    self._schema_paths[container.urn] = name.identity.path
        for entity, urn in ambiguous:
            entity.schema_path = self._schema_paths.get(urn, ())


def _with_key(kind: str, aspects: Sequence[str]) -> list[str]:
    """An entity that has none of the named aspects is left out, but each has its key."""
    return [f"{kind}Key", "status", *aspects]
