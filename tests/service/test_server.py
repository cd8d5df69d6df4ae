"""What only a real server shows: its limits on connections, its workers, and how it stops."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import httpx2
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs Unix signals")

# A search says that it has begun, and then waits until the test has made a file.
HELD_SEARCHES = """
import os, time
from topickin.service import connection, routes
connection.SECONDS_TO_SEND = 1
answer = routes.answer
def held(model, asked, gone=None):
    if asked.query == "search" and gone:
        os.write(1, f"began {asked.text}\\n".encode())
        while not os.path.exists("go"):
            time.sleep(0.01)
    return answer(model, asked, gone)
routes.answer = held
"""


@contextmanager
def running(model, folder, *options, setup=""):
    program = f"{setup}\nfrom topickin.cli import main\nmain()"
    command = [sys.executable, "-c", program, "serve", model, "--port", "0", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as server:
        try:
            server.port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
            yield server
        finally:
            server.terminate()


def send(server, request):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(request)
    return connection


def search(server, text):
    return send(server, f"GET /search?text={text} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())


def status(connection):
    with closing(connection):
        return int(connection.recv(100).split()[1])


def get(server, url):
    return httpx2.get(f"http://127.0.0.1:{server.port}{url}", trust_env=False, timeout=60)


def test_limits_departures_and_a_clean_stop(served_file, tmp_path):
    with running(served_file, tmp_path, setup=HELD_SEARCHES) as server:
        assert status(send(server, b"GET /health HTTP/1.1\r\nX: ".ljust(2**16 + 1, b"a"))) == 431
        body_begun = b"POST /infer HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
        unfinished = [send(server, start) for start in (b"", b"GET /hea", body_begun)]
        assert list(map(status, unfinished)) == [408] * 3

        begun = [search(server, "dragon") for _ in range(4)]  # these take every thread
        assert [server.stdout.readline() for _ in begun] == ["began dragon\n"] * 4
        search(server, "abandoned").close()
        while 'route="/search",status="499"' not in get(server, "/metrics").text:
            time.sleep(0.01)
        assert len(get(server, "/similar?item=10001").json()["rows"]) == 10

        server.terminate()
        time.sleep(0.3)
        (tmp_path / "go").touch()
        assert list(map(status, begun)) == [200] * 4
        assert (server.stdout.read(), server.wait()) == ("", 0)


def test_workers_share_their_metrics_and_log_no_user(served_file, tmp_path):
    with running(served_file, tmp_path, "--workers", "2") as server:
        assert all(len(get(server, "/recommend?user=u0001").json()["rows"]) == 10 for _ in range(6))
        assert 'route="/recommend",status="200"} 6.0' in get(server, "/metrics").text
        server.terminate()
        assert (server.stdout.read(), server.wait()) == ("", 0)
