"""Gives a pipeline its lineage and its owners, each as a field that holds the other end's id."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from catalog_sync.model.inventory import Thing
from catalog_sync.model.names import Name, join
from catalog_sync.model.resources import Key, Live, Resource
from catalog_sync.model.tables.asset_names import merge_date_shards
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import LINKED, Assets
from catalog_sync.systems.collibra.client import REST, Client, Reference
from catalog_sync.systems.collibra.linker import TableLinker
from catalog_sync.systems.collibra.metamodel import Metamodel, Named


class _User(Reference, rename="camel"):
    user_name: str | None = None
    email_address: str | None = None


class Pipelines:
    def __init__(
        self, client: Client, assets: Assets, model: Metamodel, linker: TableLinker
    ) -> None:
        self._linker = linker
        self._client = client
        self._assets = assets
        self._model = model
        self.names: dict[str, str] = {}  # by id, to describe a field
        self._renamed_ids: dict[Key, str] = {}  # by new key, which Collibra may not have yet

    def fit(self, wanted: Sequence[Resource], live: Mapping[Key, Live]) -> None:
        pipelines = [resource for resource in wanted if isinstance(resource.detail, Thing)]
        self._linker.resolve_tables(pipeline.detail for pipeline in pipelines)
        tables = {table for pipeline in pipelines for _, table in _uses(pipeline)}
        keys = {_get_key(t) for t in tables if self._linker.get_link(t).uses_own_key}
        own_ids = {key: asset.id for key, asset in self._assets.find_ours(keys)}
        self._renamed_ids |= {key: asset.id for key, asset in live.items() if asset.previous_key}
        own_ids |= {key: self._renamed_ids[key] for key in keys if key in self._renamed_ids}
        for pipeline in pipelines:
            self._add_lineage(pipeline, own_ids)
            if self._model.owner_role:
                self._add_owners(pipeline)

    def _add_lineage(self, pipeline: Resource, own_ids: Mapping[Key, str]) -> None:
        """A table with no id yet has its key as a placeholder, which is never written."""
        for placeholder in pipeline.needs:  # of an earlier read
            del pipeline.fields[placeholder]
        pipeline.needs = needs = {}
        for relation, table in _uses(pipeline):
            link, key = self._linker.get_link(table), _get_key(table)
            for asset_id in (own_ids.get(key, key),) if link.uses_own_key else link.asset_ids:
                field = words.lineage_field(relation, asset_id)
                pipeline.fields[field] = LINKED
                self.names[asset_id] = key
                if asset_id == key:  # not its key, or the same batch would count as giving it
                    needs[field] = f"the id of {key}"

    def _add_owners(self, pipeline: Resource) -> None:
        for owner in pipeline.detail.owners:
            if its_id := self._people.get(owner.casefold()):
                self.names[its_id] = owner
                pipeline.fields[words.responsible_field(self._model.owner_role, its_id)] = LINKED

    @cached_property
    def _people(self) -> dict[str, str]:
        """By a group's name, an email address or a user name, of which the last wins."""
        groups = self._client.everything(f"{REST}/userGroups", Named)
        users = self._client.everything(f"{REST}/users", _User)
        return (
            {group.name.casefold(): group.id for group in groups}
            | {user.email_address.casefold(): user.id for user in users if user.email_address}
            | {user.user_name.casefold(): user.id for user in users if user.user_name}
        )


def _uses(pipeline: Resource) -> Iterator[tuple[str, Name]]:
    thing: Thing = pipeline.detail
    yield from ((words.READ_BY, table) for table in thing.reads)
    yield from ((words.WRITTEN_BY, table) for table in thing.writes)


def _get_key(table: Name) -> Key:
    return join(merge_date_shards(table))
