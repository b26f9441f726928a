# Tests on real kernels under QEMU.
#   make test-guests                          all targets
#   make test-guests GUESTS="armhf s390x" GUEST_TESTS=tests/guests/test_top.py

GUESTS ?= $(shell . scripts/targets.sh; echo $$TARGETS $$KVM_TARGETS)
GUEST_TESTS ?= tests/guests
# How many guests run at once.
GUEST_JOBS ?= 1

.PHONY: test-guests
test-guests: build-packages all
	@scripts/install-packages test guests clickhouse $(if $(filter-out armhf s390x arm64 arm64-kvm,$(GUESTS)),cross)
	@AFAR_BUILD=$(abspath $(BUILD)) GUESTS="$(GUESTS)" scripts/pytest \
		--numprocesses $(GUEST_JOBS) --dist loadgroup $(GUEST_TESTS)

# The board build for every guest, and for two processors that have none.
.PHONY: targets
targets:
	@scripts/install-packages test cross
	@. scripts/targets.sh; \
	for cross in $$(for name in $$TARGETS; do target $$name; echo $$cross; done) powerpc-linux-gnu sparc64-linux-gnu; do \
		$(MAKE) --no-print-directory target CROSS=$$cross- || exit; \
	done
