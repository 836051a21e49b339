services:
  db:
    image: mayfly:0.3.0
    environment:
      POSTGRES_DB: shop
      POSTGRES_USER: app
      POSTGRES_PASSWORD: secret
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["./db:/docker-entrypoint-initdb.d:ro"]
    tmpfs: ["/var/lib/mayfly:size=1g"]
    healthcheck:
      test: [CMD, pg_isready]
      interval: 1s
      start_period: 10m
