PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
# For powerboxes and Label Studio's server, which run on no later one.
PEER_PYTHON ?= env PYENV_VERSION=3.13 python3.13
BIN := .venv/bin
# The base of `make image`, and what its builds need from a machine with no container engine.
BASE_IMAGE ?= docker.io/library/python:3.14-slim
BUILDAH_FLAGS ?=
COMPOSE ?= docker compose

.PHONY: run test lint openapi bench bench-gpu test-cuda test-torch test-client test-lowest test-bounds test-readers test-label-studio fuzz soak failover image lint-deploy

run: .venv/installed
	$(BIN)/rotiou serve

test: .venv/installed-dev
	$(BIN)/pytest

# On a GPU if there is one, and else in the simulator. Every kernel is compiled either way.
test-cuda: .venv/installed-dev .venv/installed-cuda
	$(BIN)/pytest tests/cuda

# Kernels use raw pointers. With this setting they check each read and write.
test-bounds: .venv/installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/engine tests/loss

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

openapi: .venv/installed
	$(BIN)/python -c "from rotiou_service.app import specification; print(specification(), end='')" > openapi/openapi.json

# The targets beside their peers, and then every operation through every interface. Needs wrk.
bench: .venv/installed-bench .venv/peer/installed
	$(BIN)/python -m benchmarks $(ONLY)

bench-gpu: .venv/installed-cuda .venv/installed-gpu-bench
	$(BIN)/python -m benchmarks.gpu

soak failover: .venv/installed-dev
	$(BIN)/python -m benchmarks.$@

fuzz: .venv/installed-dev
	FUZZ_EXAMPLES=1500 $(BIN)/pytest tests/service/test_specification.py

# PyTorch is large and pins CUDA libraries of its own, so it gets its own environment.
test-torch:
	test -d .venv/torch || $(PYTHON) -m venv .venv/torch
	grep -Ev '^(cuda|nvidia)-' constraints.txt > .venv/torch/constraints.txt
	.venv/torch/bin/pip install -q -c .venv/torch/constraints.txt -e ".[torch]" torch==2.16.0 pytest
	.venv/torch/bin/pytest tests/loss

# The service's tests, with each dependency at the lowest version that pyproject.toml accepts.
test-lowest:
	test -d .venv/lowest || $(PYTHON) -m venv .venv/lowest
	$(PYTHON) .ci/lowest.py > .venv/lowest/constraints.txt
	.venv/lowest/bin/pip install -q -c .venv/lowest/constraints.txt -e ".[parquet]" pytest mpmath
	.venv/lowest/bin/pytest -p no:anyio tests/service --ignore tests/service/test_specification.py

# Reads what the writers write with other tools' readers, which are large and get their own environment.
test-readers: .venv/installed-dev
	test -d .venv/readers || $(PYTHON) -m venv .venv/readers
	.venv/readers/bin/pip install -q datumaro==1.13.12 supervision==0.34.4
	ROTIOU_OTHER_READERS=$(CURDIR)/.venv/readers/bin/python $(BIN)/pytest tests/exports/test_other_readers.py

# Against the real server, on loopback. It takes 1 GB, and gets its own environment.
test-label-studio: .venv/installed-dev
	test -d .venv/label-studio || $(PEER_PYTHON) -m venv .venv/label-studio
	.venv/label-studio/bin/pip install -q label-studio==1.23.2
	LABEL_STUDIO_ENVIRONMENT=$(CURDIR)/.venv/label-studio $(BIN)/pytest tests/label_studio

test-client: .venv/installed-dev
	cd examples/typescript && npm install --no-package-lock --no-audit --no-fund
	$(BIN)/pytest tests/service/test_typescript.py

image: .venv/installed-dev
	buildah build --format docker --layers --build-arg BASE_IMAGE=$(BASE_IMAGE) $(BUILDAH_FLAGS) -t rotiou .
	$(BIN)/python -m deploy.check_image rotiou

lint-deploy: .venv/installed-deploy
	$(BIN)/hadolint Dockerfile
	$(COMPOSE) --profile replicas --profile cuda --profile label-studio config --quiet
	$(BIN)/kubernetes-validate --strict deploy/kubernetes.yaml

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/peer/installed: constraints.txt | $(BIN)/python
	$(PEER_PYTHON) -m venv .venv/peer
	.venv/peer/bin/pip install -q -c constraints.txt powerboxes scipy fastapi uvicorn uvloop httptools orjson
	touch $@

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[$*]"
	touch $@
