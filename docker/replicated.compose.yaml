# Two replicas behind nginx, on one Valkey. From the root of the checkout:
#   docker compose -f docker/replicated.compose.yaml up --build
name: reprise-replicated

services:
  store:
    image: valkey/valkey:8-alpine
    # Each write is on disk before it is confirmed.
    command: valkey-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes:
      - store:/data
    healthcheck:
      test: valkey-cli ping | grep PONG
      interval: 2s

  push:
    build: ..
    command: push --replace --store redis://store
    volumes:
      - ../cassettes:/data/cassettes:ro
    depends_on:
      store:
        condition: service_healthy

  reprise:
    build: ..
    deploy:
      replicas: 2
    environment:
      REPRISE_STORE: redis://store
      # The control API asks for it.
      REPRISE_TOKEN: ${REPRISE_TOKEN:-}
    stop_grace_period: 20s
    depends_on:
      push:
        condition: service_completed_successfully

  balancer:
    image: nginx:1.28-alpine
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    ports:
      - 127.0.0.1:4747:4747
    depends_on:
      reprise:
        condition: service_healthy

volumes:
  store:
