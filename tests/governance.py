"""DataHub estates, and a reader who looks at Dataplex through Google's own client."""

from contextlib import contextmanager

import grpc
from google.api_core.exceptions import NotFound
from google.cloud import dataplex_v1
from google.protobuf.json_format import MessageToDict

from tests.estates import dataset, table

NUMBER = 482913570264
PII, GOLD = "urn:li:tag:pii", "urn:li:tag:gold"
REVENUE, CHURN = "urn:li:glossaryTerm:revenue", "urn:li:glossaryTerm:churn"
FINANCE = "urn:li:glossaryNode:finance"
RETENTION = "urn:li:structuredProperty:retention"
GLOSSARY = "projects/p/locations/global/glossaries/datahub"
JOB = "governance"


def urn(name, platform="bigquery", environment="PROD"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},{environment})"


ORDERS, CUSTOMERS = urn("p.sales.orders"), urn("p.sales.customers")


def tags(*urns):
    return {"globalTags": {"tags": [{"tag": tag} for tag in urns]}}


def terms(*urns, time=1):
    stamp = {"time": time, "actor": "urn:li:corpuser:datahub"}
    return {"glossaryTerms": {"terms": [{"urn": term} for term in urns], "auditStamp": stamp}}


def properties(*values, of=RETENTION):
    typed = [{"string" if isinstance(v, str) else "double": v} for v in values]
    return {"structuredProperties": {"properties": [{"propertyUrn": of, "values": typed}]}}


def edited(**columns):
    fields = [{"fieldPath": path, **said} for path, said in columns.items()]
    return {"editableSchemaMetadata": {"editableSchemaFieldInfo": fields}}


def schema(**columns):
    fields = [{"fieldPath": path, **said} for path, said in columns.items()]
    return {"schemaMetadata": {"fields": fields}}


def term(name, parent=None, definition="", kind="glossaryTermInfo"):
    return {
        kind: {"name": name, "definition": definition, **({"parentNode": parent} if parent else {})}
    }


def node(name, parent=None):
    return term(name, parent, kind="glossaryNodeInfo")


def definition(name, kind="number"):
    about = {"displayName": name, "valueType": f"urn:li:dataType:datahub.{kind}"}
    return {"propertyDefinition": {**about, "cardinality": "MULTIPLE"}}


def governed(entities=None, *, project=None, target=None, generate=(), **datasets):
    billing = {"name": "billing", "type": "RECORD", "fields": [{"name": "Zip"}]}
    sales = dataset(orders=table("id", "customerId", billing), customers=table("id", "email"))
    vocabulary = {
        PII: {"tagProperties": {"name": "PII"}},
        GOLD: {"tagProperties": {"name": "Gold"}},
        FINANCE: node("Finance"),
        REVENUE: term("Net Revenue", FINANCE, "After returns"),
        RETENTION: definition("Retention days"),
    }
    annotated = {ORDERS: terms(REVENUE) | properties(90), CUSTOMERS: edited(email=tags(PII))}
    return {
        "instance": "test",
        "google": {
            "projects": {
                "p": {"number": NUMBER, "datasets": {"sales": sales, **datasets}, **(project or {})}
            }
        },
        "datahub": {
            "entities": vocabulary | (annotated if entities is None else entities),
            "generate": list(generate),
            "switches": {"poll_time_scale": 0.02},
        },
        "jobs": {
            JOB: {"source": {"type": "datahub"}, "target": {"type": "dataplex", **(target or {})}}
        },
    }


@contextmanager
def entities(world):
    yield world.scenario["datahub"]["entities"]
    world.control("PUT", "/estate/datahub", world.scenario["datahub"])


def entry(name, location="eu"):
    dataset_id, _, table_id = name.partition(".")
    resource = f"projects/p/datasets/{dataset_id}" + f"/tables/{table_id}" * bool(table_id)
    group = f"projects/p/locations/{location}/entryGroups/@bigquery"
    return f"{group}/entries/bigquery.googleapis.com/{resource}"


def google_client(world, kind):
    channel = grpc.insecure_channel(world.sandbox.endpoints["dataplex"]["grpc"])
    return kind(transport=kind.get_transport_class("grpc")(channel=channel))


class Catalog:
    def __init__(self, world, origin="datahub"):
        self.client = google_client(world, dataplex_v1.CatalogServiceClient)
        self.glossaries = google_client(world, dataplex_v1.BusinessGlossaryServiceClient)
        self.world = world
        self.origin = origin
        self.glossary = GLOSSARY.replace("datahub", origin)

    def aspects(self, name, paths=()):
        """By `kind` or `kind@column`."""
        name = name if name.startswith("projects/") else entry(name)
        view = {"view": "CUSTOM", "paths": paths} if paths else {"view": "ALL"}
        found = {}
        for key, aspect in self.client.get_entry(request={"name": name, **view}).aspects.items():
            if own := key.partition(f".global.{self.origin}-")[2]:
                data = MessageToDict(type(aspect).pb(aspect).data)
                found[own.replace("@Schema.", "@")] = data[own.partition("@")[0]]
        return found

    def look_up_links(self, entry_name):
        """The call takes only a project number, and answers NOT_FOUND if there is no link."""
        _, project, path = entry_name.split("/", 2)
        numbered_name = (
            f"projects/{self.world.sandbox.google.contents.project(project).number}/{path}"
        )
        request = {"name": "/".join(entry_name.split("/")[:4]), "entry": numbered_name}
        try:
            return list(self.client.lookup_entry_links(request=request))
        except NotFound:
            return []

    def links(self, name):
        """Sorted, each as `term` or `term@column`."""
        name = name if name.startswith("projects/") else entry(name)
        return sorted(
            term.name.rpartition("/")[2] + source.path.replace("Schema.", "@")
            for link in self.look_up_links(name)
            for source, term in [sorted(link.entry_references, key=lambda end: end.type_)]
        )

    def terms(self, collection="terms"):
        """By id: name, description, and the category's id."""
        request = {"parent": self.glossary, "page_size": 1000}
        return {
            found.name.rpartition("/")[2]: (
                found.display_name,
                found.description,
                found.parent.partition("/categories/")[2],
            )
            for found in getattr(self.glossaries, f"list_glossary_{collection}")(request=request)
        }


def calls_to(world, *methods):
    """A list that gains each such call from now on."""
    seen = []
    world.sandbox.before_call(lambda _, call: any(m in call for m in methods) and seen.append(call))
    return seen
