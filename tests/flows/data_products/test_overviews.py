"""A product's overview: its entry appears after a lag, and it takes a long description."""

import pytest

from tests.governance import calls_to

URL = "https://wiki.example.com/orders"


def create_documented_products(job, product_count):
    names = [f"m{index}" for index in range(product_count)]
    cortex = job(dict.fromkeys(names, 0))
    for name in names:
        with cortex.manifest(name) as manifest:
            manifest["documentation"] = URL
    cortex.world.switch("google", entry_lag_seconds=3600)
    return cortex, names


def test_all_products_are_created_before_the_run_waits_for_their_entries(job):
    cortex, names = create_documented_products(job, 17)  # more than are written at once
    calls = calls_to(cortex.world, "CreateDataProduct", "GetEntry")

    def end_lag_after_several_polls(*_):
        if calls.count("GetEntry") == 40:
            cortex.world.sandbox.google.configure({"entry_lag_seconds": 0})

    cortex.world.sandbox.before_call(end_lag_after_several_polls)

    cortex.sync()

    assert calls.index("GetEntry") == len(names)
    assert [cortex.urls(name) for name in names] == [[URL]] * len(names)


@pytest.mark.slow
def test_entries_that_do_not_appear_are_reported_and_the_next_run_documents_them(job):
    cortex, names = create_documented_products(job, 2)
    with cortex.world.config() as config:
        config["connections"]["dataplex"]["entry_timeout"] = "0.1s"

    result = cortex.run()

    assert (result.outcome, "`entry_timeout`" in result.problems[0].message) == ("partial", True)
    cortex.world.switch("google", entry_lag_seconds=0)
    cortex.sync()
    assert [cortex.urls(name) for name in names] == [[URL]] * 2


@pytest.mark.slow
def test_a_long_description_is_shortened_and_its_full_text_goes_to_the_overview(either):
    cortex = either()
    cortex.sync()
    cortex.write_overview("orders", content="Ask Ada.")

    for description in ("word " * 280 + "first", "word " * 280 + "second"):
        with cortex.manifest("orders") as manifest:
            manifest["description"] = description
        cortex.sync()
        assert cortex.products()["orders"].description == "word " * 203 + "word…"
        content = cortex.overview("orders")["content"]
        assert (description in content, content.count("word")) == (True, 280)
    cortex.assert_settled()

    with cortex.manifest("orders") as manifest:
        manifest["description"] = "Short"
    cortex.sync()
    assert cortex.overview("orders") == {"content": "Ask Ada."}
