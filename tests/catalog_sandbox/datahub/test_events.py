import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.catalog_sandbox.datahub.client import (
    BARE,
    EMAIL,
    ENTITY,
    GOLD,
    ORDERS,
    PII,
    PLATFORM_EVENTS,
    RESOURCE,
    RETENTION,
    TERM,
    TOPIC,
    USERS,
    content,
    retention,
    tags,
    unwrap,
)


def test_a_rename_comes_as_avro_json_with_its_text_in_latin_1(client):
    client.write(PII, {"tagProperties": {"name": "Données"}})
    [event] = client.events()
    assert event["entityUrn"] == {"string": PII}
    assert event["entityKeyAspect"] is None
    assert "DonnÃ©es" in event["aspect"]["com.linkedin.pegasus2avro.mxe.GenericAspect"]["value"]
    assert content(unwrap(event["aspect"])) == {"name": "Données"}
    assert content(unwrap(event["previousAspectValue"])) == {"name": "PII"}


def test_a_poll_starts_at_the_end_unless_it_looks_back(client):
    for urn in (BARE, USERS, TOPIC):
        client.write(urn, tags(PII))
    assert client.poll()["count"] == 0
    first = client.poll(lookbackWindowDays=1, limit=2)
    assert first["count"] == 2
    assert client.poll(offsetId=first["offsetId"], lookbackWindowDays=1)["count"] == 1


def test_the_limit_is_clamped(client):
    client.datahub.replace({"generate": [{"project": "p", "dataset": "d", "tables": 5_001}]})
    assert client.poll(lookbackWindowDays=1)["count"] == 100
    assert client.poll(lookbackWindowDays=1, limit=9_999)["count"] == 5_000


@pytest.mark.parametrize(("ending", "count"), [("limit", 2), ("close", 1)])
def test_a_poll_waits_even_with_events_in_hand(client, ending, count):
    client.write(BARE, tags(PII))
    client.datahub.configure({"poll_time_scale": 1})
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(client.poll, lookbackWindowDays=1, limit=2, pollTimeoutSeconds=10)
        time.sleep(0.05)
        assert not poll.done()
        if ending == "limit":
            client.write(BARE, tags(GOLD))
        else:
            client.datahub.close()
        assert poll.result(timeout=5)["count"] == count


def test_bad_offsets_are_server_errors(client):
    offset = client.poll()["offsetId"]
    for bad in (offset.replace("+", " "), "AAAA", client.poll(topic=PLATFORM_EVENTS)["offsetId"]):
        assert "errorMessage" in client.poll(offsetId=bad, expect=500)
    client.write(BARE, tags(PII))
    client.datahub.configure({"expire_offsets": True, "expired_offsets_are_silent": False})
    client.poll(offsetId=offset, expect=500)
    fresh = client.poll()["offsetId"]
    client.datahub.configure({"short_pages": True})
    assert client.poll(offsetId=fresh)["count"] == 0


def test_an_expired_offset_gets_no_events_and_the_same_offset(client):
    offset = client.poll()["offsetId"]
    client.write(BARE, tags(PII))
    client.datahub.configure({"expire_offsets": True})
    client.write(BARE, tags(GOLD))

    assert client.poll(offsetId=offset) == {"offsetId": offset, "count": 0, "events": []}
    assert client.poll()["offsetId"] != offset
    assert client.poll(lookbackWindowDays=1)["count"] == 1


def test_a_zero_timeout_is_answered_429(client):
    assert "errorMessage" in client.poll(pollTimeoutSeconds=0, expect=429)
    client.datahub.configure({"rejects_zero_poll_timeout": False})
    assert client.poll(pollTimeoutSeconds=0)["count"] == 0


def test_the_user_of_the_sync_has_only_the_documented_privileges(client):
    client.token = client.datahub.token

    assert client.poll()["count"] == 0
    assert "GET_PLATFORM_EVENTS" in client.poll(topic=PLATFORM_EVENTS, expect=403)["error"]
    assert "EDIT_ENTITY:dataset" in client.write(BARE, tags(PII), expect=403)["error"]
    client.write(RESOURCE, {"status": {"removed": False}})


def test_a_1_2_0_server_has_no_change_log_filter_or_total(client):
    client.datahub.configure(
        {"change_log_topic": False, "scroll_filter": False, "scroll_totals": False}
    )

    client.poll(expect=403)
    assert client.scroll([{"field": "urn", "values": [BARE]}]) == client.scroll()
    assert client.call("POST", f"{ENTITY}/scroll", {}, count=100).keys() == {"entities"}


def test_the_events_api_may_be_off(client):
    client.datahub.configure({"events_api": False})
    assert "error" in client.poll(expect=404)


def test_entity_change_events_tell_only_part_of_the_story(client):
    client.write(TERM, {"glossaryTermInfo": {"name": "New", "definition": "", "termSource": ""}})
    client.write(EMAIL, retention({"double": 1}))
    assert client.events(PLATFORM_EVENTS) == []
    client.write(TOPIC, {**tags(PII), **retention({"double": 7}), "status": {"removed": True}})
    client.delete(ORDERS, "/structuredProperties")
    client.delete(USERS, "/schemaMetadata")
    client.delete(BARE)
    events = [content(event["payload"]) for event in client.events(PLATFORM_EVENTS)]
    assert [(e["entityUrn"], e["category"], e["operation"], e.get("modifier")) for e in events] == [
        (TOPIC, "TAG", "REMOVE", GOLD),
        (TOPIC, "TAG", "ADD", PII),
        (TOPIC, "STRUCTURED_PROPERTY", "ADD", RETENTION),
        (TOPIC, "LIFECYCLE", "SOFT_DELETE", None),
        (ORDERS, "STRUCTURED_PROPERTY", "REMOVE", RETENTION),
        (EMAIL, "TAG", "REMOVE", GOLD),
        (BARE, "LIFECYCLE", "HARD_DELETE", None),
    ]
    assert events[2]["parameters"]["propertyValues"] == "[7.0]"
    assert "parameters" not in events[4]
    assert events[5]["parameters"]["parentUrn"] == USERS
