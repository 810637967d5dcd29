"""Writes, reads and deletes the canary's asset with the target's own writer and reader."""

import secrets
from collections.abc import Mapping
from contextlib import suppress

from catalog_sync.config.load import Job
from catalog_sync.errors import NotFoundError, RefusedError, ServiceError
from catalog_sync.model.inventory import Kind
from catalog_sync.model.resources import Action, Change, Entry, Fields, Key, Live, Owner
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import LINKED, Asset, Assets
from catalog_sync.systems.collibra.checks.assignments import Assignments
from catalog_sync.systems.collibra.client import REST, Client
from catalog_sync.systems.collibra.graph import Graph
from catalog_sync.systems.collibra.keeper import Keeper
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.settings import CollibraTargetSettings
from catalog_sync.systems.collibra.writer import Writer

NAME_PREFIX = "catalog-sync-canary-"
SYSTEM_RELATION = words.relation_field(words.GROUPS, words.SYSTEM_KEY)
# A real key never starts with ">". The keys are fixed, so that a later canary finds a leftover.
KEY, RENAMED_KEY, UNKNOWN_KEY = ">canary", ">canary-renamed", ">canary-unknown"


def _skip_lease_check() -> None:
    """No job writes the scratch asset, so it needs no lease."""


class ScratchAsset:
    """An asset of the job's root type, in a domain where the job would create one."""

    def __init__(self, job: Job, settings: CollibraTargetSettings, client: Client) -> None:
        self.client = client
        self.model = model = Metamodel(client, job, settings)
        # Its mark is no job's, so no run takes it for its own.
        self.ids = words.Ids(job.config.instance, f"{job.name}:canary", settings.system)
        self.graph = Graph(client)
        self._assets = Assets(self.graph, model, self.ids)
        self._writer = Writer(client, self._assets, model)
        self._keeper = Keeper(job, client, model, self.ids)
        self.key = KEY
        # The name is random, so that the import cannot update someone's asset of the same name.
        self.name = NAME_PREFIX + secrets.token_hex(4)
        placements = Assignments(client, job, settings, lambda: model).placed
        asset_type, domain = min(
            (name, domain)
            for domain, type_ids in placements.items()
            for name in map(model.type_name, type_ids)
            if name in (words.ASSET_TYPES[Kind.DATABASE], words.ASSET_TYPES[Kind.PROJECT])
        )
        self.initial_fields = {
            "name": self.name,
            "display_name": "catalog-sync canary",
            "type": asset_type,
            "domain": domain,
            "mark": self.ids.mark,
            SYSTEM_RELATION: LINKED,
        }

    def read(self) -> Live | None:
        """Finds the asset by its external id."""
        return next((self._to_live(a) for _, a in self._assets.find_ours([self.key])), None)

    def read_fields(self) -> Fields:
        live = self.read()
        return live.fields if live else {}

    def read_tags(self, asset_id: str) -> set[str]:
        return {tag.name for asset in self._assets.find_editable([asset_id]) for tag in asset.tags}

    def create(self) -> str:
        """Returns Collibra's reason if it refuses the command, or else an empty string."""
        return self._write(Action.CREATE, self.initial_fields, None)

    def update(self, live: Live, fields: Mapping[str, str | None]) -> str:
        """Returns Collibra's reason if it refuses the change, or else an empty string."""
        return self._write(Action.UPDATE, fields, live)

    def rename(self, live: Live) -> str:
        """Changes the name and the external id, as after a rename in the source."""
        live.previous_key, self.key = self.key, RENAMED_KEY
        return self.update(live, {"name": f"{self.name}-renamed"})

    def import_with_invalid_command(self, live: Live, display_name: str) -> dict[Key, str]:
        """Sends a valid command, then one that can create nothing, and returns the refused keys."""
        valid = {"identifier": {"id": live.id}, "displayName": display_name}
        commands = {
            self.key: {"resourceType": "Asset", **valid},
            UNKNOWN_KEY: {"resourceType": "Asset", "identifier": self.ids.identifier(UNKNOWN_KEY)},
        }
        return self._writer.importer.run(commands, _skip_lease_check)

    def delete(self) -> None:
        """Deletes the asset, unless someone has added to it. Its mapping stays."""
        assets = {asset.id: asset for _, asset in self._assets.find_ours([KEY, RENAMED_KEY])}
        by_name = self._assets.find([self.name], lambda names: {"fullName": {"in": names}})
        for asset in (assets | {asset.id: asset for asset in by_name}).values():
            live = {KEY: self._to_live(asset)}
            change = Change(Action.DELETE, KEY, None, "canary", live[KEY].fields, {}, Entry())
            if kept := self._keeper.keep([change], live, set()):
                raise ServiceError(
                    f"The canary's asset {asset.name} was not deleted, because {kept[KEY]}. "
                    "Review it and delete it in Collibra."
                )
            self._writer.write([change], live, _skip_lease_check)

    def remove(self) -> None:
        """Waits for imports in flight, then deletes the asset and its mappings."""
        self._writer.importer.drain()
        self.delete()
        path = f"{REST}/mappings/externalSystem/{self.ids.external_system}/externalEntity"
        for key in (KEY, RENAMED_KEY):
            with suppress(NotFoundError):
                self.client.request("DELETE", f"{path}/{self.ids.external(key)}", object)

    def _to_live(self, asset: Asset) -> Live:
        fields = self._assets.fields(asset, {self.model.system.id: words.SYSTEM_KEY})
        return Live(asset.id, Owner.OURS, fields)

    def _write(self, action: Action, fields: Mapping[str, str | None], live: Live | None) -> str:
        change = Change(action, self.key, None, "canary", {}, fields, Entry())
        try:
            refused = self._writer.write(
                [change], {self.key: live} if live else {}, _skip_lease_check
            )
        except RefusedError as error:
            return str(error)
        return refused.get(self.key, "")
