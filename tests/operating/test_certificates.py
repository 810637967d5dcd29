"""Services whose TLS certificates come from a private certificate authority."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from catalog_sync.errors import ConfigError
from catalog_sync.serverless.package import build
from tests.deployment import FUNCTIONS, Unpacked
from tests.estates import scenario
from tests.stories import STORIES
from tests.tls_proxy import TlsProxy

CA = trustme.CA()


@pytest.fixture
def serve_tls():
    with ExitStack() as stack:
        yield lambda url, certificate=None: stack.enter_context(
            TlsProxy(url, certificate or CA.issue_cert("127.0.0.1"))
        )


def configure_connection(world, system, **settings):
    with world.config() as config:
        config["connections"][system] |= settings


def trust_ca(world, system, ca=CA):
    ca.cert_pem.write_to_path(world.folder / "ca.pem")
    configure_connection(world, system, ca_bundle="ca.pem")


def get_url(world, system):
    return world.sandbox.endpoints[system]["url"]


def get_failure_message(world, job="catalog"):
    result = world.run(job)
    assert result.outcome != "ok"
    return " ".join(problem.message for problem in result.problems)


def find_flow_fixture(system):
    return next(story for story in STORIES if system in story.services)


@pytest.mark.parametrize("system", ["collibra", "datahub", "airflow", "snowflake"])
def test_a_private_authority_is_named_and_then_trusted_with_ca_bundle(start, serve_tls, system):
    story = find_flow_fixture(system)
    world = start(story.scenario())
    state_before = story.state(world)
    proxy = serve_tls(get_url(world, system))
    configure_connection(world, system, url=proxy.url)

    message = get_failure_message(world, story.job)

    assert f"The TLS certificate of {proxy.url} was rejected: unable to get local issuer" in message
    assert "set the connection's `ca_bundle`" in message
    assert "Check" not in message
    trust_ca(world, system)
    world.sync(story.job)
    assert story.state(world) != state_before
    world.assert_settled(story.job)


@pytest.mark.parametrize("has_ca_bundle", [False, True])
def test_snowflakes_token_endpoint_uses_the_ca_bundle(start, serve_tls, has_ca_bundle):
    story = find_flow_fixture("snowflake")
    world = start(story.scenario())
    client = world.sandbox.snowflake.oauth_client()
    proxy = serve_tls(get_url(world, "snowflake"))
    oauth = {key: client[key] for key in ("client_id", "client_secret")}
    oauth["token_url"] = proxy.url + client["external_token_path"]
    configure_connection(world, "snowflake", oauth=oauth, private_key=None)

    if has_ca_bundle:
        trust_ca(world, "snowflake")
        assert world.sync(story.job).updated
    else:
        assert f"certificate of {proxy.url} was rejected" in get_failure_message(world, story.job)


def test_a_ca_bundle_adds_to_the_authorities_that_are_already_trusted(
    start, serve_tls, monkeypatch, tmp_path
):
    CA.cert_pem.write_to_path(tmp_path / "public.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "public.pem"))
    world = start(scenario())
    configure_connection(world, "collibra", url=serve_tls(get_url(world, "collibra")).url)
    trust_ca(world, "collibra", trustme.CA())

    assert world.sync().created


@pytest.mark.parametrize(
    ("issuer", "host", "days_valid", "expected"),
    [
        (trustme.CA(), "127.0.0.1", 1, "Add the certificates of its issuers"),
        (CA, "127.0.0.1", -1, "certificate has expired. Renew"),
        (CA, "other.invalid", 1, "not valid for '127.0.0.1'. Put a host name"),
    ],
    ids=["other authority", "expired", "other host"],
)
def test_a_bad_certificate_is_explained_without_retries(
    start, serve_tls, issuer, host, days_valid, expected
):
    world = start(scenario())
    certificate = issuer.issue_cert(host, not_after=datetime.now(UTC) + timedelta(days_valid))
    proxy = serve_tls(get_url(world, "collibra"), certificate)
    configure_connection(world, "collibra", url=proxy.url)
    trust_ca(world, "collibra")

    assert expected in get_failure_message(world)
    assert proxy.handshake_count == 1
    assert world.steward.assets() == {}


def test_a_plain_http_server_behind_an_https_url_is_named(start):
    world = start(scenario())
    configure_connection(world, "collibra", url=get_url(world, "collibra").removeprefix("http://"))

    assert "did not answer with TLS" in get_failure_message(world)


def test_the_packaged_functions_trust_the_ca_bundle(deploy, serve_tls):
    world = deploy(scenario()).world
    configure_connection(world, "collibra", url=serve_tls(get_url(world, "collibra")).url)
    trust_ca(world, "collibra")

    with Unpacked(world) as deployment:
        (world.folder / "ca.pem").unlink()
        result = deployment.serve("crawl", "work").run()

    assert (result.outcome, result.problems) == ("ok", [])
    assert "gcp>p>sales>orders" in world.steward.assets()


@pytest.mark.parametrize(
    ("ca_bundle", "expected"),
    [
        ("missing.pem", "cannot read"),
        ("../ca.pem", "relative path"),
        ("~/ca.pem", "relative path"),
        ("{directory}/with-key.pem", "relative path"),
        ("with-key.pem", "holds a private key"),
    ],
)
def test_packaging_refuses_a_ca_bundle_that_cannot_be_deployed(tmp_path, ca_bundle, expected):
    (tmp_path / "with-key.pem").write_bytes(CA.cert_pem.bytes() + CA.private_key_pem.bytes())
    (tmp_path / "c.yaml").write_text(
        "instance: prod\ncloud: {project: acme-sync, region: europe-west1}\nconnections:\n"
        f"  collibra:\n    ca_bundle: {ca_bundle.format(directory=tmp_path)}\n"
    )

    with pytest.raises(ConfigError, match=rf"c\.yaml:5:5: .*{expected}"):
        build(tmp_path / "c.yaml", FUNCTIONS, tmp_path / "f.zip")
    assert not (tmp_path / "f.zip").exists()
