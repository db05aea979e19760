# A fleet of game servers, each with a tautd of its own. They talk over a Unix socket that nothing
# outside the pod can reach, so there is no TLS and no token. Put your own images in.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: game
spec:
  replicas: 2
  template:
    spec:
      container: game
      ports:
        - name: game
          containerPort: 7777
      template:
        spec:
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          # With restartPolicy Always this is a sidecar, in Kubernetes 1.29 and later: the game
          # starts once the probe has passed, and tautd is stopped only after the game has ended.
          initContainers:
            - name: tautd
              image: taut:0.1.0
              restartPolicy: Always
              env:
                - name: TAUT_LISTEN
                  value: unix:/run/taut/taut.sock
                - name: TAUT_SERVER
                  value: unix:/run/taut/taut.sock
                # If tautd alone is restarted, the match goes on.
                - name: TAUT_DATA_DIR
                  value: /var/lib/taut
              startupProbe:
                exec:
                  command: [taut, wait, --timeout, "3"]
                periodSeconds: 1
                timeoutSeconds: 5
                failureThreshold: 60
              # tautd takes its number of threads from the limit.
              resources:
                limits:
                  cpu: "1"
                  memory: 1Gi
              securityContext:
                runAsUser: 10001
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: socket
                  mountPath: /run/taut
                - name: worlds
                  mountPath: /var/lib/taut
          containers:
            - name: game
              image: your-game:1.0
              env:
                - name: TAUT_SERVER
                  value: unix:/run/taut/taut.sock
              securityContext:
                runAsUser: 10001  # the socket's owner
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: socket
                  mountPath: /run/taut
          volumes:
            - name: socket
              emptyDir:
                medium: Memory
            - name: worlds
              emptyDir: {}
