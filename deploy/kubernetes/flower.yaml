apiVersion: apps/v1
kind: Deployment
metadata:
  name: purify-flower
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: flower}
  template:
    metadata:
      labels: {app.kubernetes.io/component: flower}
    spec:
      containers:
        - name: purify
          args: [flower, --host, 0.0.0.0, --port, "5555"]
          env:
            - name: PURIFY_REDIS_URL
              valueFrom:
                secretKeyRef: {name: purify, key: PURIFY_REDIS_URL}
            - name: PURIFY_FLOWER_PASSWORD
              valueFrom:
                secretKeyRef: {name: purify, key: PURIFY_FLOWER_PASSWORD}
          ports:
            - {name: http, containerPort: 5555}
          readinessProbe:
            httpGet: {path: /healthcheck, port: http}
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {memory: 512Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: purify-flower
spec:
  selector: {app.kubernetes.io/component: flower}
  ports:
    - {name: http, port: 5555, targetPort: http}
