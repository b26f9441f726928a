#   make install [PREFIX=/usr/local] [DESTDIR=...]    program, board builds, libafar, man pages, completion and docs
#   make package [BOARDS="armhf s390x"]               build/packages/: a .deb with those boards' builds, and a tarball of each
#   make test-packages                                both, from a clone of the last commit

PREFIX ?= /usr/local
BOARDS ?= $(shell . scripts/targets.sh; echo $$TARGETS)

.PHONY: install package test-packages
install:
	@scripts/install-packages --check build || true
	@$(CONFIGURE) -B $(BUILD) -DAFAR_DEBIAN=OFF -DCMAKE_INSTALL_PREFIX=$(abspath $(PREFIX))
	@cmake --build $(BUILD) --target installable
	@cmake --install $(BUILD) --strip

package:
	@scripts/install-packages build package $(if $(filter-out armhf s390x,$(BOARDS)),cross)
	@$(CONFIGURE) -B $(BUILD) -DAFAR_DEBIAN=ON -DCMAKE_INSTALL_PREFIX=/usr
	@cmake --build $(BUILD) --target installable
	@mkdir -p $(BUILD)/packages
	@. scripts/targets.sh; for board in $(BOARDS); do \
		target $$board; name=afar-$$(cat VERSION)-$$cross; \
		$(MAKE) --no-print-directory target CROSS=$$cross- && \
		tar --create --gzip --owner=0 --group=0 --file $(BUILD)/packages/$$name.tar.gz \
			--transform "s|^|$$name/|" -C $(abspath $(BUILD))/$$cross afar -C $(CURDIR)/docs board.md || exit; \
	done
	@cpack --config $(BUILD)/CPackConfig.cmake -B $(abspath $(BUILD))/packages

test-packages:
	@scripts/install-packages build test package
	@scripts/pytest tests/packages
