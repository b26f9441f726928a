"""Vendors' events and metrics, on pretended PMUs and with made-up tables in the published formats."""

import json

import pytest
from machines import MACHINES, TOP_DOWN, UNCORE, Machine, Pretended, arm, hopper, needs_machines, x86

SKYLAKE, ZEN4, A53 = "GenuineIntel-6-5E-3", "AuthenticAMD-25-11-1", "0x410fd034"
FAULTS = "minor\\-faults"


def write_tables(afar, files):
    for name, content in files.items():
        path = afar.folder / "tables" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    assert afar("config", f"events.dir={afar.folder}/tables").err == ""


def metric(name, formula, **fields):
    return {"MetricName": name, "MetricExpr": formula, **fields}


def lines(done):
    return [json.loads(line) for line in done.err.splitlines() if line.startswith("{")]


def counts(done):
    return {line["event"]: float(line["counter-value"]) for line in lines(done) if "event" in line}


def metrics(done):
    return {line["metric-unit"].split("  ")[-1]: line["metric-value"] for line in lines(done) if "metric-unit" in line}


def configs(machine, events, cpuid, **env):
    machine("stat", "-e", events, "true", env={"PERF_CPUID": cpuid, **env})
    return [(request["type"], request["config"], request["config1"]) for request in machine.opened()]


def test_built_in_metrics_follow_their_counts(afar):
    done = afar("stat", "-j", "--all-user", "-M", "page_faults_per_second,cs_per_second", "true")
    count = counts(done)
    assert sorted(count) == ["context-switches", "page-faults", "task-clock"]
    expected = count["page-faults"] / count["task-clock"] * 1e3
    assert metrics(done) == {"page_faults_per_second": pytest.approx(expected, rel=1e-4), "cs_per_second": 0}
    apart = afar("stat", "-x,", "--metric-no-merge", "-M", "page_faults_per_second,cs_per_second", "true").err
    assert apart.count("task-clock") == 2


def test_layouts(afar):
    write_tables(
        afar,
        {
            "m.json": [
                metric("half", f"{FAULTS} / (2 * {FAULTS})", ScaleUnit="100%", MetricGroup="Mine"),
                metric("lost\033", "software@config\\=9999@ / half", MetricGroup="Mine"),
            ]
        },
    )

    def printed(*options):
        return afar("stat", "--all-user", *options, "-M", "mine", "true").err

    assert "#     50.0 %  half" in printed()
    assert "#      nan lost\\x1b" in printed()
    assert ",50.0,%  half\n" in printed("-x,")
    assert "\n      %  half      lost\\x1b \n         50.0           nan \n" in printed("--metric-only")
    assert printed("--metric-only", "-x,") == "%  half,lost\\x1b,\n50.0,,\n"
    assert json.loads(printed("--metric-only", "-j")) == {"%  half": "50.0", "lost\033": "none"}
    assert printed("--metric-only", "-x,", "-I", "60000").startswith("time,%  half,lost\\x1b,\n0.")


def test_list_of_metrics(afar):
    assert "  insn_per_cycle\n       [Instructions for each cycle]\n" in afar("list", "metric").out
    assert "\n        instructions / cycles\n" in afar("list", "--details", "--no-desc", "metric").out
    assert {"Cache", "TLB", "Default"} <= set(afar("list", "--raw-dump", "metricgroup").out.split())
    names = [entry["MetricName"] for entry in json.loads(afar("list", "-j", "metric").out)]
    assert len(lines(afar("stat", "-j", "--metric-only", "-M", ",".join(names), "true"))[0]) == len(names)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.json": '[{"EventName": '}, "tables/a.json: line 1: "),
        ({"a.json": [{"EventName": "E", "EventCode": "ten"}]}, "a.json: E: EventCode is 'ten', but must be a number"),
        ({"a.json": [metric("m", "1 +")]}, "a.json: metric m: expected a number or a name at the end"),
        ({"a.json": [metric("m", "n"), metric("n", "m")]}, "is defined by itself"),
        ({"a.json": [metric("m", "no_such / 2")]}, "metric m: event no_such: no such event"),
        ({"a.json": [metric("m", "cs\\,faults")]}, "'cs,faults' is not one event"),
        ({"a.json": []}, "no metric or group 'm'"),
        ({"notes.txt": ""}, "holds neither mapfile.csv nor any .json file"),
        ({"mapfile.csv": "a(,v1,x,core\n"}, "mapfile.csv: line 1: the first field is no pattern"),
        ({"mapfile.csv": ".*,v1,gone,core\n"}, "tables/gone: No such file"),
    ],
)
def test_bad_tables_are_named(afar, files, words):
    write_tables(afar, files)
    assert words in afar("stat", "-M", "m", "true", status=1).err
    afar("stat", "-e", "task-clock", "true")


