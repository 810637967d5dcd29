"""Fills a store from the `collibra:` section of a scenario."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

from catalog_sandbox.collibra import edits, model, section, stewardship
from catalog_sandbox.collibra.errors import ApiError, invalid
from catalog_sandbox.collibra.indexes import Registry
from catalog_sandbox.collibra.metamodel import public_id_for, stable_id
from catalog_sandbox.collibra.model import Named, new_id
from catalog_sandbox.collibra.store import Caller, Store
from catalog_sandbox.collibra.values import stored_value
from catalog_sandbox.wire import ScenarioError

_KINDS = {
    "string": "String",
    "rich_text": "String",
    "numeric": "Numeric",
    "boolean": "Boolean",
    "date": "Date",
    "single_value": "SingleValueList",
    "multi_value": "MultiValueList",
}
# The first relation type that fits both asset types is used.
_PARENT_RELATIONS = (
    "SchemaContainsTable",
    "GcpProjectGroupsDataplexLake",
    "DataplexLakeContainsDataplexZone",
    "DataplexZoneContainsSchema",
    "DataplexZoneContainsTable",
    "DataplexZoneContainsGcsBucket",
    "GcsBucketContainsTable",
    "TechnologyAssetHasSchema",
    "TechnologyAssetGroupsTechnologyAsset",
)
_ASSIGNMENT_SWITCHES = (
    "enforce_relation_maximum",
    "enforce_attribute_maximum",
    "enforce_domain_types",
)


def load(store: Store, content: Mapping[str, Any]) -> None:
    parsed = section.read(content)
    switches = store.switches.changed(parsed.switches)
    # A scenario's assets may predate the assignments, which limit only later changes.
    store.switches = switches.changed(dict.fromkeys(_ASSIGNMENT_SWITCHES, False))

    def listed(key: str) -> list[tuple[str, Any]]:
        return [(f"{key}[{index}]", item) for index, item in enumerate(getattr(parsed, key))]

    assets = listed("assets")
    assets += [(place, asset) for place, group in listed("generate") for asset in group.assets()]
    with store.transaction(Caller(store.steward)):
        loader = _Loader(store)
        steps: list[tuple[list[tuple[str, Any]], Callable[[Any], object]]] = [
            (listed("groups"), loader.add_group),
            (listed("users"), loader.add_user),
            (listed("statuses"), loader.add_status),
            (listed("roles"), loader.add_role),
            (listed("asset_types"), loader.add_asset_type),
            (listed("attribute_types"), loader.add_attribute_type),
            (listed("communities"), loader.add_community),
            (listed("domains"), loader.add_domain),
            (listed("assignments"), loader.add_assignment),
            (assets, loader.add_asset),
            (assets, loader.add_relations),  # last, so that they may point forward
        ]
        for items, step in steps:
            for place, item in items:
                try:
                    step(item)
                except ApiError as error:
                    raise ScenarioError(f"collibra.{place} ({item.name}): {error}") from None
                store.undo_log.clear()  # a failed load is thrown away, not undone
                store.activities.clear()  # the scenario is how things have always been
    store.switches = switches


def _pick[N: Named](registry: Registry[N], key: str) -> N:
    for item in registry:
        if key in (item.id, item.name, getattr(item, "public_id", None)):
            return item
    known = ", ".join(item.name for item in registry) or "none, so add one"
    raise invalid(f"there is no {registry.kind} '{key}'. Known: {known}.")


class _Loader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._types = store.types
        self._assets: dict[int, model.Asset] = {}  # by the identity of the scenario's item

    def _named(self, kind: str, item: section.Item) -> tuple[model.Stamp, model.Stamp, str, str]:
        item_id = item.id.lower() if item.id else stable_id(kind, item.name)
        return self._store.now, self._store.now, item_id, item.name

    def add_group(self, item: section.Item) -> model.UserGroup:
        return self._store.groups.add_uniquely_named(model.UserGroup(*self._named("Group", item)))

    def add_user(self, item: section.User) -> model.User:
        groups = tuple(self._group(name) for name in item.groups)
        user = model.User(
            *self._named("User", item),
            item.first_name,
            item.last_name,
            item.email,
            item.enabled,
            groups,
        )
        return self._store.users.add_uniquely_named(user)

    def add_status(self, item: section.Item) -> None:
        if item.id or not self._types.statuses.find_named(item.name):
            self._types.statuses.add_uniquely_named(model.Status(*self._named("Status", item)))

    def add_role(self, item: section.Item) -> None:
        self._types.roles.add_uniquely_named(model.Role(*self._named("Role", item)))

    def add_asset_type(self, item: section.AssetType) -> None:
        types = self._types.asset_types
        named, parent = self._named("AssetType", item), _pick(types, item.parent)
        types.add_uniquely_named(model.AssetType(*named, public_id_for(item.name), parent))

    def add_attribute_type(self, item: section.AttributeType) -> None:
        if item.kind not in _KINDS:
            raise invalid(f"kind must be one of {', '.join(_KINDS)}.")
        if item.kind.endswith("_value") != bool(item.allowed_values):
            raise invalid("give allowed_values for single_value and multi_value, and only there.")
        attribute_type = model.AttributeType(
            *self._named("AttributeType", item),
            f"{public_id_for(item.name)}_C",
            _KINDS[item.kind],
            item.kind == "rich_text",
            item.allowed_values,
        )
        self._types.attribute_types.add_uniquely_named(attribute_type)

    def add_community(self, item: section.Community) -> model.Community:
        parent = _pick(self._store.communities, item.parent) if item.parent else None
        community = model.Community(*self._named("Community", item), parent)
        self._add_responsibilities(community, item.responsibilities)
        return self._store.communities.add_uniquely_named(community)

    def add_domain(self, item: section.Domain) -> None:
        communities = self._store.communities
        community = (
            communities.by_id.get(item.community)
            or communities.find_named(item.community)
            or self.add_community(section.Community(item.community))
        )
        if any(d.name == item.name and d.parent is community for d in self._store.domains):
            raise invalid("its community has a domain of that name. Rename one.")
        domain_type = _pick(self._types.domain_types, item.type)
        domain = model.Domain(*self._named(f"Domain/{community.id}", item), community, domain_type)
        self._add_responsibilities(self._store.domains.add(domain), item.responsibilities)

    def add_assignment(self, item: section.Assignment) -> None:
        store = self._store
        assignment = model.CustomAssignment(
            _pick(self._types.asset_types, item.name),
            [_pick(self._types.attribute_types, key) for key in item.attributes],
            [
                *(_pick(store.domains, key) for key in item.domains),
                *(_pick(store.communities, key) for key in item.communities),
            ],
        )
        store.custom_assignments.append(assignment)

    def add_asset(self, item: section.Asset) -> None:
        store = self._store
        parent = self._asset(item.parent) if item.parent else None
        if item.domain:
            domain = _pick(store.domains, item.domain)
        elif parent:
            domain = parent.domain
        else:
            raise invalid("give it a domain or a parent.")
        asset = self._assets[id(item)] = edits.add_asset(
            store,
            item.name,
            domain,
            _pick(self._types.asset_types, item.type),
            item.display_name,
            _pick(self._types.statuses, item.status) if item.status else None,
            item.id,
        )
        asset.articulation_score = item.articulation_score
        if parent:
            self._attach(asset, parent)
        edits.set_tags(store, asset, edits.tags_named(store, item.tags))
        for key, given in item.attributes.items():
            self._add_attributes(asset, _pick(self._types.attribute_types, key), given)
        self._add_responsibilities(asset, item.responsibilities)
        self._add_notes(asset, item)

    def add_relations(self, item: section.Asset) -> None:
        for key, targets in item.relations.items():
            relation_type = _pick(self._types.relation_types, key)
            for target in map(self._asset, targets):
                if not edits.find_relation(relation_type, self._assets[id(item)], target):
                    edits.add_relation(self._store, relation_type, self._assets[id(item)], target)

    def _asset(self, key: str) -> model.Asset:
        by_id = self._store.find_asset(key)
        found = (by_id,) if by_id else self._store.assets_by_name.get(key, ())
        if not found:
            raise invalid(f"there is no asset '{key}'. Use a full name, and list parents first.")
        if len(found) > 1:
            raise invalid(f"several assets are named '{key}'. Use an id.")
        return found[0]

    def _attach(self, child: model.Asset, parent: model.Asset) -> None:
        ends = {"ColumnIsPartOfTable": (child, parent)}
        ends |= dict.fromkeys(_PARENT_RELATIONS, (parent, child))
        for public_id, (source, target) in ends.items():
            relation_type = self._types.relation_types.with_public_id(public_id)
            if source.type.is_a(relation_type.head) and target.type.is_a(relation_type.tail):
                edits.add_relation(self._store, relation_type, source, target)
                return
        raise invalid(f"a {parent.type.name} cannot hold a {child.type.name}. Change the parent.")

    def _add_attributes(self, asset: model.Asset, kind: model.AttributeType, given: object) -> None:
        values = given if isinstance(given, list) and kind.kind != "MultiValueList" else [given]
        for value in values:
            plain = value.isoformat() if isinstance(value, date) else value
            stored = stored_value(kind, plain, self._store.switches.normalize_html)
            edits.add_attribute(self._store, asset, kind, stored)

    def _group(self, name: str) -> model.UserGroup:
        return self._store.groups.find_named(name) or self.add_group(section.Item(name))

    def _owner(self, owner: section.Owner) -> model.User | model.UserGroup:
        if owner.user and not owner.group:
            return self._store.users.find_named(owner.user) or self.add_user(
                section.User(owner.user)
            )
        if owner.group and not owner.user:
            return self._group(owner.group)
        raise invalid("give each owner either a user or a group.")

    def _add_responsibilities(
        self,
        resource: model.Asset | model.Domain | model.Community,
        owners_by_role: Mapping[str, list[section.Owner]],
    ) -> None:
        for key, owners in owners_by_role.items():
            role = _pick(self._types.roles, key)
            for owner in owners:
                stewardship.add_responsibility(self._store, resource, role, self._owner(owner))

    def _add_notes(self, asset: model.Asset, item: section.Asset) -> None:
        store, now = self._store, self._store.now
        for number, rating in enumerate(item.ratings, 1):  # a user can rate an asset only once
            stamp = model.Stamp(self._owner(section.Owner(user=f"rater{number}")).id, now.at)
            stewardship.add_note(store, model.Rating(stamp, stamp, new_id(), asset, rating, None))
        for content in item.comments:
            stewardship.add_note(store, model.Comment(now, now, new_id(), asset, content))
        for name, status in item.classifications.items():
            stewardship.classify(store, asset, name, status)
