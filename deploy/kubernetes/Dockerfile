# radiald's own image. Its context is an unpacked Linux archive.
ARG BASE=debian:bookworm-slim
FROM $BASE

RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 1000 --user-group radial

COPY . /usr/local/
USER 1000:1000
ENTRYPOINT ["tini", "--"]
CMD ["radiald", "run"]