def test_a_group_goes_on_without_a_metric_that_cannot_be_counted(afar):
    write_tables(afar, {"m.json": [metric("a", "no_such", MetricGroup="G"), metric("b", "6 * 7", MetricGroup="G")]})
    done = afar("stat", "-j", "-M", "G", "true")
    assert "metric a: event no_such" in done.err
    assert metrics(done) == {"b": 42}


def test_flags_that_exclude_each_other(afar):
    assert "excludes -e" in afar("stat", "--metric-only", "-e", "cs", "true", status=1).err
    assert "need -M" in afar("stat", "--metric-no-group", "true", status=1).err
    assert "-n counts no events" in afar("stat", "-n", "-M", "Cache", "true", status=1).err


def test_a_desk_looks_up_a_boards_events(afar):
    event = {"code": 0xC2, "name": "PREFETCH_LINEFILL", "description": "Linefill"}
    other = {"cpuid": "0x41d08", "events": [{**event, "code": 1}]}
    write_tables(afar, {"a53.json": {"cpuid": "0x41d03", "events": [event, {"code": 3}]}, "a72.json": other})
    text = afar("list", "--details", "vendor", env={"PERF_CPUID": A53}).out
    assert "  prefetch_linefill" in text
    assert "[Vendor event]\n       [Linefill]\n        rc2\n" in text
    assert "\n        r4005\n" in text


@needs_machines
def test_arm_architectural_events(afar):
    a53, a9 = Pretended(afar, "cortex-a53-6.1"), Pretended(afar, "cortex-a9")
    names = "L2D_CACHE_REFILL,stall_slot,armv8_cortex_a53/dmb_spec/u,rc_st_spec,l3d_cache_lmiss_rd"
    assert [config for _, config, _ in configs(a53, names, A53)] == [0x17, 0x3F, 0x7E, 0x91, 0x400B]
    assert configs(a9, "bus_cycles", "0x414fc091") == [(8, 0x1D, 0)]
    assert "no such event" in a9("stat", "-e", "l1d_cache_rd", "true", status=1).err
    assert "\n        armv8_cortex_a53/event=0x13/\n        r13\n" in a53("list", "--details", "mem_access").out


@needs_machines
def test_names_from_libpfm(afar):
    machine = Pretended(afar, "intel")
    names = "mem_load_retired.l1_miss,cpu/BR_MISP_RETIRED.ALL_BRANCHES,cmask=2/"
    assert configs(machine, names, SKYLAKE, LIBPFM_FORCE_PMU="skl") == [(4, 0x8D1, 0), (4, 0x20000C5, 0)]
    listed = machine("list", "--details", "mem_load_retired.l1_miss", env={"LIBPFM_FORCE_PMU": "skl"}).out
    assert "\n        cpu/config=0x8d1/\n        r8d1\n" in listed


