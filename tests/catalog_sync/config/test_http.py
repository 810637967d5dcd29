"""Which URLs an HTTP connection accepts. These tests only validate, and never connect."""

from pathlib import Path
from pkgutil import resolve_name

import pytest
import yaml

from catalog_sync.config.document import Document
from catalog_sync.config.validation import validate
from catalog_sync.errors import ConfigError
from catalog_sync.systems import REGISTRY

MODELS = {a.system: a.connection for a in (*REGISTRY.sources.values(), *REGISTRY.targets.values())}
URL = "http://datahub-gms:8080"
SNOWFLAKE = {"account": "acme-prod", "warehouse": "W"}
OAUTH = {"client_id": "id", "client_secret": "secret", "token_url": URL}


def load_connection(system, settings):
    document = Document(Path("c.yaml"), yaml.safe_dump(settings, sort_keys=False).encode())
    return validate(document, resolve_name(MODELS[system]), document.content)


def test_plain_http_without_a_credential_is_accepted():
    assert load_connection("datahub", {"url": URL}).url == URL


@pytest.mark.parametrize(
    ("system", "settings", "location"),
    [
        ("datahub", {"url": URL, "token": "secret"}, "1:1: url"),
        ("collibra", {"url": URL, "username": "user", "password": "secret"}, "1:1: url"),
        ("collibra", {"url": URL, "client_id": "id", "client_secret": "secret"}, "1:1: url"),
        ("airflow", {"url": URL, "token": "secret"}, "1:1: url"),
        ("airflow", {"url": URL, "composer": True}, "1:1: url"),
        ("snowflake", {"url": URL, "workload_identity": True, **SNOWFLAKE}, "1:1: url"),
        ("snowflake", {"oauth": OAUTH, **SNOWFLAKE}, "4:3: oauth.token_url"),
    ],
)
def test_plain_http_with_a_credential_needs_allow_http(system, settings, location):
    with pytest.raises(ConfigError, match=f"c.yaml:{location}: .*`allow_http: true`") as refusal:
        load_connection(system, settings)

    assert "secret" not in str(refusal.value)
    connection = load_connection(system, settings | {"allow_http": True})
    assert URL in connection.get_credential_urls().values()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::1]"])
def test_loopback_needs_no_allow_http(host):
    url = f"http://{host}:8080"

    assert load_connection("datahub", {"url": url, "token": "secret"}).url == url


def test_googles_endpoints_never_take_plain_http():
    with pytest.raises(ConfigError, match="Use https://"):
        load_connection("dataplex", {"endpoints": {"bigquery": URL}})


@pytest.mark.parametrize(
    ("content", "expected"),
    [(None, "cannot read"), (b"", "not a PEM file"), (b"0\x82\x03", "not a PEM file")],
)
def test_an_unusable_ca_bundle_is_refused(tmp_path, content, expected):
    path = tmp_path / "ca.pem"
    if content is not None:
        path.write_bytes(content)

    with pytest.raises(ConfigError, match=f"c.yaml:1:1: ca_bundle: .*{expected}"):
        load_connection("datahub", {"ca_bundle": str(path), "url": "https://datahub-gms"})
