# Build from the repository's root: docker build -f deploy/Dockerfile -t limbwise .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/cli --root /opt/limbwise

FROM python:3-slim-bookworm AS nvrtc
# NVRTC 12 works under the drivers of CUDA 12 and 13.
RUN pip install --no-cache-dir --no-deps --target /wheel nvidia-cuda-nvrtc-cu12==12.9.86

FROM debian:bookworm-slim
# The certificates are for rediss://, curl for the health check, and GMP for native witness programs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libgmp10 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 limbwise \
    && install -d -o limbwise -m 700 /var/cache/limbwise
COPY --from=nvrtc /wheel/nvidia/cuda_nvrtc/lib /opt/nvrtc
COPY --from=build /opt/limbwise/bin/limbwise /usr/local/bin/
ENV LIMBWISE_NVRTC=/opt/nvrtc \
    LIMBWISE_CACHE=/var/cache/limbwise \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
EXPOSE 8080
HEALTHCHECK --start-period=2m CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["limbwise"]
# This address needs LIMBWISE_TOKEN.
CMD ["serve", "/circuits", "--listen", "0.0.0.0:8080"]
