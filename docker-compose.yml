# docker compose up                               one container, on localhost:8000
# docker compose --profile replicas up nginx      two replicas behind nginx, on localhost:8080
# docker compose --profile cuda up cuda           one container with a GPU, on localhost:8001
# docker compose --profile label-studio up hook   with Label Studio, on localhost:8081; see docs/label-studio.md

x-rotiou: &rotiou
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 25s
  # Without a value, a setting is passed on from the shell, if it is set there.
  environment:
    - ROTIOU_API_KEY
    - ROTIOU_CORS_ORIGINS
  # Keeps the kernels of a CPU that the image was not built on. The service also runs without it.
  volumes: ["kernels:/var/cache/rotiou"]

services:
  rotiou:
    <<: *rotiou
    ports: ["127.0.0.1:8000:8000"]

  replica:
    <<: *rotiou
    profiles: [replicas]
    deploy:
      replicas: 2

  nginx:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    profiles: [replicas]
    depends_on:
      replica:
        condition: service_healthy
        restart: true
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    ports: ["127.0.0.1:8080:8080"]

  cuda:
    <<: *rotiou
    profiles: [cuda]
    build:
      context: .
      args:
        EXTRAS: "[parquet,cuda]"
        DEVICE: cuda
    ports: ["127.0.0.1:8001:8000"]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    profiles: [label-studio]
    restart: unless-stopped
    environment:
      # Otherwise it refuses to call a webhook at a private address, such as that of `hook`.
      - SSRF_PROTECTION_ENABLED=false
      - COLLECT_ANALYTICS=false
    volumes: ["label-studio:/label-studio/data"]
    ports: ["127.0.0.1:8081:8080"]

  hook:
    <<: *rotiou
    profiles: [label-studio]
    depends_on: [label-studio]
    environment:
      - ROTIOU_API_KEY
      - LABEL_STUDIO_API_KEY
      - ROTIOU_LABEL_STUDIO_URL=http://label-studio:8080
    # Label Studio refuses a webhook whose host has no dot.
    networks:
      default:
        aliases: [rotiou.internal]

volumes:
  kernels:
  label-studio:
