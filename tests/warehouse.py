"""Estates of Collibra and Snowflake that describe the same objects."""

from contextlib import contextmanager

from tests.world import DESCRIPTION

SYSTEM = "22222222-0000-4000-8000-000000000002"
DOMAIN, SECRET_DOMAIN = (f"11111111-0000-4000-8000-00000000000{n}" for n in (3, 4))
SECURITY_TYPE = "00000000-0000-0000-0001-000500000031"
JOB = "warehouse"
INVOICES, EMAIL = "FIN>PUBLIC>INVOICES", "FIN>PUBLIC>INVOICES>EMAIL(column)"
COMMENT = {"from": "attribute", "name": "Description", "property": "comment"}
SECURITY = {"from": "attribute", "name": "Security Classification", "tag": "gov.tags.security"}
LABELS = {"from": "tags", "tag": "gov.tags.labels"}


def described(text, **more):
    return {"attributes": {"Description": text}, **more}


def classified(level):
    return {"attributes": {"Security Classification": level}}


class Warehouse(dict):
    """A scenario, with the schema FIN.PUBLIC on both sides."""

    def __init__(self, *mappings, schema=None, **target):
        names = ("SECURITY", "STATUS", "SCORE", "RATING", "LABELS", "OWNER", "DATA_CLASS", "TERMS")
        super().__init__(
            instance="test",
            google={"projects": {"p": {}}},
            collibra={
                "domains": [
                    {"id": DOMAIN, "name": "Warehouse"},
                    {"id": SECRET_DOMAIN, "name": "Secret"},
                ],
                "assets": [
                    {"id": SYSTEM, "name": "snow", "type": "System", "domain": "Warehouse"},
                    {"name": "FIN", "type": "Database", "parent": "snow"},
                    {
                        "name": "FIN>PUBLIC",
                        "display_name": "PUBLIC",
                        "type": "Schema",
                        "parent": "FIN",
                        **(schema or {}),
                    },
                ],
            },
            snowflake={
                "tags": {f"GOV.TAGS.{name}": {} for name in names},
                "objects": [{"name": ["FIN", "PUBLIC"], "kind": "schema"}],
            },
            jobs={
                JOB: {
                    "source": {"type": "collibra", "system": SYSTEM},
                    "target": {"type": "snowflake", "mappings": list(mappings), **target},
                }
            },
        )

    def table(self, name="INVOICES", said=None, columns=None, *, asset_type="Table", **there):
        """`said` and `columns` are what Collibra has; `there` is what Snowflake has."""
        full, columns = f"FIN>PUBLIC>{name}", columns or {}
        self["collibra"]["assets"] += [
            {
                "name": full,
                "display_name": name,
                "type": asset_type,
                "parent": "FIN>PUBLIC",
                **(said or {}),
            },
            *(
                {
                    "name": f"{full}>{column}(column)",
                    "display_name": column,
                    "type": "Column",
                    "parent": full,
                    **its,
                }
                for column, its in columns.items()
            ),
        ]
        own = {"name": ["FIN", "PUBLIC", name], "columns": [{"name": column} for column in columns]}
        self["snowflake"]["objects"].append(own | there)
        return self

    def bulk(self, tables, columns, table=None, column=None):
        size = {"tables": tables, "columns": columns}
        self["collibra"]["generate"] = [
            {"parent": "FIN>PUBLIC", **size, "table": table or {}, "column": column or {}}
        ]
        self["snowflake"]["generate"] = [{"within": ["FIN", "PUBLIC"], **size}]
        return self

    def done(self):
        return dict(self)


def twin_table(estate, its_id, said):
    """Another asset with the path of INVOICES."""
    estate["collibra"]["assets"].append(
        {"id": its_id, "name": its_id, "display_name": "INVOICES", "type": "Table"}
        | {"parent": "FIN>PUBLIC", **said}
    )


def in_snowflake(world):
    """By `TABLE` or `TABLE.COLUMN`, where it has any: tags by their last part, and `comment`."""
    found = {}
    for thing in world.control("GET", "/estate/snowflake")["objects"]:
        name = thing["name"][-1]
        for key, it in (
            (name, thing),
            *((f"{name}.{c['name']}", c) for c in thing.get("columns") or ()),
        ):
            values = {
                tag.rpartition(".")[2]: value for tag, value in (it.get("tags") or {}).items()
            }
            if values := values | ({"comment": it["comment"]} if it.get("comment") else {}):
                found[key] = values
    return found


def writes(world):
    return [
        statement.text for statement in world.sandbox.snowflake.statements if statement.is_write
    ]


def failures(world):
    return [statement.error for statement in world.sandbox.snowflake.statements if statement.error]


def describe(world, name, *texts):
    world.steward.set(name, DESCRIPTION, *texts)


def classify(world, name, *levels):
    world.steward.set(name, SECURITY_TYPE, *levels)


@contextmanager
def edit_snowflake(world):
    """Yields the current objects by the last part of their name, and applies the edits."""
    section = world.control("GET", "/estate/snowflake")
    yield {each["name"][-1]: each for each in section["objects"]}
    world.control("PUT", "/estate/snowflake", section)
