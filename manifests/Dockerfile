# The image that every step runs in. From the project's root:
#   docker build -f manifests/Dockerfile -t IMAGE .
#   docker build -f manifests/Dockerfile -t IMAGE --build-arg DEVICE=cuda .

# Debian 13 or Ubuntu 24.04, or an image built on one: tfx 1.21 needs glibc 2.39 and Python 3.12.
ARG BASE_IMAGE=debian:13-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates g++ python3-dev python3-venv \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir uv \
    && python3 -m venv --without-pip /opt/pixelgate
ENV VIRTUAL_ENV=/opt/pixelgate UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source

# With `cuda`, CUDA comes as wheels that match TensorFlow; the node brings only the driver.
ARG DEVICE=cpu
COPY pyproject.toml constraints.txt ./
RUN --mount=type=cache,target=/root/.cache/uv \
    case "$DEVICE" in cpu) gpu= ;; cuda) gpu=--extra=gpu ;; *) echo "DEVICE is cpu or cuda"; exit 1 ;; esac \
    && /opt/uv/bin/uv pip install -r pyproject.toml -c constraints.txt --extra=export --extra=mlflow $gpu
COPY . .
RUN /opt/uv/bin/uv pip install --no-cache --no-deps .

FROM ${BASE_IMAGE}
# Kubeflow's launcher keeps a step's artifacts under /gcs, /minio or /s3, and runs as our user.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home pixelgate \
    && install --directory --owner pixelgate /gcs /minio /s3
COPY --from=build /opt/pixelgate /opt/pixelgate
# Some clusters mount the GPU driver under /usr/local/nvidia, and leave it to the image to look there.
ENV PATH=/opt/pixelgate/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /home/pixelgate
CMD ["pixelgate", "--help"]
