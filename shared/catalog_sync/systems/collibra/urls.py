"""Reduces a pasted Collibra URL to the address of the instance."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit, urlunsplit

from pydantic import BeforeValidator

from catalog_sync.config.settings import HttpUrl, expand_variables

# The paths of Collibra's APIs and pages. A path before them, such as a gateway's prefix, is kept.
_COLLIBRA_PATH = re.compile(
    r"""
    /(?: rest(?:/(?:2\.0|latest|oauth|jobs|catalog)(?:/.*)?)?
       | graphql(?:/knowledgeGraph.*)?
       | (?:apps/)?(?:asset|term|domain|vocabulary|community|profile)/[0-9a-f-]{36}.*
       | (?:apps/)?(?:dashboard|search|settings|signin)(?:/.*)?
       | docs/(?:rest|index).* | apps | index\.html
    )/*\Z
    """,
    re.VERBOSE | re.IGNORECASE,
)


def strip_collibra_path(given: Any) -> Any:
    """Removes the query, the fragment and any API or page path from the URL `given`."""
    if not isinstance(given, str):
        return given
    text = expand_variables(given).strip()
    url = urlsplit(text if "://" in text else f"https://{text}")
    return urlunsplit((url.scheme, url.netloc, _COLLIBRA_PATH.sub("", url.path), "", ""))


InstanceUrl = Annotated[HttpUrl, BeforeValidator(strip_collibra_path)]
