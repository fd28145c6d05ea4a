# For tests/sanitized: an image with its programs replaced by ones built with ASan and UBSan.
ARG LINT_IMAGE=localhost/slurm-init/lint:latest
ARG PLAIN_IMAGE=localhost/slurm-init/controller:latest

# The libraries are linked in, as the images lack them. `make install` would strip the programs.
FROM ${LINT_IMAGE} AS build
WORKDIR /src
ENV CFLAGS="-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all -static-libasan -static-libubsan"
COPY Makefile ./
COPY supervisor supervisor
COPY tests/fuzz/sanitized/options.c tests/fuzz/sanitized/canary.c ./
RUN make -j"$(nproc)" LDFLAGS=options.c && cc $CFLAGS -o build/c/bin/sanitizer-canary canary.c options.c

FROM build AS unit-tests
COPY services services
COPY tests/unit tests/unit
RUN make -j"$(nproc)" unit-programs
CMD ["make", "-s", "unit"]

FROM ${PLAIN_IMAGE} AS role
COPY --from=build /src/build/c/bin/ /usr/bin/
