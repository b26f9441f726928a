# make test-web    the web report in Chromium

.PHONY: test-web

test-web: build-packages all
	@scripts/install-packages browser
	@AFAR_BUILD=$(BUILD) scripts/pytest tests/browser
