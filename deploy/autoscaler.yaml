apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: bunchwire
spec:
  fleetName: bunchwire
  policy:
    type: Buffer
    buffer:
      bufferSize: 2 # Servers that stand ready.
      minReplicas: 2
      maxReplicas: 50
