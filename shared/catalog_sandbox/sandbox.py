"""Starts the stand-ins for a scenario, and writes a config that points at them."""

from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from catalog_sandbox import folder
from catalog_sandbox.airflow import Airflow
from catalog_sandbox.cloud.deployment import REGION, Deployment
from catalog_sandbox.cloud.storage.service import Storage
from catalog_sandbox.cloud.usage import Usage
from catalog_sandbox.collibra import FAULT_KINDS, Collibra
from catalog_sandbox.control import Control, OwnFaults
from catalog_sandbox.datahub import DataHub
from catalog_sandbox.google.bigquery import BigQuery
from catalog_sandbox.google.dataplex import Dataplex
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.iam import ADMINISTRATOR_HEADERS, Iam, RestrictedApi
from catalog_sandbox.google.policy_tags import PolicyTags
from catalog_sandbox.google.resource_manager import ResourceManager
from catalog_sandbox.google.section import Section
from catalog_sandbox.google.switches import QUOTA_SECONDS, Switches
from catalog_sandbox.grpc_server import GrpcServer
from catalog_sandbox.http_server import HttpServer, Responder
from catalog_sandbox.http_service import HttpService
from catalog_sandbox.rpc import Methods
from catalog_sandbox.scenario import CONFIG_FILE, Scenario, read_yaml
from catalog_sandbox.snowflake import Snowflake
from catalog_sandbox.traffic import Traffic
from catalog_sandbox.wire import HttpStandIn, Request, Response, ScenarioError, SystemStandIn

_RETRY_WAIT = "0.02s"  # nothing here needs time to recover
_LEASE = "2s"  # so that the work of a killed function is soon taken over


def load_scenario(path: Path) -> dict[str, Any]:
    """Reads and checks a scenario file. Raises ScenarioError with the place and the fix."""
    content = read_yaml(path)
    scenario = Scenario.read(content, "scenario")
    Switches.read(Section.read(scenario.google, "google").switches, "google.switches")
    # These check their sections as they load them.
    Collibra(scenario.collibra or {})
    DataHub(scenario.datahub)
    Airflow(scenario.airflow)
    Snowflake(scenario.snowflake)
    return content


