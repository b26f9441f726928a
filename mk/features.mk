# What a board build can hold. FEATURES chooses: make target FEATURES="record" gives a recorder alone.
FEATURES ?= record flight stat metrics top list report script trace latency kwork sched timechart lock mem kvm evlist probe \
	probe_points doctor archive buildid_list buildid_cache inject config test agent

# Each feature with the sources that it needs, as folders or files under src/. C code asks for it with
# BUILT_WITH(name). A command's feature has its name, with _ for -. The linker drops what nothing calls.
recorder = record record/lifecycle record/memory record/thrift record/names record/samples
recording = $(recorder) cmd/record*.c
reporting = stacks views/report views/dump
scripting = disasm/object_code.c views/script views/dump cmd/script.c
sources.record = $(recording)
sources.flight = $(recording) record/flight probe
sources.stat = $(recording) views/stat cmd/stat*.c
sources.top = $(recording) $(reporting) record/live views/top cmd/top.c
sources.agent = $(recording) record/live fleet stacks/frame_key.c cmd/agent.c
sources.list = cmd/list.c
sources.report = $(reporting) views/doctor cmd/report.c
sources.script = $(scripting)
sources.trace = $(recording) arch/syscalls record/syscalls cmd/trace.c
sources.latency = $(recording) arch/syscalls record/syscalls cmd/span_recording.c cmd/latency.c
sources.kwork = $(recording) cmd/span_recording.c cmd/kwork.c
sources.sched = $(recording) $(scripting) views/sched cmd/sched.c
sources.timechart = $(recording) views/sched cmd/timechart.c
sources.lock = $(recording) $(scripting) views/lock cmd/lock.c
sources.kvm = $(recording) record/guests cmd/kvm.c cmd/kvm_record.c
sources.mem = $(recording) $(sources.report) cmd/mem.c
sources.evlist = views/dump cmd/evlist.c
sources.probe = probe views/probe cmd/probe.c
sources.metrics = events/metrics
sources.probe_points = probe/points
# Not among the defaults, and only for x86-64 and arm64.
sources.runtimes = runtimes runtimes/bpf runtimes/cpython runtimes/hotspot
sources.doctor = $(recorder) views/doctor cmd/doctor.c
sources.archive = rewrite cmd/archive.c
sources.buildid_list = cmd/buildid_list.c
sources.buildid_cache = cmd/buildid_cache.c
sources.inject = rewrite cmd/inject.c
sources.config = cmd/config.c
sources.test = $(recorder) disasm/objdump.c disasm/object_code.c views/test cmd/test.c
board_features = $(patsubst sources.%,%,$(filter sources.%,$(.VARIABLES)))

# Every board build has these.
core_features = help version
core_sources = base compression/format.c arch perfdata elf sys text dwarf tracepoint finder archive tasks \
	unwind symbols profile events remote cli cmd/main.c cmd/commands.c cmd/help.c cmd/version.c fleet/store.c

# Only the full build has these, since they need more than libc or much room.
# Some have files in the core's folders. desk_flags stands for the rarer options of report, script and top.
desk_features = data kallsyms check lock_report stat_report jit_files folded_input desk_flags \
	trace_view span_views annotate diff export view browser python compression demangling debuginfod \
	vendor_tables guests remote fleet
desk_sources = cli/installed_scripts.c profile/event_switch.c profile/parallelism.c perfdata/sockets.c \
	perfdata/stretches.c cli/folded_input.c stacks/folded_stacks.c rewrite/jit_image.c rewrite/jit_mappings.c \
	cli/browsing.c cli/top_browser.c symbols/demangle.c symbols/early_kallsyms.c finder/servers.c finder/served_check.c \
	base/library.c profile/guests.c profile/repeats.c profile/summed.c profile/summed_stages.c \
	views/stat/count_reader.c views/script/trace_cache.c cli/remote.c cli/remote_probe.c cli/remote_top.c
