"""The agent's spool and secrets, folder stores, and what the commands of a fleet refuse."""

import shutil

import pytest
from fleets import (
    agent,
    batches,
    finish,
    free_ports,
    listed,
    recording,
    relay,
    sample_a_while,
    self_signed,
    stacks,
    stacks_read_directly,
)
from harness import run
from recording import started, wait_until
from test_stores import pruned_and_whole, service, store  # noqa: F401

# ruff: noqa: F811


def nowhere():
    return f"http://127.0.0.1:{free_ports(5) + 5}/profiles"


def test_a_full_spool_drops_the_oldest_and_counts_them(afar, service):
    spool, options = afar.folder / "spool", ("--spool", "spool", "--spool-size", "16K", "--raw", "raw")
    with started(service) as process, agent(afar, nowhere(), process.pid, *options) as running:
        wait_until(lambda: any(int(path.name[:12], 16) > 8 for path in batches(spool)))
        assert "another agent uses it" in afar("agent", nowhere(), "-p", process.pid, *options, status=1).err
        said = finish(running)
    assert said.count("; batches wait in") == 1 and "the oldest batches are dropped" in said
    assert sum(path.stat().st_size for path in batches(spool)) <= 16384 and int(batches(spool)[0].name[:12], 16) > 3
    counts = listed(afar, spool)
    assert counts["cpu-clock"] + counts["afar:dropped"] == sum(stacks_read_directly(afar, afar.folder / "raw").values())
    for where in ((), ("--where", "program=service")):
        assert f"agents dropped {counts['afar:dropped']} samples" in afar("report", "-i", spool, *where).err


def test_batches_wait_while_a_folder_is_away(afar, store, service):
    folder, away = afar.folder / "store", afar.folder / "away"
    with started(service) as process, agent(afar, store, process.pid, "--raw", "raw") as running:
        wait_until(lambda: batches(folder))
        folder.rename(away)
        wait_until(lambda: len(batches(afar.home)) > 1)
        away.rename(folder)
        finish(running)
    assert not batches(afar.home)
    assert stacks(afar, store) == stacks_read_directly(afar, afar.folder / "raw")


@pytest.fixture
def spooled(afar, product):
    """A batch of 7 samples in the folder `spool`."""
    afar("fleet", "push", "made", recording(afar.folder / "a.data", product, 7))
    afar("fleet", "init", "spool")
    return batches(afar.folder / "made")[0].rename(afar.folder / "spool/0.batch")


def empty_the_spool(afar, store):
    with started("sleep", "60") as process:
        return afar("agent", store, "-p", process.pid, "--spool=spool", "--every=10ms", "--batches=1").err


def test_a_damaged_batch_in_the_spool_counts_as_dropped(afar, store, service, spooled):
    content = spooled.read_bytes()
    for number in range(40):  # so many that the courier is still at work when the agent ends
        spooled.with_stem(str(number)).write_bytes(content[:-3])
    spooled.with_stem("headless").write_bytes(content[:20])
    assert empty_the_spool(afar, store).count("it is dropped") == 41
    assert listed(afar, store)["afar:dropped"] == 40 * 7 and not batches(spooled.parent)


def test_a_batch_of_another_version_waits_for_an_agent_that_knows_it(afar, store, service, spooled):
    content, aside = spooled.read_bytes(), spooled.with_suffix(".batch.aside")
    newer = content[:11] + b"\2" + content[12:]
    spooled.write_bytes(newer)
    assert "it is set aside" in empty_the_spool(afar, store)
    assert "set aside" not in empty_the_spool(afar, store)
    assert aside.read_bytes() == newer and "afar:dropped" not in listed(afar, store)
    aside.write_bytes(content)
    empty_the_spool(afar, store)
    assert listed(afar, store)["program=shop"] == 7 and not aside.exists()


def test_the_agent_ends_with_its_process(afar, store, service):
    with started(service) as process, agent(afar, store, process.pid) as running:
        wait_until(lambda: batches(afar.folder))
        process.kill()
        assert running.wait() == 0


def test_nothing_of_the_stack_or_the_environment_is_in_a_batch(afar, store, service):
    secret = "hunter2-" * 4
    sample_a_while(afar, store, service, secret, env={"TOKEN": secret})
    content = b"".join(path.read_bytes() for path in batches(afar.folder))
    assert b"program=service" in content and b"hunter2" not in content and b"checksum" not in content


def test_a_program_without_a_build_id_is_named_from_its_code(afar, store, service):
    (afar.folder / "builds").mkdir()
    run("objcopy", "--remove-section", ".note.gnu.build-id", service, afar.folder / "builds/service")
    run("strip", "-o", afar.folder / "service", afar.folder / "builds/service")
    sample_a_while(afar, store, afar.folder / "service")
    assert any(";main;serve;" in stack for stack in stacks(afar, store, "--debug-dir", "builds"))


def test_a_copied_batch_counts_once_and_a_damaged_one_is_an_error(afar, store, product):
    afar("fleet", "push", store, recording(afar.folder / "a.data", product, 3))
    (batch,) = batches(afar.folder)
    shutil.copy(batch, afar.folder / "store/copy.batch")
    assert listed(afar, store)["cpu-clock"] == 3
    (afar.folder / "store/copy.batch").unlink()
    whole = batch.read_bytes()
    changes = {
        whole[:-3]: "cut off or damaged",
        whole[:20]: "cut off or damaged",
        whole[:34] + b"\xff" + whole[35:]: "cut off or damaged",
        whole[:11] + b"\2" + whole[12:]: "is a batch of version 2",
        b"": "not a batch",
    }
    for content, complaint in changes.items():
        batch.write_bytes(content)
        said = afar("report", "-i", store, "--since", "2025-01-01", status=1).err
        assert complaint in said and batch.name in said
    done = afar("fleet", "push", "second", batch, "a.data", "--remove", status=1)
    assert "not a batch" in done.err and batch.exists() and listed(afar, "second")["cpu-clock"] == 3


