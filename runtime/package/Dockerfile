# An image with hpcm-run and the runtime, for the `cpu` device. From the root of the repository:
#   docker build -f runtime/package/Dockerfile -t hpcm-runtime .
# `--target build` gives one that also has compilers. docs/kubernetes.md shows how to use both.
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
      g++ make cmake python3 libucx-dev libboost-context-dev libxxhash-dev libpmix-dev \
    && rm -rf /var/lib/apt/lists/*
COPY api /source/api
COPY runtime /source/runtime
COPY tools /source/tools
RUN cmake -S /source/runtime -B /source/build -DHPCM_TESTS=OFF \
    && cmake --build /source/build --parallel "$(nproc)" \
    && cmake --install /source/build --prefix /usr/local --strip \
    && rm -rf /source

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends \
      libucx0 libboost-context1.74.0 libgomp1 libpmix2 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/hpcm-run /usr/local/bin/
COPY --from=build /usr/local/lib/libhpcm_*.so /usr/local/lib/
RUN ldconfig && useradd --uid 1000 --create-home --home-dir /work hpcm
USER 1000
WORKDIR /work
