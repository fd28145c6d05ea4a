# The lint image has clang. This adds libFuzzer and the sanitizers' libraries.
ARG LINT_IMAGE=localhost/slurm-init/lint:latest

FROM ${LINT_IMAGE} AS fuzz
RUN add-packages libclang-rt-dev
