"""The live side of a plan: whose each asset is, what it holds, and where new ones belong."""

from collections.abc import Iterator, Mapping, Sequence

from catalog_sync.config.load import Job
from catalog_sync.model.inventory import Kind
from catalog_sync.model.items import Ref
from catalog_sync.model.names import Name, join, parse
from catalog_sync.model.resources import Key, Live, Owner, Resource
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import Asset, Assets, External
from catalog_sync.systems.collibra.client import Reference
from catalog_sync.systems.collibra.finder import Finder, database_of
from catalog_sync.systems.collibra.graph import Filter, Graph, Nested, Selection, by_id
from catalog_sync.systems.collibra.linker import TableLinker
from catalog_sync.systems.collibra.metamodel import Metamodel

_PROJECT, _ZONE, _SCHEMA = (words.ASSET_TYPES[k] for k in (Kind.PROJECT, Kind.ZONE, Kind.SCHEMA))


class _Marked(Reference):
    name: str
    type: Reference
    externals: list[External]


class Reader:
    def __init__(
        self, job: Job, assets: Assets, graph: Graph, model: Metamodel, linker: TableLinker
    ) -> None:
        self._linker = linker
        self._job = job
        self._assets = assets
        self._graph = graph
        self._model = model

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        linker = self._linker if self._job.source.reads_pipelines else None
        finder = Finder(self._assets, self._model, wanted, linker)
        finder.find(known)

        found = finder.made_by_others | finder.made_by_us
        reused = found.keys() - finder.made_by_us.keys()
        _place_beside_reused(wanted, {key: found[key].domain.id for key in reused})

        absent = {resource.key: resource for resource in wanted if resource.key not in found}
        namesakes = finder.namesakes({key: _domains(r, found) for key, r in absent.items()})
        if alike := {
            k: a for k, a in namesakes.items() if self._clash(a, absent[k])[0] is Owner.DISPUTED
        }:
            # What someone made by hand below such an asset is reused, too.
            finder.find_below(alike, absent.keys() - namesakes.keys())
            found = finder.made_by_others | finder.made_by_us
            reused = found.keys() - finder.made_by_us.keys()
        live = {}
        for key, asset in (found | namesakes).items():
            if key in namesakes:
                owner, dispute = self._clash(asset, absent[key])
            else:
                owner, dispute = (Owner.OUTSIDE, "") if key in reused else self._owner(asset)
            live[key] = Live(asset.id, owner, self._assets.fields(asset, finder.key_of), dispute)
            live[key].placed_by_peer = owner is Owner.YIELDING and self._is_where_put(asset)
        if self._job.source.reads_pipelines:  # someone else's table is linked, and not added to
            for column in (r for r in absent.values() if r.fields["type"] == words.COLUMN):
                table = live.get(column.parent or "")
                column.guest = table is not None and table.owner is not Owner.OURS
            for resource in (r for r in wanted if r.key in finder.made_by_us):
                self._mark_wrong_parent(resource, found[resource.key], live[resource.key])
        return live

    def _mark_wrong_parent(self, resource: Resource, asset: Asset, live: Live) -> None:
        """Has the writer unlink our asset from a reused parent that is now another server's."""
        missing_links = tuple(name for name in resource.needs if name not in live.fields)
        if resource.fields["type"] == words.COLUMN or not (resource.parent and missing_links):
            return
        if not all(
            self._linker.can_reuse_container(resource.parent, link.other.id, is_borrowed=True)
            for link in asset.above
            if self._model.relation_names[link.type.id] in words.PARENT_RELATIONS
        ):
            live.redacted_fields = missing_links

    def marked(self) -> Iterator[tuple[Ref, Key, Key | None]]:
        ids = self._assets.ids
        externals = Nested("externals", "externalMappings", "key:externalEntityId", 3)
        selection = Selection(_Marked, "name:fullName type{id}", (externals,))
        where = {"tags": {"any": {"name": {"eq": ids.mark}}}}
        deployment = self._deployment(selection, where)
        for asset in self._graph.scan("assets", selection, where):
            name = parse(asset.name)[1:]
            key, kind = join(name), self._model.type_name(asset.type.id)
            # The name is believed only if it gives the external id; anyone can add a tag.
            if External(ids.external(key)) not in asset.externals:
                continue
            area = deployment or (parse(database_of(key))[0],)
            if name[:-1] == deployment:
                yield Ref(name, name[1:], area, area), key, None
            else:
                owner = name[:-1] if kind == words.COLUMN else name
                container = kind != words.COLUMN and kind not in words.OBJECT_TYPES
                yield Ref(owner, owner, area, area, container), key, join(name[:-1]) or None

    def _deployment(self, selection: Selection[_Marked], marked: Filter) -> Name | None:
        """The area of all that a job of pipelines makes. Only a pipeline's name tells it."""
        model, ids = self._model, self._assets.ids
        if not model.pipeline_type:
            return None
        types = [kind for kind in model.asset_type_by_id if model.is_kind_of(kind, words.PIPELINE)]
        for asset in self._graph.scan("assets", selection, {**marked, "type": by_id(types)}):
            name = parse(asset.name)[1:]
            if External(ids.external(join(name))) in asset.externals:
                return name[:1]
        return None

    def _owner(self, asset: Asset) -> tuple[Owner, str]:
        if not (mark := self._assets.mark_of(asset)):
            return self._job.disputed("Someone removed our mark from the asset.")
        marked_by = mark.removeprefix(self._assets.ids.mark_prefix)
        owner, dispute = self._job.owner(marked_by)
        peer = self._job.config.jobs.get(marked_by)
        retired = asset.status == Reference(self._model.missing_status)
        if owner is Owner.PEER and retired and peer and peer.source.reads_pipelines:
            return Owner.YIELDING, ""  # it is not gone, only no longer named by that job's DAGs
        return owner, dispute

    def _is_where_put(self, asset: Asset) -> bool:
        """Whether it is in a domain that its job's rules can give. If not, a steward moved it."""
        other = str(self._assets.mark_of(asset)).removeprefix(self._assets.ids.mark_prefix)
        rules = self._job.config.jobs[other].filters.includes
        return asset.domain.id in (self._model.system.domain.id, *(rule.domain for rule in rules))

    def _clash(self, asset: Asset, wanted: Resource) -> tuple[Owner, str]:
        if self._model.type_name(asset.type.id) != wanted.fields["type"] or asset.externals:
            return Owner.CLASH, "Another asset in the domain has this name. Rename or move it."
        return self._job.disputed(
            "Someone made an asset of this name and type, without its relations."
        )


