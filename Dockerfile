FROM python:3.11-slim AS build
COPY . /source
# --build-arg LIGHT=1 leaves out the training libraries, for serving a model trained elsewhere.
ARG LIGHT=
ENV PIP_NO_CACHE_DIR=1
RUN python -m venv /opt/minpath \
    && /opt/minpath/bin/pip install -c /source/constraints.txt -r /source/requirements/serving.txt \
    && /opt/minpath/bin/pip install -c /source/constraints.txt ${LIGHT:+--no-deps} /source

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home minpath \
    && install --directory --owner minpath --mode 700 /var/lib/minpath
COPY --from=build /opt/minpath /opt/minpath
ENV PATH=/opt/minpath/bin:$PATH \
    MINPATH_LISTEN=0.0.0.0:8080 \
    MINPATH_ADMIN_LISTEN=127.0.0.1:8081 \
    MINPATH_DATA_DIR=/var/lib/minpath
USER 10001
VOLUME /var/lib/minpath
EXPOSE 8080
# The empty ProxyHandler keeps the check from going through any http_proxy.
HEALTHCHECK --interval=15s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8081/healthz')"]
# With an origin or a config file, the proxy; with neither, the demo.
# Visitors from other machines get shortcuts only once MINPATH_SITE names the public URL.
CMD ["sh", "-c", "if [ -n \"$MINPATH_ORIGIN$MINPATH_CONFIG\" ]; then exec minpath serve; else exec minpath demo --preview-listen 0.0.0.0:8082; fi"]