@needs_machines
def test_perfs_tables(afar):
    events = [
        {"EventName": "A.B", "EventCode": "0xA3,0xa4", "UMask": "0x0c", "CounterMask": "12", "Invert": "1"},
        {"EventName": "SLOW", "EventCode": "0xcd", "UMask": "0x1", "MSRIndex": "0x3F6", "MSRValue": "0x80"},
        {"EventName": "INST_RETIRED.ANY", "UMask": "0x1", "SampleAfterValue": "2000003"},
        {"EventName": "UNC_M_READS", "EventCode": "0x5", "Unit": "iMC"},
        {"ArchStdEvent": "COMMON"},
        metric("boxes", "source_count(UNC_M_READS) if has_event(a.b) else no_such"),
    ]
    write_tables(
        afar,
        {
            "mapfile.csv": "Family-model,Version,Filename,EventType\n"
            "GenuineIntel-6-5,v1,no,core\nGenuineIntel-6-5E-[4-9],v1,no,core\nGenuineIntel-6-(4E|5E),v1,sky,core\n",
            "common.json": [{"EventName": "COMMON", "EventCode": "0x77"}],
            "sky/all.json": events,
            "sky/metricgroups.json": {"Mem": "Memory"},
        },
    )
    machine = Pretended(afar, "intel")
    expected = [(4, 0x0C800CA3, 0), (4, 0x1CD, 0x80), (4, 0xC0, 0), (4, 0x77, 0)]
    assert configs(machine, "a.b,slow:u,inst_retired.any,common", SKYLAKE) == expected
    assert configs(machine, "unc_m_reads", SKYLAKE) == [(20, 5, 0), (21, 5, 0)]
    assert metrics(machine("stat", "-j", "-M", "boxes", "true", env={"PERF_CPUID": SKYLAKE})) == {"boxes": 2}


@needs_machines
def test_intels_tables_for_mixed_cores(afar):
    def table(code):
        return {"Header": {}, "Events": [{"EventName": "UOPS.ANY", "EventCode": code, "MSRIndex": "0x00"}]}

    aliases = [{"Name": "UOPS.ANY:c2:USER", "Alias": "a"}, {"Name": "PERF_METRICS.RETIRING", "Alias": "b"}]
    node = {"MetricName": "Retiring", "Level": 1, "UnitOfMeasure": "percent", "Events": aliases}
    node |= {"Constants": [{"Name": "20", "Alias": "c"}], "Formula": "c * ( a + b ) / ( b + a )"}
    rows = ["/ADL/atom.json,hybridcore,0x20,0x1,Atom", "/ADL/core.json,hybridcore,0x40,0x1,Core"]
    rows += ["/ADL/metrics.json,metrics,0x40,0x1,Core"]
    files = {"ADL/atom.json": table("0x11"), "ADL/core.json": table("0x22"), "ADL/metrics.json": {"Metrics": [node]}}
    write_tables(afar, {"mapfile.csv": "".join(f"GenuineIntel-6-97,V1,{row}\r\n" for row in rows), **files})
    machine, cpuid = Pretended(afar, "intel-hybrid"), "GenuineIntel-6-97-2"
    assert sorted(configs(machine, "uops.any", cpuid)) == [(4, 0x22, 0), (8, 0x11, 0)]
    done = machine("stat", "-j", "--topdown", *hopper(5, 5), env={"PERF_CPUID": cpuid})
    assert lines(done) == [{"%  Retiring (cpu_core)": "20.0"}]
    opened = [(request["config"], request["member"], request["exclude_kernel"]) for request in machine.opened()]
    assert opened == [(0x400, 0, 0), (0x8000, 1, 0), (0x2000022, 1, 1)]


@needs_machines
def test_arms_specifications_by_revision(afar):
    def specification(revision, factor):
        product = {"implementer": "0x41", "part_num": "0xd49", "major_revision": 0, "minor_revision": revision}
        return {
            "product_configuration": product,
            "events": {"OWN": {"code": "0x0108", "title": "Its own"}},
            "metrics": {"retiring": {"formula": f"{factor} * OWN / OWN", "units": "percent of slots"}},
            "groups": {"metrics": {"Topdown_L1": {"metrics": ["retiring"]}}},
        }

    write_tables(afar, {"r0p2.json": specification(2, 2), "r0p3.json": specification(3, 3), "schema.json": {}})
    machine = Pretended(afar, "cortex-a53-6.1")
    for cpuid, value in [("0x410fd490", "2.0"), ("0x411fd490", "3.0")]:
        assert lines(machine("stat", "-j", "--topdown", "true", env={"PERF_CPUID": cpuid})) == [{"%  retiring": value}]
    assert [request["config"] for request in machine.opened()] == [0x108]


