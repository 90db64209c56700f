# One image for every service. From the repository's root:
#   docker build -f deploy/Dockerfile -t counterform:0.1.0 .

FROM python:3.11.16-slim-bookworm AS base

FROM base AS build
ENV PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements/runtime.txt .
RUN python -m venv --without-pip /opt/counterform \
 && python -m pip --python /opt/counterform/bin/python install --require-hashes -r runtime.txt
COPY NOTICE README.md pyproject.toml ./
COPY shared shared
COPY services services
# py-rattler only fetches Redis and MinIO for `counterform up`.
RUN python -m pip --python /opt/counterform/bin/python install --no-deps . \
 && python -m pip --python /opt/counterform/bin/python uninstall --yes py-rattler \
 && find /opt/counterform -type d -name tests -prune -exec rm -r {} +
# Only what is made of the hub's files is kept, so a container downloads nothing.
RUN COUNTERFORM_MODELS=/opt/models /opt/counterform/bin/counterform models && chmod -R a+rX /opt/models

FROM base
# numba files its cache under the exact CPU model, so kernels compiled for the build machine would
# be compiled again at each start on any other. A named target is the same everywhere.
ARG CPU=generic
RUN useradd --uid 10001 --home-dir /var/cache/counterform counterform \
 && install -d -o counterform /var/cache/counterform /run/counterform
COPY --from=build /opt/counterform /opt/counterform
COPY --from=build /opt/models /opt/models
COPY --chmod=644 NOTICE deploy/generate_secrets.py /opt/
ENV PATH=/opt/counterform/bin:$PATH \
    NUMBA_CPU_NAME=$CPU \
    NUMBA_CPU_FEATURES="" \
    NUMBA_CACHE_DIR=/var/cache/counterform/kernels \
    COUNTERFORM_MODELS=/opt/models \
    ORT_DISABLE_TELEMETRY=1 \
    COUNTERFORM_HOST=0.0.0.0 \
    COUNTERFORM_INDEX_FOLDER=/var/cache/counterform/index \
    COUNTERFORM_READY_FILE=/tmp/ready
USER 10001
RUN python -c "from counterform.index.warmup import warm_up; warm_up()"
EXPOSE 8000
CMD ["counterform", "gateway"]
