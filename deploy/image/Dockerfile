# From the root of the checkout:
#
#   docker build -f deploy/image/Dockerfile -t taut .
#   docker build -f deploy/image/Dockerfile -t taut-proxy --target proxy .
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY scripts/build scripts/common.sh scripts/
RUN scripts/build --install-only && \
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends ca-certificates
COPY CMakeLists.txt ./
COPY cmake cmake
COPY proto proto
COPY solver solver
COPY server server
COPY client client
ARG CMAKE_OPTIONS=-DTAUT_UNITY=ON
RUN cmake -S . -B build -G Ninja -DTAUT_BUILD_TESTS=OFF -DTAUT_BUILD_VIEWER=OFF $CMAKE_OPTIONS && \
    cmake --build build --parallel "$(nproc)" --target tautd taut
COPY deploy/image/collect deploy/image/
RUN deploy/image/collect /runtime build/bin/tautd build/bin/taut && mkdir /empty

FROM $BASE AS haproxy
WORKDIR /src
COPY scripts/build-haproxy scripts/common.sh scripts/
RUN scripts/build-haproxy

# `taut` with a shell, for tests and scripts.
FROM $BASE AS tools
COPY --from=build /runtime/usr/local/bin /usr/local/bin
COPY --from=build /runtime.packages /usr/local/share/taut/packages
RUN apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq --yes --no-install-recommends \
      </usr/local/share/taut/packages && \
    rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb && \
    useradd --uid 10001 --no-create-home taut
USER 10001:10001
CMD ["bash"]

# HAProxy in front of a pool.
FROM tools AS proxy
USER root
RUN apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends libssl3 socat && \
    rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb && \
    install -d -o taut -g taut /var/lib/taut-pool && \
    ln -s /usr/local/share/taut/taut-pool /usr/local/bin/
COPY --from=haproxy /src/build/tools /usr/local
COPY deploy/proxy/haproxy.cfg deploy/proxy/taut-pool /usr/local/share/taut/
USER 10001:10001
ENV TAUT_PROXY_LISTEN=[::]:8288
EXPOSE 8288
CMD ["taut-pool", "proxy"]

# The server: two programs and their libraries. It writes only to /tmp and its data directory.
FROM scratch AS server
COPY --from=build /runtime /
COPY --from=build --chown=10001:10001 /empty /var/lib/taut
USER 10001:10001
# The socket has no TLS, so the health check needs no certificate.
ENV PATH=/usr/local/bin \
    TAUT_LISTEN=0.0.0.0:8288,unix:/tmp/taut.sock \
    TAUT_SERVER=unix:/tmp/taut.sock
EXPOSE 8288
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["taut", "wait", "--timeout", "3"]
CMD ["tautd"]
