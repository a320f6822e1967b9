# For CUDA, whose libraries come as wheels: --build-arg EXTRAS=[parquet,cuda] --build-arg DEVICE=cuda
ARG BASE_IMAGE=python:3.14-slim

FROM ${BASE_IMAGE} AS base
ENV PATH=/opt/rotiou/bin:$PATH ROTIOU_CACHE_DIR=/var/cache/rotiou

FROM base AS build
ARG EXTRAS="[parquet]"
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY engine engine
COPY service service
# The kernels are compiled for this machine's CPU. On another model they are compiled again at the start, at that
# CPU's full vector width.
RUN python3 -m venv /opt/rotiou && \
    /opt/rotiou/bin/pip install --no-cache-dir -c constraints.txt ".${EXTRAS}" && \
    /opt/rotiou/bin/pip uninstall -y pip && \
    /opt/rotiou/bin/python -c "from rotiou_service.runtime.warming import warm_up; warm_up()"

FROM base
ARG DEVICE=cpu
COPY --from=build /opt/rotiou /opt/rotiou
COPY --from=build --chown=10001:10001 /var/cache/rotiou /var/cache/rotiou
ENV ROTIOU_HOST=0.0.0.0 ROTIOU_DEVICE=${DEVICE}
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=120s \
    CMD ["python", "-m", "rotiou_service.probe"]
ENTRYPOINT ["rotiou"]
CMD ["serve"]
