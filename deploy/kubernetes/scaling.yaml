# KEDA keeps one worker for every 20 steps still to do, a step being a few seconds of work.
# The backlog is counted in Postgres, because Redis holds only the next few steps of each job.
# A worker may take 12 connections, so raise max_connections with maxReplicaCount.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: purify
spec:
  secretTargetRef:
    - {parameter: connection, name: purify, key: PURIFY_DATABASE_URL}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: purify-worker
spec:
  scaleTargetRef: {name: purify-worker}
  minReplicaCount: 1
  maxReplicaCount: 20
  pollingInterval: 15
  triggers:
    - type: postgresql
      authenticationRef: {name: purify}
      metadata:
        query: >-
          SELECT count(*) FROM steps JOIN jobs ON jobs.id = steps.job_id
          WHERE queue = 'purify' AND status <> 'paused' AND due_at <= now()
        targetQueryValue: "20"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: purify-indexer
spec:
  scaleTargetRef: {name: purify-indexer}
  minReplicaCount: 0
  maxReplicaCount: 8
  pollingInterval: 15
  triggers:
    - type: postgresql
      authenticationRef: {name: purify}
      metadata:
        query: >-
          SELECT count(*) FROM steps JOIN jobs ON jobs.id = steps.job_id
          WHERE queue = 'index' AND status <> 'paused' AND due_at <= now()
        targetQueryValue: "20"
