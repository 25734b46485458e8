FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY app app
RUN python -m venv /opt/frustule \
    && /opt/frustule/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim
COPY --from=build /opt/frustule /opt/frustule
RUN useradd --system --uid 10001 --create-home frustule && install -d -o frustule -m 700 /data
# Docker keeps what a container prints, so the service must print no key or sign-in link.
ENV PATH=/opt/frustule/bin:$PATH FRUSTULE_DATA=/data FRUSTULE_UNATTENDED=1 PYTHONUNBUFFERED=1
USER frustule
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["frustule"]
CMD ["serve", "--host", "0.0.0.0"]
