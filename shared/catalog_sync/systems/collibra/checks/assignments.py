"""Whether the operating model has the job's types, and allows them where the job puts them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from catalog_sync.config.filters import DEFAULT_DOMAIN
from catalog_sync.config.load import Job
from catalog_sync.model.checks import Answer, counted, failed, passed, untested, warning
from catalog_sync.model.inventory import Kind
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assignments import AS_HEAD, AS_TAIL, Assignment
from catalog_sync.systems.collibra.client import REST, Client, Reference
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.settings import CollibraTargetSettings

# What each source yields, with the length of its path, which decides its domain.
_CATALOG = {Kind.DATABASE: 1, Kind.SCHEMA: 2, Kind.TABLE: 99, Kind.VIEW: 99, Kind.RESOURCE: 99}
_LAKES = {
    Kind.PROJECT: 1,
    Kind.LAKE: 2,
    Kind.ZONE: 3,
    Kind.SCHEMA: 4,
    Kind.BUCKET: 4,
    Kind.TABLE: 99,
}
_PIPELINES = {Kind.DATABASE: 0, Kind.SCHEMA: 0, Kind.TABLE: 1}
_NOT_IN_EVERY_ESTATE = {words.ASSET_TYPES[kind] for kind in (Kind.VIEW, Kind.RESOURCE, Kind.BUCKET)}
_SOURCE_DESCRIPTION = f"attribute:{words.DESCRIPTION}"
_SHOWN_IN_DESCRIPTION = {
    _SOURCE_DESCRIPTION,
    *(f"attribute:{public_id}" for public_id in words.PIPELINE_ATTRIBUTES.values()),
}
_WHERE = "Settings > Operating model > Asset types"


class Assignments:
    def __init__(
        self,
        client: Client,
        job: Job,
        settings: CollibraTargetSettings,
        model: Callable[[], Metamodel],
    ) -> None:
        self._client = client
        self._job = job
        self._settings = settings
        self._model = model
        is_lakes = job.source.type == "dataplex-lakes"
        self._depths = (
            _PIPELINES if job.source.reads_pipelines else _LAKES if is_lakes else _CATALOG
        )

    def types(self) -> Answer:
        model = self._model()
        relations = {relation for _, relation, _ in self._list_relations()}
        assets = {words.COLUMN, *(words.ASSET_TYPES[kind] for kind in self._depths)}
        if lacking := (assets - model.asset_types.keys()) | (
            relations - model.relation_types.keys()
        ):
            fix = "They come with Collibra's Catalog; ask an administrator to restore them."
            return failed("Collibra has no types with these public ids.", fix, lacking)
        return passed(f"{counted(len(assets), 'asset type')} and {len(relations)} relation types")

    @cached_property
    def placed(self) -> dict[str, set[str]]:
        """The ids of the asset types that can go into each domain."""
        model, placed = self._model(), defaultdict(set)
        for kind, depth in self._depths.items():
            for domain in self._domains_at(depth):
                placed[domain].add(model.asset_types[words.ASSET_TYPES[kind]].id)
                if kind is Kind.TABLE:
                    placed[domain].add(model.asset_types[words.COLUMN].id)
        if model.pipeline_type:
            chosen = self._settings.dag_domain
            for domain in [chosen] if chosen else self._domains_at(1):
                placed[domain].add(model.get_type_id(model.pipeline_type))
        return placed

    def domains(self) -> Iterator[Answer]:
        model = self._model()
        fix = f"Add its domain type to their assignments ({_WHERE}), or choose another domain."
        for domain, wanted in self.placed.items():
            path = f"{REST}/assignments/domain/{domain}/assetTypes"
            allowed = {kind.id for kind in self._client.get(path, list[Reference])}
            if refused := [model.asset_type_by_id[its_id] for its_id in wanted - allowed]:
                is_certain = any(kind.public_id not in _NOT_IN_EVERY_ESTATE for kind in refused)
                cause = f"The domain {model.domains[domain]} does not allow these asset types."
                has_dags = any(model.type_name(k.id) == model.pipeline_type for k in refused)
                advice = fix + " For DAGs, set `target.dag_domain` to a Mapping Domain." * has_dags
                yield (failed if is_certain else warning)(cause, advice, (k.name for k in refused))
        yield passed("each domain allows the asset types that go there")

    def characteristics(self) -> Iterator[Answer]:
        model = self._model()
        types_by_cause: defaultdict[str, set[str]] = defaultdict(set)
        unreadable = set()
        system = {(model.system.domain.id, model.system.type.id)}
        placements = {(domain, it) for domain, type_ids in self.placed.items() for it in type_ids}
        for domain, type_id in sorted(placements | system):
            name = model.asset_type_by_id[type_id].name
            if (assignment := model.assignments.find_assignment(type_id, domain)) is None:
                unreadable.add(name)
                continue
            causes = [*self._find_hidden_relations(type_id, assignment)]
            if (domain, type_id) in placements:
                causes += self._find_unassigned_values(type_id, assignment)
            for cause in causes:
                types_by_cause[cause].add(name)
        for name in sorted(unreadable):
            yield untested(f"Collibra shows no assignment for {name}.")
        for cause, names in sorted(types_by_cause.items()):
            yield warning(cause, f"Add it to their assignments, in {_WHERE}.", names)
        yield passed("each type has the job's attributes, relations and statuses")

    def _find_unassigned_values(self, type_id: str, assignment: Assignment) -> Iterator[str]:
        model = self._model()
        hidden = {
            field
            for field in (*self._fields(type_id), words.FALLBACK_DESCRIPTION)
            if not assignment.has_characteristic(model.attributes[field].id)
        }
        if _SOURCE_DESCRIPTION in hidden and words.FALLBACK_DESCRIPTION not in hidden:
            hidden -= _SHOWN_IN_DESCRIPTION
        for field in hidden - {words.FALLBACK_DESCRIPTION}:
            name = model.attributes[field].name
            yield f"The attribute {name} will be written, but hidden on the pages of these types."
        for status in {model.status, model.missing_status} - {it.id for it in assignment.statuses}:
            name = model.statuses[status]
            yield f"The status {name} is not assigned to these types, so Collibra may refuse it."

    def _find_hidden_relations(self, type_id: str, assignment: Assignment) -> Iterator[str]:
        model = self._model()
        name = model.type_name(type_id)
        for head, relation, tail in self._list_relations():
            relation_id = model.relation_types[relation].id
            for end, direction in ((head, AS_HEAD), (tail, AS_TAIL)):
                if end == name and not assignment.has_characteristic(relation_id, direction):
                    yield (
                        f"The relation {relation} will be written, but hidden on the pages of "
                        "these types."
                    )

    def _list_relations(self) -> Iterator[tuple[str, str, str]]:
        """Yields the head's type, the relation and the tail's type, for all that the job writes."""
        model, kinds = self._model(), {None, *self._depths}
        for (parent, child), relation in words.RELATIONS.items():
            if kinds >= {parent, child}:
                head = (
                    words.ASSET_TYPES[parent] if parent else model.type_name(model.system.type.id)
                )
                yield head, relation, words.ASSET_TYPES[child]
        for kind in self._depths.keys() & {Kind.TABLE, Kind.VIEW}:
            yield words.COLUMN, words.PART_OF_TABLE, words.ASSET_TYPES[kind]
        for relation in words.LINEAGE_RELATIONS if model.pipeline_type else ():
            yield words.ASSET_TYPES[Kind.TABLE], relation, model.pipeline_type

    def _domains_at(self, depth: int) -> set[str]:
        rules, default = self._job.filters.includes, self._model().system.domain.id
        # What lies above a rule goes where no rule says.
        chosen = {str(r.domain) if len(r.patterns) <= depth else DEFAULT_DOMAIN for r in rules}
        return {default if it == DEFAULT_DOMAIN else it for it in chosen or {DEFAULT_DOMAIN}}

    def _fields(self, type_id: str) -> list[str]:
        name, mapped = self._model().type_name(type_id), self._settings.properties
        standard: list[str] = []
        chosen: list[str] = []
        if name == words.ASSET_TYPES[Kind.PROJECT]:  # the source has no description for it
            return []
        if name == self._model().pipeline_type:
            standard, chosen = [*words.PIPELINE_ATTRIBUTES.values()], [*mapped.dags.values()]
        elif name == words.COLUMN:
            standard = [words.DATA_TYPE, words.POSITION, words.NULLABLE]
            chosen = [*mapped.columns.values()]
        elif name in words.OBJECT_TYPES:
            standard = [words.TABLE_TYPE] * (name != words.ASSET_TYPES[Kind.RESOURCE])
            chosen = [*mapped.tables.values()]
        elif name == words.ASSET_TYPES[Kind.ZONE]:
            chosen = [*mapped.zones.values()]
        return [
            *(f"attribute:{public_id}" for public_id in (words.DESCRIPTION, *standard)),
            *(f"property:{its_id}" for its_id in chosen),
        ]
