namePrefix: prod-
resources:
- ../base
transformers:
- labels.yaml
