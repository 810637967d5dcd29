"""The aspect types and the glossary, which are created if missing and never removed."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from google.cloud.dataplex_v1 import BusinessGlossaryServiceClient

from catalog_sync.errors import DeniedError, ExistsError, NotFoundError, RefusedError
from catalog_sync.model.resources import Action, Change, Key, Live, Owner, Resource
from catalog_sync.systems.dataplex.annotating.aspect_data import SEARCH_FIELD
from catalog_sync.systems.dataplex.annotating.site import Site
from catalog_sync.systems.dataplex.marks import with_mark

GLOSSARY, ASPECT_TYPE = "(the glossary)", "(the aspect type) "
PREFIX = "(the "
FIELDS = ("id", "search_field")


class Foundations:
    def __init__(self, site: Site) -> None:
        self._site = site
        address = site.google.connection.endpoints.dataplex
        self._glossaries = site.google.client(BusinessGlossaryServiceClient, address)

    def resources(self, kinds: Iterable[str]) -> list[Resource]:
        site = self._site
        fields = {
            ASPECT_TYPE + kind: {"id": site.aspect_type(kind), "search_field": SEARCH_FIELD}
            for kind in kinds
        }
        fields |= {GLOSSARY: {"id": site.origin}} if "terms" in site.settings.sync else {}
        return [Resource(key, None, values) for key, values in fields.items()]

    def read(self, wanted: Iterable[Resource]) -> dict[Key, Live]:
        live = {}
        for resource in wanted:
            with suppress(NotFoundError):
                live[resource.key] = self._read(resource)
        return live

    def write(self, change: Change, check_lease: Callable[[], None]) -> None:
        kind = change.key.removeprefix(ASPECT_TYPE)
        if change.action is Action.CREATE:
            self._create(change, check_lease)
        else:
            try:
                self._add_search_field(kind, check_lease)
            except (DeniedError, RefusedError) as error:
                self._site.record_searchable(kind, is_searchable=False)
                raise RefusedError(
                    f"the aspect type did not gain the string field `{SEARCH_FIELD}`, so search "
                    f"does not find its values. Add the field, or delete the type. {error}"
                ) from None
        self._site.record_searchable(kind, is_searchable=True)

    def _create(self, change: Change, check_lease: Callable[[], None]) -> None:
        site, google, key = self._site, self._site.google, change.key
        kind, labels = key.removeprefix(ASPECT_TYPE), with_mark({}, site.job)
        about = {"description": f"From {site.origin}, kept by catalog-sync.", "labels": labels}
        client: object
        if key == GLOSSARY:
            client, method, quota = self._glossaries, "create_glossary", "glossary_writes"
            request = {"glossary_id": site.origin, "glossary": about}
        else:
            items = {"name": "value", "type_": "string"}
            field = {"name": kind, "index": 1, "type_": "map", "map_items": items}
            record_fields = [field]
            if "search_field" in change.new:
                record_fields.append(_define_search_field(index=2))
            template = {"name": kind, "type_": "record", "record_fields": record_fields}
            client, method, quota = google.catalog, "create_aspect_type", "type_writes"
            request = {
                "aspect_type_id": site.aspect_type(kind),
                "aspect_type": {**about, "metadata_template": template},
            }
        with suppress(ExistsError):
            request["parent"] = site.home
            started = google.call(getattr(client, method), request, quota, check_lease=check_lease)
            google.finish(client, started)

    def _add_search_field(self, kind: str, check_lease: Callable[[], None]) -> None:
        """Each attempt extends a fresh copy of the template, and sends that copy's etag."""
        google, name = self._site.google, self._get_type_name(kind)
        request: dict[str, Any] = {
            "aspect_type": {"name": name},
            "update_mask": {"paths": ["metadata_template"]},
        }

        def prepare_request() -> None:
            current = google.call(google.catalog.get_aspect_type, {"name": name})
            fields = current.metadata_template.record_fields
            if all(field.name != SEARCH_FIELD for field in fields):
                fields.add(**_define_search_field(max(field.index for field in fields) + 1))
            request["aspect_type"] |= {
                "etag": current.etag,
                "metadata_template": current.metadata_template,
            }
            check_lease()

        update = google.catalog.update_aspect_type
        started = google.call(update, request, "type_writes", check_lease=prepare_request)
        google.finish(google.catalog, started)

    def _get_type_name(self, kind: str) -> str:
        return f"{self._site.home}/aspectTypes/{self._site.aspect_type(kind)}"

    def _read(self, wanted: Resource) -> Live:
        site, google = self._site, self._site.google
        if wanted.key == GLOSSARY:
            google.call(self._glossaries.get_glossary, {"name": site.glossary}, "glossary_reads")
            return Live(site.glossary, Owner.OURS, wanted.fields)
        kind = wanted.key.removeprefix(ASPECT_TYPE)
        name = self._get_type_name(kind)
        template = google.call(google.catalog.get_aspect_type, {"name": name}).metadata_template
        field_types = {field.name: field.type_ for field in template.record_fields}
        if field_types.get(kind) != "map":
            why = f"The aspect type {name} has no map field `{kind}`. Add one, or delete the type."
        elif SEARCH_FIELD not in field_types:
            return Live(name, Owner.OURS, {"id": wanted.fields["id"]})
        elif field_types[SEARCH_FIELD] != "string":
            why = f"The field `{SEARCH_FIELD}` of {name} is not a string. Delete the aspect type."
        else:
            site.record_searchable(kind, is_searchable=True)
            return Live(name, Owner.OURS, wanted.fields)
        return Live(name, Owner.CLASH, {}, why)


def _define_search_field(index: int) -> dict[str, Any]:
    annotations = {"description": "Lists the entries of the map, so that search finds them."}
    return {"name": SEARCH_FIELD, "index": index, "type_": "string", "annotations": annotations}
