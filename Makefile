# CMake does the building. All but `make` and `make install` first install the Debian or Ubuntu
# packages that they lack.
#   make          build/afar
#   make demo     the report of a recording from an ARM board, and of one made here
#   make test     unit and command tests
#   make lint     formatting, static checks and layers
#   make fuzz     each fuzz target for FUZZ_SECONDS
#   make clean
# The files in mk/ add further targets.

BUILD ?= build
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 10

CONFIGURE = cmake -S . -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

.PHONY: all build-packages demo test lint fuzz clean
.NOTPARALLEL:

# Its user may have the tools from elsewhere, so missing packages are named and the build is tried.
all:
	@scripts/install-packages --check build || true
	@$(CONFIGURE) -B $(BUILD)
	@cmake --build $(BUILD) --target afar

build-packages:
	@scripts/install-packages build

demo: build-packages all
	PERF_PAGER=cat $(BUILD)/afar report --stdio -i examples/mandelbrot-armhf.data \
		--symfs examples/sysroot --kallsyms examples/kallsyms \
		--no-children -g graph,0.5,caller --percent-limit 0.5
	$(BUILD)/afar export -o $(BUILD)/mandelbrot.html -i examples/mandelbrot-armhf.data \
		--symfs examples/sysroot --kallsyms examples/kallsyms
	@examples/record-here $(BUILD)

test:
	@scripts/install-packages build test
	@$(CONFIGURE) -B $(BUILD) -DAFAR_TESTS=ON
	@cmake --build $(BUILD)
	@scripts/run-tests $(BUILD)

lint:
	@scripts/install-packages build test lint
	@command -v npm >/dev/null || scripts/install-packages npm
	@$(CONFIGURE) -B $(BUILD) -DAFAR_TESTS=ON
	@scripts/lint $(BUILD)

fuzz:
	@scripts/install-packages build test sanitizers
	@CC=clang $(CONFIGURE) -B $(BUILD)/asan -DAFAR_FUZZ=ON -DAFAR_SANITIZE=address,undefined
	@cmake --build $(BUILD)/asan
	@scripts/run-fuzzers $(BUILD)/asan $(FUZZ_SECONDS)

clean:
	rm -rf $(BUILD)

include $(filter-out mk/features.mk,$(wildcard mk/*.mk))
