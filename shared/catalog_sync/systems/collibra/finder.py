"""Finds the asset behind each key: by external id, then along relations, then by name."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from more_itertools import map_reduce

from catalog_sync.model.inventory import Kind
from catalog_sync.model.names import escape, parse
from catalog_sync.model.resources import Key, Resource
from catalog_sync.model.tables.asset_names import is_bigquery
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import Asset, Assets
from catalog_sync.systems.collibra.graph import Filter, by_id
from catalog_sync.systems.collibra.linker import TableLinker
from catalog_sync.systems.collibra.metamodel import Metamodel

_DATABASE, _SCHEMA, _TABLE, _VIEW = (
    words.ASSET_TYPES[kind] for kind in (Kind.DATABASE, Kind.SCHEMA, Kind.TABLE, Kind.VIEW)
)


class _Route(NamedTuple):
    """How an asset that someone else made for the same thing is recognised."""

    display_name: str
    family: str
    parents: tuple[Key, ...]


def database_of(key: Key) -> Key:
    """The key of the Database that stands for the same project."""
    return escape(parse(key)[0].removesuffix("(project)"))


class Finder:
    """Serves one read."""

    def __init__(
        self,
        assets: Assets,
        model: Metamodel,
        wanted: Sequence[Resource],
        linker: TableLinker | None = None,
    ) -> None:
        """With a `linker`, only the linker decides which of other people's tables are used."""
        self._assets = assets
        self._model = model
        self._wanted = wanted
        self._resources = {key: r for r in wanted for key in (*r.previous_keys, r.key)}
        self._linker = linker
        self.made_by_us: dict[Key, Asset] = {}  # by any job of this instance
        self.made_by_others: dict[Key, Asset] = {}
        self.key_of: dict[str, Key] = {model.system.id: words.SYSTEM_KEY}

    def find(self, known: Mapping[Key, str]) -> None:
        lake_bound = [r.key for r in self._wanted if _needs_database(r)]
        keys = {*known, *(r.key for r in self._wanted), *map(database_of, lake_bound)}
        for key, asset in self._assets.find_ours(keys):
            self._note(self.made_by_us, key, asset)
        self._find_borrowed(keys - self.made_by_us.keys(), known)
        if missing := keys - self.made_by_us.keys() - self.made_by_others.keys():
            self._find_along_relations(missing)

    def _find_borrowed(self, keys: set[Key], known: Mapping[Key, str]) -> None:
        linker = self._linker
        ids = {key: (linker and linker.get_borrowed_id(key)) or known.get(key, "") for key in keys}
        assets = {a.id: a for a in self._assets.find(sorted(set(ids.values()) - {""}), by_id)}
        for key in sorted(key for key in keys if ids[key] in assets):
            if self._can_reuse(key, assets[ids[key]], is_borrowed=True):
                self._note(self.made_by_others, key, assets[ids[key]])
            else:
                self._resources[key].rejects_borrowed = True

    def _can_reuse(self, key: Key, asset: Asset, *, is_borrowed: bool = False) -> bool:
        resource = self._resources.get(key)
        if not self._linker or not resource:
            return True
        if resource.fields["type"] in (_DATABASE, _SCHEMA):
            return self._linker.can_reuse_container(resource.key, asset.id, is_borrowed=is_borrowed)
        if resource.fields["type"] == _TABLE:
            return asset.id == self._linker.get_borrowed_id(resource.key)
        table = self._resources.get(resource.parent or "")
        resource.rejects_borrowed = is_borrowed and table is not None and table.rejects_borrowed
        return not resource.rejects_borrowed

    def namesakes(self, domains: Mapping[Key, set[str]]) -> dict[Key, Asset]:
        """Assets that hold the full name of a key that is still to be created, in its domain."""
        key_of = {r.fields["name"]: r.key for r in self._wanted if r.key in domains}
        found: dict[Key, Asset] = {}
        for asset in self._assets.find(key_of, lambda names: {"fullName": {"in": names}}):
            if asset.name in key_of and asset.domain.id in domains[key_of[asset.name]]:
                found[key_of[asset.name]] = asset
        return found

    def find_below(self, namesakes: Mapping[Key, Asset], missing: set[Key]) -> None:
        """Takes these namesakes for the things themselves, and seeks the missing again."""
        self.key_of |= {asset.id: key for key, asset in namesakes.items()}
        self._find_along_relations(missing)

    def _find_along_relations(self, missing: set[Key]) -> None:
        routes = self._routes()
        depths: dict[Key, int] = {}

        def depth(key: Key) -> int:
            if key not in routes:
                return 0
            if key not in depths:
                depths[key] = 1 + max(map(depth, routes[key].parents))
            return depths[key]

        # Ancestors are sought even if we have them: JDBC may since have built a tree beside ours.
        for key in missing:
            depth(key)
        levels: defaultdict[int, dict[Key, _Route]] = defaultdict(dict)
        for key, level in depths.items():
            if key in missing or routes[key].family != _TABLE:
                levels[level][key] = routes[key]
        for level in sorted(levels):
            self._find_level(levels[level])

    def _find_level(self, routes: dict[Key, _Route]) -> None:
        ids_of: defaultdict[Key, list[str]] = defaultdict(list)
        for asset_id, key in self.key_of.items():
            ids_of[key].append(asset_id)
        sought: defaultdict[tuple[str, str], list[Key]] = defaultdict(list)
        for key, route in routes.items():
            for parent in route.parents:
                for parent_id in ids_of.get(parent, ()):
                    sought[parent_id, route.display_name].append(key)
        columns = any(route.family == words.COLUMN for route in routes.values())

        def where(pairs: list[tuple[str, str]]) -> Filter:
            parents = by_id(sorted({parent for parent, _ in pairs}))
            below: list[Filter] = [{"incomingRelations": {"any": {"source": parents}}}]
            if columns:
                below.append({"outgoingRelations": {"any": {"target": parents}}})
            return {"displayName": {"in": sorted({name for _, name in pairs})}, "_or": below}

        found = [asset for asset in self._assets.find(sorted(sought), where) if not asset.externals]
        for asset in sorted(found, key=self._preference):
            for relation in asset.parents:
                for key in sought.get((relation.other.id, asset.shown or ""), ()):
                    if self._model.is_kind_of(
                        asset.type.id, routes[key].family
                    ) and self._can_reuse(key, asset):
                        self._note(self.made_by_others, key, asset)
        self._find_unrelated(routes)

    def _find_unrelated(self, routes: dict[Key, _Route]) -> None:
        """Edge may relate neither its root to the System, nor a Schema to its Database."""
        keys_by_name = map_reduce(
            (key for key, route in routes.items() if self._may_be_unrelated(key, route)),
            lambda key: routes[key].display_name,
        )
        families = {routes[key].family for keys in keys_by_name.values() for key in keys}
        model = self._model
        type_ids = [
            i for i in model.asset_type_by_id if any(model.is_kind_of(i, f) for f in families)
        ]
        found = self._assets.find(
            sorted(keys_by_name),
            lambda names: {"displayName": {"in": names}, "type": by_id(type_ids)},
        )
        for asset in sorted((a for a in found if not a.externals), key=self._preference):
            for key in keys_by_name.get(asset.shown or "", ()):
                if self._is_unrelated_match(key, routes[key], asset):
                    self._note(self.made_by_others, key, asset)

    def _may_be_unrelated(self, key: Key, route: _Route) -> bool:
        if key in self.made_by_us or key in self.made_by_others or not is_bigquery(parse(key)):
            return False
        if route.family == _SCHEMA:
            return any(parent in self.made_by_others for parent in route.parents)
        return route.parents == (words.SYSTEM_KEY,)

    def _is_unrelated_match(self, key: Key, route: _Route, asset: Asset) -> bool:
        """Without a relation, the full name or the domain must show where the asset belongs."""
        if not self._model.is_kind_of(asset.type.id, route.family):
            return False
        system, parts = self._model.system, tuple(part.strip() for part in parse(asset.name))
        if route.family == _SCHEMA:
            has_database = any(
                self._model.relation_names[relation.type.id] == words.HAS_SCHEMA
                for relation in asset.parents
            )
            databases = (self.made_by_others.get(parent) for parent in route.parents)
            prefixes = {(system.name, parse(key)[0]), *(parse(a.name) for a in databases if a)}
            return not has_database and parts[:-1] in prefixes
        resource = self._resources.get(key)
        domains = (system.domain.id, resource.fields["domain"] if resource else "")
        is_in_system = parts[0] == system.name or asset.domain.id in domains
        return not asset.parents and (is_in_system or route.family != _DATABASE)

    def _routes(self) -> dict[Key, _Route]:
        routes, unrouted = {}, (words.ASSET_TYPES[Kind.RESOURCE], self._model.pipeline_type)
        for resource in self._wanted:
            key, kind = resource.key, resource.fields["type"]
            parents = [resource.parent or words.SYSTEM_KEY]
            if _needs_database(resource):
                database = database_of(key)
                routes[database] = _Route(parse(database)[0], _DATABASE, (words.SYSTEM_KEY,))
                parents += [database] * (kind == _SCHEMA)
            elif kind in unrouted or _is_other_service(resource):
                continue
            family = _TABLE if kind == _VIEW else kind
            routes[key] = _Route(resource.fields["display_name"], family, tuple(parents))
        return routes

    def _preference(self, asset: Asset) -> tuple[bool, str]:
        return bool(asset.status and asset.status.id == self._model.missing_status), asset.id

    def _note(self, found: dict[Key, Asset], key: Key, asset: Asset) -> None:
        found.setdefault(key, asset)
        self.key_of[asset.id] = key


def _needs_database(resource: Resource) -> bool:
    """The lakes tree has no Database, yet that is where JDBC puts its Schemas."""
    kind = resource.fields["type"]
    if kind == _SCHEMA:
        return (
            words.relation_field(words.ZONE_CONTAINS_SCHEMA, resource.parent or "")
            in resource.needs
        )
    return kind == words.ASSET_TYPES[Kind.PROJECT]


def _is_other_service(resource: Resource) -> bool:
    """So that a Bigtable instance `sales` is not taken for the BigQuery dataset `sales`."""
    if resource.fields["type"] not in (_DATABASE, _SCHEMA) or not resource.parent:
        return False
    return len(parse(resource.key)) > len(parse(resource.parent)) + 1
