"""A product as the engine's flat fields, and changed fields as the body of a request."""

from collections.abc import Iterable, Mapping
from typing import Any

from catalog_sync.model.products import Product
from catalog_sync.model.resources import MARK, Action, Change, Fields, Key, Policy, Resource
from catalog_sync.systems.dataplex import marks
from catalog_sync.systems.dataplex.long_text import FULL_DESCRIPTION, fit_text
from catalog_sync.systems.dataplex.overviews import DOCUMENTATION, OVERVIEW_FIELDS
from catalog_sync.systems.dataplex.products import ownership

TABLE = "table"
_CORTEX, _LABEL, _OWNER = "cortex_labels", "label", "owner"
_TEXTS = ("display_name", "description")
_EMPTY_LABEL = "(no value)"  # a field cannot be empty, and a label cannot hold this

MAPPED = frozenset({"description", *OVERVIEW_FIELDS, _CORTEX, _LABEL, _OWNER})
POLICIES = {
    **dict.fromkeys((*_TEXTS, *OVERVIEW_FIELDS, _CORTEX, MARK, _LABEL, TABLE), Policy.OWN),
    _OWNER: Policy.MEMBER,
}


def build_resource(key: Key, product: Product, mark: str, owners: Iterable[str]) -> Resource:
    fitted = fit_text("display_name", product.display_name, product.description)
    texts = {MARK: mark, **fitted.fields, DOCUMENTATION: product.documentation}
    return Resource(key, None, _flat(texts, product.labels, owners), MAPPED, unknown=fitted.notices)


def found(product: Any) -> Fields:
    """All but the overview's fields, which are in the product's entry."""
    cortex = (f"{k}={v}" for k, v in product.labels.items() if ownership.is_cortex_label(k))
    texts = {
        MARK: product.labels.get(marks.MARK, ""),
        **{name: getattr(product, name) for name in _TEXTS},
        _CORTEX: " ".join(sorted(cortex)),
    }
    return _flat(texts, product.labels, product.owner_emails)


def needs_update(change: Change) -> bool:
    """False if only the product's entry changes, which has a far larger quota."""
    is_link_replaced = DOCUMENTATION in change.old and change.new[DOCUMENTATION]
    entry_only_fields = OVERVIEW_FIELDS if is_link_replaced else {FULL_DESCRIPTION}
    return not change.new.keys() <= entry_only_fields


def is_overtaken(change: Change, product: Any) -> bool:
    """Whether someone has given a field another value since the change was planned."""
    now = found(product)
    return any(
        now.get(name) not in (change.old.get(name), value)
        for name, value in change.new.items()
        if name not in OVERVIEW_FIELDS
    )


def request_body(change: Change, labels: Mapping[str, str], owners: list[str]) -> dict[str, Any]:
    """Only what changes. Labels and owners are each written whole, so other people's go along."""
    body: dict[str, Any] = {name: change.new[name] or "" for name in _TEXTS if name in change.new}
    if change.action is Action.UPDATE and body.keys() == change.new.keys() - {FULL_DESCRIPTION}:
        return body
    if emails := _members(change.new, _OWNER):
        kept = [email for email in owners if email.lower() not in emails]
        body["owner_emails"] = kept + [email for email, stays in emails.items() if stays]
    return body | {"labels": _labels(change, labels)}


def describe(field: str, value: str | None) -> tuple[str, str | None]:
    kind, _, name = field.partition(":")
    if kind == _OWNER:
        return "Owner", value and name
    return f"{kind.replace('_', ' ').capitalize()} {name}".strip(), value


def _labels(change: Change, labels: Mapping[str, str]) -> dict[str, str]:
    edited = {**labels, **_members(change.new, _LABEL)}
    if MARK in change.new:
        edited[marks.MARK] = change.new[MARK]
    for pair in (change.new.get(_CORTEX) or "").split():  # an adoption is being undone
        key, _, edited[key] = pair.partition("=")
    written = {key: "" if v == _EMPTY_LABEL else v for key, v in edited.items() if v is not None}
    if marks.MARK not in written:
        return ownership.without_marks(written)
    return ownership.noting(written, change.entry.fields.keys() - {*_TEXTS, FULL_DESCRIPTION, MARK})


def _flat(texts: Fields, labels: Mapping[str, str], owners: Iterable[str]) -> Fields:
    return {
        **{name: text for name, text in texts.items() if text},
        **{f"{_LABEL}:{key}": value or _EMPTY_LABEL for key, value in labels.items()},
        **{f"{_OWNER}:{email.lower()}": "yes" for email in owners},
    }


def _members(fields: Mapping[str, str | None], kind: str) -> dict[str, str | None]:
    prefix = f"{kind}:"
    return {name.removeprefix(prefix): v for name, v in fields.items() if name.startswith(prefix)}
