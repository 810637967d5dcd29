from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from uuid import uuid4

import pytest
from google.api_core import exceptions
from google.cloud import firestore
from google.cloud.firestore import FieldFilter

DATABASE = "projects/acme/databases/catalog-sync-demo"
ROUTING = [("google-cloud-resource-prefix", DATABASE)]


@pytest.fixture
def database(cloud):
    return cloud.database()


@pytest.fixture
def things(database):
    return database.collection(uuid4().hex)


def fill(database, collection, ids):
    batch = database.batch()
    for name in ids:
        batch.set(collection.document(name), {"id": name, "more": 1})
    batch.commit()


def ids(query):
    return "".join(snapshot.id for snapshot in query.stream())


def test_masks_change_and_show_only_the_named_fields(cloud, things):
    thing = things.document("a")
    thing.set({"keep": b"\0", "drop": 1, "map": {"a.b": 1, "c": 2}})
    thing.update({"drop": firestore.DELETE_FIELD, "map.`a.b`": [3], "n": firestore.Increment(2)})
    thing.set({"map": {"d": None}, "n": firestore.Increment(0.5)}, merge=True)
    expected = {"keep": b"\0", "map": {"a.b": [3], "c": 2, "d": None}, "n": 2.5}
    assert thing.get().to_dict() == expected
    assert thing.get(["map.c", "absent.x"]).to_dict() == {"map": {"c": 2}}
    name = f"{DATABASE}/documents/{thing.path}"
    assert set(cloud.firestore.get_document({"name": name}, metadata=ROUTING).fields) == set(
        expected
    )
    with pytest.raises(exceptions.NotFound):
        cloud.firestore.get_document({"name": f"{name}x"}, metadata=ROUTING)


@pytest.mark.parametrize(
    ("metadata", "error", "words"),
    [
        ([], exceptions.InvalidArgument, "Missing routing header"),
        ([(ROUTING[0][0], "projects/acme/databases/(default)")], exceptions.NotFound, "default"),
    ],
)
def test_a_call_that_is_not_routed_to_the_database_is_refused(
    cloud, things, metadata, error, words
):
    name = f"{DATABASE}/documents/{things.id}/a"
    write = {"database": DATABASE, "writes": [{"update": {"name": name}}]}
    read = {"database": DATABASE, "documents": [name]}

    with pytest.raises(error, match=words):
        cloud.firestore.commit(write, metadata=metadata)
    with pytest.raises(error, match=words):
        list(cloud.firestore.batch_get_documents(read, metadata=metadata))
    assert not things.document("a").get().exists


def test_only_a_write_that_changes_something_moves_the_update_time(things):
    thing = things.document("a")
    first = thing.set({"n": 1, "map": {"a": 1, "b": 2}}).update_time
    assert thing.set({"map": {"b": 2, "a": 1}, "n": 1}).update_time == first
    assert thing.set({"at": firestore.SERVER_TIMESTAMP}).update_time > first
    assert thing.get().create_time == first
    assert abs(thing.get().get("at") - first).total_seconds() < 5


def test_preconditions_fail_with_their_own_codes_and_undo_the_whole_commit(database, things):
    thing, other = things.document("a"), things.document("b")
    stale = database.write_option(last_update_time=thing.create({"n": 1}).update_time)
    thing.update({"n": 2}, option=stale)
    with pytest.raises(exceptions.FailedPrecondition):
        thing.delete(option=stale)
    with pytest.raises(exceptions.NotFound):
        other.update({"n": 1})
    batch = database.batch()
    batch.set(other, {})
    batch.create(thing, {})
    with pytest.raises(exceptions.AlreadyExists):
        batch.commit()
    assert ids(things) == "a"


def test_concurrent_increments_lose_nothing(database, things):
    counter = things.document("counter")
    counter.set({"n": 0})

    def increment(transaction):
        transaction.update(counter, {"n": counter.get(transaction=transaction).get("n") + 1})

    def transact(_):
        firestore.transactional(increment)(database.transaction())

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(transact, range(40)))
    assert counter.get().get("n") == 40


@pytest.mark.parametrize("read", [lambda things: things.document("new"), lambda things: things])
def test_a_transaction_aborts_if_what_it_missed_appears(database, things, read):
    @firestore.transactional
    def overtaken(transaction):
        read(things).get(transaction=transaction)
        things.document("new").set({})
        transaction.set(things.document("result"), {})

    with pytest.raises(ValueError, match="1 attempts") as failure:
        overtaken(database.transaction(max_attempts=1))
    assert isinstance(failure.value.__cause__, exceptions.Aborted)
    assert ids(things) == "new"