def _domains(resource: Resource, found: Mapping[Key, Asset]) -> set[str]:
    """Where it may be created: a column goes where its table is, or is about to go."""
    table = found.get(resource.parent or "") if resource.fields["type"] == words.COLUMN else None
    return {resource.fields["domain"], table.domain.id} if table else {resource.fields["domain"]}


def _place_beside_reused(wanted: Sequence[Resource], reused: dict[Key, str]) -> None:
    """The domain of an asset that JDBC or Edge made wins over the rules."""
    if not reused:
        return
    zones = {
        resource.parent: reused[resource.key]
        for resource in sorted(wanted, key=lambda resource: resource.key, reverse=True)
        if resource.fields["type"] == _SCHEMA and resource.key in reused
    }
    for resource in wanted:
        key, kind, domain = resource.key, resource.fields["type"], None
        if kind == _PROJECT:
            domain = reused.get(database_of(key))
        elif kind == _ZONE:
            domain = zones.get(key)
        elif kind == words.COLUMN or kind in words.OBJECT_TYPES - {
            words.ASSET_TYPES[Kind.RESOURCE]
        }:
            domain = reused.get(resource.parent or "")
        if domain:
            resource.fields["domain"] = domain
            reused.setdefault(key, domain)  # for the columns of our table in a reused Schema
