# Replays the demo from one container to another. After `npm ci`, from the root of the checkout:
#   docker compose -f docker/compose.yaml run --rm agent
name: reprise-demo

services:
  reprise:
    build: ..
    volumes:
      - ../cassettes:/data/cassettes:ro
    # Unfinished recordings get 15 seconds.
    stop_grace_period: 20s

  agent:
    image: node:22-slim
    user: node
    working_dir: /app
    command: node examples/demo/agent.mjs
    volumes:
      - ..:/app:ro
    environment:
      OPENAI_BASE_URL: http://reprise:4747/c/demo/openai/v1
      OPENAI_API_KEY: none
    depends_on:
      reprise:
        condition: service_healthy

networks:
  default:
    # Neither container can reach a provider.
    internal: true