def test_a_transaction_that_was_rolled_back_cannot_commit(cloud):
    request = {"database": "projects/acme/databases/catalog-sync-demo"}
    request["transaction"] = cloud.firestore.begin_transaction(
        request, metadata=ROUTING
    ).transaction
    cloud.firestore.rollback(request, metadata=ROUTING)
    with pytest.raises(exceptions.InvalidArgument, match="no longer valid"):
        cloud.firestore.commit(request, metadata=ROUTING)


def test_queries_read_ranges_of_names(database, things):
    fill(database, things, "édbeca")
    things.document("b").collection("below").document("x").set({})
    things.document("e").delete()
    ordered = things.order_by("__name__")

    def where(query, operator, name):
        return query.where(filter=FieldFilter("__name__", operator, things.document(name)))

    assert ids(things) == "abcdé"
    assert ids(where(where(things, ">=", "b"), "<", "d")) == "bc"
    assert ids(where(where(things, ">", "b"), "<=", "d")) == "cd"
    assert ids(where(things, "==", "c")) == "c"
    assert ids(ordered.start_after({"__name__": "a"}).limit(2)) == "bc"
    assert ids(ordered.start_at({"__name__": "b"}).end_before({"__name__": "d"})) == "bc"
    assert things.select(["id"]).limit(1).get()[0].to_dict() == {"id": "a"}
    assert things.select(["__name__"]).limit(1).get()[0].to_dict() == {}


@pytest.mark.parametrize(
    ("narrow", "refusal"),
    [
        (lambda q: q.where(filter=FieldFilter("n", "==", 1)), exceptions.FailedPrecondition),
        (lambda q: q.order_by("n"), exceptions.FailedPrecondition),
        (lambda q: q.order_by("__name__", direction="DESCENDING"), exceptions.FailedPrecondition),
        (lambda q: q.where(filter=FieldFilter("__name__", ">", "a")), exceptions.InvalidArgument),
        (lambda q: q.offset(1), exceptions.MethodNotImplemented),
    ],
)
def test_other_queries_are_refused(things, narrow, refusal):
    with pytest.raises(refusal):
        narrow(things).get(retry=None)


def test_a_document_may_fill_one_mebibyte_by_googles_formula(database):
    thing = database.document("c/d")
    room = 2**20 - (2 + 2 + 16) - 2 - 32
    thing.set({"f": bytes(room)})
    with pytest.raises(exceptions.InvalidArgument, match="1,048,577 bytes"):
        thing.set({"f": bytes(room + 1)})


def test_a_request_may_not_pass_ten_mebibytes(database, things):
    batch = database.batch()
    for number in range(11):
        batch.set(things.document(str(number)), {"f": bytes(1_000_000)})
    with pytest.raises(exceptions.InvalidArgument, match="payload size"):
        batch.commit()


def test_a_commit_is_limited_as_on_the_emulator_and_by_what_it_deletes(database, things):
    writes, deletes = database.batch(), database.batch()
    for number in range(11):
        things.document(str(number)).set({"f": bytes(1_000_000)})
        deletes.delete(things.document(str(number)))
    for number in range(5):
        writes.set(things.document(str(number)), {"f": bytes(1_000_000)})

    with pytest.raises(exceptions.ResourceExhausted, match="maximum size 4194304"):
        writes.commit(retry=None)
    with pytest.raises(exceptions.InvalidArgument, match="Transaction too big"):
        deletes.commit()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("..", {}),
        ("__x__", {}),
        pytest.param("é" * 751, {}, id="long id"),
        ("a", {"__x__": 1}),
        ("a", {"f": [[1]]}),
        ("a", reduce(lambda inner, _: {"f": inner}, range(21), 1)),
    ],
)
def test_bad_ids_and_contents_are_refused(things, name, content):
    with pytest.raises(exceptions.InvalidArgument):
        things.document(name).set(content)


def test_another_database_is_not_found(cloud):
    with pytest.raises(exceptions.NotFound):
        cloud.database("(default)").document("c/d").get()


def test_usage_counts_documents_and_calls_count_calls(cloud, database, things):
    fill(database, things, "abc")
    found = {each.id: each.exists for each in database.get_all(map(things.document, "ax"))}
    assert found == {"a": True, "x": False}
    assert (ids(things), ids(database.collection("empty"))) == ("abc", "")
    things.document("x").delete()
    assert cloud.usage("firestore") == {"reads": 6, "writes": 3, "deletes": 1}
    assert cloud.control("GET", "/calls")["firestore"] == {"reads": 3, "writes": 2}


def test_faults_reach_streams(cloud, database, things):
    fill(database, things, "abcd")
    cloud.fault("firestore", match="BatchGet", status=403, times=1)
    with pytest.raises(exceptions.PermissionDenied):
        things.document("a").get()
    cloud.fault("firestore", kind="cut_off", times=1)
    with pytest.raises(exceptions.InternalServerError):
        list(database.get_all(map(things.document, "abcd"), retry=None))
