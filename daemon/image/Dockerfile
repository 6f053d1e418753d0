# BASE is Debian with Node. Without a registry, `radiald image build` passes one made on the host.
ARG BASE=node:24-bookworm-slim
FROM $BASE

COPY provision.sh /usr/local/share/radial/provision.sh
# The operator's authorities serve the downloads only. Each sandbox is given the current ones.
COPY authorities.pem /tmp/authorities.pem
RUN export SSL_CERT_FILE=/tmp/authorities.pem \
    && CURL_CA_BUNDLE=$SSL_CERT_FILE NODE_EXTRA_CA_CERTS=$SSL_CERT_FILE \
       sh /usr/local/share/radial/provision.sh \
    && rm $SSL_CERT_FILE

ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    LANG=C.UTF-8 \
    HOME=/home/radial \
    NSS_UNKNOWN_HOME=/home/radial
USER 1000:1000
WORKDIR /home/radial
ENTRYPOINT []
CMD ["bash"]
