# radiald's own image. Build it with a folder of Linux binaries, such as dist/, as the context.
FROM debian:bookworm-slim

RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 1000 --user-group radial

COPY radial radiald radial-sidecar /usr/local/bin/
USER 1000:1000
ENTRYPOINT ["tini", "--"]
CMD ["radiald", "run"]
