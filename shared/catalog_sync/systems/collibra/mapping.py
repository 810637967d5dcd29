"""Maps inventory records to Collibra assets."""

from functools import cache

from catalog_sync.config.filters import DEFAULT_DOMAIN, Filters
from catalog_sync.errors import DeniedError
from catalog_sync.model.inventory import Column, Kind, Properties, Thing
from catalog_sync.model.items import Item
from catalog_sync.model.names import escape, join
from catalog_sync.model.resources import Fields, Resource
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import LINKED
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.settings import CollibraTargetSettings

_DESCRIPTION, _DATA_TYPE, _POSITION, _NULLABLE, _TABLE_TYPE = (
    f"attribute:{name}" for name in words.ATTRIBUTES
)
_ALWAYS = frozenset({"parent", "relation", _DESCRIPTION, words.FALLBACK})
_BLOCKS = {Kind.TABLE: "tables", Kind.VIEW: "tables", Kind.RESOURCE: "tables", Kind.ZONE: "zones"}
_ASSIGNMENT_DENIED = (
    "Collibra refused to show the asset type's assignment, so Description is left as it is. "
    "Let the job's user read assignments, domains and communities."
)


class Mapper:
    def __init__(
        self, model: Metamodel, settings: CollibraTargetSettings, filters: Filters, mark: str
    ) -> None:
        self._model = model
        self._filters = filters
        self._mark = mark
        self._denied_types: set[str] = set()  # those whose assignment the user may not read
        self._check_hidden_cached = cache(self._check_hidden)
        self._dag_domain = settings.dag_domain
        self._as_description = model.attributes[_DESCRIPTION].from_source  # it may be rich text
        self._prefix = escape(model.system.name) + ">"
        self._properties = {
            block: {name: f"property:{attribute}" for name, attribute in mapping.items()}
            for block, mapping in settings.properties.blocks().items()
        }
        standard = {"tables": {_TABLE_TYPE}, "columns": {_DATA_TYPE, _POSITION, _NULLABLE}}
        self._mapped = {
            block: _ALWAYS.union(standard.get(block, ()), mapping.values())
            for block, mapping in self._properties.items()
        }

    def resources(self, item: Item, parent: Item | None) -> list[Resource]:
        thing, above = item.record, parent.record if parent else None
        assert isinstance(thing, Thing)
        assert isinstance(above, Thing | None)
        domain = self._filters.domain(item.ref.path)
        domain = self._model.system.domain.id if domain == DEFAULT_DOMAIN else domain
        key, parent_key = join(item.ref.name), join(item.parent) if item.parent else None
        if thing.kind is Kind.PIPELINE:
            return [self._pipeline(key, thing, self._dag_domain or domain)]
        fields = self._identity(key, thing.display_name, words.ASSET_TYPES[thing.kind], domain)
        _put(fields, _DESCRIPTION, self._as_description(thing.description or ""))
        _put(fields, _TABLE_TYPE, thing.table_type)

        relation = words.RELATIONS[above.kind if above else None, thing.kind]
        link = words.relation_field(relation, parent_key or words.SYSTEM_KEY)
        fields[link] = LINKED
        block = _BLOCKS.get(thing.kind, "")
        top = Resource(key, parent_key, fields, self._mapped.get(block, _ALWAYS))
        if parent_key:
            top.needs = {link: parent_key}
        if thing.description is None:
            top.unknown = {_DESCRIPTION: "", words.FALLBACK_DESCRIPTION: ""}
        self._add_fallback_description(top, thing.description or "")
        self._add_properties(top, block, thing.properties)

        part_of = {words.relation_field(words.PART_OF_TABLE, key): key}
        return [top, *(self._column(column, top, part_of) for column in thing.columns)]

    def _pipeline(self, key: str, thing: Thing, domain: str) -> Resource:
        """Collibra has no attribute for a schedule and the like, so unmapped ones are described."""
        fields = self._identity(key, thing.display_name, self._model.pipeline_type, domain)
        lines = [thing.description or ""]
        attribute_lines = {}  # by field
        for name, value in thing.properties.items():
            if name in words.PIPELINE_ATTRIBUTES:
                field = f"attribute:{words.PIPELINE_ATTRIBUTES[name]}"
                _put(fields, field, self._model.attributes[field].from_source(value or ""))
                if value:
                    attribute_lines[field] = f"{name.capitalize()}: {value}"
            elif value and name not in self._properties["dags"]:
                lines.append(f"{name.capitalize()}: {value}")
        _put(fields, _DESCRIPTION, self._as_description("\n".join(lines)))
        people = {words.RESPONSIBLE} if self._model.owner_role else set()
        mapped = self._mapped["dags"].union({"attribute", words.LINEAGE}, people)
        resource = Resource(key, None, fields, mapped, detail=thing)
        lines += [
            line for field, line in attribute_lines.items() if self._is_hidden(field, resource)
        ]
        self._add_fallback_description(resource, "\n".join(lines))
        self._add_properties(resource, "dags", thing.properties)
        return resource

    def _column(self, column: Column, table: Resource, part_of: dict[str, str]) -> Resource:
        key = f"{table.key}>{escape(column.name)}{words.COLUMN_SUFFIX}"
        fields = self._identity(key, column.name, words.COLUMN, table.fields["domain"])
        fields[_POSITION] = str(column.position)
        _put(fields, _DATA_TYPE, column.data_type)
        if column.description:
            _put(fields, _DESCRIPTION, self._as_description(column.description))
        if column.nullable is not None:
            fields[_NULLABLE] = "true" if column.nullable else "false"
        for link in part_of:
            fields[link] = LINKED
        resource = Resource(key, table.key, fields, self._mapped["columns"], part_of)
        self._add_fallback_description(resource, column.description or "")
        self._add_properties(resource, "columns", column.properties)
        return resource

    def _identity(self, key: str, display_name: str, asset_type: str, domain: str) -> Fields:
        return {
            "name": self._prefix + key,
            "display_name": display_name.strip() or key,
            "type": asset_type,
            "domain": domain,
            "mark": self._mark,
        }

    def _add_fallback_description(self, resource: Resource, text: str) -> None:
        """Sets Description if the asset's page shows it but hides the source's description."""
        field = words.FALLBACK_DESCRIPTION
        if not text:
            return
        is_source_hidden = self._is_hidden(_DESCRIPTION, resource)
        if is_source_hidden is None:
            reason = _ASSIGNMENT_DENIED if resource.fields["type"] in self._denied_types else ""
            resource.unknown = {**resource.unknown, field: reason}
        elif is_source_hidden and not self._is_hidden(field, resource):
            _put(resource.fields, field, self._model.attributes[field].from_source(text))

    def _check_hidden(self, field: str, asset_type: str, domain: str) -> bool | None:
        model = self._model
        try:
            assignment = model.assignments.find_assignment(model.get_type_id(asset_type), domain)
        except DeniedError:
            self._denied_types.add(asset_type)
            return None
        if assignment is None:
            return None
        return not assignment.has_characteristic(model.attributes[field].id)

    def _is_hidden(self, field: str, resource: Resource) -> bool | None:
        """Returns whether the asset's page hides `field`, or None if Collibra does not say."""
        return self._check_hidden_cached(field, resource.fields["type"], resource.fields["domain"])

    def _add_properties(self, resource: Resource, block: str, values: Properties) -> None:
        for name, field in self._properties.get(block, {}).items():
            value, kind = values.get(name, ""), self._model.attributes[field]
            if value is None:
                resource.unknown = {**resource.unknown, field: ""}
            elif value.strip():
                try:
                    _put(resource.fields, field, kind.from_source(value.strip()))
                except ValueError:
                    why = (
                        f"The attribute {kind.name} cannot hold '{value[:80]}' from `{name}`, and "
                        "is left as it is. Allow the value, or map it to a text attribute."
                    )
                    resource.unknown = {**resource.unknown, field: why}


def _put(fields: Fields, name: str, text: str) -> None:
    if text := text.strip():
        fields[name] = text
