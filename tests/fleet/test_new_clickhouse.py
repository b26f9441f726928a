"""The tests of stores on the current ClickHouse that chdb embeds. It is one server, without a cluster."""

import os
import shutil
import time
from types import SimpleNamespace

import pytest
from fleets import ask
from harness import BUILD, ROOT
from recording import started
from test_cluster import folder, test_both_kinds_give_the_same_bytes, test_the_manuals_queries_run  # noqa: F401
from test_stores import *  # noqa: F403


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    command = (shutil.which("node"), ROOT / "tests/fleet/chdb-server.js", tmp_path_factory.mktemp("chdb"))
    with started(*command, env={"NODE_PATH": BUILD / "chdb/node_modules", "HOME": os.devnull}) as server:
        yield SimpleNamespace(port=int(server.stdout.readline() or server.stderr.read()))


@pytest.fixture
def store(afar, cluster):
    address = f"http://127.0.0.1:{cluster.port}/test_{time.monotonic_ns()}"
    afar("fleet", "init", address)
    return address


def test_columns_have_codecs(cluster, store):
    assert "CODEC(T64, ZSTD" in ask(cluster.port, f"SHOW CREATE TABLE {store.rpartition('/')[2]}.samples")
