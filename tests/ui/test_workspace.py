import asyncio
from concurrent.futures import ThreadPoolExecutor

from studio.ui.workspace import Workspace


def test_a_field_that_lags_several_writes_behind_does_not_count_as_typed_in():
    workspace = Workspace({"style": 0})
    for value in ("first", "second", "third"):
        workspace.show({"style": value}, unless_changed=("style", "typed"))
    with ThreadPoolExecutor() as thread:  # Playwright may have a loop running in this one
        (update,) = thread.submit(asyncio.run, workspace.news(drawn=0, seen=0)).result()["updates"]
    assert (update["value"], update["unlessChanged"]["values"]) == ("third", ["typed", "second", "first"])
