services:
  proxy:
    image: nginx:1.28  # from 1.27.3, it follows containers as they come and go
    restart: unless-stopped
    ports:
      - "${FRUSTULE_BIND:-127.0.0.1:8000}:8000"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      - frustule

  frustule:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s  # open requests get 20 s to finish
    environment:
      FRUSTULE_DATABASE_URL: postgresql://frustule@database/frustule
      # Apart from the URL, so that any character may appear in it.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a password of your choice}
      FRUSTULE_ADMIN_KEY: ${FRUSTULE_ADMIN_KEY:-}
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    command: [postgres, -c, max_connections=300]  # a busy replica takes some 30
    restart: unless-stopped
    environment:
      POSTGRES_USER: frustule
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a password of your choice}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "frustule"]
      interval: 5s
      retries: 12

volumes:
  database:
