apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: bunchwire
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: default
          containerPort: 7777
      lists:
        players:
          capacity: 16 # The same as MaxPlayers.
      template:
        spec:
          # Longer than DrainTimeout, so that the goodbyes go out.
          terminationGracePeriodSeconds: 320
          containers:
            - name: bunchwire
              image: bunchwire:latest # Where you pushed it.
              args: [--match, --set, MaxPlayers=16, --set, DrainTimeout=300]
              resources:
                requests: { cpu: 100m, memory: 64Mi }
                limits: { memory: 256Mi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