def top_down(machine, cpuid, *options):
    done = machine("stat", "-j", "--topdown", "--no-metric-only", *options, *hopper(20, 0), env={"PERF_CPUID": cpuid})
    return counts(done), metrics(done)


@needs_machines
def test_top_down_on_intel(afar):
    machine = Pretended(afar, "intel")
    count, shares = top_down(machine, SKYLAKE)
    assert [request["config"] for request in machine.opened()] == [0x400, 0x8000, 0x8100, 0x8200, 0x8300]
    whole = sum(value for name, value in count.items() if name != "slots")
    assert shares["tma_frontend_bound"] == pytest.approx(100 * count["topdown-fe-bound"] / whole)
    assert sum(shares.values()) == pytest.approx(100)
    assert "end at level 1" in machine("stat", "--td-level", "2", "true", status=1).err

    names = ["heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"]
    second = {f"topdown-{name}": f"event=0,umask={0x84 + index}" for index, name in enumerate(names)}
    _, shares = top_down(
        Pretended(afar, Machine({"cpu": x86(4, TOP_DOWN | second), **UNCORE})), SKYLAKE, "--td-level=0"
    )
    assert len(shares) == 12
    assert shares["tma_memory_bound"] == pytest.approx(25, abs=5)


@needs_machines
def test_top_down_before_ice_lake(afar):
    names = ["total-slots", "slots-issued", "slots-retired", "fetch-bubbles", "recovery-bubbles"]
    events = {f"topdown-{name}": f"event={index + 1}" for index, name in enumerate(names)}
    pmus = {"cpu": x86(4, events | {"topdown-total-slots.scale": "4"})}
    smt = "/sys/devices/system/cpu/smt/active"
    _, shares = top_down(Pretended(afar, Machine(pmus, files={smt: "0"})), SKYLAKE)
    assert list(shares.values()) == pytest.approx([25] * 4, abs=5)
    assert "with -a" in Pretended(afar, Machine(pmus, files={smt: "1"}))("stat", "--topdown", "true", status=1).err


@needs_machines
def test_top_down_on_zen(afar):
    machine = Pretended(afar, "amd")
    for cpuid, slots in [(ZEN4, 6), ("AuthenticAMD-26-2-1", 8)]:
        _, shares = top_down(machine, cpuid)
        assert shares["backend_bound"] == pytest.approx(100 / slots, rel=0.1)
    assert {request["config"] for request in machine.opened()} == {
        0x76,
        0xC1,
        0x7AA,
        0x1000001A0,
        0x100001EA0,
        0x1000060A0,
    }
    assert "Zen 4" in machine("stat", "--topdown", "true", env={"PERF_CPUID": "AuthenticAMD-25-21-0"}, status=1).err


@needs_machines
def test_top_down_on_arm(afar):
    machine = Pretended(afar, Machine({"armv8_pmuv3_0": arm(8, "0-1") | {"caps/slots": "0x00000005"}}))
    assert top_down(machine, "0x410fd493")[1]["frontend_bound"] == pytest.approx(20, abs=3)
    assert top_down(machine, "0x410fd490")[1]["frontend_bound"] == pytest.approx(0, abs=3)
    assert "counts slots" in Pretended(afar, "cortex-a53-6.1")("stat", "--topdown", "true", status=1).err


@needs_machines
@pytest.mark.parametrize("name", ["big-little-6.1", "intel-hybrid"])
def test_a_generic_metric_covers_all_kinds_of_core(afar, name):
    machine = Pretended(afar, MACHINES[name])
    done = machine("stat", "-j", "-M", "insn_per_cycle", *hopper(5, 5))
    count = counts(done)
    assert count["instructions"] > 5000
    assert metrics(done) == {"insn_per_cycle": pytest.approx(count["instructions"] / count["cycles"], abs=1e-6)}
    apart = machine("stat", "-j", "--no-merge", "-M", "insn_per_cycle", *hopper(5, 5))
    assert (len(counts(apart)), len(metrics(apart))) == (4, 1)
    machine("stat", "--metric-no-group", "-M", "insn_per_cycle", "true")
    assert not any(request["member"] for request in machine.opened())
