# Builds the image, starts a server, and runs an integration test against it:
#
#   docker compose -f deploy/compose/compose.yaml run --build --rm test
#   docker compose -f deploy/compose/compose.yaml down --volumes
#
# For your own tests, replace the service `test`.
name: taut

services:
  tautd:
    build: &build
      context: ../..
      dockerfile: deploy/image/Dockerfile
      target: server
    environment:
      # No port is published, and the network has no way out.
      TAUT_INSECURE: "true"
      TAUT_DATA_DIR: /var/lib/taut
      TAUT_SCENE: lobby=/scenes/demolition.json
      TAUT_SCENE_CLOCK: real-time
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    volumes:
      - worlds:/var/lib/taut
      - ../../client/examples:/scenes:ro

  test:
    build:
      <<: *build
      target: tools
    command: [/test/integration-test]
    environment:
      TAUT_SERVER: tautd:8288
    volumes:
      - .:/test:ro
      - ../../client/examples:/scenes:ro
    depends_on:
      tautd:
        condition: service_healthy

networks:
  default:
    internal: true

volumes:
  worlds:
