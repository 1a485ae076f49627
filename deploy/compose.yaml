# The whole service on one Docker host. Settings come from .env: copy env.example.
name: purify

x-purify: &purify
  image: purify:0.3.0
  pull_policy: never
  env_file:
    - path: .env
      required: false
  environment:
    PURIFY_DATABASE_URL: postgresql://purify:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres:5432/purify
    PURIFY_REDIS_URL: &redis-url redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379/0
    # Their ports are not published, so clients should go straight to HTTP.
    PURIFY_NO_NPLT: ${PURIFY_NO_NPLT:-1}
    PURIFY_NO_RDT: ${PURIFY_NO_RDT:-1}
    PURIFY_FLOWER_URL: ${PURIFY_FLOWER_URL:-http://127.0.0.1:5555}
  volumes:
    - storage:/var/lib/purify/storage
    - models:/var/lib/purify
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Time to finish the work in hand. What is cut off is done again by another worker.
  stop_grace_period: 1m
  logging: &logging
    driver: local

x-checked: &checked
  interval: 1m
  timeout: 20s
  start_period: 2m
  start_interval: 5s

services:
  migrate:
    <<: *purify
    # Only here, since builds of one tag at once collide.
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *purify
    command: [api, --host, 0.0.0.0, --port, "8080"]
    ports: ["${LISTEN_ADDRESS:-127.0.0.1}:8080:8080"]
    healthcheck:
      <<: *checked
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1:8080"); c.request("GET", "/healthz"); exit(c.getresponse().status != 200)

  worker:
    <<: *purify
    command: [worker, --queue, purify]
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck: &own-worker
      <<: *checked
      test: [CMD, purify, doctor, own-worker]

  indexer:
    <<: *purify
    command: [worker, --queue, index]
    healthcheck: *own-worker

  sweeper:
    <<: *purify
    command: [sweeper]
    healthcheck:
      <<: *checked
      test: [CMD, purify, doctor, postgres, redis]

  flower:
    <<: *purify
    command: [flower, --host, 0.0.0.0, --port, "5555"]
    ports: ["127.0.0.1:5555:5555"]
    # It needs neither the database, nor the files, nor the LLM's key.
    env_file: []
    volumes: []
    environment:
      PURIFY_REDIS_URL: *redis-url
      PURIFY_FLOWER_PASSWORD: ${PURIFY_FLOWER_PASSWORD:?set it in deploy/.env}
    healthcheck:
      <<: *checked
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1:5555"); c.request("GET", "/healthcheck"); exit(c.getresponse().status != 200)

  postgres:
    image: pgvector/pgvector:0.8.7-pg18
    # Terse, since a failed statement is otherwise logged with its row.
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB, -c, jit=off, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: purify
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql"]
    shm_size: 1gb
    restart: unless-stopped
    logging: *logging
    healthcheck:
      <<: *checked
      # Over TCP, since the server that makes the database at first start listens on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, purify]

  redis:
    image: redis:8.2
    user: redis
    # It saves nothing. The password goes in on standard input, out of sight of `ps`.
    command:
      - sh
      - -c
      - |
        exec redis-server - --port 6379 --bind 0.0.0.0 --save "" <<END
        requirepass "$$REDISCLI_AUTH"
        END
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in deploy/.env}
    restart: unless-stopped
    logging: *logging
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]

volumes:
  postgres:
  storage:
  models:
