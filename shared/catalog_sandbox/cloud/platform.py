"""The platform's stand-ins, provisioned for one deployment."""

from collections.abc import Mapping

from catalog_sandbox.cloud import functions
from catalog_sandbox.cloud.deliveries import Deliveries
from catalog_sandbox.cloud.deployment import REGION, Deployment
from catalog_sandbox.cloud.firestore.service import Firestore
from catalog_sandbox.cloud.pubsub import PubSub
from catalog_sandbox.cloud.secrets import Secrets
from catalog_sandbox.cloud.storage.service import Storage
from catalog_sandbox.cloud.tasks import Tasks
from catalog_sandbox.cloud.usage import Usage
from catalog_sandbox.control import Control
from catalog_sandbox.rpc import Methods
from catalog_sandbox.traffic import Traffic


class Platform:
    def __init__(
        self, deployment: Deployment, traffic: Traffic, storage: Storage, usage: Usage
    ) -> None:
        self._usage = usage
        self._storage = storage
        self.deliveries = Deliveries(functions.Caller(traffic), usage)
        storage.add_bucket(deployment.bucket, deployment.project, REGION)
        self.secrets = Secrets(deployment.project, usage)
        self.pubsub = PubSub(deployment, self.deliveries, usage)
        firestore = Firestore(deployment.database, usage, self.deliveries.get_switches)
        self.grpc_services: Mapping[str, Methods] = {
            "firestore": firestore.methods(),
            "tasks": Tasks(deployment, self.deliveries, usage).methods(),
            "pubsub": self.pubsub.methods(),
            "secrets": self.secrets.methods(),
        }

    def extend(self, control: Control) -> None:
        control.switches["cloud"] = self.deliveries.configure
        control.refused_faults[functions.SERVICE] = ("cut_off", "empty", "redirect")
        control.resets.append(self._usage.reset)
        control.reports["usage"] = self._report_usage
        control.reports["deliveries"] = self.deliveries.report
        control.settings["functions"] = self.deliveries.register
        control.settings["secrets"] = self.secrets.provision
        control.actions["tasks/run-scheduled"] = self.deliveries.run_scheduled

    def _report_usage(self) -> dict[str, dict[str, int]]:
        report = self._usage.report()
        report["storage"]["bytes_stored"] = self._storage.bytes_stored()
        return report
