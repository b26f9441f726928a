# make test-clients    real clients of perf, on afar's files or with afar as perf

.PHONY: test-clients

test-clients: build-packages all
	@scripts/install-packages test clients
	@AFAR_BUILD=$(BUILD) scripts/pytest tests/clients
