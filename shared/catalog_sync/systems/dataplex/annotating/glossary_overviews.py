"""Keeps the full text of a long definition in the overview of its term or category."""

from collections.abc import Callable, Iterable, Mapping

from catalog_sync.errors import QuotaError, ServiceError
from catalog_sync.model.resources import Change, Key, Live, Owner, Resource
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex.annotating.glossary import Glossary
from catalog_sync.systems.dataplex.annotating.site import CALLS_AT_ONCE, Site
from catalog_sync.systems.dataplex.long_text import may_have_section
from catalog_sync.systems.dataplex.overviews import get_overview_changes


class GlossaryOverviews:
    def __init__(self, site: Site, glossary: Glossary) -> None:
        self._overviews = site.overviews
        self._glossary = glossary

    def add_live_fields(self, desired: Iterable[Resource], live: dict[Key, Live]) -> None:
        """Adds the overview's fields to each item of `live` that has or needs such a text."""
        desired_fields = {resource.key: resource.fields for resource in desired}

        def read_overview(key: Key) -> None:
            is_new = key in self._glossary.recently_created
            try:
                live[key].fields |= self._overviews.read_fields(live[key].id, may_be_pending=is_new)
            except QuotaError:
                raise
            except ServiceError as error:
                reason = f"Its overview was not read, so it is left as it is: {error}"
                live[key] = Live(live[key].id, Owner.UNREAD, {}, reason)

        keys = [k for k in live if may_have_section(live[k].fields, desired_fields.get(k, {}))]
        in_parallel(read_overview, keys, CALLS_AT_ONCE)

    def write_change(
        self,
        change: Change,
        live: Mapping[Key, Live],
        check_lease: Callable[[], None],
        *,
        removals: bool,
    ) -> None:
        """Writes the overview fields that `change` unsets if `removals`, or else those it sets."""
        if values := get_overview_changes(change.new, removals=removals):
            name = self._glossary.get_resource_name(change.key, live)
            self._overviews.write_fields(name, values, check_lease)
