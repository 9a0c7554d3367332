IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null
PYTHON ?= $(or \
	$(shell for each in python3 python3.11 python3.12 python3.13; do $$each $(IS_RECENT) && echo $$each && break; done), \
	$(error This needs Python 3.11 or later on PATH, or PYTHON=/path/to/python))
PULUMI_VERSION := 3.277.0

BIN := .venv/bin
LOCK := components/pulumi_lakegauge/requirements.lock
INSTALLED := .venv/installed
DBT := .venv/dbt/installed
PULUMI_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lakegauge/pulumi-$(PULUMI_VERSION)
PULUMI_MODULE := github.com/pulumi/pulumi
PULUMI := $(if $(shell command -v pulumi),,$(BIN)/pulumi)

export PATH := $(CURDIR)/$(BIN):$(PATH)
# Without cached bytecode, each of the many short processes compiles the SDKs again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test quick lint bench setup lock programs tools
.DELETE_ON_ERROR:

demo: setup
	@$(BIN)/lakegauge-sandbox demo

test: lint programs $(DBT)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# The core's tests. Those that start a warehouse are marked `server`, and left out.
QUICK := $(addprefix tests/runtime/,checks gauging jobs metrics spec status) tests/policies/test_rules.py

quick: lint
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile -m "not server" $(QUICK)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python -m tests.benchmarks.speed

# The packages install while the Pulumi CLI builds.
setup:
	@$(MAKE) --no-print-directory --jobs 2 tools

tools: $(INSTALLED) $(PULUMI)
	@:

lock: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra all --group dev \
		--no-header --no-annotate --output-file $(LOCK) pyproject.toml

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml $(LOCK) | $(BIN)/python
	@echo "Installing the Python packages into .venv."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check "$$(grep '^uv==' $(LOCK))"
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement $(LOCK) --editable .
	@touch $@

# The tests compare with real dbt, whose pins differ from ours.
$(DBT): | $(INSTALLED)
	@$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	@$(BIN)/uv pip install --quiet --python $(@D) dbt-core==1.10.23 dbt-duckdb==1.12.0 "$$(grep '^duckdb==' $(LOCK))"
	@touch $@

$(BIN)/pulumi: | $(PULUMI_CACHE)/bin/pulumi $(BIN)/python
	@ln -sf "$(PULUMI_CACHE)/bin/pulumi" $@

ifneq ($(shell command -v go),)
# `go install` refuses Pulumi's module, so build it from an empty one. Go 1.21 or later fetches what it needs.
# GOGC and -dwarf=false only shorten the build.
$(PULUMI_CACHE)/bin/pulumi:
	@echo "Building the Pulumi CLI with Go, once. This takes minutes; installing Pulumi yourself skips it."
	@module=$$(mktemp -d) && trap 'rm -rf "$$module"' EXIT && cd "$$module" && { \
		go mod init pulumi-cli && \
		go get $(PULUMI_MODULE)/pkg/v3/cmd/pulumi@v$(PULUMI_VERSION) && \
		CGO_ENABLED=0 GOGC=400 go build -trimpath -gcflags=all=-dwarf=false -o "$@" \
			-ldflags "-s -w -X $(PULUMI_MODULE)/sdk/v3/go/common/version.Version=v$(PULUMI_VERSION)" \
			$(PULUMI_MODULE)/pkg/v3/cmd/pulumi; \
	} > log 2>&1 || { tail -n 20 log; echo "The build failed. Install Pulumi, or a newer Go, and run this again."; exit 1; }
else
$(PULUMI_CACHE)/bin/pulumi: | $(INSTALLED)
	@echo "Installing the Pulumi CLI with Pulumi's own installer."
	@$(BIN)/python -c "from pulumi.automation import PulumiCommand; from semver import VersionInfo; \
		PulumiCommand.install(VersionInfo.parse('$(PULUMI_VERSION)'), root='$(PULUMI_CACHE)')"
endif

# PostgreSQL stands in for Redshift, and Chromium opens the HTML report.
MISSING := $(strip \
	$(if $(or $(shell command -v initdb),$(wildcard /usr/lib/postgresql/*/bin/initdb)),,postgresql) \
	$(if $(shell command -v chromium),,chromium))

programs:
ifneq ($(MISSING),)
	@if [ "$$(id -u)" = 0 ] && command -v apt-get > /dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $(MISSING); \
	else \
		echo "Some tests need: $(MISSING). Install with your package manager to run them."; \
	fi
endif
