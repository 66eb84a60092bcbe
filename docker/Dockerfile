# Build from the top of the checkout: docker build -f docker/Dockerfile -t terrain .

FROM python:3.14-slim AS base
# rasterio's wheels link to the system's expat.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 terrain \
    && install -d -m 1777 /kernels
ENV PATH=/opt/terrain/bin:$PATH NUMBA_CACHE_DIR=/kernels

FROM base AS build
RUN pip install --no-cache-dir uv && uv venv /opt/terrain
ENV VIRTUAL_ENV=/opt/terrain UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
COPY --chown=terrain . /source
WORKDIR /source
RUN uv pip install .

FROM build AS tests
RUN uv pip install --group dev --editable . && chown terrain /source
USER terrain
ENTRYPOINT ["pytest"]

FROM base AS terrain
COPY --from=build /opt/terrain /opt/terrain
USER terrain
WORKDIR /maps
ENTRYPOINT ["terrain"]
CMD ["--help"]
