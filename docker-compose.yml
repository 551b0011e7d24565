# docker compose up                                                   the demo site
# MINPATH_ORIGIN=http://host.docker.internal:8000 docker compose up   a trial of your own site
# ... docker compose --profile fleet up                               with two replicas as well
#
# For real visitors, also set MINPATH_SITE to the site's public URL, such as https://example.com.
# Without it they are served, but are not tracked and get no shortcuts.

x-proxy: &proxy
  environment:
    MINPATH_ORIGIN: ${MINPATH_ORIGIN:-}
    MINPATH_SITE: ${MINPATH_SITE:-}
    MINPATH_REDIS: redis://redis:6379
  extra_hosts:
    - host.docker.internal:host-gateway
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  init: true
  stop_grace_period: 35s # longer than drain_seconds
  restart: unless-stopped
  depends_on:
    - redis

services:
  minpath:
    <<: *proxy
    build: .
    ports:
      # Loopback only, since a published port bypasses the host's firewall.
      - 127.0.0.1:8080:8080
      - 127.0.0.1:8082:8082 # the demo's phone view
    volumes:
      - data:/var/lib/minpath

  replica: # takes its settings from the service above
    <<: *proxy
    build:
      context: .
      args:
        LIGHT: "1"
    command: minpath serve --replica
    profiles: [fleet]
    deploy:
      replicas: 2
    ports:
      - 127.0.0.1:8090-8099:8080

  redis:
    image: redis:7-alpine
    # Trails last minutes, so nothing is written to disk, and the oldest go first when it is full.
    command: redis-server --save "" --maxmemory 128mb --maxmemory-policy volatile-ttl
    restart: unless-stopped

volumes:
  data:
