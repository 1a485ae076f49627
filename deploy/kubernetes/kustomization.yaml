# Postgres, Redis and S3 are yours to bring: name them in a Secret called purify.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: purify
resources:
  - api.yaml
  - workers.yaml
  - sweeper.yaml
  - flower.yaml
  - scaling.yaml
patches:
  - path: pod.yaml
    target:
      kind: Deployment
labels:
  - pairs:
      app.kubernetes.io/name: purify
    includeSelectors: true
images:
  # Where you pushed the image of deploy/Dockerfile. A bare name would be sought on Docker Hub.
  - name: purify
    newName: registry.example.com/purify
    newTag: 0.3.0
configMapGenerator:
  # Pods share no disk, so the files must be on S3.
  - name: purify
    literals:
      - PURIFY_STORAGE_URL=s3://YOUR_BUCKET/purify
      # No Service has their ports, so clients should go straight to HTTP.
      - PURIFY_NO_NPLT=1
      - PURIFY_NO_RDT=1
