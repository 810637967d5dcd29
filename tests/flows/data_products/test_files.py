"""Reading Cortex's files, and finding each module's tables."""

import pytest
import yaml

from catalog_sync.errors import ConfigError
from tests.flows.data_products.cortex import (
    OWNER,
    SAMPLES,
    changes,
    cortex_config,
    labelled,
    module,
    write,
)
from tests.world import codes

BOTH = {"orders": ["orders_0", "orders_1"], "customers": ["customers_0"]}
ORDERS = "src/cortex/sap/orders/manifest.yaml"


@pytest.mark.reference_data
def test_cortexs_own_files_are_read_and_absent_manifests_reported(either):
    cortex = either({})
    tables = (
        labelled("cortex_sap_products_customers", "customers")
        | labelled("cortex_sap_products_accounts_payable", "payables")
        | labelled("cortex_v6_compatibility_sap_products_accounts_payable", "old_payables")
    )
    google, place = cortex.world.scenario["google"], {"project": "your_target_project_id"}
    google["projects"][place["project"]] = {
        "datasets": {"cortex7_data_products": {"tables": tables}}
    }
    cortex.world.control("PUT", "/estate/google", google)
    cortex.set("source", config=str(SAMPLES / "config/config.yaml.example"))

    result = cortex.run()

    (problem,) = result.problems
    assert (result.outcome, problem.code, problem.count) == ("partial", "bad-module", 44)
    assert "/manifest.yaml: No such file" in problem.message
    assert cortex.links(**place, location="us") == {
        "sap-accounts-payable": ["payables"],
        "sap-customers": ["customers"],
    }
    product = cortex.products(**place, location="us")["sap-customers"]
    manifest = SAMPLES / "src/data_modules/cortex/sap/products/customers/manifest.yaml"
    assert (product.display_name, product.owner_emails) == ("SAP Customers", [OWNER])
    assert product.description == yaml.safe_load(manifest.read_text())["description"]
    assert (changes(cortex.run()), cortex.writes) == ((0, 0, 0), 0)


def test_targets_variables_and_switches(command, monkeypatch):
    for name, value in {"PROJECT": "p", "SET": "sales", "WANTED": "false"}.items():
        monkeypatch.setenv(name, value)
    cortex = command({"orders": 2, "customers": 1, "off": 1, "private": 1})
    with cortex.data() as data:
        del data["datasets"]
        data["targets"] = [
            {"id": "target", "projectId": "$PROJECT", "datasetId": "${SET}"},
            {"id": "unused", "projectId": "$NOT_SET"},
        ]
        data["namespaces"].append({"name": "unused", "path": "$NOT_SET"})
        data["modules"] = {
            "product": [
                module("orders", moduleId="Sales__Orders.", syncToKc=None, unknown="$NOT_SET"),
                module("customers"),
                module("off", enabled="${WANTED}"),
                module("private", syncToKc=False, dataTargetId="unused"),
            ]
        }

    cortex.sync()

    assert cortex.links() == {"sales--orders": BOTH["orders"], "customers": ["customers_0"]}


def test_files_as_people_save_them(either):
    cortex = either()
    folder = cortex.world.folder
    manifest = (
        "displayName: Bestellübersicht\ndescription: >\n  Déjà\n  vu\n"
        "labels:\n  Since: 2026-01-01\n  code: 007\n  public: no\n  gold:"
    )
    for name, text in {
        "config/config.yaml": (folder / "config/config.yaml").read_text().rstrip(),
        ORDERS: manifest,
        "src/cortex/sap/customers/manifest.yaml": "displayName:\ntype: customers",
    }.items():
        write(folder / name, "\ufeff" + text.replace("\n", "\r\n"))

    cortex.sync()

    orders, customers = map(cortex.products().get, ("orders", "customers"))
    assert (orders.display_name, orders.description) == ("Bestellübersicht", "Déjà vu")
    assert customers.display_name == "customers"
    labels = {"since": "2026-01-01", "code": "007", "public": "no", "gold": ""}
    assert (cortex.labels("orders"), cortex.links()) == (labels, BOTH)
    cortex.assert_settled()


def test_a_broken_manifest_stops_only_its_product(either):
    cortex = either({"orders": 2, "customers": 1, "items": 1})
    cortex.sync()
    write(cortex.world.folder / ORDERS, "displayName: Orders\ndescription: a: b\n")
    with cortex.world.tables() as tables:
        del tables["orders_0"]
    with cortex.manifest("items") as manifest:
        manifest["description"] = "New"

    result = cortex.run_as_planned()

    assert (result.outcome, changes(result), result.out_of_scope) == ("partial", (0, 1, 0), 0)
    assert f"{ORDERS}:2:15: this is not valid YAML" in result.problems[0].message
    assert cortex.links()["orders"] == BOTH["orders"]
    assert cortex.products()["items"].description == "New"


def test_each_mistake_in_a_module_has_its_place_and_fix(job):
    manifests = {
        "empty": ("", "manifest.yaml: the file is empty. Fill it in."),
        "twice": ("description: a\ndescription: b", ":2:1: the key `description` is already at"),
        "spaced": ("labels: {team: Order desk}", ":1:10: labels.team: a label takes at most 63"),
        "marked": ("labels: {catalog-sync: x}", "labels of this name tell who owns a product"),
    }
    entries = {
        "typo": ({"dataTargetId": "targte"}, "`targte` is not in data.datasets. Did you mean"),
        "lost": ({"modulePath": "mine.x"}, "`mine` is not in data.namespaces. Use one of: cortex"),
        "unset": ({"modulePath": "$NOT_SET"}, "variable NOT_SET is not set. Export it"),
        "dollar": ({"modulePath": "a$"}, "Write `$$` for the sign itself"),
        "pathless": ({"modulePath": None}, "modulePath: this key is required. Add it"),
        "either": ({"dataTargetId": "twin"}, "`twin` is already defined at"),
        "7up": ({}, "a product id takes a letter first"),
    }
    cortex = job({"orders": 2} | dict.fromkeys(manifests, 0))
    for name, (text, _) in manifests.items():
        write(cortex.world.folder / f"src/cortex/sap/{name}/manifest.yaml", text)
    with cortex.data() as data:
        data["datasets"] += [{"id": "twin", "projectId": "p", "datasetId": d} for d in "ab"]
        data["modules"]["products"] += [module(name, **e[0]) for name, e in entries.items()]

    messages = {problem.samples[0]: problem.message for problem in cortex.run().problems}

    for name, (_, words) in (manifests | entries).items():
        assert words in messages[name]
        assert f"{'manifest' if name in manifests else 'config'}.yaml:" in messages[name]
    assert cortex.links() == {"orders": BOTH["orders"]}


def test_a_mistake_in_the_whole_config_stops_the_run(job):
    cortex = job()
    for config, words in (
        (cortex_config(), r"config.yaml:10:3: data.modules lists no `products`"),
        ({"data": {"modules": {}}}, "bigQueryLocation: this key is required"),
        ({"data": {"bigQueryLocation": "US."}}, ":2:3: .*`us.` is not a location"),
    ):
        write(cortex.world.folder / "config/config.yaml", config)
        with pytest.raises(ConfigError, match=words):
            cortex.run()
    for path, words in {
        "nowhere.yaml": "cannot read .*nowhere.yaml",
        "gs://none/config.yaml": "gs://none/config.yaml: there is no such object",
        "gs://none": "there is no such object",
        "gs:///config.yaml": "names no bucket",
    }.items():
        cortex.set("source", config=path)
        with pytest.raises(ConfigError, match=words):
            cortex.run()
    assert cortex.products() == {}


def test_files_in_cloud_storage(either):
    objects = {
        "v7/config/config.yaml": yaml.safe_dump(cortex_config(*map(module, BOTH))),
        f"v7/{ORDERS}": "displayName: From the bucket",
        "v7/src/cortex/sap/customers/manifest.yaml": "a: b: c",
    }
    cortex = either(buckets={"repo": {"objects": objects}})
    cortex.set("source", config="gs://repo/v7/config/config.yaml")

    (problem,) = cortex.run().problems

    assert "gs://repo/v7/src/cortex/sap/customers/manifest.yaml:1:5: " in problem.message
    assert cortex.products()["orders"].display_name == "From the bucket"
    cortex.world.fault("storage", "orders", status=503)
    assert (cortex.run().outcome, cortex.writes) == ("partial", 0)


@pytest.mark.parametrize("folder", ["mine", "gs://repo/mine/"])
def test_a_plain_folder_of_manifests(job, folder):
    files = {
        f"mine/{name}/manifest.yaml": "displayName: Mine"
        for name in ("orders", "crm/customers", ".old/orders")
    }
    tables = labelled("orders", "a", key="module_type") | labelled("crm_customers", "b")
    cortex = job({}, tables=tables, buckets={"repo": {"objects": files}})
    for name, text in files.items():
        write(cortex.world.folder / name, text)
    cortex.set("source", config=None, folder=folder, dataset="P.sales", location="EU")

    cortex.sync()

    assert cortex.links() == {"orders": ["a"], "customers": ["b"]}
    cortex.set("source", folder=f"{folder}/typo")
    with pytest.raises(ConfigError, match="no folder below it has a manifest"):
        cortex.run()


def test_tables_and_views_are_found_by_either_spelling_of_either_label(command):
    keys = ("cortex-framework-namespaced-module-type", "cortex-framework-module-type")
    tables = {
        **labelled("cortex_sap_orders", "a"),
        **labelled("orders", "b", key="module_type"),
        **labelled("cortex-sap-orders", "c", key=keys[0]),
        "d": {"type": "VIEW", "labels": {keys[1]: "orders"}},
        "foreign": {"labels": {"module_type": "orders", "namespaced_module_type": "old_orders"}},
        "plain": {},
    }
    cortex = command({"orders": 0, "customers": 0}, tables=tables)

    result = cortex.sync()

    assert cortex.links() == {"orders": ["a", "b", "c", "d"], "customers": []}
    assert [(n.code, n.samples) for n in result.notices] == [("no-tables", ["customers"])]


def test_modules_with_one_product_id_are_an_error_even_if_one_is_broken(either):
    cortex = either({"a_b": 1, "orders": 2})
    cortex.sync()
    with cortex.data() as data:
        data["modules"]["products"].append(module("orders", moduleId="a-b"))

    for target in ("target", "typo"):
        with cortex.data() as data:
            data["modules"]["products"][0]["dataTargetId"] = target
        result = cortex.run()
        assert any("give the same product id, `a-b`" in p.message for p in result.problems)
        assert (result.outcome, cortex.writes, cortex.links()["a-b"]) == ("partial", 0, ["a_b_0"])


def test_two_namespaces_with_one_module_type_keep_their_own_tables(either):
    vague = {"labels": {"module_type": "orders"}}
    cortex = either({"orders": 1}, tables={"early": vague})
    cortex.sync()
    with cortex.data() as data:
        data["namespaces"].append({"name": "old", "path": "../src/cortex"})
        data["modules"]["products"].append(module("old", modulePath="old.sap.orders"))
    with cortex.world.tables() as tables:
        tables |= {"late": vague, **labelled("old_sap_orders", "old_0")}

    assert codes(cortex.sync().notices) == ["ambiguous-table"]
    assert cortex.links() == {"orders": ["early", "orders_0"], "old": ["old_0"]}

    with cortex.data() as data:
        data["modules"]["products"][1]["syncToKc"] = False  # its tables are still deployed
    cortex.assert_settled()
