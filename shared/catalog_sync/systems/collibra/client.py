"""Signs in to Collibra and pages through its REST lists."""

from collections.abc import Callable, Container
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from catalog_sync.errors import CallTimeoutError, DeniedError
from catalog_sync.runtime.http import Http
from catalog_sync.runtime.paging import whole_list
from catalog_sync.runtime.services import Services
from catalog_sync.runtime.tokens import Grant, Token, basic, client_basic
from catalog_sync.systems.collibra.page_limits import PageLimits
from catalog_sync.systems.collibra.settings import CollibraConnection

SERVICE = "collibra"
REST = "/rest/2.0"
PAGE = 1000

# Collibra's 403 does not name the missing permission, so it is looked up by the path's prefix.
_PERMISSIONS_BY_PATH = {
    "/rest/catalog/1.0/dataClassification/": "the global permissions CLASSIFY and CATALOG",
    f"{REST}/import/": "the global permissions RESOURCE_IMPORT and CATALOG",
    f"{REST}/assets/bulk": "ASSET_REMOVE in the assets' domains",
    f"{REST}/attributes/bulk": "ASSET_ATTRIBUTE_REMOVE in the assets' domains",
    f"{REST}/relations/bulk": "ASSET_ATTRIBUTE_REMOVE in the assets' domains",
    f"{REST}/responsibilities/bulk": (
        "ASSET_RESPONSIBILITY_ADD and ASSET_RESPONSIBILITY_REMOVE in the assets' domains"
    ),
}


class Reference(Struct, gc=False):
    id: str


class Page[T](Struct):
    total: int
    results: list[T]


class Client(Http):
    def __init__(self, connection: CollibraConnection, services: Services) -> None:
        self.connection = connection
        self.services = services
        self.page_limits = PageLimits()
        secrets, url, timeout = services.secrets, connection.url, connection.timeout
        # A wrong path can be answered with 401 or 404, just like wrong credentials.
        path = urlsplit(url).path
        self.url_hint = f", and whether the url should end before `{path}`" if path else ""

        def credentials() -> dict[str, str]:
            if connection.password:
                return basic(str(connection.username), secrets.read(connection.password))
            assert connection.client_secret
            return client_basic(str(connection.client_id), secrets.read(connection.client_secret))

        def grant() -> Grant:
            caller = services.caller(SERVICE, connection.retry_wait, secrets.forget)
            form = {"grant_type": "client_credentials"}
            http = Http(url, caller, timeout, credentials, connection.ca_bundle)
            return http.request("POST", "/rest/oauth/v2/token", Grant, data=form)

        token = Token(grant, secrets, f"client_id and client_secret{self.url_hint}")
        caller = services.caller(SERVICE, connection.retry_wait, token.renew)
        headers = credentials if connection.password else token.headers
        super().__init__(url, caller, timeout, headers, connection.ca_bundle)

    def page[T](self, path: str, kind: type[T], offset: int = 0, **query: Any) -> Page[T]:
        reply: Any = Page[kind]  # type: ignore[valid-type]
        page: Page[T] = self.get(path, reply, offset=offset, limit=PAGE, **query)
        return page

    def everything[R: Reference](self, path: str, kind: type[R], **query: Any) -> list[R]:
        def page_at(offset: int) -> tuple[list[R], int]:
            page = self.page(path, kind, offset, **query)
            return page.results, page.total

        return whole_list(page_at, f"{SERVICE} GET {path}")

    def _send[T](
        self,
        method: str,
        path: str,
        reply: type[T],
        also_read: Container[int] = (),
        on_timeout: Callable[[], None] | None = None,
        **arguments: Any,
    ) -> T:
        """`on_timeout` may raise an error of its own, which prevents an identical retry."""
        try:
            return super()._send(method, path, reply, also_read, **arguments)
        except CallTimeoutError:
            if on_timeout:
                on_timeout()
            raise
        except DeniedError as error:
            for prefix, permissions in _PERMISSIONS_BY_PATH.items():
                if path.startswith(prefix):
                    cause = str(error).rstrip(".")
                    raise DeniedError(f"{cause}. The user needs {permissions}") from None
            raise
