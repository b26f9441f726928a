"""The tests of stores on two shards of ClickHouse, and what only a server can do wrong."""

import re
import shutil
import threading
from contextlib import ExitStack

import pytest
from embedding import EXAMPLE, KALLSYMS, SYSROOT
from fleets import (
    PASSWORD,
    Cluster,
    agent,
    ask,
    batches,
    finish,
    listed,
    relay,
    sample_a_while,
    self_signed,
    stacks,
    stacks_read_directly,
)
from harness import BUILD, ROOT, run
from recording import started, wait_until
from test_stores import *  # noqa: F403

TABLES = ("stacks", "samples", "series")
NAMES = ("--debug-dir", SYSROOT)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def store(afar, cluster):
    return cluster.new_store(afar)


@pytest.fixture
def folder(afar):
    """A folder store with the example recording."""
    afar("fleet", "push", "folder", EXAMPLE, "--symfs", SYSROOT, "--kallsyms", KALLSYMS)
    return afar.folder / "folder"


def inserts_into(table, body):
    return body.startswith(b"INSERT") and f".{table} (".encode() in body[:100]


def database_of(store):
    return store.rpartition("/")[2]


def test_both_kinds_give_the_same_bytes(afar, store, folder):
    afar("fleet", "push", store, folder)
    for kind in ("jsonl", "pprof", "svg", "firefox"):
        title = ("--title", "t") if kind in ("svg", "firefox") else ()
        one, other = (afar("export", "-i", s, *NAMES, "--format", kind, *title, "-o", "-") for s in (store, folder))
        assert one.stdout == other.stdout, kind
    assert afar("fleet", "list", store).out == afar("fleet", "list", folder).out


def test_each_stack_lies_on_one_shard_with_its_samples(afar, cluster, store, folder):
    afar("fleet", "push", store, folder)
    held = [
        [set(ask(port, f"SELECT stack FROM {database_of(store)}.{table}_local").split()) for table in TABLES[:2]]
        for port in (cluster.port, cluster.port + 1)
    ]
    assert held[0][0] == held[0][1] != set() and held[1][0] == held[1][1] != set() and not held[0][0] & held[1][0]


def test_init_shard_by_shard_or_without_a_cluster(afar, cluster, folder):
    first, second = cluster.address("apart", 1), cluster.address("apart", 2)
    assert "not a store" in afar("fleet", "push", first, folder, status=1).err
    assert "knows no cluster 'x'" in afar("fleet", "init", first, "--cluster", "x", status=1).err
    assert "the other shards" in afar("fleet", "init", first, "--cluster", "fleet").err
    assert afar("fleet", "init", second, "--cluster", "fleet").err == ""
    assert "another --cluster" in afar("fleet", "init", first, status=1).err
    alone = cluster.address("alone")
    afar("fleet", "init", alone)
    for address in (first, alone):
        afar("fleet", "push", address, folder)
    afar("fleet", "init", alone)
    assert listed(afar, second) == listed(afar, alone) == listed(afar, folder)
    afar("fleet", "prune", alone, "--undated", "--before", "2100-01-01")
    assert [ask(cluster.port, f"SELECT count() FROM alone.{table}") for table in TABLES] == ["0\n"] * 3


def test_another_version_is_refused(afar, cluster, store, folder):
    ask(cluster.port, f"DROP TABLE {database_of(store)}.about")
    ask(cluster.port, f"CREATE VIEW {database_of(store)}.about AS SELECT toUInt32(2) AS version")
    for words in (("fleet", "push", store, folder), ("fleet", "init", store), ("report", "-i", store)):
        assert "version 2 of the schema" in afar(*words, status=1).err


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("share", [0.5, 1])
def test_a_pusher_is_killed_in_mid_batch(afar, store, folder, table, share):
    has_started = threading.Event()

    def kill_at_table(body, forward):
        if not inserts_into(table, body):
            return forward()
        forward(body[: int(len(body) * share)])
        has_started.wait()
        return pusher.kill()

    expected = stacks(afar, folder, *NAMES)
    with (
        relay(store, kill_at_table) as address,
        started(afar.path, "fleet", "push", address, folder, "--remove") as pusher,
    ):
        has_started.set()
        assert pusher.wait() == -9
    assert stacks(afar, store, *NAMES, status=None) in ({}, expected)
    afar("fleet", "push", store, folder, "--remove")
    assert stacks(afar, store, *NAMES) == expected and not batches(folder)


def test_a_shard_is_killed_in_mid_batch(afar, cluster, store, folder):
    def kill_shard(body, forward):
        if inserts_into("samples", body):
            cluster.do("kill", "2")
        return forward()

    afar("fleet", "push", store, folder, "--label", "push=first")
    name = f"127.0.0.1:{cluster.base + 12}"
    try:
        with relay(store, kill_shard) as address:
            assert name in afar("fleet", "push", address, folder, "--remove", status=1).err
        for words in (("report", "-i", store), ("fleet", "list", store), ("fleet", "prune", store, "--before", "1s")):
            done = afar(*words, status=1)
            assert name in done.err and not done.out
    finally:
        cluster.do("start", "2")
    afar("fleet", "push", store, folder)
    assert stacks(afar, store, *NAMES, "--where", "push!=first") == stacks(afar, folder, *NAMES)
    assert listed(afar, store)["cpu-clock"] == 2 * listed(afar, folder)["cpu-clock"]


@pytest.mark.parametrize("program", [BUILD / "afar", BUILD / "static/afar"], ids=["full", "board"])
def test_an_agent_outlasts_lost_answers_and_an_outage(afar, store, service, program):
    inserts = []

    def fail_at_times(body, forward):
        if not body.startswith(b"INSERT"):
            return forward()
        inserts.append(body)
        if len(inserts) in (2, 5, 11):
            forward()
            return None
        return (503, b"away") if len(inserts) in (7, 8) else forward()

    with ExitStack() as stack:
        address, process = stack.enter_context(relay(store, fail_at_times)), stack.enter_context(started(service))
        running = stack.enter_context(agent(afar, address, process.pid, "--raw", "raw", program=program))
        wait_until(lambda: len(inserts) > 20)
        assert "takes batches again" in finish(running)
    (spool,) = afar.home.rglob("spool-*")
    assert stacks(afar, store)
    afar("fleet", "push", store, spool)  # what a slow server has left
    assert stacks(afar, store) == stacks_read_directly(afar, afar.folder / "raw")


@pytest.mark.parametrize("table", TABLES)
def test_an_agent_is_killed_in_mid_batch(afar, store, service, table):
    is_held = threading.Event()

    def hold_at_table(body, forward):
        answer = forward()
        if inserts_into(table, body):
            is_held.set()
            return running.wait() and None
        return answer

    spool = afar.folder / "spool"
    with started(service) as process:
        with relay(store, hold_at_table) as address, agent(afar, address, process.pid, "--spool", spool) as running:
            wait_until(lambda: is_held.is_set() and len(batches(spool)) > 2)
        shutil.copytree(spool, afar.folder / "left")
        afar("agent", store, "-p", process.pid, "--spool", spool, "--every=10ms", "--batches=1", "--label=run=2")
    assert [path.name for path in spool.iterdir()] == ["afar-store"]
    assert stacks(afar, store, "--where", "run!=2") == stacks(afar, "left")


def test_credentials_come_from_the_environment_or_a_file(afar, store, folder, service):
    (afar.folder / "key").write_text(f"\r\nkeeper:{PASSWORD}\r\n")
    from_file = {"AFAR_STORE_CREDENTIALS": "key"}
    afar("fleet", "push", store, folder, env=from_file)
    given = {"AFAR_STORE_USER": "keeper", "AFAR_STORE_PASSWORD": PASSWORD}
    sample_a_while(afar, store, service, env=given, program=BUILD / "static/afar")
    assert "program=service" in listed(afar, store, env=given)
    done = afar("fleet", "list", store, env=given | {"AFAR_STORE_PASSWORD": "hunter2"}, status=1)
    assert "password" in done.err.lower() and "hunter2" not in done.err


def test_certificates_are_checked(afar, store, folder):
    certificate, tls = self_signed(afar.folder, "server")
    trusted = {"SSL_CERT_FILE": certificate}
    with relay(store, lambda body, forward: forward(), tls) as address:
        assert "certificate" in afar("fleet", "push", address, folder, status=1).err
        other_name = address.replace("127.0.0.1", "localhost")
        assert "certificate" in afar("fleet", "push", other_name, folder, env=trusted, status=1).err
        afar("fleet", "push", address, folder, env=trusted)
        with started("sleep", "60") as process:
            assert "has no TLS" in run(BUILD / "static/afar", "agent", address, "-p", process.pid, status=1).err
    assert listed(afar, store) == listed(afar, folder)


def test_the_manuals_queries_run(afar, cluster, store, service):
    sample_a_while(afar, store, service, options=["--label=firmware=2.4"])
    queries = re.findall(r"```clickhouse\n(.*?)```", (ROOT / "docs/fleet.md").read_text(), re.DOTALL)
    answers = [ask(cluster.port, query.replace("profiles.", database_of(store) + ".")) for query in queries]
    assert len(answers) == 2 and "\t2.4\t" in answers[0] and str(service) in answers[1]
