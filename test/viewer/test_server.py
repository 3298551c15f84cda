from contextlib import closing
from http.client import HTTPConnection

import pytest

from test.network import free_port

start_server = pytest.importorskip("ik_node.viewer.server").start_server
UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def test_the_socket_opens_only_for_the_viewers_own_page():
    server = start_server("127.0.0.1", free_port())
    port = server.get_port()

    def status(host, origin):
        with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
            connection.request("GET", "/", headers=UPGRADE | {"Host": f"{host}:{port}", "Origin": origin})
            return connection.getresponse().status

    try:
        assert [status(host, f"http://{host}:{port}") for host in ("127.0.0.1", "localhost")] == [101, 101]
        assert [status("127.0.0.1", origin) for origin in ("http://site.test", "http://127.0.0.1:1", "null")] == [
            403
        ] * 3
        assert status("site.test", f"http://site.test:{port}") == 403  # its name has been pointed at this machine
    finally:
        server.stop()
