# Known stacks under each version of CPython and HotSpot, which micromamba installs from conda-forge.
#   make test-runtimes                        all versions
#   make test-runtimes PYTHONS=3.13 JDKS=21

PYTHONS ?= 3.10 3.11 3.12 3.13 3.14
JDKS ?= 11 17 21 25

.PHONY: test-runtimes
test-runtimes: build-packages all
	@scripts/install-packages test
	@AFAR_BUILD=$(abspath $(BUILD)) PYTHONS="$(PYTHONS)" JDKS="$(JDKS)" scripts/pytest \
		--timeout 600 tests/runtimes
