apiVersion: apps/v1
kind: Deployment
metadata:
  name: purify-api
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/component: api}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # Safe when several pods do it at once. The other pods restart until it is done.
      initContainers:
        - name: migrate
          image: purify
          args: [migrate]
          envFrom:
            - configMapRef: {name: purify}
            - secretRef: {name: purify}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
      containers:
        - name: purify
          args: [api, --host, 0.0.0.0, --port, "8080"]
          envFrom:
            - configMapRef: {name: purify}
            - secretRef: {name: purify}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          # Not /healthz: restarting the API would not bring Postgres back.
          livenessProbe:
            tcpSocket: {port: http}
          lifecycle:
            # Lets the Service stop sending requests first.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 250m, memory: 768Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: purify-api
spec:
  selector: {app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: purify-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: api}
