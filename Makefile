# Each target installs what it lacks: system packages with apt, and other tools into .tools.
export PATH := $(CURDIR)/.tools/go/bin:$(CURDIR)/.tools/bin:$(PATH)

C_FILES = $(wildcard agent/*.h agent/*/*.[ch] examples/*/*.c examples/*/*.cu test/testdata/*/*.[ch] test/testdata/*/*.cu test/testdata/*/*.cc bench/workloads/*.c* scripts/*.c)

.PHONY: build demo test lint format bench gpu-kit clean

# Not stripped: launch reads the binary's own symbols to learn which signals were ignored at its start.
build:
	@scripts/install.sh build
	@rm -f agent/prebuilt/gpuscope-*
	go run ./scripts/buildagent agent/prebuilt
	CGO_ENABLED=0 go build -o bin/gpuscope ./cmd/gpuscope

demo: build
	@scripts/demo.sh

test: lint
	go test -race -timeout 15m ./...

lint:
	@scripts/install.sh test
	go vet -tags gpu ./...
	GOOS=windows go build ./report ./internal/crash/... ./internal/analysis/...
	golangci-lint run
	go run ./scripts/buildagent "$$(mktemp -d)" -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers
	clang-format --dry-run -Werror $(C_FILES)
	npx eslint
	npx tsc
	shellcheck .ci/run scripts/*.sh
	pyflakes3 bench test
	mypy --strict --ignore-missing-imports --cache-dir .tools/mypy bench

format:
	gofmt -w .
	clang-format -i $(C_FILES)

# What the GPU tests and the benchmarks need, for a machine that has no Go.
gpu-kit: build
	CGO_ENABLED=0 go test -c -tags gpu -o bin/gpu-tests ./test
	CGO_ENABLED=0 go build -o bin/bench ./bench

bench: gpu-kit
	@scripts/install.sh opencl
	bin/bench

clean:
	rm -rf bin agent/prebuilt/gpuscope-*
