#   make bench    afar beside perf and samply; TABLES="peers threads" picks tables
.PHONY: bench
bench: build-packages all target
	@cmake --build $(BUILD) --target libafar
	@scripts/install-packages test guests browser bench clickhouse
	/usr/bin/python3 -B bench/run.py $(BUILD)/afar $(TABLES)