class Sandbox:
    """Serves a scenario on 127.0.0.1 for the length of a `with` block."""

    def __init__(
        self,
        scenario: Mapping[str, Any],
        directory: Path,
        *,
        latency_ms: float = 0,
        quotas: bool = False,
        cloud: bool = False,
    ) -> None:
        self._scenario = Scenario.read(scenario, "scenario")
        self._directory = directory
        self._quotas = quotas
        self._cloud = cloud
        self._traffic = Traffic(latency_ms)
        self._control = Control(self._traffic)
        self._http_services: dict[str, HttpService] = {}
        self._connections: dict[str, dict[str, Any]] = {}
        self._secrets: dict[str, list[str]] = {}
        self._usage = Usage()
        self._running = ExitStack()
        self.endpoints: dict[str, dict[str, Any]] = {}
        self.config_path = directory / CONFIG_FILE
        self.google = Estate(self._scenario.google or {})
        self.collibra = Collibra(self._scenario.collibra or {})
        self.datahub = DataHub(self._scenario.datahub)
        self.airflow = Airflow(self._scenario.airflow)
        self.snowflake = Snowflake(self._scenario.snowflake)
        self.storage = Storage(self.google, self._usage)
        self._dataplex = Dataplex(self.google, self.storage, enforce_quotas=quotas)

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self._running.close()
            raise
        return self

    def __exit__(self, *_exception: object) -> None:
        self._running.close()
        self._traffic.stop()

    def record(self, service: str, listener: Callable[[Request, Response], None]) -> None:
        """Shows `listener` each exchange of an HTTP service, before its answer is sent.

        An answer that a fault cuts off or loses is shown whole.
        """
        self._http_services[service].listeners.append(listener)

    def before_call(self, listener: Callable[[str, str], None]) -> None:
        """Runs `listener` on the serving thread before each call is handled.

        It gets the service, and "METHOD path" or a gRPC method's short name, such as "GetEntry".
        """
        self._traffic.listeners.append(listener)

    def _start(self) -> None:
        self._directory.mkdir(parents=True, exist_ok=True)
        folder.remove_endpoints(self._directory)
        folder.write_files(self._directory, self._scenario.files or {})
        self.endpoints["control"] = {"url": self._listen(self._control.respond)}
        self._mount_google()
        self._mount_collibra()
        self._mount_system("datahub", self.datahub)
        self._mount_system("airflow", self.airflow)
        if self._scenario.snowflake is not None:  # making its key takes a moment
            self._mount_system("snowflake", self.snowflake)
            self._control.reports["estate/snowflake"] = self.snowflake.snapshot
        cloud = self._mount_cloud() if self._cloud else None
        folder.write_config(self._directory, self._scenario, self._connections, cloud)
        folder.write_endpoints(self._directory, self.endpoints)

    def _mount_google(self) -> None:
        estate, dataplex = self.google, self._dataplex
        self._running.callback(dataplex.jobs.stop)
        iam = Iam(estate, self._scenario.jobs or {}, self.config_path)

        def serve_rest(name: str, api: HttpStandIn) -> str:
            return self._serve_http(name, RestrictedApi(iam, api), headers=ADMINISTRATOR_HEADERS)

        jobs_url = self._serve_grpc("dataplex", iam.restrict_methods(dataplex.methods))
        # The second port replaces the first in endpoints.json. Its callers hold every permission.
        self._serve_grpc("dataplex", dataplex.methods)
        policy_tags = iam.restrict_methods(PolicyTags(estate).methods())
        endpoints = {
            "dataplex": jobs_url,
            # Both sides are one service to counts and faults, and its `url` is the REST one.
            "dataplex_rest": serve_rest("dataplex", dataplex.rest),
            "policy_tags": self._serve_grpc("policy_tags", policy_tags),
            "bigquery": serve_rest("bigquery", BigQuery(estate, rate_limited=self._quotas)),
            "resource_manager": serve_rest("resource_manager", ResourceManager(estate, iam)),
            "storage": self._serve_http("storage", RestrictedApi(iam, self.storage)),
        }
        # As for Dataplex, endpoints.json has a second port, which the deployment's state uses too.
        self._serve_http("storage", self.storage)
        self._control.estates["google"] = estate.replace
        self._control.switches["google"] = estate.configure
        if projects := list(estate.contents.section.projects):
            self._connections["dataplex"] = {
                "project": projects[0],
                "credentials": "anonymous",
                "retry_wait": _RETRY_WAIT,
                **self._pacing(),
                "endpoints": endpoints,
            }

    def _pacing(self) -> dict[str, Any]:
        """The settings that fit the `dataplex` connection's pacing to the quotas enforced."""
        if not self._quotas:
            return {"quotas": "unlimited"}
        seconds = self.google.switches.quota_seconds
        return {} if seconds == QUOTA_SECONDS else {"quotas": {"window": f"{seconds:g}s"}}

    def _mount_collibra(self) -> None:
        collibra = self.collibra
        url = self._serve_http(
            "collibra", collibra, headers=collibra.headers(), basic=collibra.basic_credentials()
        )
        self._control.switches["collibra"] = collibra.configure
        self._control.own_faults["collibra"] = OwnFaults(
            FAULT_KINDS, collibra.inject, collibra.clear_faults
        )
        self._connect("collibra", url, collibra.credentials(), secret_keys=["client_secret"])

    def _mount_system(self, name: str, stand_in: SystemStandIn) -> None:
        url = self._serve_http(name, stand_in, headers=dict(stand_in.headers()))
        self._running.callback(stand_in.close)
        self._control.estates[name] = stand_in.replace
        self._control.switches[name] = stand_in.configure
        self._connect(name, url, stand_in.credentials(), stand_in.secret_keys)

    def _connect(
        self, name: str, url: str, credentials: Mapping[str, Any], secret_keys: Collection[str]
    ) -> None:
        connection = self._connections[name] = {
            "url": url,
            **credentials,
            "retry_wait": _RETRY_WAIT,
        }
        for key in secret_keys if self._cloud else ():
            secret_id = f"{name}-{key}".replace("_", "-")
            self._secrets[secret_id] = [connection[key]]
            connection[key] = f"secretmanager://{secret_id}"

    def _mount_cloud(self) -> dict[str, Any]:
        """Serves the platform, and gives the config's `cloud` section."""
        from catalog_sandbox.cloud.platform import Platform  # its clients are slow to import

        contents, scenario = self.google.contents, self._scenario
        if not contents.section.projects:
            raise ScenarioError("google.projects: add a project for the cloud services to run in")
        project = contents.project(next(iter(contents.section.projects)))
        deployment = Deployment(project, scenario.instance, tuple(scenario.jobs or ()))
        platform = Platform(deployment, self._traffic, self.storage, self._usage)
        self._running.callback(platform.deliveries.stop)
        platform.extend(self._control)
        topics = dict.fromkeys(platform.pubsub.topic_names, platform.pubsub.publish)
        self._dataplex.feeds.topics |= topics
        platform.secrets.provision(self._secrets)
        endpoints = {"storage": self.endpoints["storage"]["url"]}
        for name, methods in platform.grpc_services.items():
            endpoints[name] = self._serve_grpc(name, methods)
        return {
            "project": project.id,
            "region": REGION,
            "credentials": "anonymous",
            "retry_wait": _RETRY_WAIT,
            "lease": _LEASE,
            "endpoints": endpoints,
        }

    def _serve_http(self, name: str, stand_in: HttpStandIn, **details: Any) -> str:
        """Gives a stand-in a port. `details` join its URL in the endpoints."""
        self._traffic.add_service(name)
        service = HttpService(name, stand_in, self._traffic)
        # A service's ports share their listeners.
        service.listeners = self._http_services.setdefault(name, service).listeners
        url = self._listen(service.respond)
        self.endpoints.setdefault(name, {}).update(url=url, **details)
        return url

    def _serve_grpc(self, name: str, methods: Methods) -> str:
        self._traffic.add_service(name)
        self._control.refused_faults[name] = ("redirect",)
        server = GrpcServer(name, methods, self._traffic)
        self._running.callback(server.stop)
        url = f"http://{server.address}"
        self.endpoints[name] = {"grpc": server.address, "url": url}
        return url

    def _listen(self, respond: Responder) -> str:
        server = HttpServer(respond)
        self._running.callback(server.stop)
        return server.url
