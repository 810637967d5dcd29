"""Plans the renames that take a secret out of assets' names."""

from collections.abc import Mapping

from msgspec.structs import replace

from catalog_sync.model.inventory import shown
from catalog_sync.model.names import escape, parse
from catalog_sync.model.resources import Action, Change, Entry, Key, Live, Owner
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import Assets
from catalog_sync.systems.collibra.metamodel import Metamodel

REDACTION_REASON = "its name may contain a credential"


def plan_redactions(
    assets: Assets, model: Metamodel, entries: Mapping[Key, Entry], previous_keys: Mapping[Key, Key]
) -> tuple[list[Change], dict[Key, Live]]:
    """Both keys are looked up, since an interrupted rename may have changed the external id."""
    found = dict(assets.find_ours([*previous_keys, *previous_keys.values()]))
    changes, live = [], {}
    for key, entry in entries.items():
        if not (asset := found.get(previous_keys[key]) or found.get(key)):
            continue
        names = {"name": f"{escape(model.system.name)}>{key}"}
        if not entry.parent:  # a column's display name is its own
            names["display_name"] = shown(parse(key))
        owner = Owner.OURS if assets.mark_of(asset) == assets.ids.mark else Owner.PEER
        live[key] = Live(
            asset.id, owner, {}, previous_key=previous_keys[key], redacted_fields=tuple(names)
        )
        redacted_entry = replace(
            entry,
            fields=_redact_links(entry.fields, entry.parent) | names,
            intent={
                field: value
                for field, value in _redact_links(entry.intent, entry.parent).items()
                if field not in names
            },
        )
        changes.append(
            Change(Action.UPDATE, key, entry.parent, REDACTION_REASON, {}, names, redacted_entry)
        )
    return changes, live


def _redact_links[V](fields: Mapping[str, V], parent: Key | None) -> dict[str, V]:
    """A link's field name contains its parent's key. Without a `parent`, the field is dropped."""
    redacted = {}
    for field, value in fields.items():
        if not (link := words.relation_of(field)):
            redacted[field] = value
        elif parent:
            redacted[words.relation_field(link[0], parent)] = value
    return redacted