def test_a_folder_is_pushed_with_its_archives_and_recording_folders(afar, store, product):
    inbox = afar.folder / "inbox"
    (inbox / "threads").mkdir(parents=True)
    (inbox / "notes.txt").write_text("no recording")
    recording(inbox / "plain.data", product, 1)
    recording(inbox / "threads/data", product, 2)
    packed = recording(afar.folder / "packed.data", product, 4)
    afar("archive", "--all", "-i", packed, "--debug-dir", product.tree, "-o", inbox / "packed.tar")
    afar("fleet", "push", store, inbox)
    assert listed(afar, store)["cpu-clock"] == 7


def test_a_pruned_copy_replaces_a_damaged_one(afar, pruned_and_whole):
    (batch,) = batches(afar.folder / "whole")
    batch.write_bytes(batch.read_bytes()[:-3])
    afar("fleet", "push", "whole", "pruned")
    assert listed(afar, "whole")["cpu-clock"] == 18


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("fleet init .", "neither a store nor an empty folder"),
        ("fleet init other --cluster fleet", "--cluster needs the address of a server"),
        ("fleet list home", "not a store"),
        ("fleet prune store", "say what to drop"),
        ("fleet prune store --before yesterday", "neither an age"),
        ("fleet push store store", "is in the store already"),
        ("fleet push store home", "holds no batch and no recording"),
        ("fleet push store a.data --label site", "not NAME=VALUE"),
        ("fleet push store a.data --label a=1 --label a=2", "given twice"),
        ("fleet push store a.data --label a;b=1", "no name for a label"),
        ("fleet push store a.data --label a=" + "x" * 1025, "limit of 1024 bytes"),
        ("fleet list ftp://127.0.0.1/x", "a store's address is"),
        ("fleet list http://127.0.0.1:1/a-b", "a store's address is"),
        ("fleet list http://127.0.0.1:99999/a", "a store's address is"),
        ("report -i store --pid 7", "--pid needs a recording"),
        ("report -i store --sort cpu", "'cpu' is no label"),
        ("report -i store -D", "a store has only their sums"),
        ("report -i store -i a.data", "together with other inputs"),
        ("report -i store --since 1h --until 2h", "not later than"),
        ("report -i a.data --where a=b", "is no store"),
        ("script -i store", "a store has only their sums"),
        ("diff a.data a.data --against a=b", "--against needs a store"),
    ],
    ids=lambda text: text[:40],
)
def test_refusals(afar, product, words, complaint):
    afar("fleet", "push", "store", recording(afar.folder / "a.data", product, 3))
    assert complaint in afar(*words.split(), status=1).err


@pytest.mark.parametrize(
    "name",
    ["127.0.0.1:1/db", "[::1]:1/db", "http:/127.0.0.1:1/db", "me:hunter2@127.0.0.1:1/db", "me:hunter2/@localhost/db"],
)
def test_an_address_without_its_scheme_makes_no_folder(afar, product, name):
    afar("fleet", "push", "outbox", recording(afar.folder / "a.data", product, 3))
    before = set(afar.folder.rglob("*"))
    for words in (("init", name), ("push", name, "outbox", "--remove"), ("list", name)):
        said = afar("fleet", *words, status=1).err
        assert "http[s]://" in said and "./" in said and "hunter2" not in said
    assert set(afar.folder.rglob("*")) == before
    afar("fleet", "push", f"./{name}", "outbox")
    assert listed(afar, name)["cpu-clock"] == 3


def test_an_agent_refuses_an_address_without_its_scheme(afar, service):
    with started(service) as process:
        said = afar("agent", "127.0.0.1:1/db", "-p", process.pid, "--every=10ms", "--batches=1", status=1).err
    assert "looks like an address" in said and not (afar.folder / "127.0.0.1:1").exists()


def test_credentials_reach_no_message(afar):
    for address in ("http://me:hunter2@127.0.0.1:1/db", "http://127.0.0.1:1/db?password=hunter2"):
        for words in (("report", "-i", address), ("fleet", "push", "store", address), ("fleet", "init", address)):
            assert "hunter2" not in afar(*words, status=1).err
    with relay(nowhere(), lambda body, forward: (403, b"no entry with\nhunter2")) as address:
        done = afar("fleet", "list", address, env={"AFAR_STORE_PASSWORD": "hunter2"}, status=1)
    assert done.err.endswith("HTTP 403: no entry with ***\n")


def test_a_file_of_authorities_replaces_the_systems(afar):
    system = afar.folder / "authorities"
    system.mkdir()
    (certificate, tls), (other, _) = self_signed(system, "server"), self_signed(afar.folder, "other")
    run("openssl", "rehash", system)
    shutil.copy(certificate, system / "ca-certificates.crt")
    in_private_mounts = ("unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/ssl/certs && exec "$@"', system)
    if run(*in_private_mounts, "true", status=None).returncode:
        pytest.skip("needs a mount namespace")
    with relay(nowhere(), lambda body, forward: (403, b"reached"), tls) as address:
        words = (*in_private_mounts, afar.path, "fleet", "list", address)
        assert "reached" in run(*words, status=1).err
        assert "certificate" in run(*words, env={"SSL_CERT_FILE": other}, status=1).err
        assert "reached" in run(*words, env={"SSL_CERT_FILE": certificate}, status=1).err


def test_a_server_that_is_not_clickhouse_is_refused(afar):
    with relay(nowhere(), lambda body, forward: (200, b"<html>Welcome</html>")) as address:
        assert "does not answer as ClickHouse does" in afar("report", "-i", address, status=1).err
