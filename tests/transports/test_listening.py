import contextlib
import socket

import pytest
from fastapi import FastAPI

from purify import SettingsError
from purify.workers.stack.ports import free_port
from purify.workers.transports import listening
from purify.workers.transports.listening import Wanted


@pytest.mark.parametrize("name", ["nplt", "rdt"])
def test_a_second_process_leaves_the_usual_port_to_the_first(name, monkeypatch):
    monkeypatch.setitem(listening.USUAL_PORTS, name, usual := free_port())
    with contextlib.ExitStack() as sockets:
        ports = []
        for _ in range(2):
            bound, endpoint = listening._open(name, Wanted("127.0.0.1"), tls=False)
            ports.append(sockets.enter_context(bound).getsockname()[1])
            assert endpoint.port == ports[-1]
        assert ports[0] == usual != ports[1]
        with pytest.raises(SettingsError, match=f"port {usual} of 127.0.0.1 .*--{name}-port"):
            listening._open(name, Wanted("127.0.0.1", usual), tls=False)


def test_both_can_be_off():
    listening.attach(app := FastAPI(), None, None, None)
    assert app.state.transports == {}


def test_they_stay_on_loopback_whatever_the_host_of_http(chat_cluster, monkeypatch):
    """The web server is left out, so that nothing listens beyond loopback here."""
    import uvicorn

    from purify.cli import api
    from purify.workers import logs

    real, bound, served = listening._bind, [], {}
    monkeypatch.setattr(listening, "_bind", lambda *a: bound.append(real(*a)) or bound[-1])
    monkeypatch.setattr(uvicorn, "run", lambda app, host, **_: served.update(app=app, host=host))
    monkeypatch.setattr(logs, "set_up", lambda: None)
    for name, value in chat_cluster.env.items():
        monkeypatch.setenv(name, value)
    flags = ["--host=0.0.0.0", "--nplt-port=0", "--rdt-port=0"]
    api.command(flags, standalone_mode=False)
    monkeypatch.setenv("PURIFY_NO_RDT", "1")
    api.command(flags, standalone_mode=False)
    places = [(each.type, each.getsockname()[0]) for each in bound]
    for each in bound:
        each.close()
    tcp, udp = (socket.SOCK_STREAM, "127.0.0.1"), (socket.SOCK_DGRAM, "127.0.0.1")
    assert places == [tcp, udp, tcp]
    assert (served["host"], list(served["app"].state.transports)) == ("0.0.0.0", ["nplt"])


def test_the_route_needs_a_key(chat_cluster):
    assert chat_cluster.http("").get("/api/transports").status_code == 401
