"""What the tests of fleets share: made-up recordings, agents, a cluster, and a relay that fails on request."""

import http.client
import os
import platform
import socket
import ssl
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import ROOT, run
from perfdata import PerfData
from recording import started, wait_until
from shipping import PID

NOON = 1_750_000_000 // 86400 * 86400 + 12 * 3600  # on 2025-06-15, in UTC
QUICK = ("-F", "499", "--every", "100ms")
PASSWORD = "s3cret: it's <long>"


def recording(path, product, samples, when=NOON, name="shop", host="board", kernel=False):
    """`samples` of work() under main(), from the wall time `when` on."""
    data = PerfData(arch=platform.machine())
    data.features[3] = data.string(host)
    data.comm(PID, name)
    data.clock(when * 10**9, data.time)
    data.time += hash((when, samples)) % 1000  # or two of them would start with the same samples
    product.add_to(data, samples=samples)
    if kernel:
        product.add_kernel_sample(data)
    return data.write(path)


def stacks(afar, source, *options, **how):
    """The samples of each folded stack."""
    text = afar("export", "-i", source, "--format", "folded", "--weight", "samples", "-o", "-", *options, **how).out
    return Counter({line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in text.splitlines()})


def stacks_read_directly(afar, folder, *options):
    """Of the recordings that `agent --raw` leaves. Some may have no samples."""
    return sum((stacks(afar, path, *options, status=None) for path in folder.glob("*.data")), Counter())


def listed(afar, store, *options, **how):
    """The samples of each event and label."""
    lines = afar("fleet", "list", store, *options, **how).out.splitlines()
    return {line[60:]: int(line[:14]) for line in lines if line[:14].strip().isdigit()}


def compile_service(path, firmware=23):
    run("gcc", "-O2", "-g", "-Wl,--build-id", f"-DFIRMWARE={firmware}", "-o", path, ROOT / "examples/fleet-service.c")
    return path


def agent(afar, store, pid, *options, env=None, program=None):
    words = (program or afar.path, "agent", store, "-p", pid, *QUICK, *options)
    return started(*words, cwd=afar.folder, env={"HOME": str(afar.home), **(env or {})})


def finish(process):
    """Stops an agent, and gives what it said."""
    process.terminate()
    said = process.stderr.read()
    assert process.wait() == 0, said
    return said


def sample_a_while(afar, store, *command, options=(), env=None, program=None):
    """Has an agent sample a command for a fifth of a second of its CPU time, however busy the machine is."""
    options = ("--raw", "raw", "--every", "200ms", *options)
    with (
        started(*command, env=env) as work,
        agent(afar, store, work.pid, *options, env=env, program=program) as running,
    ):
        wait_until(lambda: any(afar.folder.glob(f"raw/{running.pid}-*")) or running.poll())
        cpu_clock = ~work.pid << 3 | 2
        end = time.clock_gettime(cpu_clock) + 0.2
        wait_until(lambda: time.clock_gettime(cpu_clock) > end)
        finish(running)


def batches(folder):
    return sorted(folder.rglob("*.batch"))


def free_ports(*offsets):
    """A number to which each of the offsets adds up to a free port, below those that the kernel hands out."""
    for base in range(20000 + os.getpid() % 500 * 20, 32000, 20):
        try:
            for offset in offsets:
                socket.create_server(("127.0.0.1", base + offset)).close()
            return base
        except OSError:
            continue
    raise AssertionError("no ports are free")


def post(port, body, target="/", headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request("POST", target, body, headers or {})
        answer = connection.getresponse()
        return answer.status, answer.read()
    finally:
        connection.close()


def ask(port, statement):
    status, answer = post(port, statement.encode())
    assert status == 200, answer
    return answer.decode()


class Cluster:
    """That of scripts/clickhouse."""

    def __init__(self, folder):
        self.folder, self.base = folder, free_ports(1, 2, 11, 12)
        self.port = self.base + 1

    def do(self, action, *shards):
        settings = {"CLICKHOUSE_PORTS": str(self.base), "CLICKHOUSE_PASSWORD": PASSWORD}
        subprocess.run(
            [ROOT / "scripts/clickhouse", action, self.folder, *shards], env=os.environ | settings, check=True
        )

    def address(self, database, shard=1):
        return f"http://127.0.0.1:{self.base + shard}/{database}"

    def new_store(self, afar):
        database = f"test_{time.monotonic_ns()}"
        afar("fleet", "init", self.address(database, 1), self.address(database, 2), "--cluster", "fleet")
        return self.address(database)

    def __enter__(self):
        self.do("start")
        return self

    def __exit__(self, *exception):
        self.do("kill")


def self_signed(folder, name):
    """A certificate for 127.0.0.1, and the context of a server that shows it."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
    kind = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", f"/CN={name}")
    run("openssl", "req", "-x509", *kind, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return certificate, tls


@contextmanager
def relay(store, act, tls=None):
    """Another address of the store. `act(body, forward)` gives the status and answer, or None to hang up."""
    port, database = int(store.split(":")[2].split("/")[0]), store.rpartition("/")[2]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {name: value for name, value in self.headers.items() if name.startswith("X-")}
            if result := act(body, lambda part=body: post(port, part, self.path, headers)):
                self.send_response(result[0])
                self.send_header("Content-Length", str(len(result[1])))
                self.end_headers()
                self.wfile.write(result[1])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/{database}"
        finally:
            server.shutdown()
