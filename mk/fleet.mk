#   make demo-fleet             agents on two builds of a program, a ClickHouse cluster, and the page of the change
#   make test-fleet             the tests of stores, on two shards of Debian's ClickHouse
#   make test-new-clickhouse    the same SQL on a current ClickHouse, from its makers' npm package

.PHONY: demo-fleet test-fleet test-new-clickhouse

demo-fleet: build-packages all
	@examples/fleet-demo $(BUILD)

test-fleet: build-packages all target
	@cmake --build $(BUILD) --target libafar
	@scripts/install-packages test clickhouse
	@AFAR_BUILD=$(BUILD) scripts/pytest --timeout 150 tests/fleet/test_cluster.py

test-new-clickhouse: build-packages all
	@cmake --build $(BUILD) --target libafar
	@scripts/install-packages test
	@command -v npm >/dev/null || scripts/install-packages npm
	@npm install --silent --no-audit --no-fund --prefix $(BUILD)/chdb chdb
	@AFAR_BUILD=$(BUILD) scripts/pytest --timeout 150 tests/fleet/test_new_clickhouse.py
