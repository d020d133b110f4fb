# Put POSTGRES_PASSWORD and any COUNTERSIGN_* settings in a file named .env. See docs/operating.md.
name: countersign

x-portal: &portal
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    COUNTERSIGN_BROKER_URL: redis://redis:6379/0
    COUNTERSIGN_DATABASE_URL: postgresql://countersign@postgres:5432/countersign
    COUNTERSIGN_DATA_DIR: /data
    COUNTERSIGN_URL: ${COUNTERSIGN_URL:-http://localhost:8000}
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD in .env}
  volumes: ["data:/data"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-health: &health
  test: [CMD, countersign, health]
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  web:
    <<: *portal
    command: [countersign, serve, --only, web, --host, 0.0.0.0, --port, "8000"]
    # For a proxy on this host, which adds TLS.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *portal
    command: [countersign, serve, --only, worker]
    healthcheck: *health

  large-worker:
    <<: *portal
    command: [countersign, serve, --only, large-worker]
    healthcheck:
      <<: *health
      test: [CMD, countersign, health, --large]

  scheduler:
    <<: *portal
    command: [countersign, serve, --only, scheduler]
    healthcheck: *health

  migrate:
    <<: *portal
    command: [countersign, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that initialises a new volume does not offer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, countersign]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs are rows in PostgreSQL, so Redis holds nothing worth keeping.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
