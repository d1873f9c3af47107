resources:
- manifests/db.yaml
- manifests/web.yaml
transformers:
- labels.yaml
