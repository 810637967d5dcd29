"""The catalog entry of a new term appears after a lag."""

from tests.governance import (
    CHURN,
    CUSTOMERS,
    GLOSSARY,
    JOB,
    ORDERS,
    PII,
    Catalog,
    calls_to,
    entities,
    governed,
    tags,
    term,
    terms,
)
from tests.world import codes


def test_a_first_run_waits_for_the_entry_of_a_new_term(start):
    world = start(governed())
    world.switch("google", entry_lag_seconds=3600)
    entry_reads = []

    def end_lag_after_several_polls(_, call):
        if call == "GetEntry":
            entry_reads.append(call)
        if len(entry_reads) == 8:
            world.sandbox.google.configure({"entry_lag_seconds": 0})

    world.sandbox.before_call(end_lag_after_several_polls)
    link_writes = calls_to(world, "CreateEntryLink")

    world.sync(JOB)

    assert (Catalog(world).links("sales.orders"), len(link_writes)) == (["net-revenue"], 2)


def test_all_terms_share_one_deadline_and_the_next_run_adds_their_links(start):
    many_terms = {f"urn:li:glossaryTerm:t{index}": term(f"T{index}") for index in range(10)}
    world = start(governed(many_terms | {ORDERS: terms(*many_terms) | tags(PII)}))
    world.switch("google", entry_lag_seconds=3600)
    with world.config() as config:
        config["connections"]["dataplex"] |= {"entry_timeout": "0.1s", "retry_wait": "1s"}
    entry_reads = calls_to(world, "GetEntry")

    result = world.run(JOB)

    assert codes(result.problems) == ["write-refused"]
    assert "`entry_timeout`" in result.problems[0].message
    assert len(entry_reads) <= 4  # the table before and after the write, and two polls
    assert Catalog(world).aspects("sales.orders") == {"tags": {"PII": "true"}}
    world.switch("google", entry_lag_seconds=0)
    world.sync(JOB)
    assert len(Catalog(world).links("sales.orders")) == 10


def test_a_link_to_a_term_that_someone_deleted_fails_without_waiting(start):
    world = start(governed({CHURN: term("Churn")}))
    world.sync(JOB)
    Catalog(world).glossaries.delete_glossary_term(name=f"{GLOSSARY}/terms/churn")
    with entities(world) as datahub:
        datahub[CUSTOMERS] = terms(CHURN)

    (problem, *_) = world.run(JOB, event=True).problems

    assert "does not exist" in problem.message
    assert "entry_timeout" not in problem.message
    world.sync(JOB)
    assert Catalog(world).links("sales.customers") == ["churn"]
