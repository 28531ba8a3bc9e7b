# The studio on a CPU. docs/platforms.md has the commands.
FROM python:3.14-slim AS build

# praat-parselmouth has no wheel for Linux on Arm, so it is compiled there. The compiler stays behind in this stage.
# hadolint ignore=DL3008
RUN if [ "$(uname -m)" != x86_64 ]; then \
        apt-get update && apt-get install --yes --no-install-recommends g++ ninja-build \
        && rm -rf /var/lib/apt/lists/*; \
    fi
# A job for every core could use up the memory that Docker Desktop gives its machine.
ENV CMAKE_BUILD_PARALLEL_LEVEL=4
RUN pip install --no-cache-dir uv==0.13.8 && python -m venv /opt/studio
WORKDIR /source
COPY requirements.txt .
RUN uv pip install --no-cache --compile-bytecode --python /opt/studio --torch-backend cpu -r requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY checkpoints checkpoints
COPY studio studio
RUN uv pip install --no-cache --compile-bytecode --python /opt/studio --no-deps .

FROM python:3.14-slim

RUN useradd --create-home --uid 1000 studio && install -d -o studio /data
COPY --from=build /opt/studio /opt/studio
# Voices, studies, settings and the pretrained parts all lie in /data.
ENV PATH=/opt/studio/bin:$PATH TTS_STUDIO_HOME=/data/studio HF_HOME=/data/huggingface
USER 1000
VOLUME /data
EXPOSE 7860
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:7860/health')"]
ENTRYPOINT ["tts-studio"]
CMD ["serve", "--host", "0.0.0.0", "--port", "7860", "--no-browser"]
