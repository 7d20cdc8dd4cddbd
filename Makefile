# Every target does its own set-up, inside .venv/ and build/.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

PIP := .venv/bin/python -m pip --disable-pip-version-check
CMAKE_FLAGS := CMAKE_COMPILE_WARNING_AS_ERROR=ON STOKER_TESTS=ON \
               STOKER_LIBRARY_DIR="$(CURDIR)/build/libraries"
IN_WEB := cd web && CONDA_PREFIX="$(CURDIR)/build/web-tools" PATH="$(CURDIR)/build/web-tools/bin:$$PATH"
ARCH := $(shell uname -m)
CONDA_ARCH := $(if $(filter x86_64,$(ARCH)),64,$(ARCH))
CXX_FILES = $(shell find src tests bench -name '*.cpp' -o -name '*.h')

.SECONDARY:
.PHONY: demo install wheel test test-cpp test-sanitized test-threads test-python test-slow \
        lint format bench fuzz clean
.NOTPARALLEL:

demo: install
	.venv/bin/stoker run -- .venv/bin/python examples/train_classifier.py $(if $(DATA),--data "$(DATA)")
	.venv/bin/stoker report

install: .venv/dev.stamp
	@echo "Building stoker. The first time takes a few minutes."
	@$(PIP) install --quiet --no-build-isolation --no-deps --force-reinstall . \
	  -Cbuild-dir=build/release -Cbuild.targets=stoker -Cbuild.targets=stoker_recorder \
	  -Cbuild.targets=stoker_sandbox -Cbuild.targets=stoker_fence \
	  -Ccmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON -Ccmake.define.STOKER_TESTS=ON \
	  -Ccmake.define.STOKER_LIBRARY_DIR="$(CURDIR)/build/libraries"

# Built with conda-forge's compiler against glibc 2.28, which clusters on RHEL 8 have.
wheel: .venv/dev.stamp .venv/wheel.stamp build/toolchain/stamp
	rm -rf dist build/wheel/*.whl
	CXX="$(CURDIR)/build/toolchain/bin/$(ARCH)-conda-linux-gnu-g++" \
	  $(PIP) wheel --quiet --no-build-isolation --no-deps --wheel-dir build/wheel . \
	  -Cbuild-dir=build/wheel -Ccmake.define.STOKER_PORTABLE=ON \
	  -Ccmake.define.STOKER_LIBRARY_DIR="$(CURDIR)/build/libraries"
	.venv/bin/python scripts/tag_wheel.py build/wheel/*.whl manylinux_2_28_$(ARCH) dist

test: test-cpp test-threads test-python

test-cpp: install
	cmake --build build/release --target stoker_tests
	build/release/tests/stoker_tests

test-sanitized: .venv/dev.stamp
	cmake -S . -B build/sanitized -G Ninja --log-level=WARNING -DSTOKER_SANITIZE=address,undefined \
	  $(addprefix -D,$(CMAKE_FLAGS))
	cmake --build build/sanitized --target stoker_tests
	build/sanitized/tests/stoker_tests

# ThreadSanitizer cannot start where addresses are randomised widely, so that is turned off if allowed.
test-threads: .venv/dev.stamp
	cmake -S . -B build/threads -G Ninja --log-level=WARNING -DSTOKER_SANITIZE=thread \
	  $(addprefix -D,$(CMAKE_FLAGS))
	cmake --build build/threads --target recorder_stress
	rm -rf build/threads/recording && mkdir build/threads/recording
	STOKER_RECORDING=build/threads/recording TSAN_OPTIONS=halt_on_error=1 \
	  $$(setarch -R true 2>/dev/null && echo setarch -R) build/threads/tests/fakes/recorder_stress

test-python: install .venv/test.stamp build/cuda-12/stamp build/cuda-13/stamp
	cmake --build build/release --target fakes
	OMP_NUM_THREADS=1 .venv/bin/python -m pytest -n 2 -m 'not alone and not slow'
	.venv/bin/python -m pytest -m alone

test-slow: install .venv/test.stamp
	OMP_NUM_THREADS=1 .venv/bin/python -m pytest -m slow

lint: install .venv/lint.stamp .venv/test.stamp build/web-tools/stamp
	@clang-format --dry-run --Werror $(CXX_FILES)
	ruff format --check .
	ruff check .
	mypy
	$(IN_WEB) biome ci --error-on-warnings --colors=off
	$(IN_WEB) tsc
	python scripts/check_layers.py
	sed -n 's/^ *"file": "\(.*\)",*$$/\1/p' build/release/compile_commands.json | \
	  xargs -d '\n' -P "$$(nproc)" -n 1 clang-tidy --quiet -p build/release

format: .venv/lint.stamp build/web-tools/stamp
	@clang-format -i $(CXX_FILES)
	ruff check --fix-only --quiet .
	ruff format --quiet .
	$(IN_WEB) biome check --write --colors=off

bench: install .venv/bench.stamp build/hta/stamp
	cmake --build build/release --target peak_memory bare_pass native_events fakes
	.venv/bin/python bench/recording_overhead.py
	.venv/bin/python bench/analysis_speed.py
	.venv/bin/python bench/hta_differences.py
	.venv/bin/python bench/replay_assumptions.py
	.venv/bin/python bench/prediction_accuracy.py
	.venv/bin/python bench/report_speed.py
	.venv/bin/python bench/comparison_errors.py
	.venv/bin/python bench/tuning.py
	.venv/bin/python bench/watching_cost.py
	.venv/bin/python bench/storage_speed.py

# Needs Clang 16 or later with its libFuzzer. What it finds is left in build/fuzz/found/.
FUZZ_CXX ?= clang++
FUZZ_SECONDS ?= 120
fuzz: install
	cmake -S . -B build/fuzz -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=$(FUZZ_CXX) \
	  -DCMAKE_CXX_FLAGS=-O1 -DSTOKER_SANITIZE=fuzzer-no-link,address,undefined \
	  -DSTOKER_LIBRARY_DIR="$(CURDIR)/build/libraries"
	cmake --build build/fuzz --target fuzzers
	python tests/fuzz/make_seeds.py build/fuzz/corpus
	mkdir -p build/fuzz/found
	for reader in trace nsys recording; do \
	  build/fuzz/tests/fuzz/fuzz_$$reader -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 \
	    -print_final_stats=1 -dict=tests/fuzz/tokens.dict -artifact_prefix=build/fuzz/found/$$reader- \
	    build/fuzz/corpus/$$reader || exit 1; \
	done

clean:
	rm -rf build dist .venv

.venv/bin/python:
	$(PYTHON) -m venv .venv
	$(PIP) install --quiet 'pip>=23.1'

.venv/%.stamp: requirements-%.txt | .venv/bin/python
	$(PIP) install --quiet -r $<
	touch $@

# NVIDIA's own driver, runtime and CUPTI, which do part of their work without a GPU.
build/cuda-12/stamp: CUDA_PINS = cuda-cupti=12.9 cuda-cudart=12.9 cuda-cudart_linux-64=12.9
build/cuda-13/stamp: CUDA_PINS = cuda-cupti=13.2 cuda-cudart=13.2 cuda-cudart_linux-64=13.2 \
                                 cuda-compat-impl=595
build/cuda-%/stamp: | .venv/dev.stamp
	.venv/bin/python cmake/fetch_libraries.py --no-deps $(@D) $(CUDA_PINS)
	touch $@

# Left as it comes, the compiler makes every program look for libraries in the compiler's folder.
build/toolchain/stamp: | .venv/dev.stamp
	.venv/bin/python cmake/fetch_libraries.py $(@D) gxx_linux-$(CONDA_ARCH)=14 \
	  sysroot_linux-$(CONDA_ARCH)=2.28
	sed -i 's|-rpath [^ }]*||' $(@D)/lib/gcc/*/*/*specs
	touch $@

build/web-tools/stamp: | .venv/dev.stamp
	.venv/bin/python cmake/fetch_libraries.py $(@D) biome=2.4.10 typescript=5.9.3
	touch $@

# The peer lives apart, since it needs an older pandas than ours.
build/hta/stamp: bench/requirements-hta.txt
	$(PYTHON) -m venv build/hta
	build/hta/bin/python -m pip --disable-pip-version-check install --quiet -r $<
	touch $@
