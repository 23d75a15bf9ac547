import shutil
import socket
from pathlib import Path

import pytest

from longform.serve.guard import Access
from tests.serve.app import a_round, serving

pytestmark = pytest.mark.usefixtures("lf")


def test_on_loopback_only_this_machines_names_and_pages_are_answered():
    a_round()
    with serving() as http:
        for host in "localhost:9", "127.0.0.1", "[::1]:80":
            assert http.get("/rounds", headers={"Host": host}).status_code == 200
        for host in "other.test", "localhost.other.test", "a@localhost", "localhost/x", "192.0.2.1", "[":
            assert http.get("/rounds", headers={"Host": host}).status_code == 400, host
        for origin in "http://other.test", "null", "http://127.0.0.1:9":
            assert http.post("/rounds", headers={"Origin": origin}).status_code == 403
        foreign = {"Sec-Fetch-Site": "cross-site"}
        assert http.get("/rounds", headers={**foreign, "Sec-Fetch-Dest": "script"}).status_code == 403
        linked = http.get("/rounds", headers={**foreign, "Sec-Fetch-Dest": "document"})
        assert linked.status_code == 200 and linked.headers["x-frame-options"] == "DENY"


@pytest.mark.parametrize(("host", "public"), [("0.0.0.0", None), ("127.0.0.1", "https://Stories.test/")])
def test_off_loopback_everything_needs_a_token_and_a_readers_opens_only_their_items(host, public):
    folder, (link,) = a_round()
    access, theirs = Access.of(host, public), link.rpartition("/")[2]
    owners = [
        "/",
        "/rounds",
        f"/rounds/{folder.key}",
        f"/rounds/{folder.key}/ratings.csv",
        "/api/status",
    ]
    with serving(access=access) as http:
        for path in *owners, "/api/anything", "/rate":
            for given in (
                {},
                {"headers": {"Authorization": f"Bearer {theirs}"}},
                {"params": {"token": theirs}},
            ):
                assert http.get(path, **given).status_code == 401, path
        assert http.post("/rounds").status_code == 401
        for path in "/rate/x", f"{link}x/progress", f"{link}/%2e%2e/%2e%2e/rounds", f"{link}/items/4":
            assert http.get(path).status_code == 404, path
        name = "stories.test" if public else socket.gethostname()
        assert http.get(f"{link}/items/1", headers={"Host": name}).status_code == 200
        assert http.get(link, headers={"Host": "other.test"}).status_code == 400

        entered = http.get("/", params={"token": access.token})
        assert entered.headers["location"] == "/" and "HttpOnly" in entered.headers["set-cookie"]
        assert [http.get(path).status_code for path in owners] == [200] * len(owners)
        assert ("https://stories.test" + link in http.get(owners[2]).text) == bool(public)
        assert {http.get(path).headers["cache-control"] for path in (*owners, link)} == {"no-store"}
        entered = http.get("/", params={"token": access.token}, headers={"Host": name})
        assert ("Secure" in entered.headers["set-cookie"]) == bool(public)


def test_links_that_lead_out_of_the_runs_folder_are_not_followed():
    folder, (link,) = a_round()
    for inside in Path("runs/run-0"), folder.path / "texts":
        inside.symlink_to(Path(shutil.move(inside, inside.name)).resolve())
    with serving() as http:
        assert 'value="run-0"' not in http.get("/rounds").text and 'value="run-1"' in http.get("/rounds").text
        assert http.get(f"{link}/items/1").status_code == 503


def test_the_command_names_what_is_wrong(lf):
    assert "There is no folder runs" in lf("view", status=2).err
    Path("runs").mkdir()
    assert "with no path" in lf("view", "--public-url", "https://stories.test/app", status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in lf("view", "--port", taken.getsockname()[1], status=2).err
