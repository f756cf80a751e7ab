# A fleet on one machine. Set CIRCUITS, LIMBWISE_TOKEN and QUEUE_PASSWORD, as docs/server.md shows.
name: limbwise

x-limbwise: &limbwise
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    LIMBWISE_QUEUE: redis://:${QUEUE_PASSWORD:?}@queue:6379
    LIMBWISE_TOKEN: ${LIMBWISE_TOKEN:?}
  volumes:
    - ${CIRCUITS:?}:/circuits:ro
    - kernels:/var/cache/limbwise
  depends_on:
    queue:
      condition: service_healthy
  restart: unless-stopped
  # After SIGTERM, a process finishes what it has accepted.
  stop_grace_period: 2m

services:
  front:
    <<: *limbwise
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *limbwise
    command: [worker, /circuits, --device, "cuda:0", --listen, "0.0.0.0:8080"]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  queue:
    image: valkey/valkey:9
    command: [valkey-server, --appendonly, "yes", --save, "", --requirepass, "${QUEUE_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${QUEUE_PASSWORD:?}
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep PONG]
      interval: 5s
    # The append-only file holds witnesses until its next rewrite, so keep this volume secret.
    volumes:
      - queue:/data
    restart: unless-stopped

volumes:
  kernels:
  queue:
