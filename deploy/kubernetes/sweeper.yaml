apiVersion: apps/v1
kind: Deployment
metadata:
  name: purify-sweeper
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: sweeper}
  template:
    metadata:
      labels: {app.kubernetes.io/component: sweeper}
    spec:
      containers:
        - name: purify
          args: [sweeper]
          envFrom:
            - configMapRef: {name: purify}
            - secretRef: {name: purify}
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {memory: 512Mi}
