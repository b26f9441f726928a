"""Fetching from elfutils' debuginfod, and from servers that fail. All are on loopback."""

import contextlib
import http.server
import json
import shutil
import socket
import subprocess
import tarfile
import threading
import time
import urllib.request

import pytest
from naming import need, put
from shipping import NAMED, Product, names, wait_until

PAGE = b"\n<!DOCTYPE html><p>Please log in</p>\n" * 5
DEFAULT_TIMEOUT = 10


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def serves(url):
    with contextlib.suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url):
        return True
    return False


@contextlib.contextmanager
def real_server(product, *arguments):
    need("debuginfod")
    port = free_port()
    command = ["debuginfod", "-d", ":memory:", "-p", str(port), "-c", "1", "-C", "2", *arguments]
    with subprocess.Popen(
        command, env={"PATH": "/usr/bin"}, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            for kind in ("debuginfo", "executable", "source/usr/src/shipped/libwork.so.src"):
                wait_until(lambda kind=kind: serves(f"{url}/buildid/{product.id}/{kind}"))
            yield url
        finally:
            server.kill()


@contextlib.contextmanager
def fake_server(answer):
    """`answer` gets a request's path, and gives the content, an HTTP error status or None."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            content = answer(self.path)
            status = content if isinstance(content, int) else 404 if content is None else 200
            content = content if status == 200 else None
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(content or b"")))
                self.end_headers()
                self.wfile.write(content or b"")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def both(afar, product, rebuilt):
    """A recording of two libraries."""
    data = product.recording()
    data.mmap(7, 0x900000, 0x10000, "/other.so", build_id=bytes.fromhex(rebuilt.id))
    data.sample(7, 0x900000 + rebuilt.work, chain=[0x900000 + rebuilt.work])
    return "-j", "1", "-i", data.write(afar.folder / "perf.data")


def test_debug_file_executable_and_source_come_from_debuginfod(afar, tmp_path):
    product = Product(tmp_path / "desk", f"-fdebug-prefix-map={tmp_path}/desk/build/obj/deep=/usr/src/shipped")
    (tmp_path / "served").mkdir()
    with tarfile.open(tmp_path / "served/package.tar", "w") as package:
        package.add(product.stripped, "./usr/lib/libwork.so")
        package.add(product.debug, "./usr/lib/debug/libwork.debug")
        package.add(product.source, "./usr/src/shipped/libwork.so.src")
    shutil.rmtree(tmp_path / "desk")
    product.recording().write(tmp_path / "perf.data")
    with real_server(product, "-Z", ".tar=cat", tmp_path / "served") as url:
        env = {"DEBUGINFOD_URLS": url}
        done = afar("annotate", "--stdio", "-i", "perf.data", env=env)
    assert "return *x * 3;" in done.out
    assert done.err == ""
    assert names(afar, "-i", "perf.data", env=env) == NAMED
    assert afar("script", "-i", "perf.data", env=env).err == ""


def test_files_are_fetched_in_parallel_even_with_one_job(afar, product, rebuilt, both):
    together = threading.Barrier(2)

    def answer(path):
        together.wait(60)
        return (product if product.id in path else rebuilt).full.read_bytes()

    with fake_server(answer) as url:
        assert names(afar, *both, env={"DEBUGINFOD_URLS": url, "DEBUGINFOD_TIMEOUT": "90"}) == [*NAMED, "work"]


def test_a_served_file_of_another_build_is_refused(afar, product, rebuilt):
    with fake_server(lambda _: rebuilt.full.read_bytes()) as url:
        done = afar("script", env={"DEBUGINFOD_URLS": url}, stdin=product.recording().as_pipe())
    assert "[unknown]" in done.out
    assert f"has build id {rebuilt.id}" in done.err


def test_a_dead_server_costs_one_warning(afar, both):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        warnings = afar("script", *both, env={"DEBUGINFOD_URLS": url}).err.splitlines()
    assert len(warnings) == 1
    assert f"debuginfod at {url}: Connection refused" in warnings[0]


def test_a_silent_server_costs_one_wait_and_is_asked_again_next_time(afar, product):
    data = product.recording()
    for number in range(1, 4):
        data.mmap(7, number << 24, 0x1000, f"/{number}.so", build_id=bytes([number]) * 20)
        data.sample(7, number << 24)
    released, asked = threading.Event(), set()

    def answer(path):
        asked.add(path)
        released.wait(120)
        return product.full.read_bytes() if product.id in path else None

    with fake_server(answer) as url:
        env = {"DEBUGINFOD_URLS": url}
        # A pipe cannot be read ahead, so its files are sought one after another.
        warnings = afar("script", "-j", "1", env={**env, "DEBUGINFOD_TIMEOUT": "1"}, stdin=data.as_pipe()).err
        assert len(asked) <= 1
        released.set()
        assert names(afar, env={**env, "DEBUGINFOD_TIMEOUT": "90"}, stdin=data.as_pipe())[:2] == NAMED
    assert len(warnings.splitlines()) == 1
    assert "gave up after waiting for 1 s" in warnings


def serving(product, asked, **answers):
    """Answers by the kind of file, with the right one by default, and logs what is asked."""
    right = {"debuginfo": product.debug, "executable": product.stripped, "source": product.source}
    files = {kind: path.read_bytes() for kind, path in right.items()} | answers

    def answer(path):
        asked.append(path)
        _, _, build, kind, *_ = path.split("/")
        return files[kind] if build == product.id else None

    return fake_server(answer)


@pytest.mark.parametrize("bad", ["page", "half", "other", "empty"])
def test_a_bad_answer_is_not_kept(afar, product, rebuilt, bad):
    whole = product.full.read_bytes()
    answer = {"page": PAGE, "half": whole[: len(whole) // 2], "other": rebuilt.full.read_bytes(), "empty": b""}[bad]
    product.recording().write(afar.folder / "perf.data")
    with serving(product, [], debuginfo=answer, executable=answer) as url:
        done = afar("script", "-i", "perf.data", env={"DEBUGINFOD_URLS": url})
    assert "[unknown]" in done.out and f"debuginfod at {url}: " in done.err
    with serving(product, []) as url:
        assert names(afar, "-i", "perf.data", env={"DEBUGINFOD_URLS": url}) == NAMED


def test_a_bad_file_that_another_program_cached_is_fetched_anew(afar, product):
    for kind in ("debuginfo", "executable"):
        put(afar.home / ".cache/debuginfod_client" / product.id / kind, PAGE.decode())
    with serving(product, []) as url:
        assert names(afar, env={"DEBUGINFOD_URLS": url}, stdin=product.recording().as_pipe()) == NAMED


def annotate(afar, urls, *arguments):
    return afar("annotate", "--stdio", "-i", "perf.data", *arguments, env={"DEBUGINFOD_URLS": urls}).out


def test_a_source_is_sought_only_where_its_debug_file_came_from(afar, tmp_path):
    product, asked, asked_of_other = Product(tmp_path / "desk"), [], []
    product.recording().write(tmp_path / "perf.data")
    with serving(product, asked) as url, serving(product, asked_of_other, debuginfo=None) as other:
        product.source.unlink()
        assert "work" in annotate(afar, url, "--debug-dir", product.tree)
        assert asked == []
        assert names(afar, "-i", "perf.data", env={"DEBUGINFOD_URLS": f"{other} {url}"}) == NAMED
        assert "return *x * 3;" not in annotate(afar, other)
        assert "return *x * 3;" in annotate(afar, f"{other} {url}/")
    assert asked_of_other
    assert not [path for path in asked_of_other if "/source/" in path]


def test_a_served_source_is_checked(afar, tmp_path):
    product = Product(tmp_path / "desk")
    product.recording().write(tmp_path / "perf.data")
    with serving(product, [], source=PAGE) as url:
        product.source.unlink()
        assert "log in" not in annotate(afar, url)
    assert not [path for path in afar.home.rglob("source*") if path.read_bytes() == PAGE]


def test_a_long_build_id_is_sent_whole(afar, tmp_path):
    product, asked = Product(tmp_path / "desk", "-Wl,--build-id=0x" + "5a" * 20 + "c3" * 12), []
    server = serving(product, asked)
    product.source.unlink()
    whole, product.id = product.id, product.id[:40]
    product.recording().write(tmp_path / "perf.data")
    product.id = whole
    with server as url:
        root = product.install(tmp_path / "root")
        done = afar("annotate", "--stdio", "-i", "perf.data", "--symfs", root, env={"DEBUGINFOD_URLS": url})
    assert "return *x * 3;" in done.out
    assert {path.split("/")[2] for path in asked} == {whole}


def test_a_long_build_id_finds_its_installed_debug_file(afar, tmp_path):
    product = Product(tmp_path / "desk", "-Wl,--build-id=0x" + "5a" * 20 + "c3" * 12)
    root = product.install(tmp_path / "root")
    installed = root / f"usr/lib/debug/.build-id/{product.id[:2]}/{product.id[2:]}.debug"
    installed.parent.mkdir(parents=True)
    product.debug.rename(installed)
    product.id = product.id[:40]
    assert names(afar, "--symfs", root, stdin=product.recording().as_pipe()) == NAMED


def test_a_timeout_of_0_outlasts_the_default(afar, product):
    def answer(_):
        time.sleep(DEFAULT_TIMEOUT + 2)
        return product.full.read_bytes()

    with fake_server(answer) as url:
        env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_TIMEOUT": "0"}
        assert names(afar, env=env, stdin=product.recording().as_pipe()) == NAMED


@pytest.mark.parametrize(
    ("status", "cause", "fix"),
    [
        (500, "the server failed", "try again later"),
        (503, "the server failed", "try again later"),
        (403, "the server refused the request", "check the server"),
    ],
)
def test_an_http_error_is_no_miss(afar, product, tmp_path, status, cause, fix):
    product.recording().write(afar.folder / "perf.data")
    board = ("--symfs", product.install(tmp_path / "board"))
    answers = [status]
    with fake_server(lambda _: answers[-1]) as url:
        found = json.loads(afar("doctor", "--json", *board, env={"DEBUGINFOD_URLS": url}).out)
        (file,) = found["files"]
        assert file["cause"].endswith(cause) and file["remedy"].startswith(fix)
        assert f"HTTP status {status}" in found["warnings"][0]
        answers.append(product.debug.read_bytes())
        assert names(afar, "-i", "perf.data", *board, env={"DEBUGINFOD_URLS": url}) == NAMED


def test_after_a_miss_doctor_does_not_advise_a_server(afar, product, tmp_path):
    product.recording().write(afar.folder / "perf.data")
    with fake_server(lambda _: None) as url:
        text = afar("doctor", "--symfs", product.install(tmp_path / "board"), env={"DEBUGINFOD_URLS": url}).out
    assert "not on the server" in text and "DEBUGINFOD_URLS" not in text
