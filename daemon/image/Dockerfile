# BASE is Debian with Node. Without a registry, `radiald image build` passes one made on the host.
ARG BASE=node:24-bookworm-slim
FROM $BASE

COPY provision.sh /usr/local/share/radial/provision.sh
RUN sh /usr/local/share/radial/provision.sh

ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    LANG=C.UTF-8 \
    HOME=/home/radial \
    NSS_UNKNOWN_HOME=/home/radial
USER 1000:1000
WORKDIR /home/radial
ENTRYPOINT []
CMD ["bash"]
