# A cluster to try on one machine, at 127.0.0.1:8085. It has no TLS and no login.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16) S3_SECRET=$(openssl rand -hex 16)
#   docker compose -f deploy/compose/compose.yaml up --detach
#   tidings cluster status --wait-for 3
name: tidings

x-broker: &broker
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  environment:
    TIDINGS_STORE: postgres://tidings@postgres/tidings
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL}
    TIDINGS_BLOB_STORE: s3://tidings/cluster?endpoint=http://s3:8333&region=us-east-1
    AWS_ACCESS_KEY_ID: tidings
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?choose a secret for the S3 store}
    TIDINGS_INSECURE: 'true'
    TIDINGS_OIDC_ISSUER: http://balancer:8085
  depends_on:
    postgres: { condition: service_healthy }
    s3: { condition: service_healthy }
  restart: unless-stopped
  stop_grace_period: 30s

services:
  broker-1: *broker
  broker-2: *broker
  broker-3: *broker

  balancer:
    image: haproxy:lts
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - 127.0.0.1:8085:8085
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: tidings
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that the image runs to set itself up has only a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tidings]
      interval: 2s
      retries: 60
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    # Only the S3 port checks who calls, so the others stay on loopback.
    command:
      - server
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -s3
      - -s3.port.iceberg=0
      - -s3.ip.bind=0.0.0.0
    environment:
      AWS_ACCESS_KEY_ID: tidings
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?choose a secret for the S3 store}
    volumes:
      - s3:/data
    healthcheck:
      # It makes the bucket, with synced writes. A new server holds up all writes but the first for
      # some 15 seconds, so it is healthy once a second file is there.
      test:
        - CMD-SHELL
        - >-
          ask() { echo "$$1" | weed shell -master=127.0.0.1:9333; };
          ask 'fs.ls /buckets/tidings' | grep -q ready || {
          ask 'fs.configure -locationPrefix=/buckets/tidings/ -fsync -apply';
          ask 's3.bucket.create -name=tidings';
          cd; for name in first ready; do
          seq 1000 > $$name; weed filer.copy $$name http://127.0.0.1:8888/buckets/tidings/; done;
          false; }
      interval: 5s
      timeout: 30s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
  s3:
