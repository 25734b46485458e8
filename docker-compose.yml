services:
  frustule:
    build: .
    restart: unless-stopped
    ports:
      - "${FRUSTULE_BIND:-127.0.0.1:8000}:8000"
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
