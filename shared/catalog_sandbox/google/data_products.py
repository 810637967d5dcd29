"""Dataplex's DataProductService."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from google.cloud.dataplex_v1 import types
from google.protobuf.empty_pb2 import Empty

from catalog_sandbox.google import field_rules, product_rules
from catalog_sandbox.google.calls import (
    NamePattern,
    Paging,
    locked_methods,
    refusal,
    refuse_options,
)
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.locations import GLOBAL, LOCATIONS
from catalog_sandbox.google.operations import Operations
from catalog_sandbox.google.product_store import (
    Product,
    ProductRef,
    ProductStore,
    generated_id,
    stamp,
)
from catalog_sandbox.google.quotas import (
    ASSET_READS,
    ASSET_WRITES,
    PRODUCT_READS,
    PRODUCT_UPDATES,
    PRODUCT_WRITES,
    Quota,
    Quotas,
)
from catalog_sandbox.rpc import (
    Methods,
    RpcError,
    already_exists,
    failed_precondition,
    not_found,
)

_SERVICE = "/google.cloud.dataplex.v1.DataProductService"
_LOCATION = NamePattern("projects/*/locations/*")
_PRODUCT = NamePattern("projects/*/locations/*/dataProducts/*")
_ASSET = NamePattern("projects/*/locations/*/dataProducts/*/dataAssets/*")
_PAGES = Paging(default=50, maximum=1000)
_MOST_PRODUCTS = 1000
_UPDATABLE = (
    *("access_approval_config", "access_groups", "description", "display_name", "icon"),
    *("labels", "owner_emails"),
)


class DataProducts:
    def __init__(self, estate: Estate, quotas: Quotas, operations: Operations) -> None:
        self._estate = estate
        self._quotas = quotas
        self._operations = operations
        self._store = ProductStore(estate)

    def methods(self) -> Methods:
        handlers: dict[str, Callable[[Any], Any]] = {
            "GetDataProduct": self._get,
            "ListDataProducts": self._list,
            "CreateDataProduct": self._create,
            "UpdateDataProduct": self._update,
            "DeleteDataProduct": self._delete,
            "GetDataAsset": self._get_asset,
            "ListDataAssets": self._list_assets,
            "CreateDataAsset": self._create_asset,
            "DeleteDataAsset": self._delete_asset,
        }
        return locked_methods(_SERVICE, handlers, self._estate.lock)

    def _get(self, request: Any) -> Any:
        return self._reply(self._existing(PRODUCT_READS, *_PRODUCT.parse(request.name)))

    def _list(self, request: Any) -> Any:
        refuse_options(request, "filter", "order_by")
        contents, (project_id, location) = self._estate.contents, _LOCATION.parse(request.parent)
        if location == "-":
            project, asked_for = contents.project(project_id), set(LOCATIONS)
        else:
            project, asked_for = contents.project_at(project_id, location), {location}
        self._quotas.spend(PRODUCT_READS, project, location)
        unreachable = asked_for.intersection(contents.switches.unreachable_locations)
        reachable = asked_for - unreachable
        found = {
            ref.path: product
            for ref, product in self._store.products.items()
            if ref.project == project and ref.location in reachable
        }
        page, token = _PAGES.of_request(request, sorted(found), str)
        return types.ListDataProductsResponse.pb()(
            data_products=[self._reply(found[path]) for path in page],
            next_page_token=token,
            unreachable=sorted(unreachable),
        )

    def _create(self, request: Any) -> Any:
        product_id = request.data_product_id or generated_id("product")
        ref = self._admit(PRODUCT_WRITES, *_LOCATION.parse(request.parent), product_id)
        field_rules.check_id(product_id)
        product_rules.check_product(request.data_product)
        if ref in self._store.products:
            raise already_exists(self._name(ref))
        if sum(other[:2] == ref[:2] for other in self._store.products) >= _MOST_PRODUCTS:
            message = f"A project takes at most {_MOST_PRODUCTS} data products in a location."
            raise refusal(self._estate.switches.full_product_status, message)
        product = Product(ref, stamp(request.data_product))
        self._estate.delay_entry(ref.entry_key)
        return self._save("create", product, validate_only=request.validate_only)

    def _update(self, request: Any) -> Any:
        given, mask = request.data_product, request.update_mask
        earlier = self._existing(PRODUCT_UPDATES, *_PRODUCT.parse(given.name))
        field_rules.check_etag(given.etag, earlier.message.etag)
        if not mask.paths:
            mask.paths.extend(_UPDATABLE)
        edited = deepcopy(earlier.message)
        field_rules.apply_mask(mask, given, edited, _UPDATABLE)
        product_rules.check_product(edited)
        product = Product(earlier.ref, stamp(edited, earlier.message), earlier.assets)
        return self._save("update", product, validate_only=request.validate_only)

    def _save(self, verb: str, product: Product, *, validate_only: bool) -> Any:
        if not validate_only:
            self._store.put(product.ref, product.message)
        return self._operations.start(verb, self._name(product.ref), self._reply(product))

    def _delete(self, request: Any) -> Any:
        product = self._existing(PRODUCT_WRITES, *_PRODUCT.parse(request.name))
        field_rules.check_etag(request.etag, product.message.etag)
        if product.assets:
            raise failed_precondition(f"Data product '{request.name}' still has data assets.")
        if not request.validate_only:
            self._store.delete(product.ref)
        return self._operations.start("delete", self._name(product.ref), Empty())

    def _get_asset(self, request: Any) -> Any:
        product, asset_id = self._existing_asset(ASSET_READS, request.name)
        return self._asset_reply(product, asset_id, product.assets[asset_id])

    def _list_assets(self, request: Any) -> Any:
        refuse_options(request, "filter", "order_by")
        product = self._existing(ASSET_READS, *_PRODUCT.parse(request.parent))
        page, token = _PAGES.of_request(request, sorted(product.assets), str)
        found = [self._asset_reply(product, key, product.assets[key]) for key in page]
        return types.ListDataAssetsResponse.pb()(data_assets=found, next_page_token=token)

    def _create_asset(self, request: Any) -> Any:
        product = self._existing(ASSET_WRITES, *_PRODUCT.parse(request.parent))
        asset_id, asset = request.data_asset_id or generated_id("asset"), stamp(request.data_asset)
        field_rules.check_id(asset_id)
        product_rules.check_asset_fields(asset)
        reply = self._asset_reply(product, asset_id, asset)
        if asset_id in product.assets:
            raise already_exists(reply.name)
        try:
            product_rules.check_asset_fits(self._estate.contents, product, asset.resource)
        except RpcError as error:
            if not self._estate.switches.asset_errors_come_late:
                raise
            return self._operations.start("create", reply.name, error)
        if not request.validate_only:
            self._store.add_asset(product, asset_id, asset)
        return self._operations.start("create", reply.name, reply)

    def _delete_asset(self, request: Any) -> Any:
        product, asset_id = self._existing_asset(ASSET_WRITES, request.name)
        field_rules.check_etag(request.etag, product.assets[asset_id].etag)
        if not request.validate_only:
            self._store.remove_asset(product, asset_id)
        return self._operations.start("delete", request.name, Empty())

    def _admit(self, quota: Quota, *name_parts: str) -> ProductRef:
        project_id, location, product_id = name_parts
        project = self._estate.contents.project_at(project_id, location)
        # All regions share the quota for updates.
        self._quotas.spend(quota, project, GLOBAL if quota is PRODUCT_UPDATES else location)
        return ProductRef(project, location, product_id)

    def _existing(self, quota: Quota, *name_parts: str) -> Product:
        ref = self._admit(quota, *name_parts)
        if ref not in self._store.products:
            raise not_found(self._name(ref))
        return self._store.products[ref]

    def _existing_asset(self, quota: Quota, name: str) -> tuple[Product, str]:
        *product_parts, asset_id = _ASSET.parse(name)
        product = self._existing(quota, *product_parts)
        if asset_id not in product.assets:
            raise not_found(name)
        return product, asset_id

    def _name(self, ref: ProductRef) -> str:
        return f"{self._estate.project_name(ref.project)}/{ref.path}"

    def _reply(self, product: Product) -> Any:
        reply = deepcopy(product.message)
        reply.name, reply.asset_count = self._name(product.ref), len(product.assets)
        return reply

    def _asset_reply(self, product: Product, asset_id: str, asset: Any) -> Any:
        reply = deepcopy(asset)
        reply.name = f"{self._name(product.ref)}/dataAssets/{asset_id}"
        return reply
